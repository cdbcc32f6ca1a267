"""A chart's screening tests, estimated and set beside what the perimeter measured."""

from dataclasses import replace

import numpy as np

from vfdesk.clinic.chart_follow_up import analyse_stored
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.visits import known_history, nearest, span_text, years_between
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.screening import NearestMeasuredField, ScreenedVisit, ScreeningTest
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredField, StoredScreening
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.progression import MIN_TESTS, MIN_YEARS
from vfdesk.perimetry.screening import as_complete_24_2
from vfdesk.perimetry.trends import fit_slopes
from vfdesk.subjects.screening.inference.screener import Screener


def screening_at(
    chart: Chart, eye: Eye, when: VisitTime, preferred: frozenset[int] = frozenset()
) -> StoredScreening | None:
    """The eye's nearest screening test. Within a visit, a real test is preferred to a synthesised one."""
    tests = sorted(
        (each for each in chart.screenings if each.eye is eye), key=lambda s: not s.test.synthesised
    )
    return nearest(tests, when, preferred)


def screenable_fields(chart: Chart, eye: Eye) -> list[StoredField]:
    return [f for f in chart.fields if f.eye is eye and not f.left_out and as_complete_24_2(f.test.field)]


def with_age(chart: Chart, stored: StoredScreening) -> ScreeningTest:
    if stored.test.age_years is not None:
        return stored.test
    return replace(stored.test, age_years=known_history(chart, stored.eye, stored.when).age_years)


def screen_stored(models: LoadedModels, chart: Chart, stored: StoredScreening) -> ScreenedVisit:
    library, screener, test = models.library, models.serving(Screener), with_age(chart, stored)
    screener.check(test)
    [screened] = screener.screen([test])
    measured = _measured_beside(library, chart, stored)
    return ScreenedVisit(
        stored.eye, stored.when, stored.left_out, screened, screener.explain(screened), measured
    )


def _measured_beside(library: Library, chart: Chart, stored: StoredScreening) -> NearestMeasuredField | None:
    fields = screenable_fields(chart, stored.eye)
    analyses = {
        field: analysed.analysis
        for field, analysed in zip(fields, analyse_stored(library, chart, fields), strict=True)
        if analysed.analysis and analysed.analysis.norms
    }
    field = nearest(list(analyses), stored.when)
    if field is None:
        return None
    gap_years = years_between(stored.when, field.when)
    if gap_years is None:
        distance = "an unknown time apart"
    else:
        distance = (
            f"{span_text(gap_years)} {'later' if gap_years > 0 else 'earlier'}" if gap_years else "same visit"
        )
    return NearestMeasuredField(field.when, distance, analyses[field], _past_slopes(analyses, stored.when))


def _past_slopes(analyses: dict[StoredField, FieldAnalysis], when: VisitTime) -> dict[str, float]:
    """The measured MD and VFI slopes up to the visit, by the same rule as the model's training targets."""
    past = [
        (years, analysis.md_db, analysis.vfi_percent)
        for field, analysis in analyses.items()
        if (years := years_between(when, field.when)) is not None and years <= SAME_VISIT_YEARS
    ]
    if len(past) < MIN_TESTS or np.ptp((columns := np.array(past))[:, 0]) < MIN_YEARS:
        return {}
    return dict(
        zip(("md_slope", "vfi_slope"), fit_slopes(columns[:, 0], columns[:, 1:]).per_year, strict=True)
    )
