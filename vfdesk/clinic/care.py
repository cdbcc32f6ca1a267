"""An eye's pressures, target, diagnosis and drops, and the patient's next review, as the chart has them."""

import datetime as dt
from dataclasses import dataclass

from vfdesk.exams.history import Diagnosis, History, IopMethod
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.treatment import TreatmentKind
from vfdesk.library.records import Chart, time_order

_EARLY = dt.timedelta(days=31)  # a visit this long before the review was due stands for it


@dataclass(frozen=True, slots=True)
class Pressure:
    when: VisitTime
    mmhg: float
    method: IopMethod | None


@dataclass(frozen=True, slots=True)
class Target:
    since: VisitTime
    mmhg: float


def _histories(chart: Chart, eye: Eye | None = None) -> list[tuple[VisitTime, History]]:
    found = [(when, history) for (side, when), history in chart.histories.items() if eye in (None, side)]
    return sorted(found, key=lambda visit: time_order(visit[0]))


def pressures(chart: Chart, eye: Eye) -> tuple[Pressure, ...]:
    return tuple(Pressure(when, h.iop_mmhg, h.iop_method) for when, h in _histories(chart, eye) if h.iop_mmhg)


def targets(chart: Chart, eye: Eye) -> tuple[Target, ...]:
    return tuple(Target(when, h.target_iop_mmhg) for when, h in _histories(chart, eye) if h.target_iop_mmhg)


def diagnosis(chart: Chart, eye: Eye) -> Diagnosis | None:
    return next((h.diagnosis for _, h in reversed(_histories(chart, eye)) if h.diagnosis), None)


def current_drops(chart: Chart, eye: Eye) -> tuple[str, ...]:
    """The drops that were started and not stopped since."""
    drops: dict[str, str] = {}
    for therapy in (each.therapy for each in chart.treatments if each.eye is eye):
        if therapy.kind is TreatmentKind.DROPS_STARTED:
            drops[therapy.name.lower()] = therapy.name
        elif therapy.kind is TreatmentKind.DROPS_STOPPED:
            drops.pop(therapy.name.lower(), None)
    return tuple(drops.values())


def last_seen(chart: Chart) -> dt.date | None:
    """The date of the latest examination or pressure."""
    visits = [*chart.visits(), *(when for when, history in _histories(chart) if history.iop_mmhg)]
    return max((when.date for when in visits if when.date), default=None)


def next_review(chart: Chart) -> dt.date | None:
    """The review that was set last, until the patient has come for it. The earlier eye's date counts."""
    planned = [(when, h.next_review) for when, h in _histories(chart) if h.next_review]
    if not planned:
        return None
    set_at = planned[-1][0]
    due, seen = min(date for when, date in planned if when == set_at), last_seen(chart)
    has_come = seen and seen >= due - _EARLY and (set_at.date is None or seen > set_at.date)
    return None if has_come else due
