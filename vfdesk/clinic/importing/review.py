"""Decides what would become of each candidate, given what the user has said so far."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from vfdesk.clinic.importing.ages import KnownAges
from vfdesk.clinic.importing.candidates import Candidate, ImportAnswer, ImportVerdict, Status
from vfdesk.clinic.importing.duplicates import DuplicateCheck
from vfdesk.clinic.importing.people import Neighbours, People, id_apart, identity_text
from vfdesk.clinic.importing.questions import Reply, UnansweredError, ask
from vfdesk.clinic.importing.resaved_photographs import ResaveCheck
from vfdesk.errors import RefusalError
from vfdesk.exams.history import CHART_LABELS, History
from vfdesk.exams.identity import Eye, Identity, Side, VisitTime, one_eye
from vfdesk.exams.identity_match import differences, merged
from vfdesk.exams.treatment import Therapy
from vfdesk.library.library import Library
from vfdesk.library.patients import check_simulation, removed_patient_refusal
from vfdesk.library.records import Patient
from vfdesk.library.stored_form import history_from
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched


def review(
    library: Library,
    candidates: Sequence[Candidate],
    answers: Sequence[ImportAnswer],
    progress: Progress = unwatched,
) -> list[ImportVerdict]:
    """Gives a verdict on each candidate in order, judging it also against the ready ones before it."""
    reviewer, verdicts = _Reviewer(library, candidates, answers, progress), []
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
        raise RefusalError(
            phrase("The date {} is in the future", when), "Correct it, or check this computer's clock"
        )
    if when and when.date and identity.birth_date and when.date < identity.birth_date:
        raise RefusalError(
            phrase("The date {} is before the patient's birth", when), "Check the date and the patient"
        )


class _Reviewer:
    def __init__(
        self,
        library: Library,
        candidates: Sequence[Candidate],
        answers: Sequence[ImportAnswer],
        progress: Progress,
    ) -> None:
        self._library = library
        ids = {c.reading.identity.patient_id for c in candidates} | {a.patient_id for a in answers}
        self._people = People(library, ids | {id_apart(c.reading.identity) for c in candidates})
        self._patients = self._people.patients
        self._ages = KnownAges(library, self._patients.values())
        self._neighbours = Neighbours(candidates, answers)
        self._duplicates = DuplicateCheck(library, candidates, self._patients)
        self._resaves = ResaveCheck(library, candidates, progress)
        self._histories: dict[str, dict[tuple[Eye, VisitTime], History]] = {}
        self._treatments: dict[str, set[tuple[Eye, VisitTime, Therapy]]] = {}
        self._visits: dict[str, set[tuple[Side | None, VisitTime]]] = {}
        self._stated_visits = defaultdict(set)
        for reading in (c.reading for c in candidates):
            if reading.when:
                self._stated_visits[reading.identity.patient_id].add((reading.eye, reading.when))

    def judge(self, candidate: Candidate, answer: ImportAnswer) -> ImportVerdict:
        stated, people = candidate.reading.identity, self._people
        spelling = answer.patient_id or stated.patient_id
        verdict = self._as_filed(candidate, answer, stated, spelling)
        if not answer.wanted:
            return replace(verdict, status=Status.SKIPPED)
        try:
            if spelling == stated.patient_id:
                stated = people.told_apart(stated, answer.replies)
                spelling = stated.patient_id
            elif spelling == id_apart(stated):
                stated = replace(stated, patient_id=spelling)
            patient_id = people.id_meant(spelling, stated, answer.replies)
            if patient_id != verdict.identity.patient_id:
                verdict = self._as_filed(candidate, answer, stated, patient_id)
            if patient_id != spelling and not people.was_merged(spelling):
                verdict = replace(verdict, spelling=spelling)
            _check_answer(candidate, answer, verdict.when)
            if issued := people.with_new_issuer(stated, patient_id, answer.replies):
                verdict = replace(verdict, issued=issued)
            self._check_identity(replace(stated, issuers=()), patient_id, answer.replies)
            patient = self._patients.get(patient_id) or people.new.get(patient_id)
            check_visit(patient, verdict.identity, verdict.when, candidate.simulated)
            verdict = self._duplicates.duplicate(verdict, answer.replies) or self._settle(
                verdict, answer.replies
            )
        except UnansweredError as question:
            return replace(verdict, status=Status.CONFLICT, message=str(question), replies=question.replies)
        except RefusalError as refusal:
            return replace(verdict, status=Status.REFUSED, message=str(refusal))
        if verdict.status is Status.READY:
            people.note(verdict.identity, spelling, candidate.simulated)
            self._ages.add(
                verdict.identity.patient_id, candidate.reading.content, one_eye(verdict.eye), verdict.when
            )
        if verdict.issued and verdict.status in (Status.READY, Status.DUPLICATE):
            people.note_issuers(verdict.issued)
        return verdict

    def _as_filed(
        self, candidate: Candidate, answer: ImportAnswer, who: Identity, patient_id: str
    ) -> ImportVerdict:
        stated, known = candidate.reading, self._people.identities.get(patient_id, Identity(patient_id))
        identity = known if differences(known, who) else merged(known, who)
        eye = candidate.side(answer.eye)
        when = stated.when or self._snapped(answer.when, patient_id, eye)
        return ImportVerdict(candidate, Status.READY, identity, eye, when)

    def _check_identity(self, stated: Identity, patient_id: str, replies: Collection[Reply]) -> None:
        known = self._people.identities.get(patient_id, Identity(patient_id))
        disputed = differences(known, stated)
        if disputed and differences(self._people.known_as(stated.patient_id, patient_id), stated):
            question = (
                f"ID {patient_id} is {identity_text(known)}, but this file says {identity_text(stated)}"
            )
            ask(replies, f"{question}: a different {_listed(disputed)}.", Reply.IDENTITY)
        if stated.patient_id and not self._people.is_id_of(stated.patient_id, patient_id, replies):
            ask(replies, f"The file is of patient {stated.patient_id}, not {patient_id}.", Reply.IDENTITY)

    def _settle(self, verdict: ImportVerdict, replies: Collection[Reply]) -> ImportVerdict:
        candidate, eye, when = verdict.candidate, verdict.eye, verdict.when
        self._neighbours.check(candidate, verdict.identity, replies)
        if not verdict.identity.patient_id or eye is None or when is None:
            needed = {"patient": verdict.identity.patient_id, "eye": eye, "date": when}
            missing = _listed([name for name, value in needed.items() if not value])
            return replace(
                verdict, status=Status.INCOMPLETE, message=f"The file does not give the {missing}."
            )
        if not isinstance(eye, Eye):
            return self._duplicates.settle(replace(verdict, message=candidate.caution), replies)
        if conflict := self._ages.conflict(verdict.identity, candidate.reading.content, eye, when):
            ask(replies, conflict, Reply.IDENTITY)
        if isinstance(candidate.reading.content, History):
            return self._settle_history(verdict, candidate.reading.content, (eye, when))
        if isinstance(candidate.reading.content, Therapy):
            return self._settle_treatment(verdict, (eye, when, candidate.reading.content))
        caution = candidate.caution
        if candidate.likely_eye is eye.other:
            caution = f"It looks like {eye.other.label}: as {eye.value} it will get no estimate."
        return self._duplicates.settle(
            self._resaves.check(replace(verdict, message=caution), replies), replies
        )

    def _settle_history(
        self, verdict: ImportVerdict, history: History, visit: tuple[Eye, VisitTime]
    ) -> ImportVerdict:
        patient_id = verdict.identity.patient_id
        if patient_id not in self._histories:
            patient = self._patients.get(patient_id)
            self._histories[patient_id] = self._library.follow_up.histories(patient.key) if patient else {}
        saved = self._histories[patient_id].get(visit, History())
        old, new = saved.chart_items(), history.chart_items()
        if changed := [CHART_LABELS[key] for key in new if old.get(key, new[key]) != new[key]]:
            raise RefusalError(
                phrase("This visit's history already has another answer for {}", _listed(changed)),
                "Change it in the History tab, or under File, IOP and plan",
            )
        if new.keys() <= old.keys():
            return replace(verdict, status=Status.DUPLICATE, message="This visit's history already says so.")
        both = self._histories[patient_id][visit] = history_from(old | new)
        reading = replace(verdict.candidate.reading, content=both)
        return replace(verdict, candidate=replace(verdict.candidate, reading=reading))

    def _settle_treatment(
        self, verdict: ImportVerdict, entry: tuple[Eye, VisitTime, Therapy]
    ) -> ImportVerdict:
        patient_id = verdict.identity.patient_id
        if patient_id not in self._treatments:
            patient = self._patients.get(patient_id)
            saved = self._library.follow_up.treatments(patient.key) if patient else []
            self._treatments[patient_id] = {(each.eye, each.when, each.therapy) for each in saved}
        if entry in self._treatments[patient_id]:
            return replace(verdict, status=Status.DUPLICATE, message="This visit already has that treatment.")
        self._treatments[patient_id].add(entry)
        return verdict

    def _snapped(self, when: VisitTime | None, patient_id: str, eye: Side | None) -> VisitTime | None:
        """The stored visit that a typed year means: "year 0.84" is the one stored as 0.838."""
        if when is None or when.date:
            return when
        if patient_id not in self._visits:
            patient = self._patients.get(patient_id)
            filings = self._library.examinations.filings(patient.key) if patient else []
            self._visits[patient_id] = {(f.eye, f.when) for f in filings} | self._stated_visits[patient_id]
        alike = [then for side, then in self._visits[patient_id] if side is eye and str(then) == str(when)]
        return min(alike, key=lambda then: abs(then.axis_years - when.axis_years), default=when)


def _check_answer(candidate: Candidate, answer: ImportAnswer, when: VisitTime | None) -> None:
    eye = candidate.reading.eye
    if eye and answer.eye and eye is not answer.eye:
        raise RefusalError(
            phrase("The file says {}, not {}", eye.label, answer.eye.label),
            "Leave the eye out, or check the file",
        )
    if answer.when and str(answer.when) != str(when):
        raise RefusalError(
            phrase("The file is dated {}, not {}", when, answer.when), "Leave the date out, or check the file"
        )


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
