"""The hemifield test after Åsman and Heijl (Arch Ophthalmol 110:812, 1992), with limits of our own."""

from enum import StrEnum
from functools import cache

import numpy as np

from vfdesk.perimetry.grids import GRID_24_2, Floats, Grid, Indices
from vfdesk.perimetry.norms import Norms
from vfdesk.perimetry.quantiles import percentiles

# The five zones in the upper four rows of the 24-2; each has its mirror image below.
_UPPER_ZONES = "4455 444455 332222.. 333111..."
_ZONE_NAMES = "12345"
# Percentages of healthy tests, over all zones. The last two add up to the 2% that are outside normal limits.
_BORDERLINE_PERCENT, _DIFFERENCE_PERCENT, _BOTH_ZONES_PERCENT = 6.0, 1.5, 0.5


class Hemifield(StrEnum):
    OUTSIDE = "outside normal limits"
    BORDERLINE = "borderline"
    BORDERLINE_REDUCED = "borderline, with general reduction of sensitivity"
    REDUCED = "general reduction of sensitivity"
    HIGH = "abnormally high sensitivity"
    WITHIN = "within normal limits"


def hemifield_named(text: str) -> Hemifield | None:
    """Reads a result from a perimeter's English wording, which varies."""
    words = text.lower()
    if "borderline" in words:
        return Hemifield.BORDERLINE_REDUCED if "reduction" in words else Hemifield.BORDERLINE
    by_word = {
        "outside": Hemifield.OUTSIDE,
        "within": Hemifield.WITHIN,
        "reduction": Hemifield.REDUCED,
        "high": Hemifield.HIGH,
    }
    return next((result for word, result in by_word.items() if word in words), None)


@cache
def _zones(grid: Grid) -> list[tuple[Indices, Indices]]:
    labels = np.array(list(_UPPER_ZONES.replace(" ", "")))
    upper_deg = [GRID_24_2.xy_deg[np.flatnonzero(labels == name)] for name in _ZONE_NAMES]
    return [(grid.nearest(xy), grid.nearest(xy * (1, -1))) for xy in upper_deg]


def zone_scores(pd_db: Floats, norms: Norms) -> tuple[Floats, Floats]:
    """The upper and the lower zones' scores, as fields × zones. A zone with an untested point is NaN."""
    _, limit_1, limit_2, limit_5 = norms.pd_limits_db
    scores = np.select(
        [np.isnan(pd_db), pd_db < limit_1, pd_db < limit_2, pd_db < limit_5],
        [np.nan, 10 * pd_db / limit_1, 5.0, 2.0],
    )
    upper, lower = (
        np.stack([scores[:, zone[side]].sum(axis=1) for zone in _zones(norms.grid)], axis=1)
        for side in (0, 1)
    )
    return upper, lower


def derive_limits(healthy_pd_db: Floats, weights: Floats, norms: Norms) -> Floats:
    """Derives four limits for each of the five zones.

    The rows are the borderline difference, the outside difference, the upper score and the lower score.
    """
    upper, lower = zone_scores(healthy_pd_db, norms)
    differences = _joint_limits(np.abs(upper - lower), [_BORDERLINE_PERCENT, _DIFFERENCE_PERCENT], weights)
    both = _joint_limits(np.minimum(upper, lower), [_BOTH_ZONES_PERCENT], weights, (upper + lower) / 2)
    return np.vstack([differences, both, both])


def _joint_limits(
    scores: Floats, percent: list[float], weights: Floats, usual: Floats | None = None
) -> Floats:
    """Gives limits that this percentage of healthy tests exceed in at least one zone.

    Five separate limits of 1% would be exceeded by 5%.
    """
    sizes = np.sqrt(np.average((scores if usual is None else usual) ** 2, axis=0, weights=weights))
    sizes = np.maximum(sizes, 1.0)
    return np.outer(percentiles((scores / sizes).max(axis=1), 100 - np.array(percent), weights), sizes)


def hemifield_test(pd_db: Floats, general_height_db: Floats, norms: Norms) -> list[Hemifield | None]:
    if norms.hemifield_limits is None:
        return [None] * len(pd_db)
    borderline_limit, outside_limit, upper_limit, lower_limit = norms.hemifield_limits
    upper, lower = zone_scores(pd_db, norms)
    difference = np.abs(upper - lower)
    outside = (difference > outside_limit) | ((upper > upper_limit) & (lower > lower_limit))
    borderline = (difference > borderline_limit).any(axis=1)
    reduced = general_height_db < norms.height_range_db[0]
    first_that_holds = {
        None: np.isnan(difference).any(axis=1) | np.isnan(general_height_db),
        # A patient who presses too readily makes the pattern deviation, and so the zones, meaningless.
        Hemifield.HIGH: general_height_db > norms.height_range_db[1],
        Hemifield.OUTSIDE: outside.any(axis=1),
        Hemifield.BORDERLINE_REDUCED: borderline & reduced,
        Hemifield.BORDERLINE: borderline,
        Hemifield.REDUCED: reduced,
        Hemifield.WITHIN: np.ones_like(reduced),
    }
    outcomes = list(first_that_holds)
    return [outcomes[i] for i in np.argmax(list(first_that_holds.values()), axis=0).tolist()]
