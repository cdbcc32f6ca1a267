"""An estimate beside a measured field."""

from dataclasses import dataclass

import numpy as np

from vfdesk.clinic.visits import span_text, years_between
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.identity import DAYS_PER_YEAR, VisitTime
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.sector_comparison import SectorComparison, compare_by_sector


@dataclass(frozen=True, slots=True, eq=False)
class Difference:
    db: Floats  # estimated minus measured, with not seen as 0 dB; NaN where either has no value
    points: int
    points_inside: int  # whose measurement lies in the estimate's 90% interval

    @property
    def mean_db(self) -> float:
        return float(np.nanmean(self.db))

    @property
    def mean_absolute_db(self) -> float:
        return float(np.nanmean(np.abs(self.db)))


def compare(measured: Field, estimate: FieldEstimate) -> Difference | SectorComparison:
    """Decibels are subtracted only on one grid and one scale."""
    if not measured.same_kind(estimate.field):
        return compare_by_sector(measured, estimate.field)
    difference_db = np.where(measured.grid.blind_spot, np.nan, estimate.field.db - measured.db)
    compared = ~np.isnan(difference_db)
    inside = compared & (estimate.low_db <= measured.db) & (measured.db <= estimate.high_db)
    return Difference(difference_db, int(compared.sum()), int(inside.sum()))


def gap_text(
    photographed: VisitTime, tested: VisitTime, years_ahead: float = 0.0, source: str = "photo"
) -> str:
    """How far the test is from the moment that the estimate stands for."""
    gap_years = years_between(photographed, tested)
    if gap_years is None:
        return f"Time between test and {source} unknown"
    gap_years -= years_ahead
    if abs(gap_years) * DAYS_PER_YEAR < 0.5:
        return "Tested at the time estimated" if years_ahead else f"Test and {source} of the same day"
    side = "after" if gap_years > 0 else "before"
    return f"Tested {span_text(gap_years)} {side} the {'time estimated' if years_ahead else source}"
