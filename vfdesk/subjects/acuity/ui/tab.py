"""The visit's acuity: the estimate, the measurement, and Grad-CAM on each input."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSizePolicy, QSlider, QStackedWidget

from vfdesk.exams.estimate import INPUT_LABELS
from vfdesk.library.records import Chart
from vfdesk.plots.panel import Message, Panel
from vfdesk.subjects.acuity.clinic.charts import acuity_visit, measured_visit
from vfdesk.subjects.acuity.declaration import DECLARATION
from vfdesk.subjects.acuity.plots.panels import estimate_card, input_plot, measured_card
from vfdesk.subjects.acuity.results import INPUTS, AcuityVisit
from vfdesk.subjects.acuity.ui.entry_dialog import type_acuity
from vfdesk.widgets.builders import EmptyView, button, column, container, named, row
from vfdesk.widgets.file_dialogs import ask_to_import
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session

_CARDS_HEIGHT = 186


class AcuityPage(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.shown: AcuityVisit | None = None
        self.estimate, self.measured = PlotView(session), PlotView(session)
        self.maps = {name: PlotView(session) for name in INPUTS}
        self.sliders = {name: self._slider(name) for name in INPUTS}
        self.type_button = button(self.tr("Type an &acuity…"), partial(type_acuity, session, self))
        self.simulate_button = button(
            self.tr("Open the simulated acuit&y"),
            partial(session.open_example, *DECLARATION.example_patients),
        )
        self.untrained = EmptyView(
            self.tr("No acuity model is installed"),
            self.tr(
                "vfdesk releases none for real eyes. To train your clinic's own, import images and measured "
                "acuities, open the Models workspace, and under Train choose the task acuity. "
                "Then evaluate and adopt it."
            ),
            self.simulate_button,
        )
        maps = row(*(column(self.maps[name], self.sliders[name], spacing=2) for name in INPUTS), spacing=6)
        self._below = QStackedWidget()
        # Or the hidden page's wrapped text would make the window taller than a small screen.
        self._below.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        for page in (container(maps), self.untrained):
            self._below.addWidget(page)
        buttons = row(None, self.type_button, button(self.tr("I&mport a table…"), self._import))
        cards = row(spacing=6)
        cards.addWidget(self.estimate, 1)
        cards.addLayout(column(self.measured, buttons, spacing=4), 1)
        above = container(cards)
        above.setFixedHeight(_CARDS_HEIGHT)
        layout = column(above, self._below, spacing=6)
        layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(layout)

    def _slider(self, name: str) -> QSlider:
        slider = named(
            QSlider(Qt.Orientation.Horizontal), self.tr("B-scan of {0}").format(INPUT_LABELS[name])
        )
        policy = slider.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        slider.setSizePolicy(policy)
        slider.setPageStep(1)
        slider.valueChanged.connect(partial(self._show_frame, name))
        return slider

    def show_chart(self, chart: Chart) -> None:
        session = self.session
        session.tasks.cancel(self)
        self.type_button.setEnabled(not chart.patient.notice)
        if session.when is None:
            return
        # One visit's estimate never stands under another's name.
        asked = (chart, session.eye, session.when, session.preferred)
        self._show(measured_visit(*asked))
        self._say(self.tr("Estimating…"))
        work = partial(acuity_visit, session.models, *asked)
        session.tasks.run(work, self._show, failed=self._say, owner=self, channel=self)

    def _say(self, text: str) -> None:
        self.estimate.set_plot(Message(Panel(self.tr("Acuity"), self.session.eye), text))

    def _show(self, visit: AcuityVisit) -> None:
        self.shown = visit
        self.estimate.set_plot(estimate_card(visit))
        self.estimate.setVisible(not visit.lacks_model)
        self.measured.set_plot(measured_card(visit))
        self._below.setCurrentIndex(visit.lacks_model)
        heatmaps = {heatmap.name: heatmap for heatmap in visit.heatmaps}
        for name, slider in self.sliders.items():
            heatmap = heatmaps.get(name)
            with QSignalBlocker(slider):
                slider.setMaximum(len(heatmap.pictures) - 1 if heatmap else 0)
                slider.setValue(heatmap.telling_frame if heatmap else 0)
            slider.setVisible(slider.maximum() > 0)
            self._show_frame(name, slider.value())

    def _show_frame(self, name: str, frame: int) -> None:
        visit = self.shown
        self.maps[name].set_plot(input_plot(visit, name, frame) if visit and visit.estimate else None)

    def _import(self) -> None:
        ask_to_import(self.session, self, self.tr("Import measured acuities"))
