"""Screens a table's rows in batches, so that memory does not grow with its results."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.screening import ScreeningResult, ScreeningTest
from vfdesk.formats.screening_table import SCREENING_COLUMNS, read_screening_tests
from vfdesk.formats.table import read_table
from vfdesk.subjects.screening.inference.screener import Screener

_BATCH = 256

Row = Reading[ScreeningTest] | Rejected


def screen_table(path: Path, screener: Screener) -> Iterator[Reading[ScreeningResult] | Rejected]:
    """Yields a result or a refusal for each row, in the table's order."""
    try:
        tests = read_screening_tests(read_table(path, expect=SCREENING_COLUMNS))
    except RefusalError as refusal:
        yield Rejected(path.name, "", str(refusal))
        return
    rows = (_checked(row, screener) for row in tests)
    while batch := list(islice(rows, _BATCH)):
        results = iter(screener.screen([row.content for row in batch if isinstance(row, Reading)]))
        for row in batch:
            if isinstance(row, Rejected):
                yield row
            else:
                yield Reading(next(results), row.identity, row.eye, row.when, row.place, row.simulated)


def _checked(row: Row, screener: Screener) -> Row:
    if isinstance(row, Rejected):
        return row
    try:
        if row.eye is None:
            raise RefusalError("The eye is missing", "Write OD or OS in a column named eye")
        screener.check(row.content)
    except RefusalError as error:
        message = f"{row.place.capitalize()}: {error.cause[0].lower()}{error.cause[1:]}. {error.remedy}."
        return Rejected(row.identity.patient_id, row.place, message)
    return row
