"""Estimates fields from the library's photographs, keeps them as shown, and files mended photographs."""

import hashlib
import io
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from PIL import Image

from vfdesk.clinic.chart_follow_up import analyse_in_chart
from vfdesk.clinic.comparison import ComparedTest
from vfdesk.clinic.estimate_analysis import FieldKind
from vfdesk.clinic.kept_answers import Question
from vfdesk.clinic.serving import serving_in
from vfdesk.clinic.visits import known_history
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.answers import ModelAnswer, answer_from, answer_json
from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.photograph import PHOTO_SIDE_PX, Mend, Photograph
from vfdesk.exams.scan import DatedRnfl
from vfdesk.formats.photo import read_photograph
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.outlines import Outlines
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Examination, NewExamination, Source, StoredPhotograph, StoredRnfl
from vfdesk.library.stored_form import box_json, rnfl_json
from vfdesk.modelling.bundle import DamagedModelError
from vfdesk.subjects.oct.clinic.charts import dated_rnfl, rnfl_by
from vfdesk.subjects.oct.results import Fusion

if TYPE_CHECKING:
    from vfdesk.modelling.serving import Serving
    from vfdesk.subjects.oct.inference.estimator import Estimator
    from vfdesk.subjects.photo.inference.estimator import EncodedPhoto

_VIEW_SIDE_PX = 1600
_REMEMBERED_PHOTOGRAPHS = 8

Ask = Callable[["Estimator"], ModelAnswer]


@dataclass(frozen=True, slots=True)
class PhotoEstimate:
    photograph: StoredPhotograph
    box: DiscBox
    history: History  # all that the model was offered
    horizon_years: float
    analysed: AnalysedEstimate
    rnfl: StoredRnfl | None = None  # with `fusion`, where a policy joined them to the photograph
    fusion: Fusion | None = None  # on the model's own pattern
    hard: AnalysedEstimate | None = None  # that fusion's hard field
    compared: ComparedTest | None = None

    @property
    def when(self) -> VisitTime:
        return self.photograph.when

    @property
    def estimate(self) -> FieldEstimate:
        return self.analysed.estimate


