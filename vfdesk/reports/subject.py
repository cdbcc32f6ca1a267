"""What a patient's report is about, gathered once for all its pages."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from vfdesk.clinic.estimating import Estimating
from vfdesk.clinic.policy.visit_estimates import VisitEstimate, can_estimate, estimate_visit, occlude_sources
from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.clinic.visits import EyeVisit, eye_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.fusion import Occlusions
from vfdesk.exams.identity import VisitTime
from vfdesk.exams.photograph import Photograph
from vfdesk.library.library import Library
from vfdesk.library.records import Chart
from vfdesk.plots.fields import FieldStyle


@dataclass(frozen=True, slots=True)
class ReportedEye:
    visit: EyeVisit
    picture: Photograph | None
    result: VisitEstimate | None
    refusal: str  # why there is no estimate


@dataclass(frozen=True, slots=True)
class Subject:
    library: Library
    chart: Chart
    eyes: tuple[ReportedEye, ...]
    style: FieldStyle
    occlude: Callable[[VisitEstimate], Occlusions]  # takes seconds, so only the pages that show it ask


def gather(
    library: Library,
    estimating: Estimating,
    chart: Chart,
    when: VisitTime | None = None,
    preferred: Collection[int] = (),
    style: FieldStyle = FieldStyle.VORONOI,
    progress: Progress = unwatched,
) -> Subject:
    """Without `when`, each eye is reported at its latest visit."""
    if not chart.examinations:
        raise RefusalError(
            "This patient has no examination to report", "Import a photograph or a field first"
        )
    eyes = []
    for done, eye in enumerate(chart.eyes):
        progress(done, len(chart.eyes))
        visit = eye_visit(chart, eye, when or chart.visits(eye)[-1], preferred)
        eyes.append(_reported(estimating, chart, visit, preferred))
    progress(len(eyes), len(eyes))
    return Subject(
        library, chart, tuple(eyes), style, partial(occlude_sources, estimating, progress=progress)
    )


def _reported(
    estimating: Estimating, chart: Chart, visit: EyeVisit, preferred: Collection[int]
) -> ReportedEye:
    if not can_estimate(chart, visit):
        return ReportedEye(visit, None, None, "An estimate needs a fundus photograph or OCT of this eye.")
    picture = None
    try:
        picture = visit.photograph and estimating.picture(visit.photograph)
        return ReportedEye(visit, picture, estimate_visit(estimating, chart, visit, preferred=preferred), "")
    except RefusalError as refusal:
        return ReportedEye(visit, picture, None, str(refusal))
