"""An eye's measured fields over time, with the choices that decide what counts."""

from functools import partial

from PySide6.QtWidgets import QAbstractItemView, QComboBox, QWidget

from vfdesk.clinic.chart_follow_up import toggle_baseline
from vfdesk.exams.identity import Eye
from vfdesk.exams.series import FieldSeries, SeriesVisit
from vfdesk.follow_up.plots.progression import progression_page
from vfdesk.follow_up.ui.series_views import Overview, Trends
from vfdesk.follow_up.ui.treatment_dialog import TreatmentDialog
from vfdesk.follow_up.ui.visit_list import VisitRows
from vfdesk.library.records import Chart
from vfdesk.plots.translation import translated
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster
from vfdesk.subjects.forecast.results import Outlook
from vfdesk.widgets.builders import Choice, EmptyView, button, column, container, open_dialog, row, stacked
from vfdesk.widgets.leave_out import toggle_left_out
from vfdesk.widgets.page_layouts import FactsView, scroll_area
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import RowsView

_SIDE_WIDTH = 290


class ProgressionTab(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._asked: tuple[Chart, Eye] | None = None
        self._all_series: list[FieldSeries] = []
        self._outlooks: dict[FieldSeries, Outlook | str] = {}
        self.trends, self.overview = Trends(session), Overview(session)
        for chart in self.trends.charts:
            chart.clicked.connect(lambda visit: session.open_test(visit.key))
        self._views = stacked(
            scroll_area(self.tr("Trends"), self.trends), scroll_area(self.tr("Overview"), self.overview)
        )
        self.empty = EmptyView("", "")
        self._content = container(row(self._views, self._side(), spacing=6))
        layout = column(self._content, self.empty)
        layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(layout)
        self._say("", "")

    @property
    def series(self) -> FieldSeries:
        return self._all_series[self.kinds.currentIndex()]

    def show_chart(self, chart: Chart) -> None:
        eye, before = self.session.eye, self._asked
        self._asked = chart, eye
        if before == self._asked:
            return  # only the visit in focus has changed
        if before is None or (before[0].patient.key, before[1]) != (chart.patient.key, eye):
            self.kinds.clear()
            self._say("", "")
        forecaster = self.session.models.get(LibraryForecaster)

        def work() -> dict[FieldSeries, Outlook | str]:
            outlooks = forecaster.outlooks(chart, eye)
            for series in outlooks:
                if series.progression:
                    series.progression.find_poplr()  # here, and not while the page is drawn
            return outlooks

        failed = partial(self._say, self.tr("No trends"))
        self.session.tasks.run(work, self._show_all, failed=failed, owner=self, channel=self)

    def _side(self) -> QWidget:
        self.view = Choice(self.tr("View"), {0: self.tr("&Trends"), 1: self.tr("&Overview")})
        self.view.chosen.connect(self._show_series)
        self.kinds = QComboBox()
        self.kinds.setAccessibleName(self.tr("Series"))
        self.kinds.activated.connect(self._show_series)
        self.summary = FactsView(self.session)
        rows = VisitRows(self.tr("Tests counted"), self.tr("Start here"))
        rows.count_toggled.connect(self._toggle_counted)
        rows.baseline_toggled.connect(self._toggle_baseline)
        self.visits = RowsView(self.tr("Tests of the series"), rows, [150])
        self.visits.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.treatments_button = button(self.tr("Tre&atments…"), self._open_treatments)
        layout = column(row(self.view, self.kinds, None), self.summary, spacing=6)
        layout.addWidget(self.visits, 1)
        layout.addLayout(row(self.treatments_button))
        side = container(layout)
        side.setFixedWidth(_SIDE_WIDTH)
        return side

    def _show_all(self, outlooks: dict[FieldSeries, Outlook | str]) -> None:
        self._outlooks, all_series = outlooks, list(outlooks)
        self._all_series, chosen = all_series, self.kinds.currentText()
        self.kinds.clear()
        self.kinds.addItems([series.label for series in all_series])
        self.kinds.setCurrentIndex(max(self.kinds.findText(chosen), 0))
        self.kinds.setVisible(len(all_series) > 1)
        if all_series:
            self._show_series()
        else:
            heading = self.tr("{0} has no measured field").format(translated(self.session.eye.label))
            self._say(
                heading,
                self.tr("Drop its visual field exports on the window. Estimates never enter a trend."),
            )

    def _show_series(self) -> None:
        series, page = self.series, progression_page(self.series, self._outlooks[self.series])
        self.summary.set_plot(page.summary)
        self._list_visits(series)
        if self.view.value():
            self.overview.show_series(series)
        else:
            self.trends.show_page(page)
        self._views.setCurrentIndex(self.view.value())
        self.empty.hide()
        self._content.show()

    def _list_visits(self, series: FieldSeries) -> None:
        """Keeps the list's place, so that the next click lands where the user expects."""
        current, scrolled = self.visits.currentIndex(), self.visits.verticalScrollBar().value()
        place = current.row(), current.column()
        self.visits.rows.set_items(series.visits)
        self.visits.setCurrentIndex(self.visits.rows.index(*place))
        self.visits.verticalScrollBar().setValue(scrolled)

    def _toggle_counted(self, visit: SeriesVisit) -> None:
        for field in self.session.chart.fields if self.session.chart else ():
            if field.key == visit.key:
                toggle_left_out(self.session, field, self)

    def _toggle_baseline(self, visit: SeriesVisit) -> None:
        if chart := self.session.chart:
            self.session.change(partial(toggle_baseline, self.session.library, chart, self.series, visit))

    def _open_treatments(self) -> None:
        if chart := self.session.chart:
            open_dialog(TreatmentDialog(self.session, chart, self))

    def _say(self, heading: str, text: str) -> None:
        self.empty.say(heading, text)
        self._content.hide()
        self.empty.show()
