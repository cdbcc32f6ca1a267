"""What a patient's report is about, gathered once for all its pages."""

import datetime as dt
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from vfdesk.clinic.deidentifying.charts import deidentified, deidentified_grades, disguise_of
from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.clinic.estimating import Estimating
from vfdesk.clinic.forecast.charts import Forecasting
from vfdesk.clinic.grading.patient_grades import PatientGrade, patient_grades
from vfdesk.clinic.overview.eyes import EyeOverview, chart_until, whole_overview
from vfdesk.clinic.policy.visit_estimates import VisitEstimate, can_estimate, estimate_visit, occlude_sources
from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.clinic.visits import EyeVisit, eye_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.fusion import Occlusions
from vfdesk.exams.identity import VisitTime
from vfdesk.exams.photograph import Photograph
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredPhotograph, time_order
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
    overview: Callable[[], list[EyeOverview]]
    round_grades: Sequence[PatientGrade] = ()
    privacy: Privacy = Privacy.IDENTIFIED  # where it hides the identity, the chart and all else here lack it
    hides_ages: bool = False

    @property
    def when(self) -> VisitTime | None:
        return max((eye.visit.when for eye in self.eyes), key=time_order, default=None)

    def require_examinations(self) -> None:
        if not self.eyes:
            raise RefusalError(
                "This patient has no examination to report", "Import a photograph or a field first"
            )

    def record_export(self, detail: str) -> None:
        self.library.audit.record_export(
            self.chart.patient.key, detail + self.privacy.audit_remark(self.chart.patient)
        )


def gather(
    library: Library,
    estimating: Estimating,
    chart: Chart,
    when: VisitTime | None = None,
    preferred: Collection[int] = (),
    style: FieldStyle = FieldStyle.VORONOI,
    progress: Progress = unwatched,
    privacy: Privacy = Privacy.IDENTIFIED,
) -> Subject:
    """Without `when`, each eye is reported at its latest visit."""
    grades, hides_ages = patient_grades(library, chart.patient.key), False
    if privacy.hides_identity:
        disguise = disguise_of(library, chart)
        chart, grades = deidentified(library, chart, disguise), deidentified_grades(grades, disguise)
        when, hides_ages = when and disguise.moved(when), disguise.hides_ages
    eyes = []
    for done, eye in enumerate(chart.eyes):
        progress(done, len(chart.eyes))
        visit = eye_visit(chart, eye, when or chart.visits(eye)[-1], preferred)
        eyes.append(_reported(estimating, chart, visit, preferred, privacy))
    progress(len(eyes), len(eyes))
    occlude = partial(occlude_sources, estimating, progress=progress, blackened=privacy.hides_identity)
    is_current = when is None or when == chart.visits()[-1]
    today = dt.date.today() if is_current and not privacy.hides_identity else None
    known = chart_until(chart, when) if when and not is_current else chart
    overview = partial(whole_overview, estimating, Forecasting(library, estimating.device), known, today)
    return Subject(library, chart, tuple(eyes), style, occlude, overview, grades, privacy, hides_ages)


def _reported(
    estimating: Estimating, chart: Chart, visit: EyeVisit, preferred: Collection[int], privacy: Privacy
) -> ReportedEye:
    if not can_estimate(chart, visit):
        return ReportedEye(visit, None, None, "An estimate needs a fundus photograph or OCT of this eye.")
    picture = None
    try:
        picture = _picture(estimating, visit.photograph, privacy) if visit.photograph else None
        return ReportedEye(visit, picture, estimate_visit(estimating, chart, visit, preferred=preferred), "")
    except RefusalError as refusal:
        return ReportedEye(visit, picture, None, str(refusal))


def _picture(estimating: Estimating, photograph: StoredPhotograph, privacy: Privacy) -> Photograph:
    if privacy is not Privacy.DEIDENTIFIED_WITH_IMAGES:  # without images, the painter leaves it out
        return estimating.picture(photograph)
    from vfdesk.clinic.deidentifying.images import without_surround

    return without_surround(estimating.picture(photograph))
