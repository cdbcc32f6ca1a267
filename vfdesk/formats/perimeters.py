"""What every reader of fields shares: naming a pattern, placing points on it, and checking values."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest
from vfdesk.exams.identity import DAYS_PER_YEAR, Eye
from vfdesk.formats.values import parse_choice, quoted, spellings, squeezed
from vfdesk.perimetry.field import MAX_SENSITIVITY_DB, Field
from vfdesk.perimetry.grids import (
    GRID_10_2,
    GRID_24_2,
    GRID_30_2,
    GRID_G,
    GRIDS,
    GRIDS_24_2C,
    SIZE_V_GRIDS,
    Flags,
    Floats,
    Grid,
    Scale,
)
from vfdesk.perimetry.norms import LEVELS_PERCENT, NORMAL_LEVEL
from vfdesk.phrases import phrase

# Files write not seen as -1 or -2. Far below that lie deviations and codes for missing values, such as -99.
MIN_SENSITIVITY_DB = -5.0
MAX_AGE_YEARS = 120
SUPPORTED_TESTS = (
    "vfdesk reads white-on-white threshold tests of one eye, of size III or V: 24-2, 24-2C, 30-2, 10-2 and G"
)

WITHIN_LIMITS = "Within normal limits"
BORDERLINE = "Borderline"
OUTSIDE_LIMITS = "Outside normal limits"

_PATTERNS = spellings(
    {
        GRID_24_2: "24-2, p24d2, central 24-2, central 24-2 threshold test, 24-Feb, Feb-24",
        GRIDS_24_2C[0]: "24-2C, p24d2c, central 24-2C, central 24-2C threshold test",
        GRIDS_24_2C[1]: "24-2C mirrored",
        GRID_30_2: "30-2, p30d2, central 30-2, central 30-2 threshold test, Feb-30",
        GRID_10_2: "10-2, p10d2, central 10-2, central 10-2 threshold test, 10-Feb, Feb-10, 2-Oct, 02-Oct",
        GRID_G: "G, G1, G2, G Standard",
    }
)
# A spreadsheet takes a pattern's name for a date: the months above in CSV, these in a workbook.
_DATED_PATTERNS = {GRID_24_2: r"\d{4}-02-24", GRID_30_2: r"\d\d30-02-01", GRID_10_2: r"\d{4}-(02-10|10-02)"}
_MAKERS = {Scale.OCTOPUS: "haag|octopus|interzeag", Scale.HUMPHREY: "zeiss|humphrey|hfa"}
_TOLERANCE_DEG = 0.3
_CENTRAL_DEG = 30
_SIZES = spellings({"III": "III, 3, size III, Goldmann III, GIII", "V": "V, 5, size V, Goldmann V, GV"})
# A Humphrey's exports number the levels.
POINT_LEVEL_CODES = dict(enumerate((NORMAL_LEVEL, 5.0, 2.0, 1.0, 0.5)))
INDEX_LEVEL_CODES = dict(enumerate((NORMAL_LEVEL, 10.0, 5.0, 2.0, 1.0, 0.5)))

Point = tuple[float, float, float]  # x and y as the patient sees them, and a value


def pattern_named(text: str) -> Grid | None:
    return _PATTERNS.get(squeezed(text))


def parse_pattern(text: str) -> Grid:
    for grid, date in _DATED_PATTERNS.items():
        if re.fullmatch(f"{date}(T00:00:00)?", text):
            return grid
    return parse_choice(text, _PATTERNS, "a known pattern", "Write 24-2, 24-2C, 30-2, 10-2 or G, as text")


def pattern_in(title: str) -> Grid:
    """The pattern in a Humphrey's name for a test, such as "Central 24-2 Threshold Test"."""
    if match := re.search(r"(?<![0-9])(24-2C|24-2|30-2|10-2)\b", title, re.IGNORECASE):
        return parse_pattern(match[0])
    raise unsupported(f"the test {quoted(title)}")


def of_size(grid: Grid, size: str) -> Grid:
    """The grid for a Goldmann size, as a file writes it. An empty size is the usual III."""
    match _SIZES.get(squeezed(size)) if size else "III":
        case "III":
            return grid
        case "V" if grid in SIZE_V_GRIDS:
            return SIZE_V_GRIDS[grid]
    raise unsupported(f"a {grid.name} test with stimulus size {quoted(size)}")


