"""Who needs attention: each patient's alerts, the order of urgency, and the list's filters."""

import datetime as dt
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import FiniteFloat, TypeAdapter

from vfdesk.clinic.alerts.care import overdue_after
from vfdesk.clinic.care import last_seen, next_review
from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.clinic.summary import EyeSummary, as_of, summarise
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.visits import estimate_for_verdicts
from vfdesk.exams.alerts import AlertCode, EyeAlert
from vfdesk.exams.identity import Eye
from vfdesk.follow_up.clinic.worklist.figure_cache import FigureCache
from vfdesk.follow_up.clinic.worklist.filters import Filter
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Patient
from vfdesk.phrases import phrase


@dataclass(frozen=True, slots=True)
class PatientAlert:
    eyes: tuple[Eye, ...]  # both, for being overdue
    alert: EyeAlert

    @property
    def eye_text(self) -> str:
        return self.eyes[0].value if len(self.eyes) == 1 else ""

    @property
    def sentence(self) -> str:
        return phrase("{}: {}", self.eye_text, self.alert.text) if self.eye_text else self.alert.text


@dataclass(frozen=True, slots=True)
class Attention:
    alerts: tuple[PatientAlert, ...] = ()  # the most urgent first
    worst_md_db: FiniteFloat = 0.0
    last_seen: dt.date | None = None
    overdue_after: dt.date | None = None
    problem: str = ""  # why the chart could not be judged
    arrived: bool = False

    @property
    def unseen(self) -> list[PatientAlert]:
        return [each for each in self.alerts if not each.alert.seen]

    @property
    def urgency(self) -> tuple[float, ...]:
        """A sort key, most urgent first: the gravest unseen alert, then the worse eye's MD."""
        if self.problem:  # it may hide anything
            return (-1,)
        return (self.unseen[0].alert.code.rank, self.worst_md_db) if self.unseen else (len(AlertCode),)

    def passes(self, wanted: Filter) -> bool:
        return {
            Filter.ALL: True,
            Filter.TODAY: self.arrived,
            Filter.ALERTS: bool(self.unseen or self.problem),
            Filter.OVERDUE: any(each.alert.code is AlertCode.OVERDUE for each in self.alerts),
        }[wanted]


_STORED = TypeAdapter(dict[str, Attention])


def patient_alerts(summaries: Mapping[Eye, EyeSummary]) -> tuple[PatientAlert, ...]:
    every = [(eye, alert) for eye, summary in summaries.items() for alert in summary.alerts]
    found = [PatientAlert((eye,), alert) for eye, alert in every if alert.code is not AlertCode.OVERDUE]
    found += [PatientAlert(tuple(Eye), alert) for _, alert in every if alert.code is AlertCode.OVERDUE][:1]
    return tuple(sorted(found, key=lambda each: each.alert.code.rank))


def mark_seen(library: Library, patient_key: int, alerts: Iterable[PatientAlert], seen: bool = True) -> None:
    library.follow_up.set_seen(patient_key, [(eye, each.alert) for each in alerts for eye in each.eyes], seen)


def attention_of(
    estimator: LibraryEstimator,
    patients: Iterable[Patient],
    today: dt.date,
    progress: Progress = unwatched,
    on_summary: Callable[[Chart, Mapping[Eye, EyeSummary]], None] | None = None,
) -> dict[int, Attention]:
    """Each patient's attention, by their key. `on_summary` is told of each chart that the cache lacked."""
    library = estimator.library

    def work_out(chart: Chart) -> Attention:
        estimate_for_verdicts(estimator, chart)
        summaries = summarise(library, chart, today)
        if on_summary:
            on_summary(chart, summaries)
        return _for_any_day(chart, summaries)

    cache = FigureCache("urgency", _STORED, work_out, _unjudged, reads_estimates=True)
    found, filed = cache.of(library, (p.key for p in patients), progress), library.audit.filed_on(today)
    return {key: _on_day(today, each, key in filed) for key, each in found.items()}


def listed_patients(
    patients: Sequence[Patient], attention: Mapping[int, Attention], wanted: Filter, by_urgency: bool
) -> list[Patient]:
    """Filters the patients, and may sort them. Equally urgent ones stay in the order given."""
    unknown = Attention()
    kept = [patient for patient in patients if attention.get(patient.key, unknown).passes(wanted)]
    return sorted(kept, key=lambda p: attention.get(p.key, unknown).urgency) if by_urgency else kept


def _for_any_day(chart: Chart, summaries: Mapping[Eye, EyeSummary]) -> Attention:
    """Includes the overdue alert even before it is due, so that the cached entry holds on any day."""
    summaries = {eye: as_of(dt.date.max, chart, each) for eye, each in summaries.items()}
    worst_md_db = min((each.md_db for each in summaries.values() if each.md_db is not None), default=0.0)
    seen = last_seen(chart)
    return Attention(patient_alerts(summaries), worst_md_db, seen, overdue_after(next_review(chart), seen))


def _unjudged(problem: str) -> Attention:
    return Attention(problem=problem)


def _on_day(today: dt.date, attention: Attention, was_filed: bool) -> Attention:
    is_overdue = attention.overdue_after is not None and today > attention.overdue_after
    alerts = tuple(
        each for each in attention.alerts if is_overdue or each.alert.code is not AlertCode.OVERDUE
    )
    return replace(attention, alerts=alerts, arrived=was_filed or attention.last_seen == today)
