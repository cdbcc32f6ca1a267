"""Screening tables: one test a row, with `p1`…`p28` as 1 (seen) or 0 (missed), in right-eye form."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.field_table import check_short_row, read_age
from vfdesk.formats.table import Row, Table
from vfdesk.formats.values import parse_decimal, quoted
from vfdesk.formats.visit_columns import read_identity, read_visit_time
from vfdesk.perimetry.grids import Flags
from vfdesk.perimetry.screening import POINTS, SCREENING_GRID
from vfdesk.phrases import phrase

SCREENING_COLUMNS = ("id", "eye", "age", "date", "years", "p1", "p2")

# No x, + or -: on a printout each can mean either.
_WORDS = dict.fromkeys(("seen", "true", "yes"), True)
_WORDS |= dict.fromkeys(("missed", "not seen", "false", "no"), False)
_HOW = "Write 1 for seen and 0 for missed"


def holds_screening(table: Table) -> bool:
    """Tells screening tables by their width: every threshold pattern has 54 points or more.

    A column too few or too many is reported later.
    """
    return "p20" in table.positions and "p40" not in table.positions


def read_screening_tests(table: Table) -> Iterator[Reading[ScreeningTest] | Rejected]:
    """Reads the tests row by row, so that a long table's are never all in memory."""
    if "p40" in table.positions:
        raise RefusalError(
            "The table holds threshold fields, not screening tests",
            phrase("Give a table with the answers in p1 to p{}, or analyse this one", POINTS),
        )
    require_answers(table, "p")
    table.require_once(SCREENING_COLUMNS)
    return table.each(_reading)


def require_answers(table: Table, prefix: str) -> None:
    names = [f"{prefix}{point}" for point in range(1, POINTS + 1)]
    if missing := [name for name in names if name not in table.positions]:
        raise RefusalError(
            phrase("The table has no column named {}", missing[0]),
            phrase("A screening test needs its {} answers in {} to {}", POINTS, names[0], names[-1]),
        )
    table.require_once(names)


def read_answers(row: Row, prefix: str) -> Flags | None:
    """Which points were seen, or None if the row has no answer at all."""
    names = row.table.derived(_answer_columns, prefix)
    answers = [row.parsed(name, _parse_answer) for name in names]
    given = len(answers) - answers.count(None)
    if given and (given != POINTS or None in answers[:POINTS]):
        gap = f" ({names[answers.index(None)]} is empty)" if None in answers[:POINTS] else ""
        raise row.refusal(
            f"it has {given} answers{gap}, and a screening test has {POINTS}",
            f"{_HOW} in each of {prefix}1 to {prefix}{POINTS}",
        )
    return np.array(answers[:POINTS]) if given else None


def _answer_columns(table: Table, prefix: str) -> list[str]:
    """The answer columns, with any beyond the 28th: a value there means that the others may have moved."""
    numbered = [name for name in table.positions if re.fullmatch(rf"{prefix}\d\d?", name)]
    return sorted(numbered, key=lambda name: int(name.removeprefix(prefix)) or 100)


def _reading(row: Row) -> Reading[ScreeningTest]:
    check_short_row(row, SCREENING_GRID)
    seen = read_answers(row, "p")
    if seen is None:
        raise row.refusal("it has no answers", f"{_HOW} in each of p1 to p{POINTS}")
    test = ScreeningTest(seen, read_age(row), bool(row.yes_no("synthesised")))
    return Reading(test, read_identity(row), row.eye("eye"), read_visit_time(row), row.place)


@lru_cache(maxsize=64)
def _parse_answer(text: str) -> bool:
    refusal = RefusalError(phrase("{} is not an answer", quoted(text)), _HOW)
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        value = parse_decimal(text)
    except RefusalError:
        raise refusal from None
    if value not in (0, 1):
        raise refusal
    return value == 1
