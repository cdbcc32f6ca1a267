"""Tables of grades: one row for each item and grader."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected
from vfdesk.formats.table import Row, read_table
from vfdesk.formats.values import MISSING, parse_decimal, quoted
from vfdesk.phrases import phrase

MAX_LEVELS = 30
_COLUMNS = ("item", "grader", "grade")
_UNGRADABLE = "ungradable"
# Words whose order is known, mildest first. The first ladder that holds all of a table's words is used.
_LADDERS = [
    [mildest, *rest.split()]
    for rest in (
        "mild moderate severe",
        "early moderate advanced",
        "mild moderate advanced",
        "early moderate severe",
        "mild moderate advanced severe",
        "early moderate advanced severe",
    )
    for mildest in ("normal", "none", "clear")
] + [["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]]
_PREFIX = re.compile(r"^(grade|stage) ?(?=\d|[ivx]+$)", re.IGNORECASE)


class AnswerRole(StrEnum):
    """The values of the column `role`. Only the first is a grader's own first look, that counts."""

    GRADING = "grading"
    REPEAT = "repeat"
    ADJUDICATION = "adjudication"
    CERTIFICATION = "certification"
    REPLACED = "replaced"
    NOT_CERTIFIED = "not certified"


@dataclass(frozen=True, slots=True)
class GradeTable:
    grades: dict[str, dict[str, int]]  # of each grader and item: a place in `names`
    names: list[float | str]
    levels: list[float] | None  # how far along the scale each place is; None if the order is unknown
    patients: dict[str, str]  # of each item, if the table says
    rejected: list[Rejected]
    left_out: dict[str, int]  # how many rows, for each role that does not count and for ungradable


@dataclass(frozen=True, slots=True)
class _Given:
    row: Row
    item: str
    grader: str
    grade: float | str
    patient: str | None


def read_grade_table(path: Path, order: Sequence[str] = ()) -> GradeTable:
    """`order` names the grades, mildest first. Numbers and the usual words need none."""
    table = read_table(path, expect=(*_COLUMNS, "patient"))
    table.require(*_COLUMNS)
    ladder = [_grade(name) for name in order]
    if len(set(ladder)) < len(ladder):
        raise RefusalError("The order names a grade twice", "Name each once")
    read = table.read_each(lambda row: _given(row, ladder))
    rejected = [each for each in read if isinstance(each, Rejected)]
    given = [each for each in read if isinstance(each, _Given)]
    left_out = dict(Counter(each for each in read if isinstance(each, str)))
    if not ladder:
        given = _of_one_sort(given, rejected)
    given = _without_conflicts(given, rejected)
    names, levels = _levels({each.grade for each in given}, ladder)
    spellings: dict[str, str] = {}
    grades: dict[str, dict[str, int]] = {}
    for each in given:
        grader = spellings.setdefault(name_key(each.grader), each.grader)
        grades.setdefault(grader, {})[each.item] = names.index(each.grade)
    return GradeTable(grades, names, levels, _patients(given), rejected, left_out)


def _tidied(text: str | None) -> str | None:
    return text and " ".join(unicodedata.normalize("NFKC", text).split())


def name_key(name: str) -> str:
    """A key that is the same for every way of typing one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def _grade(text: str) -> float | str:
    text = _PREFIX.sub("", text.strip())
    try:
        return parse_decimal(text)
    except RefusalError:
        return name_key(text)


def _role(row: Row, grader: str) -> str:
    """The export of 0.1.0 has no such column, and says it in the grader's and the field's names."""
    if (stated := name_key(row.text("role") or "")) in list(AnswerRole):
        return stated
    if grader.endswith(" (adjudicating)"):
        return AnswerRole.ADJUDICATION.value
    return (AnswerRole.REPEAT if (row.text("field") or "").endswith(", repeat") else AnswerRole.GRADING).value


def _given(row: Row, ladder: list[float | str]) -> _Given | str | None:
    """Gives the row's grade, or why it is left out, or None if it has no grade."""
    item, grader, text = (_tidied(row.text(column)) for column in _COLUMNS)
    if text is None or (text.lower() in MISSING - {"none"} and _grade(text) not in ladder):
        return None
    if item is None or grader is None:
        raise row.refusal("the item or the grader is missing", "Fill in both")
    if (role := _role(row, grader)) != AnswerRole.GRADING:
        return role
    if _grade(text) == _UNGRADABLE and _UNGRADABLE not in ladder:
        return _UNGRADABLE
    if ladder and _grade(text) not in ladder:
        raise row.refusal(
            f"{quoted(text)} is not among the grades given", "Correct it, or the order", "grade"
        )
    return _Given(row, item.casefold(), grader, _grade(text), _tidied(row.text("patient")))


def _of_one_sort(given: list[_Given], rejected: list[Rejected]) -> list[_Given]:
    """A word among numbers is a slip, and must not turn the whole scale into names."""
    usual = float if 2 * sum(isinstance(each.grade, float) for each in given) >= len(given) else str
    cause = f"the other grades are {'numbers' if usual is float else 'words'}, and this one is not"
    strays = [each.row for each in given if not isinstance(each.grade, usual)]
    rejected += [row.rejected(row.refusal(cause, "Correct it", "grade")) for row in strays]
    return [each for each in given if isinstance(each.grade, usual)]


def _without_conflicts(given: list[_Given], rejected: list[Rejected]) -> list[_Given]:
    distinct = {(each.item, name_key(each.grader), each.grade) for each in given}
    counts = Counter((item, grader) for item, grader, _ in distinct)
    kept = []
    for each in given:
        if counts[each.item, name_key(each.grader)] == 1:
            kept.append(each)
        else:
            cause = f"{each.grader} has given item {quoted(each.item)} different grades"
            rejected.append(each.row.rejected(each.row.refusal(cause, "Keep one of the rows")))
    return kept


def _levels(
    used: set[float | str], ladder: list[float | str]
) -> tuple[list[float | str], list[float] | None]:
    if max(len(used), len(ladder)) > MAX_LEVELS:
        raise RefusalError(
            phrase("The table has over {} different grades", MAX_LEVELS),
            "Give grades of a scale, not measurements",
        )
    numbers = sorted(grade for grade in used if isinstance(grade, float))
    if numbers and not ladder:
        return [*numbers], numbers
    known = ladder or next(([*words] for words in _LADDERS if used <= set(words)), [])
    if not known and len(used) <= 2:  # either order gives the same weights
        known = sorted(used, key=str)
    return (known, [*map(float, range(len(known)))]) if known else (sorted(used, key=str), None)


def _patients(given: list[_Given]) -> dict[str, str]:
    patients: dict[str, str] = {}
    for each in given:
        if (
            each.patient
            and patients.setdefault(each.item, each.patient.casefold()) != each.patient.casefold()
        ):
            raise each.row.refusal(f"item {quoted(each.item)} is under two patients", "Name each item once")
    return patients
