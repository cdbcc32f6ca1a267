"""The single-field page of the visit's test or estimate, and the binocular field's dialog."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from vfdesk.clinic.binocular import Binocular, binocular_at
from vfdesk.clinic.chart_follow_up import analyse_stored
from vfdesk.estimates.clinic.photographs import LibraryEstimator, PhotoEstimate
from vfdesk.estimates.reports.eye_panels import estimate_facts
from vfdesk.exams.analysed import AnalysedTest
from vfdesk.exams.identity import Eye
from vfdesk.library.records import Chart, StoredField
from vfdesk.plots.fields import binocular_plot, field_plot, kind_label
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.single_field import SingleField, estimated_page, measured_page
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import (
    Choice,
    EmptyView,
    button,
    column,
    container,
    label,
    named,
    open_dialog,
    row,
    stacked,
)
from vfdesk.widgets.norms_dialog import NormsDialog
from vfdesk.widgets.page_layouts import FactsView, fill, scroll_area
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session

Result = TypeVar("Result")

_SIDE_WIDTH = 330
_MOST_PAIRS, _MOST_FACTS = 3, 5


class BinocularDialog(QDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle(self.tr("Binocular field"))
        self.resize(1100, 520)
        self.both = named(PlotView(session), self.windowTitle())
        self.eyes = {eye: named(PlotView(session), eye.label) for eye in Eye}
        views = row()
        for view, share in ((self.eyes[Eye.LEFT], 2), (self.both, 3), (self.eyes[Eye.RIGHT], 2)):
            views.addWidget(view, share)
        layout = column(label(chart.patient.name_and_details, "strong"), margin=12)
        layout.addLayout(views, 1)
        layout.addLayout(row(None, button(self.tr("Close"), self.reject)))
        self.setLayout(layout)
        work = partial(binocular_at, chart, session.when or chart.visits()[-1])
        session.tasks.run(work, self._show, failed=self._refuse, owner=self)

    def _show(self, found: Binocular) -> None:
        style = self._session.field_style
        self.both.set_plot(binocular_plot(found.field, style))
        for eye, (when, field) in found.eyes.items():
            panel = Panel(self.tr("Measured field"), eye, f"{kind_label(field)} · {when}")
            self.eyes[eye].set_plot(field_plot(field, eye, style, panel))

    def _refuse(self, message: str) -> None:
        self.both.set_plot(Message(Panel(self.windowTitle()), message))


class AnalysisTab(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.estimated = Choice(
            self.tr("Analyse"), {False: self.tr("&Measured test"), True: self.tr("E&stimate")}
        )
        self.estimated.chosen.connect(self._outdate)
        self.maps = [PlotView(session) for _ in range(2 * _MOST_PAIRS)]
        self.facts = [FactsView(session) for _ in range(_MOST_FACTS)]
        grid = QGridLayout()
        grid.setSpacing(6)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, view in enumerate(self.maps):
            grid.addWidget(view, place % 2, place // 2)
        self.empty = EmptyView("", "")
        self._stack = stacked(self.empty, container(grid))
        norms = button(self.tr("&Norms…"), lambda: open_dialog(NormsDialog(session, self)))
        self.binocular_button = button(self.tr("&Binocular field…"), self._open_binocular)
        side = container(
            column(
                row(self.estimated, None, norms),
                scroll_area(self.tr("Results"), column(*self.facts, None, spacing=6)),
                self.binocular_button,
                spacing=6,
            )
        )
        side.setFixedWidth(_SIDE_WIDTH)
        layout = row(self._stack, side, spacing=6)
        layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(layout)
        self._subject: object = None

    def show_chart(self, chart: Chart) -> None:
        self.session.tasks.cancel(self)
        visit = self.session.visit()
        self.binocular_button.setVisible({field.eye for field in chart.fields} == set(Eye))
        if visit and self.estimated.value() and visit.photograph:
            self._wait_for((visit.photograph.key, chart.patient.key), self.tr("Estimating…"))
            self._run(
                partial(self.session.models.get(LibraryEstimator).estimate, chart, visit.photograph),
                self._show_estimate,
            )
        elif visit and not self.estimated.value() and visit.field:
            self._wait_for((visit.field.key, chart.patient.key), "")
            work = partial(analyse_stored, self.session.library, chart, [visit.field])
            self._run(work, partial(self._show_test, visit.field))
        elif self.estimated.value():
            heading = self.tr("{0} has no photograph").format(translated(self.session.eye.label))
            self._say(heading, self.tr("Drop a fundus photograph on the window to estimate its field."))
        else:
            heading = self.tr("{0} has no measured field").format(translated(self.session.eye.label))
            self._say(
                heading, self.tr("Drop a perimeter's export on the window, type a field, or choose Estimate.")
            )

    def show_measured(self) -> None:
        self.estimated.set_value(False)
        self._outdate()

    def _open_binocular(self) -> None:
        if self.session.chart:
            open_dialog(BinocularDialog(self.session, self.session.chart, self))

    def _run(self, work: Callable[[], Result], done: Callable[[Result], None]) -> None:
        failed = partial(self._say, self.tr("No analysis"))
        self.session.tasks.run(work, done, failed=failed, owner=self, channel=self)

    def _wait_for(self, subject: object, heading: str) -> None:
        """Clears the page for a new examination, so that no results stand under another's name."""
        if subject != self._subject:
            self._say(heading, "")
        self._subject = subject

    def _show_test(self, field: StoredField, analysed: list[AnalysedTest]) -> None:
        self._show(measured_page(analysed[0], field.eye, field.when, field.left_out))

    def _show_estimate(self, result: PhotoEstimate) -> None:
        photograph = result.photograph
        self._show(estimated_page(result.analysed, photograph.eye, photograph.when, estimate_facts(result)))

    def _show(self, page: SingleField) -> None:
        if page.pairs:
            fill(self.maps, [plot for pair in page.pairs for plot in pair])
            self._stack.setCurrentIndex(1)
        else:
            text = self.tr(
                "This export holds only the perimeter's indices. Import its full export to see the maps."
            )
            self._say(self.tr("No point values"), text)
        fill(self.facts, [*page.facts, page.notes])

    def _say(self, heading: str, text: str) -> None:
        self.empty.say(heading, text)
        self._stack.setCurrentWidget(self.empty)
        fill(self.maps, [])
        fill(self.facts, [])