def field_of_size(field: Field, size: str) -> Field:
    return replace(field, grid=of_size(field.grid, size))


def point_levels(percent: Floats) -> Floats:
    """The level that each probability reaches. 0, as DICOM has it, and anything above 5% are normal."""
    levels = np.array([*LEVELS_PERCENT, NORMAL_LEVEL])[np.searchsorted(LEVELS_PERCENT, percent.round(4))]
    return np.where(percent >= 0, np.where(percent == 0, NORMAL_LEVEL, levels), np.nan)


def index_level(percent: float | None) -> float | None:
    if percent is None or not 0 <= percent <= 100:
        return None
    return 10.0 if 5 < percent <= 10 else float(point_levels(np.array(percent, float)))


def index_level_in(text: str) -> float | None:
    """The level in a printout's text, such as "P < 5%"."""
    match = re.search(r"<\s*([0-9]+(?:[.,][0-9]+)?)\s*%", text)
    return index_level(float(match[1].replace(",", "."))) if match else None


def scale_of_maker(perimeter: str) -> Scale | None:
    """The maker's decibel scale, or None if unknown. A frequency-doubling perimeter is refused."""
    if re.search("matrix|fdt", perimeter, re.IGNORECASE):
        raise unsupported("a frequency-doubling test")
    return next((scale for scale, names in _MAKERS.items() if re.search(names, perimeter, re.I)), None)


def parse_strategy(text: str) -> str:
    if re.search("swap|blue", text, re.IGNORECASE):
        raise unsupported("a blue-on-yellow test")
    return text


def unsupported(what: str) -> RefusalError:
    return RefusalError(phrase("This is {}", what), SUPPORTED_TESTS)


def eye_not_stated() -> RefusalError:
    return RefusalError(
        "The test does not say clearly which eye it is of, so its points cannot be placed",
        "Set the eye on the perimeter, and export the test again",
    )


def impossible_db(values: Floats) -> Flags:
    return (values > MAX_SENSITIVITY_DB) | (values < MIN_SENSITIVITY_DB)


def impossible_sensitivity(value_db: float) -> tuple[str, str]:
    return (
        f"{value_db:g} dB is not a possible sensitivity",
        f"Give a value from 0 to {MAX_SENSITIVITY_DB:g} dB, or <0 for not seen",
    )


def checked_test(test: FieldTest) -> FieldTest:
    """Refuses figures that no perimeter gives. In a summary they are all that a clinician would see."""
    figures, rates, most_db = test.device_figures or DeviceFigures(), test.reliability, MAX_SENSITIVITY_DB
    for name, value, lowest, highest in (
        ("mean deviation", figures.mean_deviation_db, -most_db, most_db),
        ("PSD", figures.psd_db, 0, most_db),
        ("VFI", figures.vfi_percent, 0, 100),
        ("age", test.age_years, 0, MAX_AGE_YEARS),
        ("duration", test.duration_s, 0, np.inf),
        ("share of false positives", rates.false_positives, 0, 1),
        ("share of false negatives", rates.false_negatives, 0, 1),
        ("share of fixation losses", rates.fixation_losses, 0, 1),
    ):
        if value is not None and not lowest <= value <= highest:
            raise RefusalError(
                phrase("The test's {} of {:g} is not possible", name, value), "Export the test again"
            )
    maps = (test.normal_db, figures.total_deviation_db, figures.pattern_deviation_db)
    if any((np.abs(values_db) > most_db).any() for values_db in maps if values_db is not None):
        raise RefusalError("The test's normal values or deviations are not possible", "Export the test again")
    return test


