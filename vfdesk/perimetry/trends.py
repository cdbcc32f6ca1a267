"""Straight lines through measurements over time."""

from dataclasses import dataclass, replace

import numpy as np
import scipy  # loads `special`, which is slow, only when it is first used

from vfdesk.perimetry.grids import Floats

CONFIDENCE = 0.95
_CONSTANT_SQUARES = 1e-18  # a sum of squares below this is rounding error


@dataclass(frozen=True, slots=True, eq=False)
class Slopes:
    """One least-squares line for each column. Two values give a slope; an error and a p need three."""

    per_year: Floats
    error_per_year: Floats
    p_decline: Floats  # one-sided


def fit_slopes(years: Floats, values: Floats) -> Slopes:
    """Fits a line to each column of `values`, which is visits × columns and may hold NaN."""
    known = ~np.isnan(values)
    count = known.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = _centred(np.where(known, (years - years[0])[:, None], np.nan), count)
        v = _centred(values, count)
        t_squares = (t**2).sum(axis=0)
        slope = np.where(t_squares > _CONSTANT_SQUARES, (t * v).sum(axis=0) / t_squares, np.nan)
        freedom = np.where(count > 2, count - 2, np.nan)
        error = np.sqrt(((v - slope * t) ** 2).sum(axis=0) / freedom / t_squares)
        t_value = np.where((v**2).sum(axis=0) > _CONSTANT_SQUARES, slope / error, 0 * error)
    return Slopes(slope, error, scipy.special.stdtr(freedom, t_value))


def _centred(values: Floats, count: Floats) -> Floats:
    return np.nan_to_num(values - np.nansum(values, axis=0) / count)


@dataclass(frozen=True, slots=True, eq=False)
class Trend:
    """The line through one index."""

    years: Floats
    values: Floats
    per_year: float
    margin_per_year: float  # half the width of the slope's confidence interval
    p_decline: float

    @property
    def interval_per_year(self) -> tuple[float, float]:
        return self.per_year - self.margin_per_year, self.per_year + self.margin_per_year

    def negated(self) -> "Trend":
        """Gives the trend of an index that rises with loss. `p_decline` still means loss."""
        return replace(self, values=-self.values, per_year=-self.per_year)

    def line(self, at_years: Floats) -> tuple[Floats, Floats]:
        """The fitted values, and half the width of their confidence band."""
        offset_years = at_years - self.years.mean()
        margin = self.margin_per_year * np.sqrt(self.years.var() + offset_years**2)
        return self.values.mean() + self.per_year * offset_years, margin


def fit_trend(years: Floats, values: Floats) -> Trend | None:
    """Fits a line, or gives None unless there are values at two different times."""
    years, values = years[~np.isnan(values)], values[~np.isnan(values)]
    if len(np.unique(years)) < 2:
        return None
    fit = fit_slopes(years, values[:, None])
    margin = scipy.special.stdtrit(len(years) - 2, (1 + CONFIDENCE) / 2) * fit.error_per_year[0]
    return Trend(years, values, float(fit.per_year[0]), float(margin), float(fit.p_decline[0]))
