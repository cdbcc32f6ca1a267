"""Haag-Streit EyeSuite's CSV export of Octopus fields: no header, and one test a row."""

import datetime as dt
import math
import re
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest, Reliability
from vfdesk.exams.identity import Eye, Identity, Sex, VisitTime
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats import perimeters
from vfdesk.formats.dates import day_comes_first, parse_date
from vfdesk.formats.headers import MAX_TITLE_ROWS
from vfdesk.formats.perimeters import Point, unsupported
from vfdesk.formats.sheets import DELIMITERS, Cells, first_rows, split_rows
from vfdesk.formats.values import composed, parse_decimal, parse_duration_s, parse_time, quoted
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Scale
from vfdesk.phrases import phrase


class _Column(IntEnum):
    """The export's columns, counted from 1."""

    ID = 1
    FAMILY_NAME = 2
    GIVEN_NAME = 3
    BIRTH_DATE = 4
    SEX = 5
    PERIMETER = 11
    EYE = 18
    PATTERN = 19
    STIMULUS_SIZE = 20
    BRIGHTEST_STIMULUS = 22
    STRATEGY = 23
    COLOURS = 24
    DURATION = 26
    DATE = 27
    TIME = 28
    POINT_COUNT = 30
    POSITIVE_TRIALS = 33
    FALSE_POSITIVES = 34
    NEGATIVE_TRIALS = 35
    FALSE_NEGATIVES = 36
    FIRST_POINT = 44


_CELLS_A_POINT = 5  # in tenths: x, y, first phase, second phase, normal value
_MOST_SEPARATORS_IN_A_NOTE = 20
_NO_VALUE = -1
_USUAL_BRIGHTEST = 127  # in tens of cd/m², which is 4,000 asb
_CENTRAL_DEG = 30
_EYES = {0: Eye.RIGHT, 1: Eye.LEFT}
_BOTH_EYES = 3
_SEXES = {"female": Sex.FEMALE, "male": Sex.MALE}
_STRATEGIES = {0: "Normal", 1: "Dynamic", 3: "Low vision", 6: "TOP", 11: "GATE"}
_OTHER_STRATEGIES = {2: "two-level screening", 4: "one-level screening"}


def eyesuite_delimiter(text: str) -> str | None:
    """The delimiter, or None if the text is no EyeSuite export. A spreadsheet may have changed it."""
    lines = text[:1_000_000].splitlines()[:MAX_TITLE_ROWS]
    for delimiter in DELIMITERS:
        unquoted = (tuple(line.split(delimiter)) for line in lines)
        if any(map(_is_test, chain(unquoted, first_rows(text, delimiter, MAX_TITLE_ROWS)))):
            return delimiter
    return None


def eyesuite_rows(text: str, delimiter: str) -> list[Cells]:
    """Splits the export into rows.

    EyeSuite quotes nothing, so a quotation mark in a note is just text, unless a spreadsheet has saved the
    file.
    """
    as_written = split_rows(text, delimiter, quoted=False)
    try:
        return max(split_rows(text, delimiter), as_written, key=lambda rows: sum(map(_is_test, rows)))
    except RefusalError:
        return as_written


def read_eyesuite(text: str, delimiter: str) -> list[Reading[FieldTest] | Rejected]:
    rows = eyesuite_rows(text, delimiter)
    first = next((i for i, cells in enumerate(rows) if _holds_values(cells)), 0)
    dates = (cells[c - 1] for cells in rows if _is_test(cells) for c in (_Column.BIRTH_DATE, _Column.DATE))
    day_first = day_comes_first(dates)
    results: list[Reading[FieldTest] | Rejected] = []
    for number, cells in enumerate(rows[first:], start=first + 1):
        if not any(map(str.strip, cells)) or _is_header(cells):
            continue
        try:
            results.append(_read_test(_Record(cells, day_first), f"row {number}"))
        except RefusalError as error:
            results.append(Rejected(cells[0].strip(), f"row {number}", f"Row {number}: {error}"))
    return results


def _is_header(cells: Cells) -> bool:
    names = cells[_Column.EYE - 1 : _Column.POINT_COUNT]
    return (
        len(cells) > _Column.POINT_COUNT
        and sum(name.strip()[:1].isalpha() for name in names) > len(names) / 2
    )


def _holds_values(cells: Cells) -> bool:
    return sum(map(bool, cells)) > _Column.DATE and not _is_header(cells)


def _is_test(cells: Cells) -> bool:
    if len(cells) < _Column.FIRST_POINT:
        return False
    clocks = all(re.match(r"\d\d?:\d\d", cells[column - 1]) for column in (_Column.DURATION, _Column.TIME))
    return clocks and bool(re.fullmatch(r"\d([.,]0+)?", cells[_Column.EYE - 1].strip()))


