"""What the Overview holds of each eye."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vfdesk.clinic.summary import EyeSummary, summarise, with_verdict
from vfdesk.clinic.visits import EyeVisit, eye_visit, years_between
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.visits import VisitEstimate, can_estimate, estimate_visit, latest_comparison
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.kinds.table import by_chart_attribute
from vfdesk.library.library import Library
from vfdesk.library.records import Chart
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster
from vfdesk.subjects.forecast.results import Outlook


@dataclass(frozen=True, slots=True, eq=False)
class EyeOverview:
    summary: EyeSummary
    visit: EyeVisit | None  # the last one, with the main series' latest test
    result: VisitEstimate | None = None
    refusal: str = ""  # why there is no estimate, although there are images
    outlook: Outlook | None = None  # only where the eye is worsening

    @property
    def eye(self) -> Eye:
        return self.summary.eye


def whole_summaries(estimator: LibraryEstimator, chart: Chart, today: dt.date | None) -> list[EyeSummary]:
    """Summarises OD, then OS, with their verdicts."""
    return [_judged(estimator, chart, each) for each in summarise(estimator.library, chart, today).values()]


def measured_overview(
    library: Library, chart: Chart, today: dt.date | None, with_empty_eyes: bool = False
) -> list[EyeOverview]:
    """Gives the part of the Overview that needs no model. An eye without any record is left out."""
    summaries = summarise(library, chart, today).values()
    return [
        EyeOverview(each, _last_visit(chart, each))
        for each in summaries
        if with_empty_eyes or each.has_records or each.eye in chart.eyes
    ]


def whole_overview(
    estimator: LibraryEstimator,
    forecaster: LibraryForecaster,
    chart: Chart,
    measured: Sequence[EyeOverview],
) -> list[EyeOverview]:
    """Adds the estimates, verdicts and forecasts to a `measured_overview`. They are kept, for next time."""
    found, chart = [], chart.without_left_out_images()
    for each in measured:
        each = replace(each, summary=_judged(estimator, chart, each.summary))
        try:
            if each.visit and can_estimate(chart, each.visit):
                each = replace(each, result=estimate_visit(estimator, chart, each.visit))
        except RefusalError as refusal:
            each = replace(each, refusal=str(refusal))
        if each.summary.is_worsening and (series := each.summary.main_series):
            outlook = forecaster.outlook(chart, series)
            each = replace(each, outlook=outlook if isinstance(outlook, Outlook) else None)
        found.append(each)
    return found


def _judged(estimator: LibraryEstimator, chart: Chart, summary: EyeSummary) -> EyeSummary:
    found = latest_comparison(estimator, chart, summary.eye)
    return with_verdict(chart, summary, *found) if found else summary


def _last_visit(chart: Chart, summary: EyeSummary) -> EyeVisit | None:
    if not (visits := chart.visits(summary.eye)):
        return None
    visit, latest = eye_visit(chart.without_left_out_images(), summary.eye, visits[-1]), summary.latest_field
    return replace(
        visit, field=next((f for f in chart.fields if latest and f.key == latest.key), visit.field)
    )


def chart_until(chart: Chart, when: VisitTime) -> Chart:
    """The chart as it stood at that visit."""

    def was_known(its: VisitTime) -> bool:
        return (gap_years := years_between(its, when)) is not None and gap_years >= 0

    return replace(
        chart,
        histories={(eye, then): each for (eye, then), each in chart.histories.items() if was_known(then)},
        treatments=tuple(each for each in chart.treatments if was_known(each.when)),
        **by_chart_attribute(each for each in chart.examinations if was_known(each.when)),
    )
