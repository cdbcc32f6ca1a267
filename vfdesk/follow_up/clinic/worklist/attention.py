"""Who needs attention: each patient's kept alerts, the order of urgency, and the list's filters.

The window lists patients by this as it starts, so it works nothing out and imports nothing slow.
"""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from vfdesk.clinic.settings_digest import settings_digest
from vfdesk.exams.alerts import AlertCode, EyeAlert
from vfdesk.exams.identity import Eye
from vfdesk.follow_up.clinic.worklist.filters import Filter
from vfdesk.library.figures import CALM_PLACE, DUE_PLACE, KeptFigure, Listing
from vfdesk.library.library import Library
from vfdesk.library.records import Json, Patient
from vfdesk.phrases import phrase

FIGURE_NAME = "urgency"
_PLACES_A_RANK = 1000  # wider than any two MDs lie apart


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
    worst_md_db: float = 0.0
    overdue_after: dt.date | None = None
    problem: str = ""  # why the chart could not be judged

    @property
    def unseen(self) -> list[PatientAlert]:
        return [each for each in self.alerts if not each.alert.seen]

    @property
    def place(self) -> float:
        """Lower is more urgent: the gravest unseen alert counts first, then the worse eye's MD."""
        if self.problem:  # it may hide anything
            return -_PLACES_A_RANK
        unseen = self.unseen
        return _PLACES_A_RANK * unseen[0].alert.code.rank + self.worst_md_db if unseen else CALM_PLACE

    def on(self, day: dt.date) -> "Attention":
        """What is kept holds the overdue alert even before it is due, so that it serves on any day."""
        if self.overdue_after is not None and day > self.overdue_after:
            return self
        return replace(self, alerts=tuple(a for a in self.alerts if a.alert.code is not AlertCode.OVERDUE))


Listed = list[tuple[Patient, Attention | None]]  # None while a patient's alerts are not yet worked out


def listed_patients(
    library: Library, today: dt.date, wanted: Filter, by_urgency: bool, limit: int | None = None
) -> Listed:
    """Filters the patients, and may sort them. Equally urgent ones go by name."""
    if wanted is Filter.ALL and not by_urgency:
        return with_attention(library, today, library.patients.search("", limit))
    only = (wanted is each for each in (Filter.TODAY, Filter.ALERTS, Filter.OVERDUE))
    found = library.figures.listed(
        FIGURE_NAME, settings_digest(library), Listing(today, by_urgency, *only), limit
    )
    return [(patient, _attention(stored, today)) for patient, stored in found]


def with_attention(
    library: Library, today: dt.date, patients: Sequence[Patient], by_urgency: bool = False
) -> Listed:
    kept = library.figures.of(FIGURE_NAME, settings_digest(library), [each.key for each in patients])
    found = [(each, _attention(kept.get(each.key), today)) for each in patients]
    return sorted(found, key=lambda pair: pair[1].place if pair[1] else DUE_PLACE) if by_urgency else found


def mark_seen(library: Library, patient_key: int, alerts: Iterable[PatientAlert], seen: bool = True) -> None:
    library.follow_up.set_seen(patient_key, [(eye, each.alert) for each in alerts for eye in each.eyes], seen)


def kept_form(attention: Attention, last_seen: dt.date | None = None) -> KeptFigure:
    after = attention.overdue_after
    content = {
        "alerts": [
            [[eye.value for eye in each.eyes], alert.code.value, str(alert.text), alert.basis, alert.seen]
            for each in attention.alerts
            for alert in [each.alert]
        ],
        "worst_md_db": attention.worst_md_db,
        "overdue_after": after and after.isoformat(),
        "problem": attention.problem,
    }
    return KeptFigure(content, False, attention.on(dt.date.min).place, attention.place, after, last_seen)


def _attention(stored: Json | None, today: dt.date) -> Attention | None:
    if stored is None:
        return None
    alerts = tuple(
        PatientAlert(tuple(map(Eye, eyes)), EyeAlert(AlertCode(code), *rest))
        for eyes, code, *rest in stored["alerts"]
    )
    after = dt.date.fromisoformat(stored["overdue_after"]) if stored["overdue_after"] else None
    return Attention(alerts, stored["worst_md_db"], after, stored["problem"]).on(today)
