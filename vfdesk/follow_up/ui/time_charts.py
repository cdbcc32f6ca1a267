"""Charts on one time axis. They pan and zoom together, and a crosshair reads them out."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsView, QToolTip

from vfdesk.exams.tracks import TrackReading, Tracks, on_axis, time_range
from vfdesk.exams.wording import number
from vfdesk.follow_up.plots.tracks import TracksPlot, charts_area, track_axes
from vfdesk.plots.chart_axes import Axes
from vfdesk.plots.panel import Panel
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import tooltip
from vfdesk.widgets.graph_view import GraphView
from vfdesk.widgets.session import Session

_REACH_PX = 10


class TimeCharts(GraphView):
    """Paints the report's plot. An empty view box lies over it, and turns the mouse into a range of years."""

    pointed = Signal(object)  # the year under the pointer, or None

    def __init__(self, session: Session) -> None:
        self.chart = Tracks(dated=False)
        super().__init__(session)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheBackground)  # the crosshair moves over it
        self._box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self._box.setMouseEnabled(x=True, y=False)
        self._box.disableAutoRange()
        self._box.setLimits(minXRange=0.2, maxXRange=150)
        self._box.sigXRangeChanged.connect(self._look_at)
        self.scene().addItem(self._box)
        self._home = (0.0, 1.0)
        self._crosshair_year: float | None = None
        self._pressed_at = QPointF()
        self._others: list[TimeCharts] = []
        self.setAccessibleDescription(
            self.tr(
                "The wheel or + and − zoom, dragging pans, and a double click shows all. The arrows step."
            )
        )
        self.pointed.connect(self._show_crosshair)

    def link(self, other: "TimeCharts") -> None:
        for leader, follower in ((self, other), (other, self)):
            leader._others.append(follower)
            leader.pointed.connect(follower._show_crosshair)

    def show_tracks(self, panel: Panel, chart: Tracks, linked: Sequence[Tracks] = ()) -> None:
        self.chart, self._home = chart, time_range([chart, *linked])
        self._box.setXRange(*self._home, padding=0)
        self.set_panel(panel)

    @property
    def years(self) -> tuple[float, float]:
        low, high = self._box.viewRange()[0]
        return low, high

    def has_picture(self) -> bool:
        return bool(self.chart.tracks)

    def arrange(self) -> None:
        self._box.setGeometry(self._area())
        self.resetCachedContent()

    def place_of(self, track: int, reading: TrackReading) -> QPointF:
        return self._axes(track).at(self._year_of(reading), reading.value)

    def readout(self, year: float) -> list[str]:
        """What lies under the crosshair."""
        reach = _REACH_PX * np.ptp(self.years) / self._area().width()
        lines = []
        for track in self.chart.tracks:
            near = min(track.readings, key=lambda each: abs(self._year_of(each) - year))
            if abs(self._year_of(near) - year) <= reach:
                lines.append(f"{near.when}  {translated(track.name)} {number(near.value, 1)} {track.unit}")
        pairs = zip(self.chart.treatments, self.chart.treatment_years, strict=True)
        return lines + [f"{when}  {text}" for (when, text), its in pairs if abs(its - year) <= reach]

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        if self.has_picture():
            painter.fillRect(self.rect(), self.colours.window)
            TracksPlot(self.panel, self.chart, self.years).paint(painter, QRectF(self.rect()), self.colours)
        else:
            super().drawBackground(painter, rect)

    def drawForeground(self, painter: QPainter, _rect: QRectF) -> None:
        if self.has_picture() and self.is_on_screen:
            if self._crosshair_year is not None:
                area, x = self._area(), self._axes(0).at(self._crosshair_year, 0).x()
                painter.setPen(QPen(self.colours.accent, 1))
                painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            self.paint_focus(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position()
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        is_inside = self.has_picture() and self._area().contains(event.position())
        self._point_at(self._box.mapSceneToView(event.position()).x() if is_inside else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        at = event.position()
        if event.button() == Qt.MouseButton.LeftButton and QLineF(at, self._pressed_at).length() < 4:
            tests = [
                (place, each) for place, track in enumerate(self.chart.tracks) for each in track.readings
            ]
            near = [
                (QLineF(self.place_of(*test), at).length(), test[1].field_key)
                for test in tests
                if test[1].field_key
            ]
            distance_px, key = min(near, default=(np.inf, None))
            if key and distance_px <= _REACH_PX:
                self._session.open_test(key)

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self._box.setXRange(*self._home, padding=0)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}.get(event.key())
        if step and self.has_picture():
            readings = (each for track in self.chart.tracks for each in track.readings)
            years = sorted(set(map(self._year_of, readings)), reverse=step < 0)
            now = -step * np.inf if self._crosshair_year is None else self._crosshair_year
            self._point_at(next((year for year in years if step * (year - now) > 0), years[-1]))
        elif event.text() in ("+", "=", "-"):
            self._box.scaleBy(x=1.25 if event.text() == "-" else 0.8)
        else:
            super().keyPressEvent(event)

    def _point_at(self, year: float | None) -> None:
        self.pointed.emit(year)
        if year is not None:
            at = QPointF(self._axes(0).at(year, 0).x(), self._area().top()).toPoint()
            QToolTip.showText(self.mapToGlobal(at), tooltip("\n".join(self.readout(year))), self)

    def _show_crosshair(self, year: float | None) -> None:
        self._crosshair_year = year
        self.redraw()

    def _look_at(self, _box: object, years: tuple[float, float]) -> None:
        self.resetCachedContent()
        self.redraw()
        for other in self._others:
            if not np.allclose(other.years, years, rtol=0):
                other._box.setXRange(*years, padding=0)

    def _area(self) -> QRectF:
        return charts_area(self.room(), self.chart)

    def _axes(self, place: int) -> Axes:
        return track_axes(self._area(), self.chart, place, self.years)

    def _year_of(self, reading: TrackReading) -> float:
        return float(on_axis(np.array(reading.when.axis_years), self.chart.dated))