class LibraryEstimator:
    """Estimates with the models that serve a library, loading them on first use.

    Any thread may call it, but the GUI's should not.
    """

    def __init__(self, library: Library, model: str | None = None, device: str = "auto") -> None:
        self.library, self._model, self.device = library, model, device
        self.faults = 0  # counts the answers spoiled by a lost file, a damaged model or a busy library
        self._lock = threading.RLock()  # one encoder pass at a time: each uses every core
        self._load = lru_cache(maxsize=1)(self._new_estimator)
        self._examined: dict[tuple[object, ...], EncodedPhoto] = {}
        self._read = lru_cache(maxsize=4)(self._read_original)

    def loaded(self) -> "Estimator":
        """The models that serve the library now."""
        serving = serving_in(self.library)
        with self._lock:
            return self._load(serving)

    def likely_eye(self, photo: Photograph) -> Eye | None:
        """Tells which eye a photograph seems to show. Refuses one in which no disc can be judged."""
        with self._lock:
            return self.loaded().find_disc(photo).eye

    def picture(self, photograph: StoredPhotograph) -> Photograph:
        """Decodes the photograph at a size large enough to zoom into."""
        return self._read(photograph.source.original, _VIEW_SIDE_PX)

    def examine(self, photograph: StoredPhotograph) -> "EncodedPhoto":
        """Encodes the photograph with the user's corrections. The last few results are remembered."""
        examined = self._examiner(photograph)(self.loaded())
        self._note_box(photograph, examined.box)
        return examined

    def estimate(
        self,
        chart: Chart,
        photograph: StoredPhotograph,
        years_ahead: float = 0.0,
        kind: FieldKind | None = None,
    ) -> PhotoEstimate:
        """Estimates the field and keeps the result, unless it looks ahead: that follows a slider."""
        eye, when, box = photograph.eye, photograph.when, photograph.corrected_box
        history, stored = known_history(chart, eye, when), rnfl_by(chart, eye, when)
        rnfl = dated_rnfl(stored, when) if stored else None

        def read() -> Ask:
            return partial(self._ask, self._examiner(photograph), history, rnfl, years_ahead)

        if years_ahead:
            answer = read()(self.loaded())
        else:
            inputs = ("photograph", photograph.source.original, box and box_json(box), photograph.outlines)
            answer = self.answer(chart, photograph, history, rnfl, inputs, read)
        assert answer.box
        fusion, estimate = answer.fusion, answer.estimate
        analyse = partial(
            analyse_in_chart, self.library, chart, eye, when, age_years=history.age_years, kind=kind
        )
        used, hard = (stored, analyse(fusion.hard)) if fusion else (None, None)
        return PhotoEstimate(
            photograph, answer.box, history, answer.horizon_years, analyse(estimate), used, fusion, hard
        )

    def answer(
        self,
        chart: Chart,
        exam: Examination,
        history: History,
        rnfl: DatedRnfl | None,
        other_inputs: object,
        read: Callable[[], Ask],
    ) -> ModelAnswer:
        """Gives the kept answer to these inputs, or raises the kept refusal. Without either, it asks.

        `read` fetches the examination's files and says how to ask. A refusal of its own is not kept.
        """
        serving, filed = serving_in(self.library), (chart.patient.key, exam.eye)
        inputs = history.known_items(), rnfl and (rnfl_json(rnfl.rnfl), rnfl.years_old), other_inputs
        question = Question.of(self.library, serving, exam.key, filed, *inputs)
        if not self._model and (stored := question.kept()):
            return answer_from(stored)
        ask = None
        try:
            with self._lock:
                estimator = self._load(serving)
            ask = read()
            answer = ask(estimator)
        except RefusalError as refusal:
            if ask is None or isinstance(refusal, DamagedModelError):
                self.faults += 1
            elif not self._model:
                question.keep(answer_json(refusal))
            raise
        self.faults += answer.is_makeshift
        try:
            with self.library.as_one_change():
                estimate, outlines, joined = answer.estimate, None, None
                if isinstance(exam, StoredPhotograph) and answer.box:
                    self._note_box(exam, answer.box)
                    outlines, joined = exam.outlines, rnfl.rnfl if rnfl and answer.fusion else None
                self.library.estimates.keep(exam.key, estimate, answer.box, history, outlines, joined, filed)
                if not (self._model or answer.is_makeshift):
                    question.keep(answer_json(answer))
        except RefusalError:
            self.faults += 1
            raise
        return answer

    def _ask(
        self,
        examine: Callable[["Estimator"], "EncodedPhoto"],
        history: History,
        rnfl: DatedRnfl | None,
        years_ahead: float,
        estimator: "Estimator",
    ) -> ModelAnswer:
        examined, fusion, is_makeshift = examine(estimator), None, False
        with self._lock:
            try:
                fusion = estimator.fuse(examined, rnfl, history) if rnfl and not years_ahead else None
            except RefusalError as refusal:  # which the estimate's notes then give
                is_makeshift = isinstance(refusal, DamagedModelError)
            estimate = fusion.soft if fusion else estimator.estimate(examined, history, years_ahead, rnfl)
        return ModelAnswer(estimate, fusion, examined.box, examined.horizon_years, is_makeshift)

    def _examiner(self, photograph: StoredPhotograph) -> Callable[["Estimator"], "EncodedPhoto"]:
        """Reads the file now and leaves the models' part for later, so that their refusals stand apart."""
        original, box = photograph.source.original, photograph.corrected_box
        photo, checksum = self._read(original, PHOTO_SIDE_PX), str(original).partition(".")[0]

        def examine(estimator: "Estimator") -> "EncodedPhoto":
            key = (estimator, original, photograph.eye, box, repr(photograph.outlines))
            with self._lock:
                examined = self._examined.pop(key, None)
                if examined is None:
                    outlines = Outlines.from_json(photograph.outlines) if photograph.outlines else None
                    examined = estimator.examine(photo, photograph.eye, box, outlines, checksum)
                self._examined = dict([*self._examined.items(), (key, examined)][-_REMEMBERED_PHOTOGRAPHS:])
            return examined

        return examine

    def _note_box(self, photograph: StoredPhotograph, box: DiscBox) -> None:
        if photograph.corrected_box is None and photograph.found_box is None:
            self.library.examinations.set_found_box(photograph.key, box)

    def _new_estimator(self, serving: "Serving") -> "Estimator":
        from vfdesk.subjects.oct.inference.estimator import Estimator

        return Estimator(self._model, self.device, serving)

    def _read_original(self, original: str | None, min_side_px: int) -> Photograph:
        if original is None:
            raise RefusalError("The library holds no file for this photograph", "Import it again")
        return read_photograph(self.library.originals.path(original), min_side_px=min_side_px).content


def file_mended(library: Library, chart: Chart, photograph: StoredPhotograph, mend: Mend) -> None:
    """Files a turned or halved photograph as a lossless copy, which every view and export then shows.

    The original can be brought back.
    """
    photo = read_photograph(library.originals.path(photograph.source.needed_original())).content.mended(mend)
    Image.fromarray(photo.pixels).save(content := io.BytesIO(), "PNG")
    digest = hashlib.sha256(content.getvalue()).hexdigest()
    library.originals.put(original := f"{digest}.png", [content.getvalue()])
    facts = replace(photograph.facts, width_px=photo.full_width_px, height_px=photo.full_height_px)
    source = Source(f"{photograph.source.name} ({mend})", original=original)
    with library.as_one_change():
        library.examinations.add(
            [NewExamination(chart.patient.key, photograph.eye, photograph.when, facts, digest, source)]
        )
        library.examinations.remove(photograph.key)
