"""Works out each changed patient's alerts for the list, and all that their Overview asks of a model."""

import datetime as dt
import math
from collections.abc import Collection, Iterable
from functools import partial

from vfdesk.clinic.alerts.care import overdue_after
from vfdesk.clinic.care import last_seen, next_review
from vfdesk.clinic.summary import EyeSummary
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.alerts import AlertCode
from vfdesk.exams.identity import Eye
from vfdesk.follow_up.clinic.overview.eyes import measured_overview, whole_overview
from vfdesk.follow_up.clinic.worklist.attention import FIGURE_NAME, Attention, PatientAlert, kept_form
from vfdesk.follow_up.clinic.worklist.figure_cache import FigureCache
from vfdesk.library.figures import KeptFigure
from vfdesk.library.records import Chart
from vfdesk.progress import Progress, unwatched
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster


def catch_up(
    estimator: LibraryEstimator,
    progress: Progress = unwatched,
    within_s: float = math.inf,
    only: Collection[int] | None = None,
) -> int:
    """Takes the last changed first, and gives how many are left when time is up. `only` holds their keys."""
    work_out = partial(_attention, estimator, LibraryForecaster(estimator.library, estimator.device))
    cache = FigureCache(estimator, FIGURE_NAME, work_out, lambda why: kept_form(Attention(problem=why)))
    return cache.catch_up(progress, within_s, only)


def patient_alerts(summaries: Iterable[EyeSummary]) -> tuple[PatientAlert, ...]:
    every = [(summary.eye, alert) for summary in summaries for alert in summary.alerts]
    found = [PatientAlert((eye,), alert) for eye, alert in every if alert.code is not AlertCode.OVERDUE]
    found += [PatientAlert(tuple(Eye), alert) for _, alert in every if alert.code is AlertCode.OVERDUE][:1]
    return tuple(sorted(found, key=lambda each: each.alert.code.rank))


def _attention(estimator: LibraryEstimator, forecaster: LibraryForecaster, chart: Chart) -> KeptFigure:
    measured = measured_overview(estimator.library, chart, dt.date.max, with_empty_eyes=True)
    summaries = [each.summary for each in whole_overview(estimator, forecaster, chart, measured)]
    worst_md_db = min((float(each.md_db) for each in summaries if each.md_db is not None), default=0.0)
    seen = last_seen(chart)
    attention = Attention(patient_alerts(summaries), worst_md_db, overdue_after(next_review(chart), seen))
    return kept_form(attention, seen)
