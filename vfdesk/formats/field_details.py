"""A field table's optional columns: reliability, timing, and the perimeter's own figures."""

import datetime as dt
import re

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, Reliability
from vfdesk.formats.dates import month_number
from vfdesk.formats.perimeters import (
    BORDERLINE,
    INDEX_LEVEL_CODES,
    OUTSIDE_LIMITS,
    POINT_LEVEL_CODES,
    WITHIN_LIMITS,
    index_level,
    index_level_in,
    parse_strategy,
    point_levels,
    share_of,
)
from vfdesk.formats.point_columns import point_columns
from vfdesk.formats.table import Row, Table
from vfdesk.formats.values import parse_decimal, parse_duration_s, parse_time, quoted
from vfdesk.perimetry.field import MAX_SENSITIVITY_DB
from vfdesk.perimetry.grids import GRID_24_2, Floats, Grid, Scale
from vfdesk.phrases import phrase

CONDITION_COLUMNS = ("time", "strategy", "seconds", "perimeter")
RELIABILITY_COLUMNS = ("false_pos", "false_neg", "fixation_loss")

_FIGURE_COLUMNS = frozenset({"md", "mean_defect", "psd", "vfi", "ght", "td1", "pd1"})
_COUNTS = re.compile(r"([0-9]{1,3}) ?/ ?([0-9]{1,3})")
# What a spreadsheet makes of a count such as 3/14: Mar-14, 14-Mar, or a cell that holds a date.
_COUNTS_AS_MONTH = re.compile(r"([0-9]{1,2})[-. ]+([a-z]{3})|([a-z]{3})[-. ]+([0-9]{1,2})", re.IGNORECASE)
_COUNTS_AS_DATE = re.compile(r"[0-9]{4}-([0-9]{2})-([0-9]{2})(T00:00:00)?")
_HEMIFIELD_CODES = {1: WITHIN_LIMITS, 2: BORDERLINE, 3: OUTSIDE_LIMITS}
_HEMIFIELD_SHORT = {"wnl": WITHIN_LIMITS, "onl": OUTSIDE_LIMITS}


def reliability(row: Row) -> Reliability:
    return Reliability(*(_share(row, column) for column in RELIABILITY_COLUMNS))


def conditions(row: Row) -> tuple[dt.time | None, str, float | None, str]:
    """The time of day, the strategy, the duration in seconds and the perimeter."""
    # Research tables also use `time` for years of follow-up, so only a clock time counts.
    position = row.table.positions.get("time")
    time_of_day = (
        row.parsed("time", parse_time) if position is not None and ":" in row.cells[position] else None
    )
    duration_s = row.parsed("seconds", parse_duration_s)
    strategy = row.parsed("strategy", parse_strategy) or ""
    return time_of_day, strategy, duration_s, row.parsed("perimeter", str) or ""


def normal_db(row: Row, grid: Grid) -> Floats | None:
    values = _by_point(row, "normal", grid)
    if values is not None and not (values[~grid.blind_spot] >= 0).all():
        raise row.refusal("some of the normal values are missing", "Give one for every point, or none")
    return values


def device_figures(row: Row, grid: Grid, scale: Scale) -> DeviceFigures | None:
    if row.table.positions.keys().isdisjoint(_FIGURE_COLUMNS):
        return None
    numbers = (_mean_deviation_db(row, scale), _within(row, "psd", 0, 50), _vfi_percent(row))
    hemifield, maps = _hemifield(row), (_by_point(row, "td", grid), _by_point(row, "pd", grid))
    if not hemifield and all(figure is None for figure in (*numbers, *maps)):
        return None
    md_level, psd_level = _index_level(row, "md_level"), _index_level(row, "psd_level")
    levels = _point_levels(row, "tdp", grid), _point_levels(row, "pdp", grid)
    return DeviceFigures(*numbers, hemifield, *maps, md_level, psd_level, *levels)


def _index_level(row: Row, column: str) -> float | None:
    """A plain 1, 2 or 5 may be a percentage or a Humphrey's code. The rest of the column has to tell."""
    if not (text := row.parsed(column, str)):
        return None
    if "%" in text:
        return index_level_in(f"<{text.rpartition('<')[2]}")
    numbers = row.table.derived(_numbers, column)
    if text.replace(",", ".").replace(".", "", 1).isdecimal() and (value := row.decimal(column)) is not None:
        if numbers <= INDEX_LEVEL_CODES.keys():
            return INDEX_LEVEL_CODES[int(value)] if numbers & {0, 3, 4} else None
        return index_level(100 * value if max(numbers) <= 1 else value)
    return None


def _point_levels(row: Row, prefix: str, grid: Grid) -> Floats | None:
    if f"{prefix}1" not in row.table.positions:
        return None
    return _laid_out(row.table.derived(_all_point_levels, prefix)[row.index, : len(grid)], grid)


