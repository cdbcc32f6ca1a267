"""Everything that is computed over one eye's tests of one kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.events import (
    ChangeFromBaseline,
    EventAlert,
    changes_from_baseline,
    shipped_retest_limits,
)
from vfdesk.perimetry.grids import GRID_24_2, Floats, Grid, Scale
from vfdesk.perimetry.norms import analysed_grid, analysed_points
from vfdesk.perimetry.poplr import Poplr, poplr
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.perimetry.trends import Slopes, Trend, fit_slopes, fit_trend

MIN_TESTS = 5
MIN_YEARS = 2.0
FAST_DB_PER_YEAR = -1.0
_DAY_YEARS = 1 / 365.25  # two calendar years without a leap day are 1.9986 years


@dataclass(frozen=True, slots=True, eq=False)
class Progression:
    """A series' trends and events, for any length. Without `enough_data`, no page shows a rate or flag."""

    tests: int
    span_years: float
    age_corrected: bool  # whether every test has deviations, from the same norms
    ms: Trend | None
    md: Trend | None  # negative with loss on either scale
    spread: Trend | None
    vfi: Trend | None
    points: Slopes  # slopes of total deviation where age-corrected, else of sensitivity
    regions: Slopes
    changes: Sequence[ChangeFromBaseline | None]  # one for each test
    find_poplr: Callable[[], Poplr | None]  # remembers its answer

    @property
    def poplr(self) -> Poplr | None:
        """It costs more than all the rest, and no alert needs it, so it waits until it is asked for."""
        return self.find_poplr()

    @property
    def enough_data(self) -> bool:
        return self.tests >= MIN_TESTS and spans_enough(self.span_years)

    @property
    def main_trend(self) -> Trend | None:
        return self.md if self.age_corrected else self.ms

    @property
    def alert(self) -> EventAlert | None:
        """The event analysis's result at the latest test."""
        return latest.alert if (latest := self.changes[-1]) else None

    @property
    def course(self) -> str | None:
        """The main trend in words. It takes a side only where its confidence interval excludes zero."""
        if not self.enough_data or self.main_trend is None:
            return None
        low, high = self.main_trend.interval_per_year
        if high < 0:
            return "worsening fast" if self.main_trend.per_year < FAST_DB_PER_YEAR else "worsening"
        if low > 0:
            return "improving"
        return "uncertain, and may be fast" if low < FAST_DB_PER_YEAR else "no significant change"


def spans_enough(span_years: float) -> bool:
    return span_years >= MIN_YEARS - _DAY_YEARS


def has_retest_limits(grid: Grid, scale: Scale) -> bool:
    return scale is Scale.HUMPHREY and analysed_grid(grid, scale) is GRID_24_2


def analyse_progression(years: Floats, series: Sequence[FieldAnalysis]) -> Progression:
    """Analyses one or more tests, oldest first. The first two are the baseline."""
    first = series[0].field
    if not all(first.same_kind(test.field) for test in series):
        raise ValueError("fields of different kinds are never in one series")
    norms_used = {norms and norms.description for norms in {test.norms for test in series}}
    corrected = len(norms_used) == 1 and all(test.has_deviations for test in series)
    values_db = np.array([test.field.index_db for test in series])
    values_db[:, ~analysed_points(first.grid, first.scale)] = np.nan
    pointwise_db = np.array([test.td_db for test in series]) if corrected else values_db
    # A point that was never seen cannot change, but would seem to improve as its normal value ages.
    never_seen = (values_db <= 0).all(axis=0)
    events = corrected and has_retest_limits(first.grid, first.scale)

    def corrected_trend(values: list[float]) -> Trend | None:
        return fit_trend(years, np.array(values)) if corrected else None

    return Progression(
        tests=len(series),
        span_years=float(np.ptp(years)),
        age_corrected=corrected,
        ms=fit_trend(years, np.array([test.ms_db for test in series])),
        md=corrected_trend([test.md_db for test in series]),
        spread=corrected_trend([test.spread_db for test in series]),
        vfi=corrected_trend([test.vfi_percent for test in series]),
        points=fit_slopes(years, np.where(never_seen, np.nan, pointwise_db)),
        regions=fit_slopes(years, usual_regions(first.grid).means(pointwise_db)),
        find_poplr=cache(partial(poplr, years, values_db)),
        changes=changes_from_baseline(series, shipped_retest_limits()) if events else [None] * len(series),
    )
