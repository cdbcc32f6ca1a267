"""Recognises a photograph that is already filed, even if it was compressed again, resized or converted."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from vfdesk.clinic.importing.candidates import Candidate, ImportVerdict, Place
from vfdesk.clinic.importing.questions import Reply, ask
from vfdesk.errors import RefusalError
from vfdesk.formats.photo import read_photograph
from vfdesk.imaging.likeness import LikenessIndex, likeness_code
from vfdesk.library import likenesses
from vfdesk.library.backend import OutOfReachError
from vfdesk.library.library import Library
from vfdesk.progress import Progress

_SIDE_PX = 320
_BATCH = 50


def code_older_photographs(library: Library, progress: Progress) -> None:
    """Gives a likeness code to stored photographs that lack one, as all from 0.1.0 do.

    The work done so far is kept if it is stopped.
    """
    waiting = list(likenesses.photographs_without_code(library.database).items())
    for start in range(0, len(waiting), _BATCH):
        found = {}
        for done, (fingerprint, original) in enumerate(waiting[start : start + _BATCH], start):
            progress(done, len(waiting))
            try:
                photo = read_photograph(library.originals.path(original), min_side_px=_SIDE_PX).content
            except OutOfReachError:
                raise
            except RefusalError:
                continue  # `check` reports a damaged original, and it is tried again next time
            found[fingerprint] = likeness_code(photo.pixels)
        likenesses.keep_codes(library.database, found)


class ResaveCheck:
    def __init__(self, library: Library, candidates: Sequence[Candidate], progress: Progress) -> None:
        self._database = library.database
        if room := sum(bool(each.likeness) for each in candidates):
            code_older_photographs(library, progress)
        filed = likenesses.codes(library.database) if room else {}
        self._known = LikenessIndex(list(filed.values()), room)
        self._places: list[int | Place] = list(filed)  # a key stands for one that is stored

    def check(self, verdict: ImportVerdict, replies: Collection[Reply]) -> ImportVerdict:
        """Asks about another patient's photograph, and remarks on the patient's own."""
        candidate, patient_id = verdict.candidate, verdict.identity.patient_id
        assert verdict.eye and verdict.when
        if not candidate.likeness:
            return verdict
        like = [place for each in self._known.places_like(candidate.likeness) if (place := self._place(each))]
        for place in like:
            if place.patient_id != patient_id:
                ask(replies, f"It looks like a copy of {place}. Check whose it is.", Reply.SECOND_PATIENT)
        self._known.add(candidate.likeness)
        self._places.append(Place(patient_id, verdict.eye, verdict.when, candidate.label))
        return (
            replace(verdict, message=f"{verdict.message} It looks like a copy of {like[0]}.".lstrip())
            if like
            else verdict
        )

    def _place(self, position: int) -> Place | None:
        if isinstance(place := self._places[position], Place):
            return place
        filed = likenesses.filed_under(self._database, place)
        return Place(*filed) if filed else None
