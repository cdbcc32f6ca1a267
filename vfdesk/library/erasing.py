"""Taking a patient's rows and files out of a library for good."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from vfdesk.library import audit
from vfdesk.library.belongings import Use, original_uses, patients_rows
from vfdesk.library.database import Database, utc_now
from vfdesk.library.documents import model_originals
from vfdesk.library.examinations import record_on
from vfdesk.library.moving import MOVED, WHERE_TO
from vfdesk.library.originals import Originals
from vfdesk.library.schema import audit as audit_table
from vfdesk.library.schema import examinations, metadata, original_parts, patients

ERASED = (
    "erased patient"  # the numbers in its detail are the erased keys, which only a backup can put a name to
)
WITHHELD = "(name erased)"

_exam, _entry = examinations.c, audit_table.c


def moved_between(connection: sa.Connection, patient_key: int) -> set[int]:
    """The patients to or from whom an examination of this one was moved."""
    return {row.patient for row in _other_halves(connection, patient_key)}


def detach_others(
    database: Database, patient_key: int, replacements: Mapping[str, str | None], renamed: Collection[Use]
) -> None:
    """Hides the patient, and frees the others' examinations of the files and file names that tell of them."""
    with database.writing() as connection:
        connection.execute(patients.update().filter_by(id=patient_key), {"removed_at": utc_now()})
        for old, new in replacements.items():
            change = examinations.update().where(_exam.original == old, _exam.patient != patient_key)
            for key in connection.scalars(change.values(original=new).returning(_exam.id)).all():
                action = "replaced original" if new else "dropped original"
                record_on(connection, key, action, "which also held a patient who was erased")
        for use in renamed:
            connection.execute(examinations.update().filter_by(id=use.examination), {"source_name": WITHHELD})
            without = sa.func.replace(_entry.detail, f"from {use.source_name}", f"from {WITHHELD}")
            connection.execute(audit_table.update().filter_by(patient=use.patient_key).values(detail=without))


def erase_patient(database: Database, originals: Originals, patient_key: int, files: Collection[str]) -> None:
    """Of `files`, those go that nobody else needs: first, so that a crash leaves a patient to erase."""
    with database.writing() as connection:
        uses = original_uses(connection)
        needed = {use.original for use in uses if use.patient_key != patient_key} | model_originals(
            connection
        )
        theirs_now = {use.original for use in uses} - needed  # one may have been filed since `files` was made
        for name in set(originals.names()).intersection([*files, *theirs_now]) - needed:
            originals.delete(name)
        for row in _other_halves(connection, patient_key):
            detail = f"{row.detail.partition(WHERE_TO)[0]}: from or to a patient who was erased"
            connection.execute(audit_table.update().filter_by(id=row.id), {"detail": detail})
        for table, theirs in reversed(patients_rows(connection, patient_key).items()):
            connection.execute(table.delete().where(theirs))
        audit.record(connection, ERASED, None, f"chart {patient_key}")


def compact(database: Database) -> bool:
    """Writes the tables anew, without their free pages. False if that could not be done now."""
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
    """A move is recorded under both patients, in the same words and at the same moment."""
    own = audit_table.alias()
    same_move = (own.c.at == _entry.at) & (own.c.action == _entry.action) & (own.c.detail == _entry.detail)
    query = (
        sa.select(audit_table).join(own, same_move).where(own.c.patient == patient_key, own.c.action == MOVED)
    )
    return list(connection.execute(query.where(_entry.patient != patient_key)))
