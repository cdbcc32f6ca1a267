"""A visit's estimate, from whichever of the eye's photograph and OCT is nearest to it."""

import math
from collections.abc import Collection
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from vfdesk.clinic.chart_follow_up import analyse_in_chart
from vfdesk.clinic.comparison import ComparedTest, compared_test, latest_pair
from vfdesk.clinic.estimate_analysis import FieldKind
from vfdesk.clinic.oct.stored import load_scan
from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.progress import Progress
from vfdesk.clinic.visits import EyeVisit, eye_visit, known_history, nearest, years_between
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator, PhotoEstimate
from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.exams.identity import VisitTime
from vfdesk.exams.photograph import MendableError
from vfdesk.exams.scan import DatedRnfl
from vfdesk.library.records import Chart, Examination, StoredRnfl, StoredScan
from vfdesk.subjects.oct.clinic.charts import dated_rnfl, ring_scans, rnfl_by
from vfdesk.subjects.oct.results import Fusion, Occlusions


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


def estimate_for_verdicts(estimator: LibraryEstimator, chart: Chart) -> None:
    """Makes the estimates that `latest_verdict` reads, where the library keeps none."""
    for eye in chart.eyes:
        if (pair := latest_pair(chart, eye)) and not estimator.library.estimates.of(pair[1][0].key):
            field, (source, *_) = pair
            with suppress(RefusalError):
                visit = replace(eye_visit(chart, eye, source.when, [source.key]), field=field)
                _from_best_source(estimator, chart, visit, 0.0, [source.key])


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
    kept = partial(_kept, estimator, chart, kind)
    if years_ahead and photograph:
        return estimator.estimate(chart, photograph, years_ahead, kind)
    if years_ahead:
        raise RefusalError("OCT gives only the present field", "Move the slider back, or import a photograph")
    refusal = RefusalError(
        "This ring scan has no RNFL values, and the simulated ring-policy refuses a real patient",
        "Type the values from its printout, or train and adopt a ring-policy of your own in Models",
    )
    if scan and (model := estimator.loaded().oct.ring(scan.facts.simulated)):
        try:
            history = known_history(chart, scan.eye, scan.when)
            fusion = model.fuse(load_scan(estimator.library, scan), scan.eye, history)
            return kept(scan, scan.when, fusion.soft, fusion)
        except RefusalError as error:
            refusal = error
    if rnfl:
        try:
            history = known_history(chart, rnfl.eye, rnfl.when)
            estimate = estimator.loaded().oct.from_rnfl(DatedRnfl(rnfl.rnfl), history)
            return kept(rnfl, rnfl.when, estimate)
        except RefusalError as error:
            refusal = error
    if photograph is None:
        raise refusal
    try:
        return estimator.estimate(chart, photograph, kind=kind)
    except RefusalError as unfit:
        # A box that was refused is the user's to correct, and an estimate in its place would hide that.
        # So is a picture that only needs turning or halving.
        if isinstance(unfit, MendableError):
            raise
        if photograph.corrected_box or (rnfl := rnfl_by(chart, visit.eye, photograph.when)) is None:
            raise
        history = known_history(chart, visit.eye, photograph.when)
        estimate = estimator.loaded().oct.instead_of_photograph(
            unfit, dated_rnfl(rnfl, photograph.when), history
        )
        return kept(rnfl, photograph.when, estimate)


def _kept(
    estimator: LibraryEstimator,
    chart: Chart,
    kind: FieldKind | None,
    exam: StoredScan | StoredRnfl,
    when: VisitTime,
    estimate: FieldEstimate,
    fusion: Fusion | None = None,
) -> OctEstimate:
    history = known_history(chart, exam.eye, when)
    estimator.library.estimates.keep(exam.key, estimate, None, history, filed=(chart.patient.key, exam.eye))
    analyse = partial(
        analyse_in_chart, estimator.library, chart, exam.eye, when, age_years=history.age_years, kind=kind
    )
    return OctEstimate(
        exam, when, history, analyse(estimate), fusion, analyse(fusion.hard) if fusion else None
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
