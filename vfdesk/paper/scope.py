"""What a patient's report is about: the chart, the visit of each eye, and how much may be told."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from vfdesk.clinic.deidentifying.charts import deidentified, deidentified_grades, disguise_of
from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.clinic.patient_grades import PatientGrade, patient_grades
from vfdesk.clinic.visits import EyeVisit, eye_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import VisitTime
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, time_order
from vfdesk.paper.spreadsheet import Record
from vfdesk.plots.fields import FieldStyle
from vfdesk.progress import Progress, unwatched

Part = TypeVar("Part")


@dataclass(frozen=True, slots=True)
class ReportScope:
    models: LoadedModels
    chart: Chart
    visits: tuple[EyeVisit, ...]
    asked_when: VisitTime | None
    preferred: Collection[int]
    style: FieldStyle
    progress: Progress
    round_grades: Sequence[PatientGrade]
    privacy: Privacy  # if it hides the identity, the chart and all else here are already de-identified
    hides_ages: bool
    _parts: dict[object, Any] = field(default_factory=dict)

    @property
    def library(self) -> Library:
        return self.models.library

    @property
    def when(self) -> VisitTime | None:
        return max((visit.when for visit in self.visits), key=time_order, default=None)

    def once(self, work_out: Callable[["ReportScope"], Part]) -> Part:
        """Computes a part once, for what several sections need, such as the estimates."""
        if work_out not in self._parts:
            self._parts[work_out] = work_out(self)
        return self._parts[work_out]

    def require_examinations(self) -> None:
        if not self.visits:
            raise RefusalError(
                "This patient has no examination to report", "Import a photograph or a field first"
            )

    def record_export(self, detail: str) -> None:
        self.library.audit.record_export(
            self.chart.patient.key, detail + self.privacy.audit_remark(self.chart.patient)
        )


@dataclass(frozen=True, slots=True)
class ValueRows:
    """A section's part of the report as a table."""

    columns: Sequence[str]
    of_visit: Callable[[ReportScope, EyeVisit], Iterable[Record]]


def report_scope(
    models: LoadedModels,
    chart: Chart,
    when: VisitTime | None = None,
    preferred: Collection[int] = (),
    style: FieldStyle = FieldStyle.VORONOI,
    progress: Progress = unwatched,
    privacy: Privacy = Privacy.IDENTIFIED,
) -> ReportScope:
    """Without `when`, each eye is reported at its latest visit."""
    library = models.library
    grades, hides_ages = patient_grades(library, chart.patient.key), False
    if privacy.hides_identity:
        disguise = disguise_of(library, chart)
        chart, grades = deidentified(library, chart, disguise), deidentified_grades(grades, disguise)
        when, hides_ages = when and disguise.moved(when), disguise.hides_ages
    visits = tuple(eye_visit(chart, eye, when or chart.visits(eye)[-1], preferred) for eye in chart.eyes)
    return ReportScope(models, chart, visits, when, preferred, style, progress, grades, privacy, hides_ages)
