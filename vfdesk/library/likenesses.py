"""The photographs' likeness codes. They follow from the originals, so keeping one is not audited."""

from collections.abc import Mapping

import sqlalchemy as sa

from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.database import Database
from vfdesk.library.kinds.photo import PhotoKind
from vfdesk.library.schema import examinations, likenesses, patients

_exam = examinations.c
_UNCODED = (_exam.kind == PhotoKind.name) & ~sa.exists().where(likenesses.c.examination == _exam.id)
_OF_REAL_PATIENTS = (
    _exam.removed_at.is_(None)
    & patients.c.removed_at.is_(None)
    & ~patients.c.simulated
    & ~patients.c.demonstration
)


def photographs_without_code(database: Database) -> dict[str, str]:
    """Maps the fingerprint of each photograph that has no code yet to its original."""
    query = sa.select(_exam.fingerprint, _exam.original).join(patients)
    with database.reading() as connection:
        rows = connection.execute(query.where(_UNCODED, _OF_REAL_PATIENTS, _exam.original.is_not(None)))
        return {row.fingerprint: row.original for row in rows}


def keep_codes(database: Database, by_fingerprint: Mapping[str, bytes]) -> None:
    if by_fingerprint:
        theirs = sa.select(_exam.id, sa.bindparam("bits", type_=sa.LargeBinary))
        theirs = theirs.where(_exam.fingerprint == sa.bindparam("pixels"), _UNCODED)
        with database.writing() as connection:
            for fingerprint, code in by_fingerprint.items():
                adding = likenesses.insert().from_select(["examination", "code"], theirs)
                connection.execute(adding, {"pixels": fingerprint, "bits": code})


def codes(database: Database) -> dict[int, bytes]:
    """Returns the likeness codes, by the examination's key."""
    with database.reading() as connection:
        return {key: code for key, code in connection.execute(likenesses.select()) if code}


def filed_under(database: Database, key: int) -> tuple[str, Eye, VisitTime] | None:
    """Returns an examination's patient ID, eye and visit, or None if it has been removed."""
    query = sa.select(patients.c.patient_id, *_exam["eye", "date", "years"]).join_from(examinations, patients)
    with database.reading() as connection:
        row = connection.execute(query.where(_exam.id == key, _OF_REAL_PATIENTS)).first()
    return (row.patient_id, Eye(row.eye), VisitTime(row.date, row.years)) if row else None
