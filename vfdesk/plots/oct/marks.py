"""What the OCT plots share: the place that the pointer marks in all of them, and scale bars."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from vfdesk.exams.scan import Arc, Pixels
from vfdesk.perimetry.grids import Floats
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Plot
from vfdesk.plots.text import draw_centred, font, text_width

RING_TICKS = [(0.0, "T"), (0.25, "S"), (0.5, "N"), (0.75, "I"), (1.0, "T")]
WHITE = QColor("white")
_SHADOW = faded(QColor("black"), 0.6)


@dataclass(frozen=True, slots=True)
class Mark:
    """One place along the B-scan, or a whole sector of a ring."""

    along: float  # 0 to 1; of a sector, its middle
    arc: Arc | None = None

    def ascan(self, count: int) -> int:
        return min(int(self.along * count), count - 1)

    @property
    def spans(self) -> list[tuple[float, float]]:
        """The stretches of the B-scan that a sector covers. The temporal one lies at both ends."""
        if self.arc is None:
            return []
        start, end = (angle_deg / 360 for angle_deg in self.arc)
        return [(start, end)] if start >= 0 else [(0, end), (1 + start, 1)]


@runtime_checkable
class MarkablePlot(Plot, Protocol):
    def mark_at(self, rect: QRectF, at: QPointF) -> Mark | None: ...

    def paint_mark(self, painter: QPainter, rect: QRectF, palette: Palette, mark: Mark) -> None: ...


def mark_across(area: QRectF, at: QPointF) -> Mark | None:
    return Mark((at.x() - area.left()) / area.width()) if area.contains(at) else None


def paint_across(painter: QPainter, area: QRectF, mark: Mark, colour: QColor) -> None:
    for start, end in mark.spans:
        band = QRectF(area.x() + start * area.width(), area.y(), (end - start) * area.width(), area.height())
        painter.fillRect(band, faded(colour, 0.2))
    if mark.arc is None:
        x = area.x() + mark.along * area.width()
        painter.setPen(QPen(colour, 1.2))
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))


def grey_image(pixels: Pixels) -> QImage:
    height, width = pixels.shape
    return QImage(pixels.tobytes(), width, height, width, QImage.Format.Format_Grayscale8).copy()


def unbroken(xs: Floats, ys: Floats) -> list[list[QPointF]]:
    """Splits a line at its missing values, which are never bridged."""
    known = np.flatnonzero(np.isfinite(ys))
    runs = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
    return [list(map(QPointF, xs[run], ys[run])) for run in runs if len(run)]


def stroke(painter: QPainter, points: list[QPointF], colour: QColor, width: float) -> None:
    """Draws a line with a dark edge, so that it shows on any grey."""
    for pen in (QPen(_SHADOW, width + 1.6), QPen(colour, width)):
        painter.setPen(pen)
        painter.drawPolyline(points)


def paint_tag(painter: QPainter, centre: QPointF, text: str, colour: QColor = WHITE) -> None:
    tag = QRectF(0, 0, text_width(text, font(10, bold=True)) + 8, 14)
    tag.moveCenter(centre)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_SHADOW)
    painter.drawRoundedRect(tag, 3, 3)
    draw_centred(painter, centre, text, font(10, bold=True), colour)


def paint_simulated(painter: QPainter, area: QRectF) -> None:
    """Tags the image itself as simulated, so that no cropped screenshot loses the tag."""
    paint_tag(painter, area.topRight() + QPointF(-42, 12), "SIMULATED", QColor("#ffd166"))
