"""One side of the comparison: a visit's photograph, beside its measured and its estimated field."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from vfdesk.clinic.policy.visit_estimates import VisitEstimate, can_estimate, estimate_visit
from vfdesk.clinic.visits import EyeVisit
from vfdesk.library.records import Chart
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.translation import translated
from vfdesk.reports import eye_panels
from vfdesk.ui.fields.photo_view import PhotoView
from vfdesk.ui.plot_view import PlotView
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import column, label, row, say


class VisitColumn(QWidget):
    arrived = Signal()  # the photograph, or its disc box

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.visit: EyeVisit | None = None
        self.photo = PhotoView(session)
        self.photo.loaded.connect(self.arrived)
        self.measured, self.estimate = PlotView(session), PlotView(session)
        self.inputs = label(role="muted", wrap=True)
        self.inputs.setProperty("small", True)
        self.inputs.setMinimumHeight(30)
        views = row(spacing=4)
        views.addWidget(self.photo, 1)
        views.addLayout(column(self.measured, self.estimate, spacing=4), 1)
        self.setLayout(views)  # the tab places `inputs`, so that both sides keep one height

    def show_visit(self, chart: Chart, visit: EyeVisit) -> None:
        session, photograph, before = self._session, visit.photograph, self.visit
        self.visit = visit
        self.photo.show_photograph(photograph)
        if photograph:
            self.photo.set_box(photograph.corrected_box or photograph.found_box or self.photo.box)
        self.photo.set_panel(replace(eye_panels.photograph_panel(visit), captions=()))
        self.measured.set_plot(eye_panels.measured_plot(visit, session.field_style))
        session.tasks.cancel(self)
        if not can_estimate(chart, visit):
            self._say(visit, self.tr("An estimate needs a fundus photograph or OCT."))
            return
        if visit != before:
            self._say(visit, self.tr("Estimating…"))
        work = partial(estimate_visit, session.estimating, chart, visit, 0.0, session.preferred)
        show = partial(self._show_estimate, visit)
        session.tasks.run(work, show, failed=show, owner=self, channel=self)

    def _say(self, visit: EyeVisit, text: str) -> None:
        self.estimate.set_plot(Message(Panel(self.tr("Estimated field"), visit.eye), text))
        self.inputs.clear()

    def _show_estimate(self, visit: EyeVisit, result: VisitEstimate | str) -> None:
        plot = eye_panels.estimated_plot(visit.eye, result, self._session.field_style)
        self.inputs.clear()
        if not isinstance(result, str):
            used, notes = eye_panels.estimate_facts(result)["Inputs used"], result.estimate.notes
            source = self.tr("Estimate for {0}, from: {1}").format(result.when, translated(used))
            say(self.inputs, "  ·  ".join((*map(translated, notes), source)), "warning" if notes else "muted")
            if result.beside:
                self.measured.set_plot(
                    eye_panels.measured_plot(visit, self._session.field_style, result.beside.test)
                )
            is_first = self.photo.box is None
            if result.box:  # the stored one may be an earlier finder's
                self.photo.set_box(result.box)
            if result.box and is_first:
                self.arrived.emit()
        self.estimate.set_plot(plot)
