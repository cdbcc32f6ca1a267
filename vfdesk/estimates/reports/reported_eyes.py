"""Each eye's picture and estimate for a report, worked out once for all of its pages."""

from collections.abc import Collection
from dataclasses import dataclass

from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.clinic.visits import EyeVisit
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.visits import VisitEstimate, can_estimate, estimate_visit, occlude_sources
from vfdesk.exams.photograph import Photograph
from vfdesk.library.records import Chart, StoredPhotograph
from vfdesk.paper.scope import ReportScope
from vfdesk.subjects.oct.results import Occlusions


@dataclass(frozen=True, slots=True)
class ReportedEye:
    visit: EyeVisit
    picture: Photograph | None
    result: VisitEstimate | None
    refusal: str  # why there is no estimate


def _reported(
    estimator: LibraryEstimator, chart: Chart, visit: EyeVisit, preferred: Collection[int], privacy: Privacy
) -> ReportedEye:
    if not can_estimate(chart, visit):
        return ReportedEye(visit, None, None, "An estimate needs a fundus photograph or OCT of this eye.")
    picture = None
    try:
        picture = _picture(estimator, visit.photograph, privacy) if visit.photograph else None
        return ReportedEye(visit, picture, estimate_visit(estimator, chart, visit, preferred=preferred), "")
    except RefusalError as refusal:
        return ReportedEye(visit, picture, None, str(refusal))


def _picture(estimator: LibraryEstimator, photograph: StoredPhotograph, privacy: Privacy) -> Photograph:
    if privacy is not Privacy.DEIDENTIFIED_WITH_IMAGES:  # without images, the painter leaves it out
        return estimator.picture(photograph)
    from vfdesk.clinic.deidentifying.images import without_surround

    return without_surround(estimator.picture(photograph))


def reported_eyes(scope: ReportScope) -> list[ReportedEye]:
    return scope.once(_estimate_eyes)


def _estimate_eyes(scope: ReportScope) -> list[ReportedEye]:
    estimator, eyes = scope.models.get(LibraryEstimator), []
    for done, visit in enumerate(scope.visits):
        scope.progress(done, len(scope.visits))
        eyes.append(_reported(estimator, scope.chart, visit, scope.preferred, scope.privacy))
    scope.progress(len(eyes), len(eyes))
    return eyes


def reported_occlusions(scope: ReportScope, result: VisitEstimate) -> Occlusions:
    """Makes the occlusion maps. It takes seconds, so only the pages that show them ask."""
    estimator = scope.models.get(LibraryEstimator)
    return occlude_sources(estimator, result, progress=scope.progress, blackened=scope.privacy.hides_identity)
