"""Whose answers count, and the one final grade that they give each item."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from vfdesk.exams.grading.keys import CERTIFICATION, Item, Record
from vfdesk.exams.grading.masked import UNGRADABLE, Answer, Phase, Seat


class Basis(StrEnum):
    COMPUTED = "computed"
    SINGLE = "one grader"
    UNANIMOUS = "unanimous"
    MAJORITY = "majority"
    SENIOR = "senior grader"
    # The rest give no final grade.
    UNGRADABLE = "ungradable"
    LONE = "a lone grade, not final"
    DISPUTED = "disputed"
    UNGRADED = "not graded"


@dataclass(frozen=True, slots=True)
class FinalGrade:
    grade: int | None
    basis: Basis


@dataclass(frozen=True, slots=True)
class CertificationScore:
    right: int
    total: int
    passed: bool

    def __str__(self) -> str:
        return f"{'Passed' if self.passed else 'Not passed'}: {self.right} of {self.total}"


def certification_scores(record: Record) -> dict[Seat, CertificationScore]:
    """Each grader's score, if the round has a certification set. A field without an answer is a miss."""
    fields, scores = [item for item in record.controls if item.sources == (CERTIFICATION,)], {}
    for seat, given in record.answers.items():
        if fields and seat.phase is Phase.GRADING:
            right = sum(given.get(item.number, Answer()).grade == item.computed_grade for item in fields)
            passed = 100 * right >= record.provenance.pass_percent * len(fields)
            scores[seat] = CertificationScore(right, len(fields), passed)
    return scores


def counted_seats(record: Record) -> list[Seat]:
    """The graders whose answers make the final grades: not replaced, and certified where that is asked."""
    failed = {seat for seat, score in certification_scores(record).items() if not score.passed}
    return [seat for seat in record.answers if seat.phase is Phase.GRADING and seat not in failed]


def judged_items(record: Record) -> list[Item]:
    """The items that get a final grade. Repeats and certification fields only test their grader."""
    return [i for i in record.shown if not i.is_repeat and i.sources != (CERTIFICATION,)]


def answers_to(record: Record, item: Item, seats: Sequence[Seat]) -> dict[str, Answer]:
    """The answers with a grade, by their grader's name in lower case."""
    given = {seat.name.casefold(): record.answers[seat].get(item.number, Answer()) for seat in seats}
    return {name: answer for name, answer in given.items() if answer.grade is not None}


def verdicts(record: Record) -> dict[int, FinalGrade]:
    """The final grades, by item number."""
    graders = counted_seats(record)
    seniors = [seat for seat in record.answers if seat.phase is Phase.ADJUDICATION]
    return {
        item.number: _verdict(record, item, *(answers_to(record, item, each) for each in (graders, seniors)))
        for item in judged_items(record)
    }


def for_adjudication(record: Record, senior: str) -> list[Item]:
    """The items in dispute, and those with a lone grade by someone other than the senior."""
    found, graders = verdicts(record), counted_seats(record)
    return [
        item
        for item in judged_items(record)
        if found[item.number].basis in (Basis.DISPUTED, Basis.LONE)
        and answers_to(record, item, graders).keys() != {senior.casefold()}
    ]


def _verdict(
    record: Record, item: Item, given: Mapping[str, Answer], ruled: Mapping[str, Answer]
) -> FinalGrade:
    if item.computed_grade is not None:
        return FinalGrade(item.computed_grade, Basis.COMPUTED)
    if not given:
        return FinalGrade(None, Basis.UNGRADED)
    [(grade, votes)] = Counter(answer.grade for answer in (ruled or given).values()).most_common(1)
    if len(given.keys() | ruled.keys()) == 1:
        if not record.round.accepts_lone_grades:
            return FinalGrade(None, Basis.LONE)
        basis = Basis.SINGLE
    elif ruled:
        basis = Basis.SENIOR
    elif votes == len(given):
        basis = Basis.UNANIMOUS
    elif record.round.majority_decides and 2 * votes > len(given):
        basis = Basis.MAJORITY
    else:
        return FinalGrade(None, Basis.DISPUTED)
    return FinalGrade(None, Basis.UNGRADABLE) if grade == UNGRADABLE else FinalGrade(grade, basis)
