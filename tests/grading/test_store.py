import re

import pytest
import sqlalchemy as sa

from tests.rounds import grade_all, honest_grade, start_round
from tests.servers import on_both
from vfdesk.clinic.patient_grades import patient_grades
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.adjudication import Basis, verdicts
from vfdesk.exams.grading.masked import Answer, Guess
from vfdesk.library.grading import tables
from vfdesk.library.library import Library
from vfdesk.safekeeping.clinic.erasing import erase


def test_grading_touches_only_the_masked_tables_and_only_adds_answers(library):
    held, statements = start_round(library), []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        library.grading.rounds()
        grade_all(library, library.grading.round_named(held.name).seat("grader 2"))
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    text = "\n".join(statements)
    touched = set(re.findall(r"(?:FROM|JOIN|INTO) (\w+)", text))
    assert touched == {"alembic_version", *(table.name for table in tables.MASKED)}
    assert set(re.findall(r"(?:INTO|UPDATE|DELETE) (\w+)", text)) == {"grading_answers"}


def test_the_last_answer_stands_in_a_library_opened_later(library):
    seat = start_round(library).seats[0]
    library.grading.answer(seat.key, 1, Answer(2))
    library.grading.answer(seat.key, 1, Answer(None, Guess.MEASURED, True, "=1+1"))
    library.grading.answer(seat.key, 2, Answer(0))
    with Library(library.file) as other:
        given = other.grading.assignment(seat.key).answers
        assert given == {1: Answer(None, Guess.MEASURED, True, "=1+1"), 2: Answer(0)}
        assert [(s.done, s.total) for s in other.grading.rounds()[0].seats] == [(1, 14), (0, 14), (0, 14)]
    with pytest.raises(RefusalError, match="not on this round's scale"):
        library.grading.answer(seat.key, 1, Answer(5))


@on_both
def test_unmasking_is_audited_ends_grading_and_releases_the_grades(library):
    held, worst = start_round(library), library.patients.with_id("P5").key
    grade_all(library, held.seats[0])
    assert patient_grades(library, worst) == []
    with pytest.raises(RefusalError, match="still masked"):
        library.rounds.record(held.key)
    library.rounds.unmask(held.key, accept_lone_grades=True)
    assert library.audit.entries()[0].action == "unmasked grading round"
    with pytest.raises(RefusalError, match="takes no more grades"):
        library.grading.answer(held.seats[1].key, 1, Answer(0))
    assert [(g.subject, g.is_measured, g.grade) for g in patient_grades(library, worst)] == [
        ("measured field", True, "Severe"),
        ("estimate by model-1 1", False, "Severe"),
    ]


@on_both
@pytest.mark.parametrize(("majority", "basis"), [(True, Basis.MAJORITY), (False, Basis.SENIOR)])
def test_a_disagreement_is_settled_by_the_rounds_rule(library, majority, basis):
    held = start_round(library, senior="Grader 1", majority_decides=majority)
    for seat, grade_of in zip(held.seats, (honest_grade, honest_grade, lambda _: 4), strict=True):
        grade_all(library, seat, grade_of)
    if majority:
        with pytest.raises(RefusalError, match="No item"):
            library.rounds.adjudicate(held.key)
    else:
        ruling = library.rounds.adjudicate(held.key).seat("Grader 1")
        assert library.grading.assignment(ruling.key).answers == {}
        with pytest.raises(RefusalError, match="gone to adjudication"):
            library.grading.answer(held.seats[1].key, 1, Answer(0))
        grade_all(library, ruling, lambda _: 3)
    library.rounds.unmask(held.key)
    record = library.rounds.record(held.key)
    final = verdicts(record)
    for item in (item for item in record.items if not item.is_repeat):
        honest, verdict = honest_grade(item.picture), final[item.number]
        expected = (4, Basis.UNANIMOUS) if honest == 4 else (honest if majority else 3, basis)
        assert (verdict.grade, verdict.basis) == expected


def test_a_patients_items_can_be_erased_with_all_that_hangs_on_them(library):
    held = start_round(library, repeat_share=0)
    grade_all(library, held.seats[0])
    erase(library, library.patients.with_id("P2"))
    seat = library.rounds.unmask(held.key).seats[0]
    assert (seat.done, seat.total) == (10, 10)
    assert "P2" not in {item.case.patient_id for item in library.rounds.record(held.key).items}


def test_only_a_round_without_answers_can_be_deleted(library):
    held = start_round(library)
    library.grading.answer(held.seats[0].key, 1, Answer(0))
    with pytest.raises(RefusalError, match="has begun"):
        library.rounds.delete(held.key)
    assert len(library.grading.rounds()) == 1
