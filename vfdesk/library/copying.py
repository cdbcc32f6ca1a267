"""Copying a library into an empty one, on either database, and proving that the copy is the same."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.library import audit, schema
from vfdesk.library.archived_rows import stored_rows
from vfdesk.library.checking import changed_values
from vfdesk.library.documents import model_originals
from vfdesk.library.library import Library
from vfdesk.library.patient_rows import original_uses
from vfdesk.library.records import Json
from vfdesk.library.restoring import insert_records, is_empty
from vfdesk.library.roles import Role
from vfdesk.phrases import phrase
from vfdesk.progress import Progress


@dataclass(frozen=True, slots=True)
class CopyOutcome:
    rows: dict[str, int]  # by table
    originals: int
    damaged: list[str]  # originals that the source had already lost, or that had been changed there


def copy_library(source: Library, target: Library, progress: Progress) -> CopyOutcome:
    """The records go in last, as one transaction, so a copy that was stopped can be run again."""
    for library in (source, target):
        library.database.require(Role.ADMINISTRATOR)
    if source.folder == target.folder:
        raise RefusalError("A library cannot be copied onto itself", "Name a new folder or an empty database")
    _check_empty(target)
    with source.database.reading() as connection:
        if changed := next(changed_values(connection), None):  # the copy would be sealed as if it were right
            raise RefusalError(
                phrase("No copy was made. {}", changed.removesuffix(".")), "See `vfdesk check` for the rest"
            )
        names = _needed(connection)
    whole = _copy_originals(source, target, names, progress)  # the slow part, while others go on working
    with source.database.writing() as old:  # from here on nobody adds what the copy would lack
        now_needed = _needed(old)
        whole |= _copy_originals(source, target, now_needed - names, progress)
        with target.database.writing() as new:
            _check_empty(target)
            insert_records(new, partial(stored_rows, old), progress)
            rows = _verified(old, new, progress)
            audit.record(new, "copied library", None, f"from {source.location}")
        audit.record(old, "exported", None, f"a copy of the library to {target.location}")
    return CopyOutcome(rows, len(now_needed & whole), sorted(now_needed - whole))


def _check_empty(target: Library) -> None:
    if not is_empty(target.database):
        raise RefusalError(
            "The other library is not empty, and a copy never replaces what is there",
            "Name a new folder or an empty database",
        )


def _needed(connection: sa.Connection) -> set[str]:
    return {use.original for use in original_uses(connection)} | model_originals(connection)


def _copy_originals(source: Library, target: Library, names: set[str], progress: Progress) -> set[str]:
    """Copies the intact originals, reads each back, and returns their names."""
    whole = set()
    for done, name in enumerate(sorted(names)):
        progress(done, len(names))
        if source.originals.is_intact(name):
            target.originals.put(name, source.originals.parts(name))
            if not target.originals.is_intact(name):
                raise _differs(f"the original {name}")
            whole.add(name)
    return whole


def _verified(old: sa.Connection, new: sa.Connection, progress: Progress) -> dict[str, int]:
    """Compares the two libraries and counts each table's rows.

    The target's own users and their audit entries are left out of the comparison.
    """
    last_entry = old.scalar(sa.select(sa.func.max(schema.audit.c.id))) or 0
    copied = {schema.audit: [schema.audit.c.id <= last_entry]}
    tables = [t for t in schema.metadata.sorted_tables if t not in (schema.original_parts, schema.users)]
    counts = {}
    for done, table in enumerate(tables):
        progress(done, len(tables))
        counts[table.name], _ = digest = _digest(stored_rows(old, table))
        if digest != _digest(stored_rows(new, table, *copied.get(table, ()))):
            raise _differs(f"the table {table.name}")
    return counts


def _digest(rows: Iterable[Json]) -> tuple[int, int]:
    """Returns a count and a sum of hashes. Both ignore order, as two databases may sort text differently."""
    count = total = 0
    for row in rows:
        count += 1
        total += int.from_bytes(hashlib.sha256(json.dumps(row, default=repr).encode()).digest())
    return count, total


def _differs(what: str) -> RefusalError:
    return RefusalError(
        phrase("The copy of {} differs from the source, so no record was copied", what),
        "Check both disks, and try again",
    )
