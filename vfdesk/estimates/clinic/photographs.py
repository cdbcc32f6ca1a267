"""Estimates fields from the library's photographs, keeps them as shown, and files mended photographs."""

import hashlib
import io
import threading
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from PIL import Image

from vfdesk.clinic.chart_follow_up import analyse_in_chart
from vfdesk.clinic.comparison import ComparedTest
from vfdesk.clinic.estimate_analysis import FieldKind
from vfdesk.clinic.serving import serving_in
from vfdesk.clinic.visits import known_history
from vfdesk.errors import RefusalError
from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.photograph import Mend, Photograph
from vfdesk.formats.photo import read_photograph
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.outlines import Outlines
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, NewExamination, Source, StoredPhotograph, StoredRnfl
from vfdesk.subjects.oct.clinic.charts import dated_rnfl, rnfl_by
from vfdesk.subjects.oct.results import Fusion

if TYPE_CHECKING:
    from vfdesk.modelling.serving import Serving
    from vfdesk.subjects.oct.inference.estimator import Estimator
    from vfdesk.subjects.photo.inference.estimator import EncodedPhoto

_VIEW_SIDE_PX = 1600
_REMEMBERED_PHOTOGRAPHS = 8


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
        from vfdesk.exams.photograph import PHOTO_SIDE_PX

        estimator, original, box = self.loaded(), photograph.source.original, photograph.corrected_box
        key = (estimator, original, photograph.eye, box, repr(photograph.outlines))
        with self._lock:
            examined = self._examined.pop(key, None)
            if examined is None:
                outlines = Outlines.from_json(photograph.outlines) if photograph.outlines else None
                photo, checksum = self._read(original, PHOTO_SIDE_PX), str(original).partition(".")[0]
                examined = estimator.examine(photo, photograph.eye, box, outlines, checksum)
                if box is None and photograph.found_box is None:
                    self.library.examinations.set_found_box(photograph.key, examined.box)
            self._examined = dict([*self._examined.items(), (key, examined)][-_REMEMBERED_PHOTOGRAPHS:])
        return examined

    def estimate(
        self,
        chart: Chart,
        photograph: StoredPhotograph,
        years_ahead: float = 0.0,
        kind: FieldKind | None = None,
    ) -> PhotoEstimate:
        """Estimates the field and keeps the result, unless it looks ahead: that follows a slider."""
        estimator, examined = self.loaded(), self.examine(photograph)
        eye, when = photograph.eye, photograph.when
        history, stored = known_history(chart, eye, when), rnfl_by(chart, eye, when)
        rnfl = dated_rnfl(stored, when) if stored else None
        with self._lock:
            estimate = estimator.estimate(examined, history, years_ahead, rnfl)
            fusion = estimator.fuse(examined, rnfl, history) if rnfl and estimate.choice is not None else None
        used = stored if fusion else None
        if not years_ahead:
            inputs = (examined.box, history, photograph.outlines, used.rnfl if used else None)
            self.library.estimates.keep(photograph.key, estimate, *inputs, filed=(chart.patient.key, eye))
        analyse = partial(
            analyse_in_chart, self.library, chart, eye, when, age_years=history.age_years, kind=kind
        )
        hard = analyse(fusion.hard) if fusion else None
        return PhotoEstimate(
            photograph, examined.box, history, examined.horizon_years, analyse(estimate), used, fusion, hard
        )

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