def field_from_points(points: Sequence[Point], eye: Eye, scale: Scale | None) -> Field:
    """The coordinates decide the pattern, whatever the file calls it. A negative value means not seen."""
    central = [point for point in points if np.hypot(*point[:2]) <= _CENTRAL_DEG]
    is_g = bool(central) and _fits(_right_eye_xy(central, eye), GRID_G).all()
    grid = _grid_of(central if is_g else points, eye)  # G's optional outer points are screened, not measured
    values = on_grid(points, eye, grid)
    if (missing := np.isnan(values) & ~grid.blind_spot).any():
        raise RefusalError(
            phrase("The {} test lacks {} of its {} points", grid.name, missing.sum(), len(grid)),
            "An unfinished test cannot be analysed: export a complete one",
        )
    if (impossible := impossible_db(values)).any():
        raise RefusalError(impossible_sensitivity(values[impossible][0])[0], "Export the test again")
    return Field.from_values(grid, values, scale)


def on_grid(points: Sequence[Point], eye: Eye, grid: Grid) -> Floats:
    """Values in the grid's order and right-eye form, NaN where there is none. Points off it are left out."""
    values = np.full(len(grid), np.nan)
    if points:
        xy_deg = _right_eye_xy(points, eye)
        fits = _fits(xy_deg, grid)
        values[grid.nearest(xy_deg[fits])] = np.array(points)[fits, 2]
    return values


def deviations_on_grid(points: Sequence[Point], eye: Eye, grid: Grid) -> Floats | None:
    values = on_grid(points, eye, grid)
    values[grid.blind_spot | (np.abs(values) > MAX_SENSITIVITY_DB)] = np.nan
    return None if np.isnan(values).all() else values


def levels_on_grid(points: Sequence[Point], eye: Eye, grid: Grid) -> Floats | None:
    """Probability levels in the grid's order, from points whose values are percentages."""
    levels = np.where(grid.blind_spot, np.nan, point_levels(on_grid(points, eye, grid)))
    return None if np.isnan(levels).all() else levels


def mean_of_repeats(values_db: Sequence[float]) -> float:
    """Joins repeats at a point: not seen if it never was, else their mean, with a miss as 0 dB."""
    if (impossible := impossible_db(np.array(values_db))).any():
        return values_db[int(impossible.argmax())]  # an average would hide it from the range check
    return -1.0 if max(values_db) < 0 else float(np.maximum(values_db, 0).mean())


def share_of(errors: float | None, trials: float | None) -> float | None:
    if errors is None or trials is None or not 0 <= errors <= trials or trials == 0:
        return None
    return errors / trials


def stated_percent(percent: float | None) -> float | None:
    """Perimeters write -1 or -100 where they have no estimate."""
    return percent if percent is not None and 0 <= percent <= 100 else None


def share_from_percent(percent: float | None) -> float | None:
    return None if (stated := stated_percent(percent)) is None else stated / 100


def age_on(date: dt.date | None, birth_date: dt.date | None) -> float | None:
    """The age on a date. It is None also for a placeholder birth date, which gives an impossible age."""
    if date is None or birth_date is None:
        return None
    age_years = (date - birth_date).days / DAYS_PER_YEAR
    return age_years if 1 <= age_years <= MAX_AGE_YEARS else None


def _right_eye_xy(points: Sequence[Point], eye: Eye) -> Floats:
    return np.array(points, dtype=float)[:, :2] * (eye.x_sign, 1)


def _fits(xy_deg: Floats, grid: Grid) -> Flags:
    return np.linalg.norm(grid.xy_deg[grid.nearest(xy_deg)] - xy_deg, axis=1) <= _TOLERANCE_DEG


def _grid_of(points: Sequence[Point], eye: Eye) -> Grid:
    if not points:
        raise RefusalError("The test holds no points", "Export it again with its threshold values")
    xy_deg = _right_eye_xy(points, eye)
    if len(np.unique(xy_deg, axis=0)) < len(xy_deg):
        raise RefusalError("The test lists one location twice", "Export it again")
    off_centre = xy_deg[xy_deg.any(axis=1)]  # a foveal threshold may come with any pattern
    for grid in sorted((*GRIDS.values(), *GRIDS_24_2C), key=len):
        if len(off_centre) <= len(grid) and _fits(off_centre, grid).all():
            return grid
        if len(off_centre) <= len(grid) and _fits(off_centre * (-1, 1), grid).all():
            raise RefusalError(
                phrase("The test says {}, but its points lie as for the other eye", eye.value),
                "Check the eye on the perimeter, and export the test again",
            )
    raise unsupported(f"a test of {len(points)} points on an unknown pattern")