def _all_point_levels(table: Table, prefix: str) -> Floats:
    """The probability levels, read from shares (1 is normal), percentages or Humphrey codes (0 is normal)."""
    values = table.derived(point_columns, prefix).values
    values = np.where(np.isfinite(values), values, np.nan)
    stated = set(np.unique(values[~np.isnan(values)]).tolist())
    if 0 in stated and stated <= POINT_LEVEL_CODES.keys():
        return np.select(
            [values == code for code in POINT_LEVEL_CODES], [*POINT_LEVEL_CODES.values()], np.nan
        )
    return point_levels(values * (100 if max(stated, default=0) <= 1 else 1))


def _mean_deviation_db(row: Row, scale: Scale) -> float | None:
    """Beside an Octopus field, `md` may have either sign, so only `mean_defect` is taken."""
    if scale is Scale.HUMPHREY:
        return _within(row, "md", -50, 50)
    mean_defect_db = _within(row, "mean_defect", -50, 50)
    return None if mean_defect_db is None else -mean_defect_db


def _vfi_percent(row: Row) -> float | None:
    vfi = _within(row, "vfi", 0, 100)
    if vfi is None or vfi > 1 or "%" in (row.text("vfi") or ""):
        return vfi
    return round(100 * vfi, 2) if row.table.derived(_full_scale, "vfi") == 1 else vfi


def _within(row: Row, column: str, lowest: float, highest: float) -> float | None:
    value = row.decimal(column, ("db", "%"))
    if value is not None and not lowest <= value <= highest:
        remedy = f"Give a value from {lowest} to {highest}, or leave it empty"
        raise row.refusal(f"{value:g} is not possible", remedy, column)
    return value


def _hemifield(row: Row) -> str:
    text = row.parsed("ght", str) or ""
    if not text[:1].isdigit():
        return _HEMIFIELD_SHORT.get(text.lower(), text)
    codes = row.table.derived(_numbers, "ght")
    return _HEMIFIELD_CODES.get(int(row.decimal("ght") or 0), "") if codes <= _HEMIFIELD_CODES.keys() else ""


def _by_point(row: Row, prefix: str, grid: Grid) -> Floats | None:
    if f"{prefix}1" not in row.table.positions:
        return None
    values = row.table.derived(point_columns, prefix).values[row.index, : len(grid)]
    for point in np.flatnonzero(np.abs(values) > MAX_SENSITIVITY_DB):
        column = f"{prefix}{point + 1}"
        raise row.refusal(f"{quoted(row.text(column) or '')} is not a value in dB", "Correct it", column)
    return _laid_out(values, grid)


def _laid_out(values: Floats, grid: Grid) -> Floats | None:
    if grid.size_iii is GRID_24_2 and np.isnan(values[-2:]).all() and not np.isnan(values[:-2]).any():
        return grid.with_blind_spot(values[:-2])  # numbered 1 to 52, without the blind spot
    return None if np.isnan(values).all() else values


def _numbers(table: Table, column: str) -> set[float]:
    """The plain numbers of a column, without percentages and the like."""
    plain = (text for text in set(table.cells(column)) if re.fullmatch(r"[0-9]+([.,][0-9]+)?", text))
    return {float(text.replace(",", ".")) for text in plain}


def _full_scale(table: Table, column: str) -> int | None:
    """Whether a column counts to 1 or to 100; None where nothing in it tells."""
    numbers = table.derived(_numbers, column)
    above_one, between = any(n > 1 for n in numbers), any(0 < n < 1 for n in numbers)
    if above_one and between:
        return 100 if 2 * sum(n > 1 for n in numbers) > len(numbers) else 1
    return 100 if above_one else 1 if between else None


def _share(row: Row, column: str) -> float | None:
    if column not in row.table.positions:
        return None
    return row.parsed(column, parse_share, row.table.derived(_full_scale, column))


def parse_share(text: str, full_scale: int | None) -> float | None:
    remedy = "Write the whole column as shares (0.15), as percentages (15%) or as counts (3/20)"
    if text.lower() == "off":  # as a printout says of catch trials that were not run
        return None
    text = text.rstrip("xX* ") or text  # a printout's mark of a rate beyond its limit
    if counts := _COUNTS.fullmatch(text):
        return share_of(int(counts[1]), int(counts[2]))
    if (named := _COUNTS_AS_MONTH.fullmatch(text)) and (month := month_number(named[2] or named[3])):
        return share_of(*sorted((month, int(named[1] or named[4]))))  # errors never exceed trials
    if dated := _COUNTS_AS_DATE.fullmatch(text):
        # The first of March 2014 may have been 1/3 or 3/14.
        return None if dated[2] == "01" else share_of(*sorted((int(dated[1]), int(dated[2]))))
    number = parse_decimal(text, ("%",))
    if text.endswith("%"):
        full_scale = 100
    if full_scale is None and number == 1:
        raise RefusalError("1 could mean 1% or 100%", remedy)
    if not 0 <= (share := number / (full_scale or 1)) <= 1:
        raise RefusalError(phrase("{} is not a possible share", quoted(text)), remedy)
    return share
