"""Where a patient opens: both eyes' latest field and estimate, figures, alerts and charts."""

import datetime as dt
from functools import partial

from PySide6.QtWidgets import QWidget

from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.visits import can_estimate
from vfdesk.estimates.ui.exam_thumbnail import ExamThumbnail
from vfdesk.exams.identity import Eye
from vfdesk.follow_up.clinic.overview.charts import overview_tracks
from vfdesk.follow_up.clinic.overview.eyes import EyeOverview, measured_overview, whole_overview
from vfdesk.follow_up.clinic.overview.wording import eye_lines
from vfdesk.follow_up.plots.overview import LinesPanel
from vfdesk.follow_up.reports import field_plots
from vfdesk.follow_up.ui.alerts_dialog import AlertsDialog
from vfdesk.follow_up.ui.letter_dialog import LetterDialog
from vfdesk.follow_up.ui.time_charts import TimeCharts
from vfdesk.library.records import Chart
from vfdesk.plots.panel import Message, Panel
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster
from vfdesk.widgets.builders import button, column, container, open_dialog, row
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session


class EyePanels(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.brief, self.measured, self.estimate = (PlotView(session) for _ in range(3))
        self.photo = ExamThumbnail(session)
        self.charts = TimeCharts(session)
        layout = row(spacing=4)
        for view, share in (
            (self.brief, 16),
            (self.photo, 10),
            (self.measured, 10),
            (self.estimate, 10),
            (self.charts, 14),
        ):
            layout.addWidget(view, share)
        self.charts.setSizePolicy(self.brief.sizePolicy())
        self.setLayout(layout)


class OverviewTab(PatientTab):
    shows_one_eye = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.eyes: list[EyeOverview] = []
        self.is_whole = False  # with its estimates
        self._shown: Chart | None = None
        self.rows = {eye: EyePanels(session) for eye in Eye}
        self.rows[Eye.RIGHT].charts.link(self.rows[Eye.LEFT].charts)
        self.alerts_button = button(self.tr("Mark alerts…"), self._mark_alerts)
        self.letter_button = button(self.tr("Letter…"), self._write_letter)
        self.controls = container(row(self.alerts_button, self.letter_button, spacing=4))
        layout = column(spacing=4)
        layout.setContentsMargins(0, 5, 0, 0)
        for each in self.rows.values():
            layout.addWidget(each, 1)
            each.hide()
        self.setLayout(layout)

    def show_chart(self, chart: Chart) -> None:
        if chart is self._shown:  # the visit or the style has changed
            self._show(chart, self.eyes, self.is_whole)
            return
        if self._shown is None or self._shown.patient.key != chart.patient.key:
            self._show(chart, [], False)
        self._shown, self.is_whole = chart, False
        work = partial(measured_overview, self.session.library, chart, dt.date.today())
        self.session.tasks.run(work, partial(self._measured, chart), owner=self, channel=self)

    def _measured(self, chart: Chart, eyes: list[EyeOverview]) -> None:
        session = self.session
        self._show(chart, eyes, False)
        work = partial(
            whole_overview,
            session.models.get(LibraryEstimator),
            session.models.get(LibraryForecaster),
            chart,
            eyes,
        )
        session.tasks.run(work, lambda whole: self._show(chart, whole, True), owner=self, channel=self)

    def _show(self, chart: Chart, eyes: list[EyeOverview], is_whole: bool) -> None:
        self.eyes, self.is_whole, charts = eyes, is_whole, overview_tracks(eyes)
        self.alerts_button.setEnabled(any(each.summary.alerts for each in eyes))
        self.letter_button.setEnabled(is_whole)
        shown, counted = {each.eye for each in eyes}, chart.without_left_out_images()
        may_estimate = {each.eye for each in eyes if each.visit and can_estimate(counted, each.visit)}
        for overview, own in zip(eyes, charts, strict=True):
            eye, panels = overview.eye, self.rows[overview.eye]
            measured, estimate = field_plots(overview, self.session.field_style)
            awaited = self.tr("Estimating…") if eye in may_estimate else self.tr("No photograph or OCT.")
            panels.brief.set_plot(LinesPanel(Panel(eye.label), eye_lines(overview)))
            panels.measured.set_plot(
                measured or Message(Panel(self.tr("Measured field"), eye), self.tr("None."))
            )
            panels.estimate.set_plot(estimate or Message(Panel(self.tr("Estimated field"), eye), awaited))
            panels.charts.message = self.tr("No field, RNFL or IOP yet.")
            panels.charts.show_tracks(Panel(self.tr("Over time"), eye), own, charts)
            # A panel that neither eye can fill leaves its room to the others.
            has_fields = any(each.visit and each.visit.field for each in eyes)
            photograph = None if has_fields or overview.visit is None else overview.visit.photograph
            panels.measured.setVisible(has_fields)
            panels.photo.setVisible(photograph is not None)
            if photograph:
                panels.photo.show_exam(photograph)
            panels.estimate.setVisible(bool(may_estimate))
            panels.charts.setVisible(any(each.tracks for each in charts))
        for eye, panels in self.rows.items():
            panels.setVisible(eye in shown)

    def _mark_alerts(self) -> None:
        if self._shown:
            open_dialog(AlertsDialog(self.session, self._shown, self))

    def _write_letter(self) -> None:
        if self._shown:
            open_dialog(LetterDialog(self.session, self._shown.patient, self.eyes, self))
