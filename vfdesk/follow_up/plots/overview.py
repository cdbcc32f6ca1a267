"""The Overview's words, and its charts as they stand on paper."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen

from vfdesk.exams.overview_line import Line, Tone
from vfdesk.exams.tracks import Stroke, Track, Tracks
from vfdesk.phrases import joined
from vfdesk.plots.chart_axes import Axes
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_line, draw_paragraph, font, paragraph_height, saved, text_width

_SIZES = (13, 12, 11, 10, 9, 8, 7)
TITLE_HEIGHT = 14


@dataclass(frozen=True, slots=True)
class LinesPanel:
    """The type shrinks until every line fits: no alert may be cut."""

    panel: Panel
    lines: Sequence[Line]
    largest_size: int = _SIZES[0]

    @property
    def text(self) -> str:
        """For screen readers."""
        return joined("\n", (line.text for line in self.lines))

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = self.panel.interior(rect)
        fitting = (
            size for size in _SIZES if size <= self.largest_size and self._height(size, room) <= room.height()
        )
        size = next(fitting, _SIZES[-1])
        colours = {Tone.ALERT: palette.warning, Tone.ESTIMATE: palette.estimate, Tone.ASIDE: palette.muted}
        with saved(painter):
            for line in self.lines:
                height = draw_paragraph(
                    painter, room, line.text, _font(line, size), colours.get(line.tone, palette.text)
                )
                room.setTop(room.top() + height + 3)

    def _height(self, size: int, room: QRectF) -> float:
        return sum(paragraph_height(line.text, _font(line, size), room.width()) + 3 for line in self.lines)


def _font(line: Line, size: int) -> QFont:
    if line.tone is Tone.HEADLINE:
        return font(size + 4, bold=True)
    return font(size - (line.tone is Tone.ASIDE), bold=line.tone is Tone.ALERT)


def stroke_pen(stroke: Stroke, palette: Palette) -> QPen:
    colour, width, style = {
        Stroke.MEASURED: (palette.text, 0.7, Qt.PenStyle.SolidLine),
        Stroke.NOT_COUNTED: (palette.muted, 1.0, Qt.PenStyle.NoPen),
        Stroke.TREND: (palette.accent, 1.8, Qt.PenStyle.SolidLine),
        Stroke.PROJECTION: (palette.accent, 1.8, Qt.PenStyle.DotLine),
        Stroke.FORECAST: (palette.estimate, 1.6, Qt.PenStyle.DashLine),
        Stroke.TARGET: (palette.warning, 1.4, Qt.PenStyle.DashLine),
    }[stroke]
    return QPen(colour, width, style)


def paint_track_title(painter: QPainter, line: QRectF, track: Track, palette: Palette) -> None:
    parts: list[tuple[str, QFont, QColor]] = [(track.title, font(11, bold=True), palette.text)]
    parts += [(stroke.value, font(9), stroke_pen(stroke, palette).color()) for stroke in track.key]
    for text, typeface, colour in parts:
        draw_line(painter, line, text, typeface, colour)
        line = line.adjusted(text_width(text, typeface) + 7, 0, 0, 0)


def paint_remark(painter: QPainter, area: QRectF, track: Track, palette: Palette) -> None:
    line = QRectF(area.left(), area.top(), area.width() - 3, 12)
    draw_line(painter, line, track.remark, font(9, bold=True), palette.warning, Qt.AlignmentFlag.AlignRight)


def paint_treatments(
    painter: QPainter, area: QRectF, xs: Sequence[float], labels: Sequence[str], palette: Palette
) -> None:
    """A line through every chart, and a label above where there is room before the next."""
    for x, end, text in zip(xs, [*xs[1:], area.right() + 6], labels, strict=False):
        if area.left() <= x <= area.right():
            painter.setPen(QPen(faded(palette.warning, 0.7), 1, Qt.PenStyle.DotLine))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            width = (
                min(text_width(text, font(9)) + 2, end - x - 2)
                if end <= area.right()
                else text_width(text, font(9)) + 2
            )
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
        room = self.panel.interior(rect).adjusted(26, 12 * bool(self.chart.treatments), -6, -14)
        height = room.height() / len(self.chart.tracks)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, track in enumerate(self.chart.tracks):
                area = QRectF(
                    room.x(),
                    room.y() + place * height + TITLE_HEIGHT,
                    room.width(),
                    height - TITLE_HEIGHT - 2,
                )
                axes = Axes(area, *self.years, *track.value_range[:: -1 if track.rises_with_loss else 1])
                ticks = self.chart.year_ticks(*self.years, int(area.width() / 40))
                axes.paint(painter, palette, ticks if track is self.chart.tracks[-1] else [])
                title = QRectF(room.x(), area.top() - TITLE_HEIGHT, room.width() + 8, TITLE_HEIGHT)
                paint_track_title(painter, title, track, palette)
                with saved(painter):
                    self._paint_track(painter, axes, track, palette)
            xs = [axes.at(year, 0).x() for year in self.chart.treatment_years]
            paint_treatments(painter, room, xs, [text for _, text in self.chart.treatments], palette)

    def _paint_track(self, painter: QPainter, axes: Axes, track: Track, palette: Palette) -> None:
        painter.setClipRect(axes.area)
        strokes = track.strokes(self.chart.dated)
        if track.band is not None:
            low, high = (axes.path(strokes[Stroke.FORECAST][0], values) for values in track.band)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(palette.estimate, 0.14))
            painter.drawPolygon(low + high[::-1])
        for stroke, (years, values) in strokes.items():
            painter.setPen(stroke_pen(stroke, palette))
            painter.drawPolyline(points := axes.path(years, values))
            painter.setPen(QPen(palette.muted, 1.1))
            painter.setBrush(palette.text)
            for at in points if stroke is Stroke.MEASURED else ():
                painter.drawEllipse(at, 1.8, 1.8)
            for at in points if stroke is Stroke.NOT_COUNTED else ():
                painter.drawLines([QLineF(at - QPointF(3, y), at + QPointF(3, y)) for y in (-3, 3)])
        paint_remark(painter, axes.area, track, palette)
