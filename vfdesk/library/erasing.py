"""Taking a patient's rows and files out of a library for good."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.documents import model_originals
from vfdesk.library.examinations import record_on
from vfdesk.library.known_names import Person
from vfdesk.library.merged_charts import MERGED_INTO, TOOK_IN, UNMERGED
from vfdesk.library.moving import MOVED, WHERE_TO
from vfdesk.library.originals import Originals
from vfdesk.library.patient_rows import OriginalUse, original_uses, patients_rows
from vfdesk.library.schema import audit as audit_table
from vfdesk.library.schema import examinations, metadata, original_parts, patients
from vfdesk.library.times import utc_now

# An audit action. The numbers in its detail are the erased keys, which only a backup can put a name to.
ERASED = "erased patient"
WITHHELD = "(name erased)"
OF_TWO_CHARTS = (MOVED, TOOK_IN, MERGED_INTO, UNMERGED)  # the audit actions that name two patients

_exam, _entry = examinations.c, audit_table.c


def moved_between(connection: sa.Connection, patient_key: int) -> set[int]:
    """Returns the patients to or from whom this one's examinations were moved, even by an undone merge."""
    return {row.patient for row in _other_halves(connection, patient_key)}


def detach_others(
    database: Database,
    person: Person,
    replacements: Mapping[str, str | None],
    renamed: Collection[OriginalUse],
) -> None:
    """Hides the patient, and takes the files and file names that mention them from others' examinations."""
    patient_key = person.key
    with database.writing() as connection:
        connection.execute(patients.update().filter_by(id=patient_key), {"removed_at": utc_now()})
        for old, new in replacements.items():
            change = examinations.update().where(_exam.original == old, _exam.patient != patient_key)
            for key in connection.scalars(change.values(original=new).returning(_exam.id)).all():
                action = "replaced original" if new else "dropped original"
                record_on(connection, key, action, "which also held a patient who was erased")
        for use in renamed:
            _withhold(connection, use.patient_key, use.source_name)
        withhold_file_names(connection, person)


def withhold_file_names(connection: sa.Connection, person: Person) -> None:
    """Blanks other patients' file names that mention this one, unless the other patient is a namesake."""
    sources = sa.select(_exam.patient, _exam.source_name, *patients.c["family_name", "given_name"])
    for row in connection.execute(sources.join(patients).distinct()).all():
        if person.is_named_in(row.source_name) and not person.is_named_in(f"{row[2]} {row[3]}"):
            _withhold(connection, row.patient, row.source_name)


def _withhold(connection: sa.Connection, patient_key: int, source_name: str) -> None:
    from_there = examinations.update().filter_by(patient=patient_key, source_name=source_name)
    connection.execute(from_there.values(source_name=WITHHELD))
    without = sa.func.replace(_entry.detail, f"from {source_name}", f"from {WITHHELD}")
    connection.execute(audit_table.update().filter_by(patient=patient_key).values(detail=without))


def erase_patient(database: Database, originals: Originals, patient_key: int, files: Collection[str]) -> None:
    """Deletes the patient's rows, and those of `files` that nobody else needs.

    The files go first, so that after a crash the patient is still there to be erased again.
    """
    with database.writing() as connection:
        uses = original_uses(connection)
        needed = {use.original for use in uses if use.patient_key != patient_key}
        needed |= model_originals(connection)
        theirs_now = {use.original for use in uses} - needed  # one may have been filed since `files` was made
        for name in set(originals.names()).intersection([*files, *theirs_now]) - needed:
            originals.delete(name)
        delete_rows(connection, patient_key)
        audit.record(connection, ERASED, None, f"chart {patient_key}")


def delete_rows(connection: sa.Connection, patient_key: int) -> None:
    for row in _other_halves(connection, patient_key):
        detail = f"{row.detail.partition(WHERE_TO)[0]}: from or to a patient who was erased"
        connection.execute(audit_table.update().filter_by(id=row.id), {"detail": detail})
    for table, theirs in reversed(patients_rows(connection, patient_key).items()):
        connection.execute(table.delete().where(theirs))


def compact(database: Database) -> bool:
    """Rewrites the tables without their free pages. Returns False if that cannot be done now."""
    with database.reading() as connection:
        engine = connection.engine
        if not database.backend.may_upgrade(connection):  # a server lets only the owner, and tells no other
            return False
    statement = "VACUUM"
    if engine.dialect.name == "postgresql":  # its statistics quote rows too; its originals are too large
        names = ", ".join(name for name in metadata.tables if name != original_parts.name)
        statement = f"VACUUM (FULL, ANALYZE) {names}"
    try:
        with engine.connect() as connection:
            if engine.dialect.name == "postgresql":
                connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql(statement)
    except DBAPIError:
        return False
    return True


def _other_halves(connection: sa.Connection, patient_key: int) -> list[sa.Row[Any]]:
    """Finds the other patient's audit entry for each move or merge: it has the same words and time."""
    own = audit_table.alias()
    query = sa.select(audit_table).join(own, (own.c.at == _entry.at) & (own.c.detail == _entry.detail))
    query = query.where(own.c.patient == patient_key, own.c.action.in_(OF_TWO_CHARTS))
    return list(connection.execute(query.where(_entry.patient != patient_key)))
