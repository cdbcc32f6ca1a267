"""The rate of a series' latest tests, and whether it is faster than the rate before."""

from dataclasses import dataclass

import numpy as np
import scipy

from vfdesk.perimetry.progression import FAST_DB_PER_YEAR, MIN_TESTS, spans_enough
from vfdesk.perimetry.trends import Trend, fit_trend

_LEAST_STEEPENING_DB_PER_YEAR = 1.0
_SIGNIFICANCE = 0.025  # one-sided, as the end of a 95% interval is


@dataclass(frozen=True, slots=True, eq=False)
class RecentRate:
    trend: Trend
    is_accelerating: bool


def recent_rate(overall: Trend) -> RecentRate | None:
    """Fits the fewest latest tests that give a rate. Gives None if that takes the whole series."""
    years, values = overall.years, overall.values
    starts = [
        first for first in range(1, len(years) - MIN_TESTS + 1) if spans_enough(years[-1] - years[first])
    ]
    if not starts or (trend := fit_trend(years[starts[-1] :], values[starts[-1] :])) is None:
        return None
    return RecentRate(trend, trend.per_year < FAST_DB_PER_YEAR and _bends_down(overall, starts[-1]))


def _bends_down(overall: Trend, first_recent: int) -> bool:
    """Tests two joined lines for a steepening, at the first recent test or either of the next two."""
    years = overall.years - overall.years[0]
    bends_years = [bend for bend in years[first_recent : first_recent + 3] if 0 < bend < years[-1]]
    for bend_years in bends_years:
        design = np.column_stack([np.ones_like(years), years, np.maximum(years - bend_years, 0)])
        inverse = np.linalg.pinv(design.T @ design)
        fitted = inverse @ design.T @ overall.values
        freedom = len(years) - 3
        error = np.sqrt(((overall.values - design @ fitted) ** 2).sum() / freedom * inverse[2, 2])
        margin = scipy.special.stdtrit(freedom, 1 - _SIGNIFICANCE / len(bends_years)) * error
        if -fitted[2] >= max(margin, _LEAST_STEEPENING_DB_PER_YEAR):
            return True
    return False
