"""What every view shares: the library, the open patient, and the eye, visit and point in focus."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.clinic.visits import EyeVisit, eye_visit
from vfdesk.declarations import ExamplePatient
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.audit import ErasedError
from vfdesk.library.conflicts import ConflictError
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Examination, Patient
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.plots.palette import LIGHT, Palette
from vfdesk.plots.translation import translated
from vfdesk.widgets.tasks import Tasks

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    problem: bool = False
    undo: Callable[[], object] | None = None  # a change to the library
    file: Path | None = None  # to offer to open


class Session(QObject):
    changed = Signal()  # the chart, the eye, the visit or the field style
    library_changed = Signal()
    hover_changed = Signal()
    palette_changed = Signal()
    noticed = Signal(Notice)
    patient_opened = Signal()
    test_opened = Signal()  # the field in focus is to be shown in full
    import_asked = Signal(list)  # of paths
    _outdated = Signal()

    def __init__(self, library: Library, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.library = library
        self.tasks = Tasks(self)
        self.models = LoadedModels(library)
        self.palette = LIGHT
        self.field_style = FieldStyle.VORONOI
        self.patient_key: int | None = None
        self.chart: Chart | None = None  # None while no patient is open, or one is loading
        self.eye = Eye.RIGHT
        self.when: VisitTime | None = None  # None only when the chart has no examination
        self.hovered: FieldPoint | None = None
        self.preferred: frozenset[int] = frozenset()
        self._awaited: tuple[Eye, VisitTime] | None = None
        self.tasks.failed.connect(self.complain)
        self._outdated.connect(self.reload, Qt.ConnectionType.QueuedConnection)

    @property
    def device(self) -> str:
        return self.models.device

    def set_device(self, device: str) -> None:
        """Later work uses this device. Work under way ends on the device where it began."""
        if device != self.device:
            self.models = LoadedModels(self.library, device)

    def visit(self, eye: Eye | None = None) -> EyeVisit | None:
        """The examinations to show for that eye, or for the eye in focus."""
        if self.chart is None or self.when is None:
            return None
        return eye_visit(self.chart, eye or self.eye, self.when, self.preferred)

    def open_patient(self, key: int | None, on_overview: bool = True) -> None:
        if key != self.patient_key:
            self.patient_key, self.chart, self.when, self.hovered = key, None, None, None
            self._awaited = None
            self.changed.emit()
            if on_overview:
                self.patient_opened.emit()
        self._load_chart()

    def open_example(self, example: ExamplePatient) -> None:
        def introduce(patient: Patient) -> None:
            self.open_patient(patient.key, example.opens_on_overview)
            self.tell(translated(example.introduction))

        self.change(lambda: resolve_name(example.add)(self.library), introduce)

    def select(self, eye: Eye | None = None, when: VisitTime | None = None) -> None:
        if (eye or self.eye, when or self.when) != (self.eye, self.when):
            self.eye, self.when = eye or self.eye, when or self.when
            self.changed.emit()

    def select_when_loaded(self, eye: Eye, when: VisitTime) -> None:
        """Selects a visit once the chart has reloaded. It is for one that a change has only just made."""
        self._awaited = eye, when

    def prefer(self, exam: Examination) -> None:
        """Shows this examination in place of any other of its kind, eye and visit."""
        if self.chart:
            self.preferred = self.preferred - {other.key for other in self.chart.alongside(exam)} | {exam.key}
            self.changed.emit()

    def open_test(self, key: int) -> None:
        for field in self.chart.fields if self.chart else ():
            if field.key == key:
                self.select(field.eye, field.when)
                self.prefer(field)
                self.test_opened.emit()

    def step_visit(self, step: int) -> None:
        if self.chart and self.when:
            visits = self.chart.visits()
            self.select(when=visits[min(max(visits.index(self.when) + step, 0), len(visits) - 1)])

    def hover(self, point: FieldPoint | None) -> None:
        if point != self.hovered:
            self.hovered = point
            self.hover_changed.emit()

    def set_field_style(self, style: FieldStyle) -> None:
        self.field_style = style
        self.changed.emit()

    def set_palette(self, palette: Palette) -> None:
        self.palette = palette
        self.palette_changed.emit()

    def change(
        self,
        work: Callable[[], Result],
        done: Callable[[Result], object] | None = None,
        *,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Changes the library in the background, then reloads what is shown."""
        watched = partial(self._reloading_on_conflict, work)
        self.tasks.run(watched, partial(self._after_change, done), failed=failed, in_order=True)

    def reload(self) -> None:
        self._load_chart()
        self.library_changed.emit()

    def tell(self, text: str, undo: Callable[[], object] | None = None) -> None:
        self.noticed.emit(Notice(text, undo=undo))

    def complain(self, text: str) -> None:
        self.noticed.emit(Notice(text, problem=True))

    def _reloading_on_conflict(self, work: Callable[[], Result]) -> Result:
        try:
            return work()
        except ConflictError:
            self._outdated.emit()
            raise

    def _after_change(self, done: Callable[[Result], object] | None, result: Result) -> None:
        self.reload()
        if done:
            done(result)

    def _load_chart(self) -> None:
        self.tasks.cancel("chart")
        if self.patient_key is not None:
            self.tasks.run(partial(self._read_chart, self.patient_key), self._show_chart, channel="chart")

    def _read_chart(self, key: int) -> Chart | None:
        try:
            return self.library.chart(key)
        except ErasedError:
            return None

    def _show_chart(self, chart: Chart | None) -> None:
        if chart is None or chart.patient.removed:
            self.open_patient(None)
            return
        if self._awaited:
            (self.eye, self.when), self._awaited = self._awaited, None
        if self.when not in chart.visits():
            self.when = next(reversed(chart.visits()), None)
            if self.when and self.when not in chart.visits(self.eye):
                self.eye = self.eye.other
        self.chart = chart
        self.changed.emit()
