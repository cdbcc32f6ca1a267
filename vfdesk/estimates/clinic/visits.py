"""A visit's estimate, from whichever of the eye's photograph and OCT is nearest to it."""

import math
from collections.abc import Collection
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from vfdesk.clinic.chart_follow_up import analyse_in_chart
from vfdesk.clinic.comparison import ComparedTest, compared_test, latest_pair
from vfdesk.clinic.estimate_analysis import FieldKind
from vfdesk.clinic.oct.stored import load_scan
from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.visits import EyeVisit, eye_visit, known_history, nearest, years_between
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.answers import ModelAnswer
from vfdesk.estimates.clinic.photographs import Ask, LibraryEstimator, PhotoEstimate
from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.photograph import MendableError, OtherEyeError
from vfdesk.exams.scan import DatedRnfl
from vfdesk.library.records import Chart, Examination, StoredRnfl, StoredScan
from vfdesk.modelling.bundle import DamagedModelError
from vfdesk.progress import Progress
from vfdesk.subjects.oct.clinic.charts import dated_rnfl, ring_scans, rnfl_by
from vfdesk.subjects.oct.results import Fusion, Occlusions

if TYPE_CHECKING:
    from vfdesk.subjects.oct.inference.estimator import Estimator


@dataclass(frozen=True, slots=True)
class OctEstimate:
    """An estimate from OCT alone. It can be shown wherever a `PhotoEstimate` is."""

    exam: StoredScan | StoredRnfl
    when: VisitTime
    history: History
    analysed: AnalysedEstimate
    fusion: Fusion | None = None
    hard: AnalysedEstimate | None = None
    compared: ComparedTest | None = None
    box: ClassVar[None] = None
    horizon_years: ClassVar[float] = 0.0

    @property
    def estimate(self) -> FieldEstimate:
        return self.analysed.estimate

    @property
    def rnfl(self) -> StoredRnfl | None:
        return self.exam if isinstance(self.exam, StoredRnfl) else None


VisitEstimate = PhotoEstimate | OctEstimate


def oct_at(
    chart: Chart, visit: EyeVisit, preferred: Collection[int] = ()
) -> tuple[StoredScan | None, StoredRnfl | None]:
    """The ring scan and the RNFL values that are at least as near to the visit as its photograph."""

    def gap_years(exam: Examination | None) -> float:
        gap = years_between(visit.when, exam.when) if exam else None
        return math.inf if gap is None else abs(gap)

    scan = nearest(ring_scans(chart, visit.eye), visit.when, preferred)
    rnfl = nearest([each for each in chart.rnfl if each.eye is visit.eye], visit.when, preferred)
    photograph_years = gap_years(visit.photograph)
    # Values of the photograph's own visit join it in the policy, and do not replace it.
    replaces = visit.photograph is None or gap_years(rnfl) + SAME_VISIT_YEARS < photograph_years
    return scan if gap_years(scan) <= photograph_years else None, rnfl if replaces else None


def can_estimate(chart: Chart, visit: EyeVisit) -> bool:
    return bool(visit.photograph or any(oct_at(chart, visit)))


def estimate_visit(
    estimator: LibraryEstimator,
    chart: Chart,
    visit: EyeVisit,
    years_ahead: float = 0.0,
    preferred: Collection[int] = (),
) -> VisitEstimate:
    """Estimates in the kind of the visit's field, and compares the estimate with that field."""
    result = _from_best_source(estimator, chart, visit, years_ahead, preferred)
    if visit.field is None:
        return result
    return replace(
        result, compared=compared_test(estimator.library, chart, visit.field, result.analysed, result.when)
    )


def latest_comparison(estimator: LibraryEstimator, chart: Chart, eye: Eye) -> tuple[ComparedTest, int] | None:
    """Judges the eye's latest pair by its nearest source that is not refused, and gives that one's key."""
    if (pair := latest_pair(chart, eye)) is None:
        return None
    (field, sources), chart = pair, chart.without_left_out_images()
    for source in sources:
        visit = replace(eye_visit(chart, eye, source.when, [source.key]), field=field)
        with suppress(RefusalError):
            if compared := estimate_visit(estimator, chart, visit, 0.0, [source.key]).compared:
                return compared, source.key
    return None


