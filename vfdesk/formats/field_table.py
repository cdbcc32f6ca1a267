"""Field tables: one test a row, with `pattern` and `p1`…`pN` in right-eye form."""

import re
from pathlib import Path

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats import field_details
from vfdesk.formats.perimeters import (
    MAX_AGE_YEARS,
    age_on,
    impossible_db,
    impossible_sensitivity,
    of_size,
    parse_pattern,
    scale_of_maker,
)
from vfdesk.formats.point_columns import UNREADABLE, point_columns
from vfdesk.formats.point_order import check_point_order
from vfdesk.formats.table import Row, Table, read_table
from vfdesk.formats.values import parse_choice, quoted, spellings
from vfdesk.formats.visit_columns import (
    IDENTITY_COLUMNS,
    VISIT_COLUMNS,
    read_birth_date,
    read_identity,
    read_visit_time,
)
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Flags, Floats, Grid, Scale, series_grid

FIELD_COLUMNS = ("id", "eye", "age", "date", "years", "pattern", "p1", "p2")

_YOUNGEST_DAYS = 730  # nobody younger can do perimetry
_SCALES = spellings({Scale.HUMPHREY: "Humphrey, HFA, Zeiss", Scale.OCTOPUS: "Octopus, Haag-Streit"})


def read_field_table(path: Path) -> list[Reading[FieldTest] | Rejected]:
    return read_field_tests(read_table(path, expect=FIELD_COLUMNS))


def read_field_tests(table: Table) -> list[Reading[FieldTest] | Rejected]:
    table.require("pattern", "p1")
    table.require_once(FIELD_COLUMNS)
    table.derived(point_columns, "p")  # a fault in these columns is said once, not for each row
    return table.read_each(_TestReader(table).read)


def read_field_test(row: Row) -> FieldTest:
    return row.table.derived(_TestReader).read(row).content


def read_field(row: Row) -> Field:
    """The row's field as a model takes it, in which a 24-2C counts as a 24-2."""
    grid, scale = _kind(row)
    if grid.stimulus_size != "III":
        raise row.refusal("the test is of size V, and models are of size III", "Remove the row")
    return _field(row, grid, scale).on(series_grid(grid))


class _TestReader:
    """Reads a table's tests. Most cells repeat from row to row, and parsing each once halves the time."""

    def __init__(self, table: Table) -> None:
        self._kind = table.cached(_kind, ["pattern", "stimulus_size", "scale", "perimeter"])
        with_birth = ["age", "birth_date", "date"] if "birth_date" in table.columns else []
        self._identity = table.cached(read_identity, [*IDENTITY_COLUMNS, *with_birth])
        self._eye = table.cached(lambda row: row.eye("eye"), ["eye"])
        self._when = table.cached(read_visit_time, VISIT_COLUMNS)
        self._age = table.cached(read_age, with_birth or ["age"])
        self._conditions = table.cached(field_details.conditions, field_details.CONDITION_COLUMNS)
        self._reliability = table.cached(field_details.reliability, field_details.RELIABILITY_COLUMNS)

    def read(self, row: Row) -> Reading[FieldTest]:
        grid, scale = self._kind(row)
        figures = field_details.device_figures(row, grid, scale)
        is_summary = figures is not None and np.isnan(_points(row)).all()
        time_of_day, strategy, duration_s, perimeter = self._conditions(row)
        test = FieldTest(
            grid,
            scale,
            None if is_summary else _field(row, grid, scale),
            age_years=self._age(row),
            time_of_day=time_of_day,
            strategy=strategy,
            duration_s=duration_s,
            perimeter=perimeter,
            reliability=self._reliability(row),
            normal_db=field_details.normal_db(row, grid),
            device_figures=figures,
        )
        return Reading(test, self._identity(row), self._eye(row), self._when(row), row.place)


def _points(row: Row) -> Floats:
    return row.table.derived(point_columns, "p").values[row.index]


