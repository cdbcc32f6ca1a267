"""The frame of a chart: its scales, grid lines and labels."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.text import RIGHT, draw_centred, draw_line, font

Tick = tuple[float, str]


def chart_area(room: QRectF) -> QRectF:
    """What is left of the room after the axes' labels."""
    return room.adjusted(26, 6, -8, -16)


def round_ticks(low: float, high: float, most: int) -> list[Tick]:
    """Gives up to about `most` ticks, at round numbers."""
    power = 10.0 ** math.floor(math.log10(abs(high - low) / max(most, 1)))
    step = next(power * m for m in (1, 2, 5, 10) if abs(high - low) / (power * m) <= max(most, 1))
    places = range(math.ceil(min(low, high) / step), math.floor(max(low, high) / step) + 1)
    return [(i * step, f"{i * step:g}".replace("-", "−")) for i in places]


@dataclass(frozen=True, slots=True)
class Axes:
    area: QRectF
    left: float
    right: float
    bottom: float  # may be the larger of the two, for an index that rises with loss
    top: float

    def at(self, x: float, y: float) -> QPointF:
        return QPointF(
            self.area.left() + self.area.width() * (x - self.left) / (self.right - self.left),
            self.area.bottom() - self.area.height() * (y - self.bottom) / (self.top - self.bottom),
        )

    def path(self, xs: Iterable[float], ys: Iterable[float]) -> list[QPointF]:
        return list(map(self.at, xs, ys))

    def paint(self, painter: QPainter, palette: Palette, x_ticks: Sequence[Tick]) -> None:
        for y, text in round_ticks(self.bottom, self.top, max(int(self.area.height() / 22), 3)):
            start = self.at(self.left, y)
            painter.setPen(QPen(faded(palette.line, 0.7), 0.7))
            painter.drawLine(start, self.at(self.right, y))
            draw_line(
                painter, QRectF(start.x() - 30, start.y() - 6, 26, 12), text, font(10), palette.muted, RIGHT
            )
        painter.setPen(QPen(palette.muted, 0.9))
        painter.drawPolyline([self.area.topLeft(), self.area.bottomLeft(), self.area.bottomRight()])
        for x, text in x_ticks:
            foot = self.at(x, self.bottom)
            painter.drawLine(foot, foot + QPointF(0, 3))
            draw_centred(painter, foot + QPointF(0, 10), text, font(10), palette.muted)
