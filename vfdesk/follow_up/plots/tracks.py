"""Charts on one time axis, as the window and the reports paint them."""

from dataclasses import dataclass

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen

from vfdesk.exams.tracks import Stroke, Track, Tracks
from vfdesk.plots.chart_axes import Axes
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_line, font, saved, text_width

_TITLE_HEIGHT = 14


def _stroke_pen(stroke: Stroke, palette: Palette) -> QPen:
    colour, width, style = {
        Stroke.MEASURED: (palette.text, 0.7, Qt.PenStyle.SolidLine),
        Stroke.NOT_COUNTED: (palette.muted, 1.0, Qt.PenStyle.NoPen),
        Stroke.TREND: (palette.accent, 1.8, Qt.PenStyle.SolidLine),
        Stroke.PROJECTION: (palette.accent, 1.8, Qt.PenStyle.DotLine),
        Stroke.FORECAST: (palette.estimate, 1.6, Qt.PenStyle.DashLine),
        Stroke.TARGET: (palette.warning, 1.4, Qt.PenStyle.DashLine),
    }[stroke]
    return QPen(colour, width, style)


def charts_area(room: QRectF, chart: Tracks) -> QRectF:
    """What is left of a panel's interior after the axes' and the treatments' labels."""
    return room.adjusted(26, 12 * bool(chart.treatments), -6, -14)


def track_axes(area: QRectF, chart: Tracks, place: int, years: tuple[float, float]) -> Axes:
    """One track's share of the `charts_area`, under its title. Loss always points down."""
    track, height = chart.tracks[place], area.height() / len(chart.tracks)
    top = area.y() + place * height + _TITLE_HEIGHT
    share = QRectF(area.x(), top, area.width(), height - _TITLE_HEIGHT - 2)
    return Axes(share, *years, *track.value_range[:: -1 if track.rises_with_loss else 1])


def _paint_track_title(painter: QPainter, area: QRectF, track: Track, palette: Palette) -> None:
    """Draws the track's name and key above its area."""
    line = QRectF(area.x(), area.top() - _TITLE_HEIGHT, area.width() + 8, _TITLE_HEIGHT)
    parts: list[tuple[str, QFont, QColor]] = [(track.title, font(11, bold=True), palette.text)]
    parts += [(stroke.value, font(9), _stroke_pen(stroke, palette).color()) for stroke in track.key]
    for text, typeface, colour in parts:
        draw_line(painter, line, text, typeface, colour)
        line = line.adjusted(text_width(text, typeface) + 7, 0, 0, 0)


def _paint_remark(painter: QPainter, area: QRectF, track: Track, palette: Palette) -> None:
    line = QRectF(area.left(), area.top(), area.width() - 3, 12)
    draw_line(painter, line, track.remark, font(9, bold=True), palette.warning, Qt.AlignmentFlag.AlignRight)


def _paint_treatments(painter: QPainter, area: QRectF, axes: Axes, chart: Tracks, palette: Palette) -> None:
    """Draws a line through every track, and a label above where there is room before the next."""
    xs = [axes.at(year, 0).x() for year in chart.treatment_years]
    for x, end, (_, text) in zip(xs, [*xs[1:], area.right() + 6], chart.treatments, strict=False):
        if area.left() <= x <= area.right():
            painter.setPen(QPen(faded(palette.warning, 0.7), 1, Qt.PenStyle.DotLine))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            width = text_width(text, font(9)) + 2
            if end <= area.right():
                width = min(width, end - x - 2)
            earliest = max([area.left(), *(other + 10 for other in xs if other < x)])
            left = max(min(x, earliest), min(x, area.right() + 6 - width))
            room = QRectF(left, area.top() - 12, min(width, area.right() + 6 - left), 12)
            draw_line(painter, room, text, font(9), palette.warning)


@dataclass(frozen=True, slots=True)
class TracksPlot:
    panel: Panel
    chart: Tracks
    years: tuple[float, float]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = charts_area(self.panel.interior(rect), self.chart)
        ticks = self.chart.year_ticks(*self.years, int(room.width() / 40))
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, track in enumerate(self.chart.tracks):
                axes = track_axes(room, self.chart, place, self.years)
                axes.paint(painter, palette, ticks if track is self.chart.tracks[-1] else [])
                _paint_track_title(painter, axes.area, track, palette)
                with saved(painter):
                    self._paint_track(painter, axes, track, palette)
            _paint_treatments(painter, room, axes, self.chart, palette)

    def _paint_track(self, painter: QPainter, axes: Axes, track: Track, palette: Palette) -> None:
        painter.setClipRect(axes.area)
        strokes = track.strokes(self.chart.dated)
        if track.band is not None:
            low, high = (axes.path(strokes[Stroke.FORECAST][0], values) for values in track.band)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(palette.estimate, 0.14))
            painter.drawPolygon(low + high[::-1])
        for stroke, (years, values) in strokes.items():
            painter.setPen(_stroke_pen(stroke, palette))
            painter.drawPolyline(points := axes.path(years, values))
            painter.setPen(QPen(palette.muted, 1.1))
            painter.setBrush(palette.text)
            for at in points if stroke is Stroke.MEASURED else ():
                painter.drawEllipse(at, 1.8, 1.8)
            for at in points if stroke is Stroke.NOT_COUNTED else ():
                painter.drawLines([QLineF(at - QPointF(3, y), at + QPointF(3, y)) for y in (-3, 3)])
        _paint_remark(painter, axes.area, track, palette)
