"""The binocular field, between the two tests that it is made from."""

from functools import partial

from PySide6.QtWidgets import QDialog, QWidget

from vfdesk.clinic.binocular import Binocular, binocular_at
from vfdesk.exams.identity import Eye
from vfdesk.library.records import Chart
from vfdesk.plots.binocular import binocular_plot
from vfdesk.plots.fields import field_plot, kind_label
from vfdesk.plots.panel import Message, Panel
from vfdesk.ui.plot_view import PlotView
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import button, column, label, named, row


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
        layout = column(label(f"{chart.patient.title} · {chart.patient.details}", "strong"), margin=12)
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
