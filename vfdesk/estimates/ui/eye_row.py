"""One eye: its photograph, measured field, estimate and their comparison."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from vfdesk.clinic.visits import EyeVisit, known_history
from vfdesk.estimates.clinic.photographs import LibraryEstimator, file_mended
from vfdesk.estimates.clinic.visits import VisitEstimate, can_estimate, estimate_visit
from vfdesk.estimates.reports import eye_panels
from vfdesk.estimates.ui.box_editor import BoxEditor
from vfdesk.estimates.ui.details import EstimateDetails
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import Mend, MendableError
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library.records import Chart, Examination
from vfdesk.plots.panel import Message, Panel
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster, VisitForecast
from vfdesk.subjects.forecast.plots import forecast_plot, loss_map
from vfdesk.subjects.forecast.results import forecast_facts
from vfdesk.widgets.builders import column, row, tooltip
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session


class EyeRow(QWidget):
    estimated = Signal()  # an estimate or its refusal has arrived

    def __init__(self, session: Session, eye: Eye) -> None:
        super().__init__()
        self._session, self.eye = session, eye
        self.visit: EyeVisit | None = None
        self.result: VisitEstimate | None = None
        self.refusal = ""
        self._mends: tuple[Mend, ...] = ()  # the repairs that would put a refused photograph right
        self._inputs: object = None
        self.forecast: VisitForecast | None = None  # ahead of the visit, it takes the photograph's place
        self._forecast_inputs: object = None
        self._looks_ahead = self._forecast_due = False
        self.photo = BoxEditor(session)
        self.photo.box_edited.connect(self._correct_box)
        self.measured, self.estimate, self.comparison = (PlotView(session) for _ in range(3))
        self.details = EstimateDetails(eye)
        self._add_buttons()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for place, view in enumerate((self.photo, self.measured, self.estimate, self.comparison)):
            view.setMinimumSize(170, 170)
            grid.addWidget(view, 0, place)
            grid.setColumnStretch(place, 1)
        grid.setRowStretch(0, 1)
        grid.addWidget(self.details, 1, 0, 1, 4)

    def _add_buttons(self) -> None:
        self.zoom_button = _small_button(self.tr("Zoom"), self.photo.toggle_zoom)
        self.zoom_button.setToolTip(tooltip(self.photo.accessibleDescription()))
        self.reset_button = _small_button(self.tr("Reset box"), partial(self._correct_box, None))
        self.next_photo, self.next_field = (_small_button("", partial(self._show_next, i)) for i in (0, 1))
        self.photo.viewport().setLayout(
            column(
                row(None, self.next_photo, self.zoom_button, spacing=3),
                None,
                row(None, self.reset_button),
                margin=6,
            )
        )
        mends = {
            Mend.TURN: self.tr("Turn it"),
            Mend.LEFT_HALF: self.tr("Use the left half"),
            Mend.RIGHT_HALF: self.tr("Use the right half"),
        }
        self.mend_buttons = {
            each: _small_button(text, partial(self._mend, each)) for each, text in mends.items()
        }
        self.estimate.setLayout(
            column(None, row(None, *self.mend_buttons.values(), None, spacing=4), margin=14)
        )
        self.measured.setLayout(column(row(None, self.next_field), None, margin=6))

    def _offer_others(self, chart: Chart, visit: EyeVisit) -> None:
        """Where a visit has several photographs or fields of this eye, a button steps through them."""
        for each, shown in ((self.next_photo, visit.photograph), (self.next_field, visit.field)):
            keys = [exam.key for exam in chart.alongside(shown)] if shown else []
            each.setVisible(len(keys) > 1)
            if shown:
                each.setText(self.tr("{0} of {1} ›").format(keys.index(shown.key) + 1, len(keys)))

    def _show_next(self, kind: int) -> None:
        if self.visit and self._session.chart and (shown := (self.visit.photograph, self.visit.field)[kind]):
            exams = self._session.chart.alongside(shown)
            self._session.prefer(exams[(exams.index(shown) + 1) % len(exams)])

    def show_visit(self, chart: Chart, visit: EyeVisit, years_ahead: float) -> None:
        self.visit = visit
        self.photo.show_photograph(visit.photograph)
        self.measured.set_plot(eye_panels.measured_plot(visit, self._session.field_style))
        if visit.field is None and not chart.patient.demonstration:
            text = self.tr("No field of this eye. Drop a perimeter's export on the window, or type one in.")
            self.measured.set_plot(Message(Panel(self.tr("Measured field"), self.eye), text))
        self._offer_others(chart, visit)
        self._start_forecast(chart, visit, years_ahead)
        self._start_estimate(chart, visit, 0.0 if self.forecast else years_ahead)
        self._draw_estimate()

    @property
    def horizon_years(self) -> float | None:
        source = self.forecast or (None if self._forecast_due else self.result)
        return source.horizon_years if source else None

    def _start_forecast(self, chart: Chart, visit: EyeVisit, years_ahead: float) -> None:
        self._looks_ahead = years_ahead > 0
        if (chart, visit) != self._forecast_inputs:
            self._forecast_inputs, self.forecast, self._forecast_due = (chart, visit), None, True
        work = partial(self._session.models.get(LibraryForecaster).at_visit, chart, visit, years_ahead)
        self._session.tasks.run(
            work, self._forecast_arrived, failed=self._forecast_failed, owner=self, channel=self.comparison
        )

    def _forecast_failed(self, message: str) -> None:
        self._session.complain(message)
        self._forecast_arrived(None)

    def _forecast_arrived(self, forecast: VisitForecast | None) -> None:
        self.forecast, self._forecast_due = forecast, False
        if self._looks_ahead or self._inputs is None:  # otherwise nothing in view depends on it
            self._draw_estimate()
        self.estimated.emit()

    def _start_estimate(self, chart: Chart, visit: EyeVisit, years_ahead: float) -> None:
        session, photograph = self._session, visit.photograph
        session.tasks.cancel(self)
        of_photograph = photograph and (
            photograph.key,
            photograph.corrected_box,
            photograph.outlines,
            known_history(chart, photograph.eye, photograph.when),
        )
        scanned: list[Examination] = [*chart.scans, *chart.stated_rnfl]
        of_oct = [(exam.key, exam.left_out, visit.when) for exam in scanned]
        inputs = (
            (of_photograph, of_oct, visit.field and visit.field.key) if can_estimate(chart, visit) else None
        )
        if inputs != self._inputs:  # else the last estimate may stay up for the moment that this takes
            self._inputs, self.result, self.refusal, self._mends = inputs, None, "", ()
        estimate = partial(
            estimate_visit, session.models.get(LibraryEstimator), chart, visit, years_ahead, session.preferred
        )

        def work() -> VisitEstimate | MendableError:
            try:
                return estimate()
            except MendableError as refusal:
                return refusal

        if inputs:
            session.tasks.run(work, self._arrived, failed=self._arrived, owner=self, channel=self)

    def _arrived(self, outcome: VisitEstimate | MendableError | str) -> None:
        self._mends = outcome.mends if isinstance(outcome, MendableError) else ()
        if isinstance(outcome, MendableError):
            outcome = f"{outcome.cause}."
        self.result, self.refusal = (None, outcome) if isinstance(outcome, str) else (outcome, "")
        self._draw_estimate()
        self.estimated.emit()

    def _draw_estimate(self) -> None:
        assert self.visit is not None
        style, result, is_due = self._session.field_style, self.result, self._inputs is not None
        for mend, each in self.mend_buttons.items():
            each.setVisible(mend in self._mends)
        if self._looks_ahead and (self.forecast or self._forecast_due):
            self._draw_forecast(self.visit)
            return
        if result or self.refusal:
            self.estimate.set_plot(eye_panels.estimated_plot(self.eye, result or self.refusal, style))
        else:
            text = (
                self.tr("Estimating…") if is_due else self.tr("An estimate needs a fundus photograph or OCT.")
            )
            if self.forecast and not is_due:
                text += " " + self.tr("For a forecast from the measured fields, move the slider above.")
            self.estimate.set_plot(Message(Panel(self.tr("Estimated field"), self.eye), text))
        self.comparison.set_plot(eye_panels.comparison_plot(self.visit, result, style))
        self._draw_box(self.visit)
        self.details.clear()
        if result:
            if result.compared and result.compared.field.key == (self.visit.field and self.visit.field.key):
                self.measured.set_plot(eye_panels.measured_plot(self.visit, style, result.compared.test))
            verdict = result.compared.verdict if result.compared else None
            self.details.show_estimate(result.analysed, eye_panels.estimate_facts(result), verdict)

    def _draw_forecast(self, visit: EyeVisit) -> None:
        self._draw_box(visit)
        self.details.clear()
        if self.forecast is None:
            for view in (self.estimate, self.comparison):
                view.set_plot(Message(Panel(self.tr("Forecast"), self.eye), self.tr("Estimating…")))
            return
        forecast, analysed = self.forecast.forecast, self.forecast.analysed
        self.estimate.set_plot(forecast_plot(forecast, self.eye, self._session.field_style))
        self.comparison.set_plot(loss_map(forecast, self.eye))
        norms = {"Norms": analysed.norms} if analysed.norms else {}
        self.details.show_estimate(analysed, forecast_facts(forecast) | norms, None)

    def _draw_box(self, visit: EyeVisit) -> None:
        photograph, panel = visit.photograph, eye_panels.photograph_panel(visit)
        corrected = photograph.corrected_box if photograph else None
        found = photograph.found_box if photograph else None
        box = corrected or (self.result and self.result.box) or found
        self.photo.set_box(box)
        if photograph and not corrected:
            hint = self.tr("Drag the box to correct it") if box else ""
            hint = hint or (self.tr("Double-click the disc to place a box") if self.refusal else "")
            panel = replace(panel, captions=(hint, *panel.captions[1:]))
        self.photo.set_panel(panel)
        for each, shown in zip((self.zoom_button, self.reset_button), (box, corrected), strict=True):
            each.setVisible(shown is not None)

    def _mend(self, mend: Mend) -> None:
        if self.visit and self.visit.photograph and (chart := self._session.chart):
            told = self.tr("The corrected picture is on file. The original is in Removed items.")
            work = partial(file_mended, self._session.library, chart, self.visit.photograph, mend)
            self._session.change(work, lambda _: self._session.tell(told))

    def _correct_box(self, box: DiscBox | None) -> None:
        if self.visit and self.visit.photograph:
            correct, photograph = self._session.library.examinations.set_corrected_box, self.visit.photograph
            self._session.change(partial(correct, photograph.key, box, was=photograph.corrected_box))


def _small_button(text: str, clicked: Callable[[], object]) -> QToolButton:
    result = QToolButton()
    result.setText(text)
    result.setProperty("small", True)
    result.clicked.connect(lambda: clicked())
    return result
