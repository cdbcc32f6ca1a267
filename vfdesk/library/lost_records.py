"""Finds the records that an old backup holds and the library has lost, before that backup is replaced."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Iterator
from typing import cast

import sqlalchemy as sa

from vfdesk.library.archive import Archive
from vfdesk.library.archived_rows import read_rows
from vfdesk.library.erasing import ERASED
from vfdesk.library.grading.tables import answers
from vfdesk.library.merged_charts import CLOSED
from vfdesk.library.records import Json
from vfdesk.library.schema import audit, examinations, histories, patients, treatments
from vfdesk.library.signed_reports import signed_reports

# Another library, or this one after a restore, gives the same keys to other rows. Times tell them apart.
_RECORDS = {
    patients: ("patient", ("id",)),
    examinations: ("examination", ("id", "kind")),
    histories: ("history record", ("id",)),
    treatments: ("treatment", ("id",)),
    signed_reports: ("signed report", ("id", "signed_at")),
    answers: ("grade", ("id", "at")),
    audit: ("audit record", ("id", "at")),
}
_DELETED_BY_EDITS = (histories, treatments)
_BEFORE_STAMPS = "0004"  # the last revision whose audit entries did not hold a backup's `stamp`


def unexplained_losses(old: Archive, connection: sa.Connection) -> Counter[str]:
    """Counts the old backup's records that the library lacks, with no reason in its audit trail."""
    missing = {table: list(_missing(old, connection, table)) for table in _RECORDS}
    if any(missing.values()) and _is_of_this_library(old, connection):
        missing = _without_explained(old, connection, missing)
    return Counter(_RECORDS[table][0] for table, rows in missing.items() for _ in rows)


def _missing(old: Archive, connection: sa.Connection, table: sa.Table) -> Iterator[Json]:
    names = _RECORDS[table][1]
    present = set(map(tuple, connection.execute(sa.select(*table.c[names]))))
    for row in _old_rows(old, table, *names, *({"patient"} & set(table.c.keys()))):
        if tuple(row[name] for name in names) not in present:
            yield row


def _old_rows(old: Archive, table: sa.Table, *names: str) -> Iterator[Json]:
    """Reads only the named columns. They are in every revision, so the backup needs no migration."""
    narrow = sa.table(table.name, *(sa.column(name, table.c[name].type) for name in names))
    return read_rows(old, cast(sa.Table, narrow))


def _is_of_this_library(old: Archive, connection: sa.Connection) -> bool:
    """Whether this library made the backup or was restored from it.

    Otherwise its erasures say nothing about the backup's patients.
    """
    entry, made_at = audit.c, old.manifest.made_at
    signs: list[sa.ColumnElement[bool]] = [entry.detail.contains(old.manifest.stamp, autoescape=True)]
    if old.manifest.revision <= _BEFORE_STAMPS:
        signs += [
            entry.detail.startswith(f"of {made_at:%Y-%m-%d %H:%M} UTC, from "),
            (entry.detail == f"a backup to {old.path.resolve()}")
            & entry.at.between(made_at, made_at + dt.timedelta(days=1)),
        ]
    return connection.scalar(sa.select(entry.id).where(entry.patient.is_(None), sa.or_(*signs))) is not None


def _without_explained(
    old: Archive, connection: sa.Connection, missing: dict[sa.Table, list[Json]]
) -> dict[sa.Table, list[Json]]:
    last = max((row["id"] for row in _old_rows(old, audit, "id")), default=0)
    since = connection.execute(
        sa.select(*audit.c["action", "patient", "detail"]).where(audit.c.id > last)
    ).all()
    erasures = [entry.detail for entry in since if entry.action == ERASED]
    erased, merged_away = (
        {int(key) for entry in since if entry.action == action for key in re.findall(r"\d+", entry.detail)}
        for action in (ERASED, CLOSED)
    )
    edited = ({entry.patient for entry in since} - {None}) | merged_away
    others = {row["id"] for row in missing[patients]} - erased - merged_away
    if len(others) <= erasures.count(""):  # version 0.1.0 did not say which chart it erased
        erased |= others

    def is_explained(table: sa.Table, row: Json) -> bool:
        if table is answers:  # they go with an erased patient's items, and no other change deletes one
            return bool(erasures)
        owner = row["id" if table is patients else "patient"]
        if owner in erased or (table is patients and owner in merged_away):
            return True
        # What was moved or merged to another chart has gone with that one's erasure.
        return table is not patients and owner in edited and (table in _DELETED_BY_EDITS or bool(erasures))

    return {table: [row for row in rows if not is_explained(table, row)] for table, rows in missing.items()}
