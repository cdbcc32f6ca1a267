"""Charts on one time axis. They pan and zoom together, and a crosshair reads them out."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip

from vfdesk.exams.tracks import Stroke, Track, TrackReading, Tracks, on_axis, time_range
from vfdesk.exams.wording import number
from vfdesk.follow_up.plots.overview import (
    charts_area,
    paint_remark,
    paint_track_title,
    paint_treatments,
    stroke_pen,
    track_area,
    track_axes,
)
from vfdesk.plots.chart_axes import Axes
from vfdesk.plots.palette import faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import tooltip
from vfdesk.widgets.graph_view import GraphView
from vfdesk.widgets.session import Session

_REACH_PX = 10
_SYMBOLS = {Stroke.MEASURED: "o", Stroke.NOT_COUNTED: "x"}


class _Chart:
    def __init__(self, view: GraphView) -> None:
        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.box.setMouseEnabled(x=True, y=False)
        self.box.disableAutoRange()
        self.box.setLimits(minXRange=0.2, maxXRange=150)
        self.curves = {stroke: pg.PlotDataItem(antialias=True) for stroke in reversed(Stroke)}
        self.edges = pg.PlotCurveItem(), pg.PlotCurveItem()
        self.band = pg.FillBetweenItem(*self.edges)
        for item in (self.band, *self.curves.values()):
            self.box.addItem(item)
        view.scene().addItem(self.box)

    def show(self, track: Track, dated: bool) -> None:
        strokes = track.strokes(dated)
        for stroke, curve in self.curves.items():
            curve.setData(*strokes.get(stroke, ([], [])))
        self.band.setVisible(track.band is not None)
        for edge, values in zip(self.edges, () if track.band is None else track.band, strict=False):
            edge.setData(strokes[Stroke.FORECAST][0], values)
        self.box.invertY(track.rises_with_loss)
        self.box.setYRange(*track.value_range, padding=0)


class TimeCharts(GraphView):
    pointed = Signal(object)  # the year under the pointer, or None

    def __init__(self, session: Session, most_tracks: int) -> None:
        self.chart = Tracks(dated=False)
        self._charts: list[_Chart] = []
        super().__init__(session)
        self._charts = [_Chart(self) for _ in range(most_tracks)]
        self._home = (0.0, 1.0)
        self._crosshair_year: float | None = None
        self._pressed_at = QPointF()
        for each in self._charts:
            each.box.sigXRangeChanged.connect(self._look_at)
        self._others: list[TimeCharts] = []
        self.setAccessibleDescription(
            self.tr(
                "The wheel or + and − zoom, dragging pans, and a double click shows all. The arrows step."
            )
        )
        self.pointed.connect(self._show_crosshair)
        self.recolour()

    def link(self, other: "TimeCharts") -> None:
        for leader, follower in ((self, other), (other, self)):
            leader._others.append(follower)
            leader.pointed.connect(follower._show_crosshair)

    def show_tracks(self, panel: Panel, chart: Tracks, linked: Sequence[Tracks] = ()) -> None:
        self.chart, home = chart, time_range([chart, *linked])
        for place, each in enumerate(self._charts):
            each.box.setVisible(place < len(chart.tracks))
        for each, track in zip(self._charts, chart.tracks, strict=False):
            each.show(track, chart.dated)
        self._home = home
        self._charts[0].box.setXRange(*home, padding=0)
        self.set_panel(panel)

    @property
    def years(self) -> tuple[float, float]:
        low, high = self._charts[0].box.viewRange()[0]
        return low, high

    def has_picture(self) -> bool:
        return bool(self.chart.tracks)

    def arrange(self) -> None:
        for place, each in enumerate(self._charts):
            each.box.setGeometry(track_area(self._area(), self.chart, place))

    def recolour(self) -> None:
        for each in self._charts:
            each.band.setBrush(faded(self.colours.estimate, 0.14))
            for stroke, curve in each.curves.items():
                pen = stroke_pen(stroke, self.colours)
                pen.setCosmetic(True)
                curve.setPen(pen)
                if symbol := _SYMBOLS.get(stroke):
                    curve.setSymbol(symbol)
                    curve.setSymbolSize(5 if symbol == "o" else 9)
                    curve.setSymbolPen(None)
                    curve.setSymbolBrush(pen.color())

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
        super().drawBackground(painter, rect)
        for place, track in enumerate(self.chart.tracks):
            axes = self._axes(place)
            ticks = self.chart.year_ticks(*self.years, int(axes.area.width() / 44))
            axes.paint(painter, self.colours, ticks if track is self.chart.tracks[-1] else [])
            paint_track_title(painter, axes.area, track, self.colours)
            paint_remark(painter, axes.area, track, self.colours)

    def drawForeground(self, painter: QPainter, _rect: QRectF) -> None:
        if not self.has_picture():
            return
        area, axes = self._area(), self._axes(0)
        paint_treatments(painter, area, axes, self.chart, self.colours)
        if self.is_on_screen:
            if self._crosshair_year is not None:
                x = axes.at(self._crosshair_year, 0).x()
                painter.setPen(QPen(self.colours.accent, 1))
                painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            self.paint_focus(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position()
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        is_inside = self.has_picture() and self._area().contains(event.position())
        self._point_at(self._charts[0].box.mapSceneToView(event.position()).x() if is_inside else None)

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
        self._charts[0].box.setXRange(*self._home, padding=0)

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
            self._charts[0].box.scaleBy(x=1.25 if event.text() == "-" else 0.8)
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
        for view in (self, *self._others):
            for each in view._charts:
                if not np.allclose(each.box.viewRange()[0], years, rtol=0):
                    each.box.setXRange(*years, padding=0)
            view.redraw()

    def _area(self) -> QRectF:
        return charts_area(self.room(), self.chart)

    def _axes(self, place: int) -> Axes:
        return track_axes(self._charts[place].box.geometry(), self.chart.tracks[place], self.years)

    def _year_of(self, reading: TrackReading) -> float:
        return float(on_axis(np.array(reading.when.axis_years), self.chart.dated))
