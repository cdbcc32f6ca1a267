"""Decides what would become of each candidate, given what the user has said so far."""

import datetime as dt
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from vfdesk.clinic.importing.candidates import Answer, Candidate, Status, Verdict
from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.errors import RefusalError
from vfdesk.exams.history import ITEM_LABELS, History
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.namesakes import differences, merged
from vfdesk.library.library import Library
from vfdesk.library.patients import check_simulation, removed_patient_refusal
from vfdesk.library.records import Kind, Patient, Source
from vfdesk.library.stored_form import history_from

Place = tuple[str, Eye | None, VisitTime | None]  # a patient's ID, an eye and a visit


def review(
    library: Library,
    candidates: Sequence[Candidate],
    answers: Sequence[Answer],
    progress: Progress = unwatched,
) -> list[Verdict]:
    """In order: each is also judged against the ready ones before it."""
    reviewer, verdicts = _Reviewer(library, candidates, answers), []
    for done, (candidate, answer) in enumerate(zip(candidates, answers, strict=True)):
        progress(done, len(candidates))
        verdicts.append(reviewer.judge(candidate, answer))
    return verdicts


def check_visit(
    patient: Patient | None, identity: Identity, when: VisitTime | None, simulated: bool = False
) -> None:
    """Refuses what cannot be filed for this patient at this time, whatever it is."""
    if patient and patient.removed:
        raise removed_patient_refusal(identity.patient_id)
    if patient and patient.demonstration:
        raise RefusalError("The demonstration patient takes no examinations", "Use a real patient's ID")
    if patient:
        check_simulation(patient, simulated)
    if when and when.date and when.date > dt.date.today() + dt.timedelta(days=1):  # a day for time zones
        raise RefusalError(f"The date {when} is in the future", "Correct it, or check this computer's clock")
    if when and when.date and identity.birth_date and when.date < identity.birth_date:
        raise RefusalError(f"The date {when} is before the patient's birth", "Check the date and the patient")