@dataclass(frozen=True, slots=True)
class _Record:
    cells: Cells
    day_first: bool | None

    def text(self, column: int) -> str:
        if column > len(self.cells):
            raise RefusalError("The row stops before the end of the test", "Export the tests again")
        return composed(self.cells[column - 1].strip())

    def number(self, column: int) -> float:
        try:
            return parse_decimal(self.text(column))
        except RefusalError as error:
            raise RefusalError(
                phrase("{} (column {})", error.cause, column), "Export the tests again"
            ) from None

    def count(self, column: int) -> float | None:
        return self.number(column) if self.text(column) else None

    def date(self, column: int) -> dt.date | None:
        return parse_date(text, self.day_first) if (text := self.text(column)) else None


def _read_test(record: _Record, place: str) -> Reading[FieldTest]:
    _check_kind(record)
    eye = _EYES.get(int(record.number(_Column.EYE)))
    if eye is None:
        raise perimeters.eye_not_stated()
    field, normals = _field(record, eye)
    field = perimeters.field_of_size(field, f"{record.number(_Column.STIMULUS_SIZE):g}")
    normal_db = perimeters.on_grid(normals, eye, field.grid)
    identity, date = _identity(record), record.date(_Column.DATE)
    duration, time = record.text(_Column.DURATION), record.text(_Column.TIME)
    test = FieldTest(
        field.grid,
        field.scale,
        field,
        age_years=perimeters.age_on(date, identity.birth_date),
        time_of_day=parse_time(time) if time else None,
        strategy=_STRATEGIES[int(record.number(_Column.STRATEGY))],
        duration_s=parse_duration_s(duration) if duration else None,
        perimeter=record.text(_Column.PERIMETER),
        reliability=_reliability(record),
        normal_db=None if np.isnan(normal_db[~field.grid.blind_spot]).any() else normal_db,
    )
    return Reading(test, identity, eye, VisitTime(date) if date else None, place)


def _check_kind(record: _Record) -> None:
    if perimeters.pattern_named(pattern := record.text(_Column.PATTERN)) is None:
        raise unsupported(f"a test on the {quoted(pattern)} pattern")
    if record.number(_Column.EYE) == _BOTH_EYES:
        raise unsupported("a binocular test")
    if (colours := record.number(_Column.COLOURS)) != 0:
        raise unsupported("a blue-on-yellow test" if colours == 1 else "not a white-on-white test")
    if (strategy := int(record.number(_Column.STRATEGY))) not in _STRATEGIES:
        raise unsupported(
            f"a test with the {_OTHER_STRATEGIES.get(strategy, f'unknown ({strategy})')} strategy"
        )
    if record.count(_Column.BRIGHTEST_STIMULUS) not in (None, _USUAL_BRIGHTEST):
        raise RefusalError(
            "The test's brightest stimulus is not 4,000 asb, so its decibels are on another scale",
            "Only tests on the Octopus 900's usual scale can be read",
        )


def _field(record: _Record, eye: Eye) -> tuple[Field, list[Point]]:
    """The field and its normal values. Each separator in the note moves the points on by one cell."""
    refusals = []
    for shift in range(_MOST_SEPARATORS_IN_A_NOTE + 1):
        try:
            points, normals = _points(record, _Column.FIRST_POINT + shift)
            return perimeters.field_from_points(points, eye, Scale.OCTOPUS), normals
        except RefusalError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _points(record: _Record, first_column: int) -> tuple[list[Point], list[Point]]:
    """The measured and the normal values. G's optional outer points are screened, not measured."""
    points, normals = [], []
    for i in range(int(record.number(_Column.POINT_COUNT))):
        start = first_column + i * _CELLS_A_POINT
        x, y, *phases, normal = (record.number(start + k) for k in range(_CELLS_A_POINT))
        if math.hypot(x, y) / 10 > _CENTRAL_DEG:
            continue
        values_db = [value / 10 for value in phases if value != _NO_VALUE]
        points.append((x / 10, y / 10, perimeters.mean_of_repeats(values_db) if values_db else math.nan))
        if 0 < normal <= 500:
            normals.append((x / 10, y / 10, normal / 10))
    return points, normals


def _identity(record: _Record) -> Identity:
    return Identity(
        patient_id=record.text(_Column.ID),
        family_name=record.text(_Column.FAMILY_NAME),
        given_name=record.text(_Column.GIVEN_NAME),
        birth_date=record.date(_Column.BIRTH_DATE),
        sex=_SEXES.get(record.text(_Column.SEX).lower()),
    )


def _reliability(record: _Record) -> Reliability:
    return Reliability(
        perimeters.share_of(record.count(_Column.FALSE_POSITIVES), record.count(_Column.POSITIVE_TRIALS)),
        perimeters.share_of(record.count(_Column.FALSE_NEGATIVES), record.count(_Column.NEGATIVE_TRIALS)),
    )
