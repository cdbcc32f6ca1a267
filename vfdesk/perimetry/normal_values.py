"""What a healthy eye of some age measures at each point."""

import numpy as np

from vfdesk.perimetry.grids import GRID_G, Floats, Grid, Scale
from vfdesk.perimetry.norms import shipped_norms

G_NORMALS_NAME = "Derived normal values for G (an EyeSuite export's shape; Zulauf 1994's ageing)"

# Least squares through the 59 normal values that an Octopus gives at 42.5 years. Lengths are in tens of
# degrees: eccentricity, x, y, x², y² and xy. It lies within 0.4 dB of each.
_SHAPE_DB = (-2.212, 0.037, -0.349, 0.126, -0.075, -0.06)
_SHAPE_AGE_YEARS = 42.5
_MEAN_AT_BIRTH_DB, _MEAN_LOSS_DB_PER_YEAR, _CENTRAL_LOSS_DB_PER_YEAR = 31.2, 0.064, 0.036


def g_normal_db(age_years: float) -> Floats:
    x, y = GRID_G.xy_deg.T / 10
    squared = x**2 + y**2
    shape_db = np.array(_SHAPE_DB) @ np.array([np.sqrt(squared), x, y, x**2, y**2, x * y])
    # The edge ages faster than the centre.
    faster = (_MEAN_LOSS_DB_PER_YEAR - _CENTRAL_LOSS_DB_PER_YEAR) * (squared / squared.mean() - 1)
    mean_db = _MEAN_AT_BIRTH_DB - _MEAN_LOSS_DB_PER_YEAR * age_years
    return mean_db + shape_db - shape_db.mean() - faster * (age_years - _SHAPE_AGE_YEARS)


def shipped_normal_db(grid: Grid, scale: Scale, age_years: float) -> Floats | None:
    """Gives the normal values, NaN at the blind spot, or None if none are shipped for that kind."""
    if grid is GRID_G and scale is Scale.OCTOPUS:
        return g_normal_db(age_years)
    norms = shipped_norms(grid, scale)
    return norms.normal_db(np.array([age_years]))[0] if norms else None
