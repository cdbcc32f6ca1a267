"""Putting an archive's rows into a library. Nothing that is there is changed."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from vfdesk.errors import RefusalError
from vfdesk.library import audit, kept_models
from vfdesk.library.archive import Archive, can_hold
from vfdesk.library.archived_rows import insert_rows
from vfdesk.library.archived_tables import Rows
from vfdesk.library.database import Database
from vfdesk.library.examinations import Examinations, read_examinations
from vfdesk.library.kinds.table import IMAGE_KINDS
from vfdesk.library.merged_charts import merges
from vfdesk.library.patient_rows import originals_of, patients_rows
from vfdesk.library.patients import read_patient
from vfdesk.library.records import Json, Patient
from vfdesk.library.schema import audit as audit_table
from vfdesk.library.schema import documents, examinations, metadata, original_parts, patients, sweeps, users
from vfdesk.phrases import phrase
from vfdesk.progress import Progress


def _record_tables() -> list[sa.Table]:
    return [table for table in metadata.sorted_tables if table not in (original_parts, users)]


def is_empty(database: Database) -> bool:
    with database.reading() as connection:
        firsts = (table.select().limit(1) for table in _record_tables() if table not in (audit_table, sweeps))
        return not any(connection.execute(first).first() for first in firsts)


def check_empty(database: Database) -> None:
    if not is_empty(database):
        raise RefusalError(
            "This library is not empty, and a restore never replaces what is there",
            "Name a new folder or an empty database with --library, or use --repair for damaged files",
        )


def needed_originals(archive: Archive, rows: Rows) -> set[str]:
    with _consistent(archive):
        names = {name for row in rows(examinations) for name in originals_of(row)}
        for row in rows(documents):
            if row["name"] == kept_models.DOCUMENT:
                names.update(kept_models.originals_named(row["content"]))
        if not all(can_hold(f"originals/{name}") for name in names):
            raise archive.damaged("a record names an original that vfdesk could not have kept")
    return names


def restore_records(database: Database, archive: Archive, rows: Rows, progress: Progress) -> None:
    """Inserts all the records or none, with their keys. Users keep their roles, but not their passwords."""
    with _consistent(archive), database.writing() as connection:
        check_empty(database)
        insert_records(connection, rows, progress)
        audit.record(connection, "restored backup", None, _described(archive))


def insert_records(connection: sa.Connection, rows: Rows, progress: Progress) -> None:
    tables = _record_tables()
    connection.execute(sweeps.delete())
    earlier = connection.execute(audit_table.delete().returning(audit_table)).mappings().all()
    for done, table in enumerate(tables):
        progress(done, len(tables))
        insert_rows(connection, table, rows(table))
        if connection.dialect.name == "postgresql" and (key := table.autoincrement_column) is not None:
            counter = sa.func.pg_get_serial_sequence(table.name, key.name)
            connection.execute(sa.select(sa.func.setval(counter, sa.func.max(key))))
    present = set(connection.scalars(sa.select(users.c.name)))
    insert_rows(connection, users, (row for row in rows(users) if row["name"] not in present))
    insert_rows(connection, audit_table, (_without_key(dict(row)) for row in earlier))


def check_new_patient(database: Database, archive: Archive, rows: Rows) -> None:
    held = list(rows(patients))
    if len(held) != 1:
        raise archive.damaged("it does not hold exactly one patient")
    with database.reading() as connection:
        for patient_id in (held[0]["patient_id"], *(row["former_id"] for row in rows(merges))):
            holders = (patients.c.patient_id, merges.c.former_id)
            if any(connection.scalar(sa.select(column).where(column == patient_id)) for column in holders):
                raise RefusalError(
                    phrase(
                        "This library already has a patient with the ID {}, removed or merged or not",
                        patient_id,
                    ),
                    "Use another library, or change that patient's ID first",
                )
    images = {
        row["fingerprint"]
        for row in rows(examinations)
        if row["kind"] in IMAGE_KINDS and not row["removed_at"]
    }
    for twin in Examinations(database).alike(images, []):
        where = f"patient {twin.patient.identity.patient_id}, {twin.eye.value}, {twin.when}"
        raise RefusalError(
            phrase("One of this patient's images is already filed under {}", where), "Check whose it is"
        )


def add_patient(database: Database, archive: Archive, rows: Rows) -> Patient:
    """Inserts all of an exported patient's records or none, with new keys."""
    renumbered: dict[sa.Table, dict[int, int]] = {}
    with _consistent(archive), database.writing() as connection:
        check_new_patient(database, archive, rows)
        for table in patients_rows(connection, 0):
            renumbered[table] = {}
            for row in rows(table):
                if table is merges:
                    row["way_back"] = None  # its keys would point at other people's records here
                for link in table.foreign_keys:
                    if row[link.parent.name] is not None:
                        row[link.parent.name] = renumbered[link.column.table][row[link.parent.name]]
                if table.autoincrement_column is None:
                    connection.execute(table.insert(), row)
                else:
                    adding = table.insert().returning(table.c.id)
                    renumbered[table][row["id"]] = connection.execute(adding, _without_key(row)).scalar_one()
        [key] = renumbered[patients].values()
        read_examinations(connection, key)  # one that cannot be read would keep the chart from opening
        audit.record(connection, "imported patient", key, _described(archive))
        return read_patient(connection, key)


def _without_key(row: Json) -> Json:
    return {name: value for name, value in row.items() if name != "id"}


def _described(archive: Archive) -> str:
    return f"{archive.manifest.stamp}, from {archive.path.resolve()}"


@contextmanager
def _consistent(archive: Archive) -> Iterator[None]:
    try:
        yield
    except (IntegrityError, LookupError, AttributeError, TypeError, ValueError):
        raise archive.damaged("its records contradict each other") from None
