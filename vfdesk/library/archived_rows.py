"""Tables as JSON Lines in an archive, the same for every database and every revision of the schema."""

import base64
import datetime as dt
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import sqlalchemy as sa

from vfdesk.library.archive import Archive, ArchiveWriter
from vfdesk.library.records import Json

_BATCH = 200


def write_rows(archive: ArchiveWriter, table: sa.Table, rows: Iterable[Json]) -> None:
    lines = (json.dumps(row, default=_as_text).encode() + b"\n" for row in rows)
    archive.add(f"tables/{table.name}.jsonl", lines)


def read_rows(archive: Archive, table: sa.Table) -> Iterator[Json]:
    if f"{table.name}.jsonl" not in archive.names("tables"):
        return
    for line in archive.lines(f"tables/{table.name}.jsonl"):
        try:
            stored = json.loads(line)
            row = {column.name: _value(column, stored[column.name]) for column in table.columns}
        except (ValueError, KeyError, TypeError, RecursionError):
            raise archive.damaged(f"a record of its table {table.name} cannot be read") from None
        yield row


def stored_rows(connection: sa.Connection, table: sa.Table, *where: sa.ColumnElement[bool]) -> Iterator[Json]:
    """Streams a table's rows in the order of their keys."""
    query = table.select().where(*where).order_by(*table.primary_key)
    with connection.execute(query.execution_options(yield_per=_BATCH)) as result:
        yield from map(dict, result.mappings())


def insert_rows(connection: sa.Connection, table: sa.Table, rows: Iterator[Json]) -> None:
    while batch := list(islice(rows, _BATCH)):
        connection.execute(table.insert(), batch)


def _as_text(value: dt.date | bytes) -> str:
    return value.isoformat() if isinstance(value, dt.date) else base64.b64encode(value).decode()


def _value(column: sa.Column[Any], stored: Any) -> Any:
    if stored is None or isinstance(column.type, sa.JSON):
        return stored
    kind = column.type.python_type
    if kind in (dt.date, dt.datetime):
        return kind.fromisoformat(stored)
    if kind is bytes:
        return base64.b64decode(stored, validate=True)
    if not isinstance(stored, kind) or (kind is int and abs(stored) >= 2**63):
        raise TypeError
    return stored
