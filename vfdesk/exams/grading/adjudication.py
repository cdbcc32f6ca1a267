"""One final grade for each item, from its graders' answers."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from vfdesk.exams.grading.keys import Item, Record
from vfdesk.exams.grading.masked import Phase


class Basis(StrEnum):
    COMPUTED = "computed"
    SINGLE = "one grader"
    UNANIMOUS = "unanimous"
    MAJORITY = "majority"
    SENIOR = "senior grader"
    DISPUTED = "disputed"
    UNGRADED = "not graded"


@dataclass(frozen=True, slots=True)
class FinalGrade:
    grade: int | None
    basis: Basis


def verdicts(record: Record) -> dict[int, FinalGrade]:
    """The final grades, by item number. A repeated item only tests its grader, so it has none."""
    return {item.number: _verdict(record, item) for item in record.items if not item.is_repeat}


def disputed(record: Record) -> list[Item]:
    found = verdicts(record)
    return [i for i in record.items if not i.is_repeat and found[i.number].basis is Basis.DISPUTED]


def grades_given(record: Record, item: Item, phase: Phase = Phase.GRADING) -> list[int]:
    answers = (given.get(item.number) for seat, given in record.answers.items() if seat.phase is phase)
    return [answer.grade for answer in answers if answer and answer.grade is not None]


def _verdict(record: Record, item: Item) -> FinalGrade:
    if item.computed_grade is not None:
        return FinalGrade(item.computed_grade, Basis.COMPUTED)
    if ruling := grades_given(record, item, Phase.ADJUDICATION):
        return FinalGrade(ruling[0], Basis.SENIOR)
    if not (grades := grades_given(record, item)):
        return FinalGrade(None, Basis.UNGRADED)
    [(commonest, votes)] = Counter(grades).most_common(1)
    if votes == len(grades):
        return FinalGrade(commonest, Basis.UNANIMOUS if votes > 1 else Basis.SINGLE)
    if record.round.majority_decides and 2 * votes > len(grades):
        return FinalGrade(commonest, Basis.MAJORITY)
    return FinalGrade(None, Basis.DISPUTED)
