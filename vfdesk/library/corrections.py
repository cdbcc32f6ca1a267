"""Replaces a wrong test with its correction. The wrong one stays among the removed items."""

import sqlalchemy as sa

from vfdesk.exams.field_test import LeftOutReason
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library import stored_form
from vfdesk.library.examinations import record_on
from vfdesk.library.kinds.table import IMAGE_KINDS, KINDS, kind_of
from vfdesk.library.library import Library
from vfdesk.library.records import NewExamination, Source
from vfdesk.library.schema import baselines, examinations
from vfdesk.library.times import utc_now

_exam = examinations.c
_TESTS = (
    examinations.select()
    .where(_exam.patient == sa.bindparam("key"), _exam.removed_at.is_(None), _exam.kind.not_in(IMAGE_KINDS))
    .order_by(_exam.id)
)


def filed_tests(library: Library, patient_key: int) -> list[NewExamination]:
    """Lists the patient's examinations other than images, in the form in which they would be filed."""
    with library.database.reading() as connection:
        return [
            NewExamination(
                patient_key,
                Eye(row.eye),
                VisitTime(row.date, row.years),
                KINDS[row.kind].from_json(row.content),
                row.fingerprint,
                Source(row.source_name, row.source_place, row.original),
            )
            for row in connection.execute(_TESTS, {"key": patient_key})
        ]


def correct(library: Library, wrong: NewExamination, right: NewExamination, difference: str) -> bool:
    """Files `right` in place of `wrong`, and returns False if it was filed already.

    The new test starts a series, or is left out, if the old one was.
    """
    with library.database.writing() as connection:
        old = connection.execute(_filed_as(wrong).filter_by(removed_at=None)).first()
        if old:
            _remove(connection, old.id, f"as it was corrected from {right.source.name}")
        [added] = library.examinations.add([right])
        if old:
            new = connection.execute(_filed_as(right).filter_by(removed_at=None)).one()
            record_on(connection, new.id, "corrected examination", difference)
            if old.left_out:
                library.examinations.set_left_out(new.id, True, old.ruling and LeftOutReason(old.ruling))
            start = baselines.update().filter_by(examination=old.id, eye=new.eye)
            connection.execute(start.values(examination=new.id))
            for each in library.chart(old.patient).screenings if old.kind == "field" else ():
                if (
                    each.test.synthesised
                    and not each.source.place
                    and (each.eye, each.when) == (wrong.eye, wrong.when)
                ):
                    _remove(connection, each.key, "as its field was corrected")
        return added


def was_removed(library: Library, exam: NewExamination) -> bool:
    """Whether this very test, with all its details, is among the patient's removed items."""
    content = kind_of(exam.content).to_json(exam.content)
    with library.database.reading() as connection:
        removed = connection.execute(_filed_as(exam).where(_exam.removed_at.is_not(None))).all()
    return any(row.content == content for row in removed)


def _filed_as(exam: NewExamination) -> sa.Select[tuple[object, ...]]:
    visit = {"patient": exam.patient_key, "eye": exam.eye.value, **stored_form.visit_columns(exam.when)}
    return examinations.select().filter_by(**visit, fingerprint=exam.fingerprint)


def _remove(connection: sa.Connection, key: int, why: str) -> None:
    connection.execute(examinations.update().filter_by(id=key), {"removed_at": utc_now()})
    record_on(connection, key, "removed examination", why)
