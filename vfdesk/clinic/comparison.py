"""Compares an estimate with a measured field."""

from dataclasses import dataclass

import numpy as np

from vfdesk.clinic.chart_follow_up import analyse_stored
from vfdesk.clinic.visits import span_text, within, years_between
from vfdesk.exams.analysed import AnalysedEstimate, AnalysedTest
from vfdesk.exams.identity import DAYS_PER_YEAR, Eye, VisitTime
from vfdesk.exams.verdict import MOST_YEARS_APART, Verdict, verdict_on
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Examination, StoredField
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.norms import analysed_field
from vfdesk.phrases import phrase


@dataclass(frozen=True, slots=True, eq=False)
class Difference:
    db: Floats  # estimated minus measured, on the estimate's points; NaN where either has no value
    points: int
    points_inside: int  # whose measurement lies in the estimate's 90% interval

    @property
    def mean_db(self) -> float:
        return float(np.nanmean(self.db))

    @property
    def mean_absolute_db(self) -> float:
        return float(np.nanmean(np.abs(self.db)))


@dataclass(frozen=True, slots=True)
class ComparedTest:
    """The test that an estimate is compared with, and whether the two agree."""

    field: StoredField
    test: AnalysedTest
    verdict: Verdict


def compared_test(
    library: Library, chart: Chart, field: StoredField, estimated: AnalysedEstimate, when: VisitTime
) -> ComparedTest:
    """Analyses the test and judges it against the estimate, whose inputs are of the time `when`."""
    [test], gap_years = analyse_stored(library, chart, [field]), years_between(when, field.when)
    gap_years = None if gap_years is None else gap_years - estimated.estimate.years_ahead
    return ComparedTest(field, test, verdict_on(estimated, test, gap_years))


def compare(test: AnalysedTest, estimated: AnalysedEstimate) -> Difference | None:
    """Subtracts a test from an estimate, or gives None if they are of different kinds.

    Where both have deviations it compares those, so that age does not count.
    """
    estimate, analysis = estimated.estimate, test.analysis
    if analysis is None:
        return None
    measured = analysis.field if analysis.field.same_kind(estimate.field) else analysed_field(analysis.field)
    if not measured.same_kind(estimate.field):
        return None
    measured_db = np.where(measured.grid.blind_spot, np.nan, measured.db)
    if analysis.has_deviations and estimated.analysis.has_deviations:
        places = analysis.field.grid.nearest(measured.grid.xy_deg)
        normal_db = (analysis.field.index_db - analysis.td_db)[places]
        shifted_db = measured_db - normal_db + estimated.normal_db
        measured_db = np.where(measured_db > 0, shifted_db, measured_db).clip(0)
    difference_db = estimate.field.db - measured_db
    inside = (estimate.low_db <= measured_db) & (measured_db <= estimate.high_db)
    return Difference(difference_db, int(np.sum(~np.isnan(difference_db))), int(inside.sum()))


def latest_pair(chart: Chart, eye: Eye) -> tuple[StoredField, list[Examination]] | None:
    """The eye's last test that has a photograph or RNFL values within two years, and those, nearest first."""
    for field in reversed(chart.fields):
        if field.eye is eye and not field.left_out and field.test.field:
            sources: list[Examination] = [*reversed(chart.photographs), *reversed(chart.rnfl)]
            if near := within(sources, eye, field.when, MOST_YEARS_APART):
                return field, list(near)
    return None


def gap_text(
    photographed: VisitTime, tested: VisitTime, years_ahead: float = 0.0, source: str = "photo"
) -> str:
    """How far the test is from the moment that the estimate stands for."""
    gap_years = years_between(photographed, tested)
    if gap_years is None:
        return phrase("Time between test and {} unknown", source)
    gap_years -= years_ahead
    if abs(gap_years) * DAYS_PER_YEAR < 0.5:
        return (
            "Tested at the time estimated" if years_ahead else phrase("Test and {} of the same day", source)
        )
    span, moment = span_text(gap_years), "time estimated" if years_ahead else source
    if gap_years > 0:
        return phrase("Tested {} after the {}", span, moment)
    return phrase("Tested {} before the {}", span, moment)
