"""The 28 points of the Imo screening program, and its answers as a threshold field implies them."""

import json

import numpy as np

from vfdesk.paths import RESOURCES
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_24_2, GRID_30_2, Flags, Floats, Grid, Scale, series_grid
from vfdesk.perimetry.norms import analysed_field

_PROGRAM = json.loads((RESOURCES / "grids" / "screening.json").read_bytes())
_DECADES_YEARS, _STIMULUS_DB = np.array(_PROGRAM["decades_from_years"]), np.array(_PROGRAM["stimulus_db"])
_SPACING_DEG = 6.0

POINTS = len(_PROGRAM["xy_deg"])
YOUNGEST_YEARS = float(_DECADES_YEARS[0])  # no stimuli are published for anyone younger
# Not among `GRIDS`: no sensitivity is ever measured on it.
SCREENING_GRID = Grid(
    "screening", np.array(_PROGRAM["xy_deg"], float), np.zeros(POINTS, bool), Scale.HUMPHREY
)

# Bilinear weights. No point lies within 3° of the horizontal midline, so none draws on the other hemifield.
_OFFSETS = np.abs(SCREENING_GRID.xy_deg[:, None] - GRID_24_2.xy_deg) / _SPACING_DEG
_WEIGHTS = np.clip(1 - _OFFSETS, 0, None).prod(axis=2)


def stimulus_db(age_years: float) -> Floats:
    if age_years < YOUNGEST_YEARS:
        raise ValueError("the screening program has no stimuli for that age")
    return _STIMULUS_DB[np.searchsorted(_DECADES_YEARS, age_years, side="right") - 1]


def as_complete_24_2(field: Field | None) -> Field | None:
    """The 24-2 points of a Humphrey 24-2 or 30-2. None for any other field, or if a point is untested."""
    if (
        field is None
        or field.scale is not Scale.HUMPHREY
        or series_grid(field.grid) not in (GRID_24_2, GRID_30_2)
    ):
        return None
    field = analysed_field(field)
    return None if np.isnan(field.counted_db).any() else field


def synthesised_answers(field: Field, age_years: float) -> Flags:
    """Marks as seen where a complete 24-2 reaches the stimulus. Its eight missing points are interpolated."""
    return (_WEIGHTS @ np.nan_to_num(field.db)).round(6) >= stimulus_db(age_years)
