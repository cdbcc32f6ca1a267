"""The global indices, as the visualFields package defines them. Rows are fields; NaN points are skipped."""

import numpy as np

from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.norms import Norms

# Below this mean deviation too few points are healthy to tell local from general loss.
PATTERN_DEVIATION_FLOOR_DB = -20.0


def weighted_mean(values: Floats, weights: Floats | float = 1.0) -> Floats:
    total = _total_weight(values, weights)
    return np.nansum(values * weights, axis=-1) / np.where(total > 0, total, np.nan)


def weighted_sd(values: Floats, weights: Floats | float = 1.0) -> Floats:
    squares = (values - weighted_mean(values, weights)[:, None]) ** 2
    freedom = _total_weight(values, weights) - 1
    return np.sqrt(np.nansum(squares * weights, axis=-1) / np.where(freedom > 0, freedom, np.nan))


def _total_weight(values: Floats, weights: Floats | float) -> Floats:
    return np.where(np.isnan(values), 0.0, weights).sum(axis=-1)


def general_height_db(td_db: Floats) -> Floats:
    """The 85th percentile of total deviation: the 7th highest of 52 points, the 10th of 68."""
    ranks = np.maximum((~np.isnan(td_db)).sum(axis=1) * 15 // 100, 1)
    return -np.sort(-td_db, axis=1)[np.arange(len(td_db)), ranks - 1]


def visual_field_index(
    td_db: Floats, pd_db: Floats, md_db: Floats, normal_db: Floats, not_seen: Flags, norms: Norms
) -> Floats:
    advanced = (md_db < PATTERN_DEVIATION_FLOOR_DB)[:, None]
    at_5_percent = norms.td_limits_db[-1], norms.pd_limits_db[-1]
    td_limit_db, pd_limit_db = at_5_percent if norms.vfi_limits_db is None else norms.vfi_limits_db
    depressed = np.where(advanced, td_db < td_limit_db, pd_db < pd_limit_db)
    scores = np.where(depressed, 100 * (1 - np.abs(td_db) / normal_db), 100.0)
    scores[not_seen] = 0.0
    scores[np.isnan(td_db)] = np.nan
    return weighted_mean(scores, 1 / (np.hypot(*norms.grid.xy_deg.T) + 0.8))