def _from_best_source(
    estimator: LibraryEstimator,
    chart: Chart,
    visit: EyeVisit,
    years_ahead: float,
    preferred: Collection[int],
) -> VisitEstimate:
    """Tries the ring scan, the RNFL values and the photograph in turn, and raises the last refusal."""
    photograph, (scan, rnfl) = visit.photograph, oct_at(chart, visit, preferred)
    kind = (visit.field.test.grid, visit.field.test.scale) if visit.field else None
    from_oct = partial(_from_oct, estimator, chart, kind)
    if years_ahead and photograph:
        return estimator.estimate(chart, photograph, years_ahead, kind)
    if years_ahead:
        raise RefusalError("OCT gives only the present field", "Move the slider back, or import a photograph")
    refusal = _no_ring_model()
    if scan:
        try:
            return from_oct(scan, scan.when)
        except RefusalError as error:
            refusal = error
    if rnfl:
        try:
            return from_oct(rnfl, rnfl.when)
        except RefusalError as error:
            refusal = error
    if photograph is None:
        raise refusal
    try:
        return estimator.estimate(chart, photograph, kind=kind)
    except RefusalError as unfit:
        # A box that was refused is the user's to correct, and an estimate in its place would hide that.
        # So is a picture that only needs turning or halving, or that shows the other eye.
        if isinstance(unfit, MendableError | OtherEyeError):
            raise
        if photograph.corrected_box or (rnfl := rnfl_by(chart, visit.eye, photograph.when)) is None:
            raise
        return from_oct(rnfl, photograph.when, unfit)


def _from_oct(
    estimator: LibraryEstimator,
    chart: Chart,
    kind: FieldKind | None,
    exam: StoredScan | StoredRnfl,
    when: VisitTime,
    unfit: RefusalError | None = None,
) -> OctEstimate:
    """`unfit` is the refusal of the photograph that RNFL values stand in for."""
    library, history = estimator.library, known_history(chart, exam.eye, when)
    if isinstance(exam, StoredScan):
        files = (exam.source.original, exam.source.place, dict(exam.facts.companions), exam.facts.simulated)
        read = partial(_read_ring, estimator, exam, history)
        answer = estimator.answer(chart, exam, history, None, ("ring", *files), read)
    else:
        rnfl = dated_rnfl(exam, when)
        ask = partial(_ask_rnfl, rnfl, history, unfit)
        answer = estimator.answer(chart, exam, history, rnfl, ("rnfl", unfit and str(unfit)), lambda: ask)
    analyse = partial(
        analyse_in_chart, library, chart, exam.eye, when, age_years=history.age_years, kind=kind
    )
    fusion = answer.fusion
    return OctEstimate(
        exam, when, history, analyse(answer.estimate), fusion, analyse(fusion.hard) if fusion else None
    )


def _read_ring(estimator: LibraryEstimator, stored: StoredScan, history: History) -> Ask:
    is_served = estimator.loaded().oct.ring(stored.facts.simulated) is not None
    scan = load_scan(estimator.library, stored) if is_served else None

    def ask(models: "Estimator") -> ModelAnswer:
        if (model := models.oct.ring(stored.facts.simulated)) is None:
            raise _no_ring_model()
        fusion = model.fuse(scan or load_scan(estimator.library, stored), stored.eye, history)
        return ModelAnswer(fusion.soft, fusion)

    return ask


def _ask_rnfl(
    rnfl: DatedRnfl, history: History, unfit: RefusalError | None, models: "Estimator"
) -> ModelAnswer:
    try:
        estimate = models.oct.from_rnfl(rnfl, history)
    except RefusalError as refusal:
        if unfit is None or isinstance(refusal, DamagedModelError):
            raise
        raise unfit from None
    return ModelAnswer(models.oct.instead_of_photograph(unfit, rnfl, history) if unfit else estimate)


def _no_ring_model() -> RefusalError:
    return RefusalError(
        "This ring scan has no RNFL values, and the simulated ring-policy refuses a real patient",
        "Type the values from its printout, or train and adopt a ring-policy of your own in Models",
    )


def _models_changed() -> RefusalError:
    return RefusalError("The model that made this estimate no longer serves", "Open the patient again")


def occlude_sources(
    estimator: LibraryEstimator, result: VisitEstimate, progress: Progress, blackened: bool = False
) -> Occlusions:
    """Makes the occlusion maps of a fused estimate. A `blackened` photograph loses its surround."""
    from vfdesk.subjects.oct.inference.occlusion import photo_occlusions, ring_occlusions

    if isinstance(result, PhotoEstimate):
        policy, examined = estimator.loaded().oct.policy, estimator.examine(result.photograph)
        assert result.rnfl
        if policy is None:
            raise _models_changed()
        if blackened:
            from vfdesk.clinic.deidentifying.images import retina_alone

            examined.encoded(policy.photo)  # the maps go by this, and so stay those of the true photograph
            examined, retina = copy(examined), examined.fundus.retina
            examined.fundus = replace(
                examined.fundus, retina=replace(retina, image=retina_alone(retina.image))
            )
        return photo_occlusions(
            policy, examined, dated_rnfl(result.rnfl, result.when), result.history, progress
        )
    scan = result.exam
    assert isinstance(scan, StoredScan)
    model = estimator.loaded().oct.ring(scan.facts.simulated)
    if model is None:
        raise _models_changed()
    return ring_occlusions(model, load_scan(estimator.library, scan), scan.eye, progress)
