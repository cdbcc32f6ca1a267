"""The two views of a series: its trends, and one row for each visit."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QToolTip, QWidget

from vfdesk.exams.series import FieldSeries, SeriesVisit
from vfdesk.exams.wording import number
from vfdesk.follow_up.plots.progression import OverviewKey, ProgressionPage, overview_row
from vfdesk.plots.trend_chart import TrendChart
from vfdesk.widgets.builders import column, container, named, row, tooltip
from vfdesk.widgets.page_layouts import FactsView, fill
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session

_VISIT_HEIGHT = 168


class TrendView(PlotView):
    clicked = Signal(object)  # a visit

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        visit, text = self._visit_at(event.position()), ""
        if visit and isinstance(self.plot, TrendChart):
            index = self.plot.index
            value = number(index.values[self.plot.series.visits.index(visit)], 1, f" {index.unit}")
            advice = self.tr("Click to open this test")
            text = "\n".join(
                [f"{visit.when}: {index.name} {value}", *visit.analysed.reliability_flags, advice]
            )
        self.setCursor(Qt.CursorShape.PointingHandCursor if visit else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(text), self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and (visit := self._visit_at(event.position())):
            self.clicked.emit(visit)

    def _visit_at(self, position: QPointF) -> SeriesVisit | None:
        return (
            self.plot.visit_at(QRectF(self.rect()), position) if isinstance(self.plot, TrendChart) else None
        )


class Trends(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.charts = [TrendView(session) for _ in range(2)]
        self.maps = [PlotView(session) for _ in range(3)]
        self.forecast = [PlotView(session) for _ in range(3)]
        self.notes = FactsView(session)
        layout = column(spacing=6)
        for views, least_height in ((self.charts, 214), (self.maps, 280), (self.forecast, 264)):
            line = container(row(*views, spacing=6))
            line.setMinimumHeight(least_height)
            layout.addWidget(line, least_height)
        self._forecast_line = line
        layout.addWidget(self.notes)
        self.setLayout(layout)

    def show_page(self, page: ProgressionPage) -> None:
        fill(self.charts, page.charts)
        fill(self.maps, page.maps)
        fill(self.forecast, page.forecast)
        self._forecast_line.setVisible(bool(page.forecast))
        self.notes.set_plot(page.notes)


class Overview(QWidget):
    """One row of maps for each visit. Rows are made as needed, and kept for the next series."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.rows: list[tuple[QWidget, list[PlotView]]] = []
        self._key = named(PlotView(session), self.tr("Key to the maps"))
        self._key.setFixedHeight(OverviewKey.HEIGHT)
        self._list = column(spacing=6)
        self.setLayout(column(self._key, self._list, None, spacing=4))

    def show_series(self, series: FieldSeries) -> None:
        self._key.set_plot(OverviewKey(series))
        while len(self.rows) < len(series.visits):
            self._add_row()
        for place, (line, views) in enumerate(self.rows):
            line.setVisible(place < len(series.visits))
            if place < len(series.visits):
                facts, maps = overview_row(series, series.visits[place])
                fill(views, [facts, *maps])

    def _add_row(self) -> None:
        views = [PlotView(self._session) for _ in range(5)]
        views[0].setFixedWidth(226)
        line = container(row(*views, spacing=6))
        line.setFixedHeight(_VISIT_HEIGHT)
        self._list.addWidget(line)
        self.rows.append((line, views))
