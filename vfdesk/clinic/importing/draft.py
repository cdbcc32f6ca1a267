"""An import that is being previewed: what was found, and the user's answers so far."""

from collections.abc import Iterable
from dataclasses import replace

from vfdesk.clinic.importing.candidates import Candidate, ImportAnswer
from vfdesk.clinic.importing.people import Neighbours, is_unnamed
from vfdesk.clinic.importing.questions import Reply
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.formats.file_names import name_hints


class ImportDraft:
    """Holds one answer for each candidate. A `place` is a position in the list of candidates."""

    def __init__(self, candidates: list[Candidate], open_patient: Identity | None = None) -> None:
        self._open_patient, self._neighbours = open_patient, Neighbours(candidates)
        self.candidates = candidates
        self.answers = [ImportAnswer()] * len(candidates)

    def want(self, places: Iterable[int], wanted: bool) -> None:
        """Unticking a row also takes back the replies to its questions."""
        for place in places:
            answer = self.answers[place]
            self.answers[place] = replace(
                answer, wanted=wanted, replies=answer.replies if wanted else frozenset()
            )

    def set_patient(self, places: list[int], patient_id: str) -> None:
        """Gives the ID to those rows that lack one. If none does, all of them are filed under it instead."""
        gaps = [place for place in places if not self.candidates[place].reading.identity.patient_id]
        for place in gaps or places:
            self.answers[place] = replace(self.answers[place], patient_id=patient_id, replies=frozenset())

    def set_eye(self, places: Iterable[int], eye: Eye) -> None:
        """Sets the eye only where the file states none. `set_visit` does the same for the date."""
        for place in places:
            if self.candidates[place].reading.eye is None:
                self.answers[place] = replace(self.answers[place], eye=eye)

    def set_visit(self, places: Iterable[int], when: VisitTime | None) -> None:
        for place in places:
            if self.candidates[place].reading.when is None:
                self.answers[place] = replace(self.answers[place], when=when)

    def reply(self, places: Iterable[int], reply: Reply) -> None:
        for place in places:
            self.answers[place] = replace(self.answers[place], replies=self.answers[place].replies | {reply})

    def suggested_patient(self, place: int) -> Identity | None:
        """Suggests a patient from the file's name, else from the files beside it, else the open patient."""
        candidate = self.candidates[place]
        if not is_unnamed(candidate) or self.answers[place].patient_id:
            return None
        named, own = self._neighbours.of(candidate), name_hints(candidate.path.stem)
        if own.patient_id and (own.date or not (named or self._open_patient)):
            known = [each for each in (*named.values(), self._open_patient) if each]
            return next(
                (each for each in known if each.patient_id == own.patient_id), Identity(own.patient_id)
            )
        if not named:
            return self._open_patient
        first = next(iter(named.values()))
        return first if len(named) == 1 and first.patient_id else None

    def suggestion(self, place: int) -> ImportAnswer:
        """Suggests what neither the file nor the user has said. It has no effect until it is accepted."""
        candidate, answer = self.candidates[place], self.answers[place]
        stated, own, patient = (
            candidate.reading,
            name_hints(candidate.path.stem),
            self.suggested_patient(place),
        )
        date = own.date or candidate.camera_date
        return ImportAnswer(
            patient.patient_id if patient else "",
            None if stated.eye or answer.eye else own.eye or candidate.likely_eye,
            None if stated.when or answer.when or date is None else VisitTime(date),
        )

    def accept_patient(self, places: Iterable[int], patient: Identity) -> None:
        offered = [place for place in places if self.suggested_patient(place) == patient]
        self.set_patient(offered, patient.patient_id)

    def accept_eyes_and_dates(self, places: Iterable[int]) -> None:
        for place in places:
            answer, offered = self.answers[place], self.suggestion(place)
            self.answers[place] = replace(
                answer, eye=answer.eye or offered.eye, when=answer.when or offered.when
            )

    def keep_only(self, places: list[int]) -> None:
        """Drops the other rows. Those that were filed still count in suggesting a patient."""
        self.candidates = [self.candidates[place] for place in places]
        self.answers = [self.answers[place] for place in places]
