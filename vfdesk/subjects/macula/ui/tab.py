"""The ganglion cell layers against the norms, beside the measured field."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QGridLayout

from vfdesk.library.kinds.table import exam_label
from vfdesk.library.records import Chart, StoredScan
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.translation import translated
from vfdesk.subjects.macula.clinic import charts
from vfdesk.subjects.macula.clinic.charts import MacularVisit
from vfdesk.subjects.macula.declaration import DECLARATION
from vfdesk.subjects.macula.plots.panels import macula_facts, map_plot, point_plots
from vfdesk.subjects.macula.results.measurement import Landmarks, Origin, Placement
from vfdesk.subjects.macula.ui.landmark_view import LandmarkView
from vfdesk.widgets.builders import EmptyView, button, column, container, label, named, row
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session


class ClustersPage(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.visit: MacularVisit | None = None
        self._scans: list[StoredScan] = []
        self.chooser = named(QComboBox(), self.tr("Macular scan"))
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.activated.connect(self._choose)
        self.elsewhen = label(role="warning")
        self.map = LandmarkView(session)
        self.map.placed.connect(self._place)
        self.reset = button(self.tr("Find both a&gain"), partial(self._store, Placement()))
        self.predicted, self.measured, self.agreement, self.facts = (PlotView(session) for _ in range(4))
        self.example = button(
            self.tr("Open the simulated &macula"),
            partial(session.open_example, *DECLARATION.example_patients),
        )
        advice = self.tr(
            "Drop a macular volume with segmented layers (Heidelberg .vol, XML or E2E) "
            "or a GCIPL thickness map on the window."
        )
        self.empty = EmptyView("", advice, self.example)
        self._lay_out()

    def _lay_out(self) -> None:
        plots = QGridLayout()
        plots.setSpacing(6)
        plots.addWidget(self.map, 0, 0, 2, 1)
        for place, view in enumerate((self.predicted, self.measured, self.agreement, self.facts)):
            plots.addWidget(view, place // 2, 1 + place % 2)
        for place, share in enumerate((7, 4, 4)):
            plots.setColumnStretch(place, share)
        moving = (label(self.tr("Move"), "muted"), self.map.moving, self.reset)
        self._filled = container(column(row(self.chooser, *moving, self.elsewhen, None), plots, spacing=6))
        self._filled.hide()
        layout = column(self._filled, self.empty)
        layout.setContentsMargins(0, 8, 0, 4)
        self.setLayout(layout)

    def show_chart(self, chart: Chart) -> None:
        session, shown = self.session, self.visit
        self._scans = charts.macular_scans(chart, session.eye)[::-1]
        scans = (
            charts.scans_of_visit(chart, session.eye, session.when, session.preferred) if session.when else []
        )
        scans = scans or self._scans[:1]  # all may have been left out
        session.tasks.cancel(self)
        self._filled.setVisible(bool(scans))
        self.empty.setVisible(not scans)
        self.empty.heading.setText(self.tr("No macular scan of {0}").format(translated(session.eye.label)))
        self.chooser.clear()
        self.chooser.addItems([f"{scan.when} · {exam_label(scan)}" for scan in self._scans])
        if shown is None or shown.scan.key not in {scan.key for scan in scans}:
            self.map.commit()
            self._clear(self.tr("Reading…"))
        if not scans:
            return
        self.chooser.setCurrentIndex(self._scans.index(scans[0]))
        work = partial(charts.first_examinable, session.library, chart, scans, shown)
        session.tasks.run(work, self._show, failed=self._clear, owner=self, channel=self)

    def _clear(self, text: str) -> None:
        self.visit = None
        self.map.set_plot(Message(Panel(self.tr("GCIPL thickness"), self.session.eye), text))
        for view in (self.predicted, self.measured, self.agreement, self.facts):
            view.set_plot(None)
        for control in (self.map.moving, self.reset):
            control.setEnabled(False)
        self.elsewhen.clear()

    def _show(self, visit: MacularVisit) -> None:
        self.visit, when = visit, self.session.when
        self.chooser.setCurrentIndex(self._scans.index(visit.scan))
        self.elsewhen.setText(
            "" if visit.scan.when == when else self.tr("From another visit than {0}").format(when)
        )
        if not self.map.is_busy:
            self.map.set_plot(map_plot(visit))
        refused = Message(Panel(self.tr("Predicted defects"), visit.scan.eye), visit.refusal, warning=True)
        plots = (
            point_plots(visit, visit.findings)
            if visit.findings
            else (refused if visit.macula else None, None, None)
        )
        for view, plot in zip((self.predicted, self.measured, self.agreement), plots, strict=True):
            view.set_plot(plot)
        self.facts.set_plot(macula_facts(visit) if visit.findings else None)
        self.map.moving.setEnabled(visit.macula is not None)
        self.reset.setEnabled(visit.scan.landmarks is not None)

    def _choose(self, place: int) -> None:
        scan = self._scans[place]
        self.session.select(when=scan.when)
        self.session.prefer(scan)

    def _place(self, landmarks: Landmarks) -> None:
        self._store(
            Placement(
                landmarks.fovea_mm if landmarks.fovea_origin is Origin.PLACED else None,
                landmarks.disc_mm if landmarks.disc_origin is Origin.PLACED else None,
            )
        )

    def _store(self, placed: Placement) -> None:
        if self.visit and self.visit.macula:
            work = partial(
                charts.place_landmarks, self.session.library, self.visit.scan, self.visit.macula, placed
            )
            self.session.change(work, failed=self._refuse)

    def _refuse(self, message: str) -> None:
        self.session.complain(message)
        if self.visit:
            self.map.set_plot(map_plot(self.visit))
