"""A simulated eye's 24-2 and 10-2 tests."""

import numpy as np
from numpy.random import Generator

from vfdesk.modelling.simulator.eyes import SimulatedEye
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_24_2, Floats, Grid, Scale
from vfdesk.perimetry.nerve_fibres import disc_angles_deg
from vfdesk.perimetry.norms import shipped_norms

PERIMETER = "SIMULATED"
_BUNDLES_PER_POINT_DEG = np.array([-6.0, 0.0, 6.0])
_VISIT_SPREAD_DB = 0.6  # of the whole field, from one day to the next


def true_db(eye: SimulatedEye, age_years: float, years: float, grid: Grid = GRID_24_2) -> Floats:
    """The field without noise, with NaN at the blind spot. Each point takes a few neighbouring bundles."""
    norms = shipped_norms(grid, Scale.HUMPHREY)
    assert norms is not None
    entries_deg = disc_angles_deg(grid)[:, None] + eye.turn_deg + _BUNDLES_PER_POINT_DEG
    normal_db = norms.normal_db(np.array([age_years]))[0]
    return normal_db + eye.height_db - eye.damage_db(entries_deg, years).mean(axis=1)


def retest_spread_db(sensitivity_db: Floats) -> Floats:
    return np.clip(1.3 + 0.24 * (30 - sensitivity_db), 1.3, 5.5)


def tested_field(
    eye: SimulatedEye, age_years: float, years: float, rng: Generator, grid: Grid = GRID_24_2
) -> Field:
    db = true_db(eye, age_years, years, grid) + rng.normal(0, _VISIT_SPREAD_DB)
    measured_db = np.round(db + retest_spread_db(db) * rng.standard_normal(len(db)))
    return Field.from_values(grid, np.nan_to_num(measured_db, nan=-1.0))
