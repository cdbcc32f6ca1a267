"""An import that is being previewed: what was found, and the user's answers so far."""

from collections.abc import Iterable
from dataclasses import replace

from vfdesk.clinic.importing.candidates import Answer, Candidate
from vfdesk.exams.identity import Eye, VisitTime


class Draft:
    """`places` are positions among the candidates."""

    def __init__(self, candidates: list[Candidate]) -> None:
        self.candidates = candidates
        self.answers = [Answer()] * len(candidates)

    def want(self, places: Iterable[int], wanted: bool) -> None:
        for place in places:
            self.answers[place] = replace(self.answers[place], wanted=wanted)

    def set_patient(self, places: list[int], patient_id: str) -> None:
        """Fills the gaps among them. Where there are none, it files them under another ID than their own."""
        gaps = [place for place in places if not self.candidates[place].reading.identity.patient_id]
        for place in gaps or places:
            self.answers[place] = replace(
                self.answers[place], patient_id=patient_id, identity_confirmed=False
            )

    def set_eye(self, places: Iterable[int], eye: Eye) -> None:
        """What a file itself states stays, here and in `set_visit`."""
        for place in places:
            if self.candidates[place].reading.eye is None:
                self.answers[place] = replace(self.answers[place], eye=eye)

    def set_visit(self, places: Iterable[int], when: VisitTime | None) -> None:
        for place in places:
            if self.candidates[place].reading.when is None:
                self.answers[place] = replace(self.answers[place], when=when)

    def confirm_identity(self, places: Iterable[int]) -> None:
        for place in places:
            self.answers[place] = replace(self.answers[place], identity_confirmed=True)

    def suggestion(self, place: int, open_patient_id: str) -> Answer:
        """For what neither the file nor the user has said. Nothing is filed by it until it is accepted."""
        candidate, answer = self.candidates[place], self.answers[place]
        stated, date = candidate.reading, candidate.camera_date
        return Answer(
            ""
            if stated.identity.patient_id or stated.identity.name or answer.patient_id
            else open_patient_id,
            None if stated.eye or answer.eye else candidate.likely_eye,
            None if stated.when or answer.when or date is None else VisitTime(date),
        )

    def accept_suggestions(self, places: Iterable[int], open_patient_id: str) -> None:
        for place in places:
            answer, offered = self.answers[place], self.suggestion(place, open_patient_id)
            self.answers[place] = replace(
                answer,
                patient_id=answer.patient_id or offered.patient_id,
                eye=answer.eye or offered.eye,
                when=answer.when or offered.when,
            )