class _Reviewer:
    def __init__(self, library: Library, candidates: Sequence[Candidate], answers: Sequence[Answer]) -> None:
        self._library = library
        ids = {c.reading.identity.patient_id for c in candidates} | {a.patient_id for a in answers}
        self._patients = library.patients.with_ids(ids)
        self._identities = {patient_id: patient.identity for patient_id, patient in self._patients.items()}
        self._new: dict[str, Patient] = {}  # those whom earlier candidates will add
        self._histories: dict[str, dict[tuple[Eye, VisitTime], History]] = {}
        self._visits: dict[str, set[tuple[Eye | None, VisitTime]]] = {}
        self._stated_visits = defaultdict(set)
        for reading in (c.reading for c in candidates):
            if reading.when:
                self._stated_visits[reading.identity.patient_id].add((reading.eye, reading.when))
        self._filed: dict[Hashable, Place] = {}
        self._coming: dict[Hashable, Candidate] = {}  # the marks of `_filed` that earlier candidates made
        originals = {name for c in {c.path: c for c in candidates}.values() if (name := c.source.original)}
        for filing in library.examinations.alike({c.fingerprint for c in candidates}, originals):
            place = (filing.patient.identity.patient_id, filing.eye, filing.when)
            self._filed |= dict.fromkeys(_marks(filing.kind, filing.fingerprint, filing.source, place), place)

    def judge(self, candidate: Candidate, answer: Answer) -> Verdict:
        stated = candidate.reading
        patient_id = answer.patient_id or stated.identity.patient_id
        known = self._identities.get(patient_id, Identity(patient_id))
        eye = stated.eye or answer.eye
        when = stated.when or self._snapped(answer.when, patient_id, eye)
        disputed = differences(known, stated.identity)
        verdict = Verdict(
            candidate, Status.READY, known if disputed else merged(known, stated.identity), eye, when
        )
        if not answer.wanted:
            return replace(verdict, status=Status.SKIPPED)
        try:
            _check_answer(candidate, answer, when)
            if not answer.identity_confirmed and (conflict := _conflict(stated.identity, known, disputed)):
                return replace(verdict, status=Status.CONFLICT, message=conflict)
            patient = self._patients.get(patient_id) or self._new.get(patient_id)
            check_visit(patient, verdict.identity, when, candidate.simulated)
            verdict = self._settle(verdict)
        except RefusalError as refusal:
            return replace(verdict, status=Status.REFUSED, message=str(refusal))
        if verdict.status is Status.READY:
            self._identities[patient_id] = verdict.identity
            if patient is None:
                self._new[patient_id] = Patient(0, verdict.identity, simulated=candidate.simulated)
        return verdict

    def _settle(self, verdict: Verdict) -> Verdict:
        candidate, eye, when = verdict.candidate, verdict.eye, verdict.when
        place = (verdict.identity.patient_id, eye, when)
        marks = _marks(candidate.kind, candidate.fingerprint, candidate.source, place)
        if shared := next((mark for mark in marks if mark in self._filed), None):
            return self._duplicate(verdict, self._filed[shared], self._coming.get(shared))
        if not place[0] or eye is None or when is None:
            missing = [
                name for name, value in zip(("patient", "eye", "date"), place, strict=True) if not value
            ]
            return replace(
                verdict, status=Status.INCOMPLETE, message=f"The file does not give the {_listed(missing)}."
            )
        if isinstance(candidate.reading.content, History):
            return self._settle_history(verdict, candidate.reading.content, (eye, when))
        self._filed |= dict.fromkeys(marks, place)
        self._coming |= dict.fromkeys(marks, candidate)
        if candidate.likely_eye is eye.other:
            return replace(
                verdict, message=f"It looks like {eye.other.label}: as {eye.value} it will get no estimate."
            )
        return replace(verdict, message=candidate.caution)

    def _duplicate(self, verdict: Verdict, filed: Place, twin: Candidate | None) -> Verdict:
        patient_id, eye, when = filed
        where = f"patient {patient_id}, {eye.value if eye else ''}, {when}"
        cause = (
            f"It is the same as {twin.label}, which goes to {where}"
            if twin
            else f"It is already filed under {where}"
        )
        if verdict.identity.patient_id not in ("", patient_id) or verdict.eye not in (None, eye):
            remedy = "If that is wrong, move it, in the Examinations tab"
            raise RefusalError(cause, "Check whose it is" if twin else remedy)
        identity = replace(verdict.identity, patient_id=patient_id)
        return Verdict(verdict.candidate, Status.DUPLICATE, identity, eye, when, f"{cause}.")

    def _settle_history(self, verdict: Verdict, history: History, visit: tuple[Eye, VisitTime]) -> Verdict:
        patient_id = verdict.identity.patient_id
        if patient_id not in self._histories:
            patient = self._patients.get(patient_id)
            self._histories[patient_id] = self._library.follow_up.histories(patient.key) if patient else {}
        saved = self._histories[patient_id].get(visit, History())
        old, new = saved.known_items(), history.known_items()
        if changed := [ITEM_LABELS[key] for key in new if old.get(key, new[key]) != new[key]]:
            raise RefusalError(
                f"This visit's history already has another answer for {_listed(changed)}",
                "Change it in the History tab",
            )
        if new.keys() <= old.keys():
            return replace(verdict, status=Status.DUPLICATE, message="This visit's history already says so.")
        both = self._histories[patient_id][visit] = history_from(old | new)
        reading = replace(verdict.candidate.reading, content=both)
        return replace(verdict, candidate=replace(verdict.candidate, reading=reading))

    def _snapped(self, when: VisitTime | None, patient_id: str, eye: Eye | None) -> VisitTime | None:
        """Someone who types "year 0.84" means the visit that is shown so, though it is stored as 0.838."""
        if when is None or when.date:
            return when
        if patient_id not in self._visits:
            patient = self._patients.get(patient_id)
            filings = self._library.examinations.filings(patient.key) if patient else []
            self._visits[patient_id] = {(f.eye, f.when) for f in filings} | self._stated_visits[patient_id]
        alike = [then for side, then in self._visits[patient_id] if side is eye and str(then) == str(when)]
        return min(alike, key=lambda then: abs(then.axis_years - when.axis_years), default=when)


def _marks(kind: str, fingerprint: str, source: Source, place: Place) -> list[Hashable]:
    """Sharing any of these makes two examinations the same one.

    Equal pixels are one photograph or scan wherever it is filed. Equal values are one test only within a
    visit, since a blind eye gives the same values every time.
    """
    if kind == Kind.PHOTO:
        return [fingerprint, source.original]
    if kind in (Kind.FIELD, Kind.RNFL, Kind.SCREENING, Kind.ACUITY):
        return [(fingerprint, place), (str(kind), source.original, source.place)]
    return [] if kind == "history" else [fingerprint]


def _check_answer(candidate: Candidate, answer: Answer, when: VisitTime | None) -> None:
    eye = candidate.reading.eye
    if eye and answer.eye and eye is not answer.eye:
        raise RefusalError(
            f"The file says {eye.label}, not {answer.eye.label}", "Leave the eye out, or check the file"
        )
    if answer.when and str(answer.when) != str(when):
        raise RefusalError(
            f"The file is dated {when}, not {answer.when}", "Leave the date out, or check the file"
        )


def _conflict(stated: Identity, known: Identity, disputed: list[str]) -> str:
    if disputed:
        return (
            f"ID {known.patient_id} is {who(known)}, but this file says {who(stated)}: "
            f"a different {_listed(disputed)}."
        )
    if stated.patient_id not in ("", known.patient_id):
        return f"The file is of patient {stated.patient_id}, not {known.patient_id}."
    return ""


def who(identity: Identity) -> str:
    born = f"born {identity.birth_date}" if identity.birth_date else ""
    return ", ".join(filter(None, (identity.name, born, identity.sex and identity.sex.name.lower())))


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