def _kind(row: Row) -> tuple[Grid, Scale]:
    grid = row.parsed("pattern", parse_pattern)
    if grid is None:
        raise row.refusal(
            "the pattern is not given", "Write 24-2, 24-2C, 30-2, 10-2 or G in a column named pattern"
        )
    grid = row.parsed("stimulus_size", _sized, grid) or grid
    makers_scale = row.parsed("perimeter", scale_of_maker)
    return grid, row.parsed("scale", _parse_scale) or makers_scale or grid.usual_scale


def _sized(text: str, grid: Grid) -> Grid:
    """A printout writes "III, White"."""
    return of_size(grid, re.sub(r"[\s,]*white$", "", text, flags=re.IGNORECASE))


def _parse_scale(text: str) -> Scale:
    return parse_choice(text, _SCALES, "a known decibel scale", "Write Humphrey or Octopus")


def read_age(row: Row) -> float | None:
    age_years = row.decimal("age")
    if age_years is None:
        born = read_birth_date(row)
        visit = row.date("date") if born else None
        if visit and born and (visit - born).days < _YOUNGEST_DAYS:
            cause = f"born on {born}, the patient would be an infant at the test of {visit}"
            raise row.refusal(cause, "Check both dates", "birth_date")
        return age_on(visit, born)
    if not 0 <= age_years <= MAX_AGE_YEARS:
        raise row.refusal(f"an age of {age_years:g} is not possible", "Give the age in years", "age")
    return age_years


def _field(row: Row, grid: Grid, scale: Scale) -> Field:
    check_short_row(row, grid)
    check_point_order(row, grid)
    sound, db, not_seen = row.table.derived(_fields_on, grid)
    if not sound[row.index]:
        raise _fault(row, grid)
    return Field(grid, scale, db[row.index], not_seen[row.index])


def _fields_on(table: Table, grid: Grid) -> tuple[Flags, Floats, Flags]:
    """Every row read as if it were on this grid, and for which rows that is sound."""
    everything = table.derived(point_columns, "p").values
    values, beyond = everything[:, : len(grid)], everything[:, len(grid) :]
    faulty = impossible_db(values) | (np.isnan(values) & ~grid.blind_spot)
    sound = np.asarray(~faulty.any(axis=1) & np.isnan(beyond).all(axis=1))
    return sound, np.maximum(values, 0.0), values < 0


def _mostly_full_width(table: Table) -> bool:
    return table.is_text and 2 * sum(row.stated_width >= table.width for row in table) >= len(table)


def check_short_row(row: Row, grid: Grid) -> None:
    """If a value was left out, the later ones have moved up, and another column poses as the last point."""
    if row.stated_width >= row.table.width:
        return
    last_point = row.table.positions.get(f"p{len(grid)}", row.table.width)
    followed_by_others = row.table.derived(point_columns, "p").last_position + 1 < row.table.width
    if followed_by_others and row.stated_width > last_point and row.table.derived(_mostly_full_width):
        raise row.refusal(
            f"it has {row.stated_width} cells under a header of {row.table.width}, so a point may be missing",
            f"Check that it has all {len(grid)} points, and keep the separators of empty cells",
        )


def _fault(row: Row, grid: Grid) -> RefusalError:
    values = _points(row)
    for point in np.flatnonzero(impossible_db(values)):
        column = f"p{point + 1}"
        if values[point] == UNREADABLE:
            cause = f"{quoted(row.text(column) or '')} is not a number"
            return row.refusal(cause, "Write the sensitivity in dB, or <0 for not seen", column)
        return row.refusal(*impossible_sensitivity(values[point]), column)
    given = ~np.isnan(values)
    gaps = np.flatnonzero(~given[: len(grid)] & ~grid.blind_spot)
    detail = f" (p{gaps[0] + 1} is the first without a value)" if len(gaps) else ""
    return row.refusal(
        f"the {grid.name} pattern has {len(grid)} points, but the row has {given.sum()} values{detail}",
        f"Check the pattern, and fill p1 to p{len(grid)}; only the blind spot may stay empty",
    )
