"""The symbols of Humphrey printouts, in black on white whatever the theme, so that dark is always loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.plots.grid_layout import GridLayout
from vfdesk.plots.layers import Symbol
from vfdesk.plots.palette import Palette
from vfdesk.plots.text import CENTRE, draw_line, font

_INK, _PAPER = QColor("black"), QColor("white")
_KEY_SIDE = 10.0


def paper(painter: QPainter, layout: GridLayout, palette: Palette) -> None:
    painter.setPen(QPen(palette.line, 0.8))
    painter.setBrush(_PAPER)
    painter.drawPath(layout.outline())


def dot(painter: QPainter, box: QRectF, _palette: Palette) -> None:
    _stipple(painter, box, 1, max(1.2, box.width() / 9), lambda *_: True)


def _stipple(
    painter: QPainter, box: QRectF, across: int, side: float, inked: Callable[[int, int], bool]
) -> None:
    step = box.width() / across
    for row in range(across):
        for column in range(across):
            if inked(row, column):
                x, y = box.x() + (column + 0.5) * step, box.y() + (row + 0.5) * step
                painter.fillRect(QRectF(x - side / 2, y - side / 2, side, side), _INK)


def _under_5(painter: QPainter, box: QRectF, _palette: Palette) -> None:
    _stipple(painter, box, 2, box.width() / 5, lambda *_: True)


def _under_2(painter: QPainter, box: QRectF, _palette: Palette) -> None:
    _stipple(painter, box, 5, box.width() / 6, lambda row, column: (row + column) % 2 == 0)


def _under_1(painter: QPainter, box: QRectF, _palette: Palette) -> None:
    _stipple(painter, box, 5, box.width() / 4.7, lambda row, column: row % 2 == 0 or column % 2 == 0)


def solid(painter: QPainter, box: QRectF, _palette: Palette) -> None:
    painter.fillRect(box, _INK)


PROBABILITY_SYMBOLS: dict[float, Symbol] = {5.0: _under_5, 2.0: _under_2, 1.0: _under_1, 0.5: solid}


def _triangle(filled_share: float) -> Symbol:
    def draw(painter: QPainter, box: QRectF, _palette: Palette) -> None:
        top, left, right = QPointF(box.center().x(), box.top()), box.bottomLeft(), box.bottomRight()
        painter.setPen(QPen(_INK, 0.9))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolygon([top, left, right])
        if filled_share:
            painter.setBrush(_INK)
            painter.drawPolygon([top, left, left + (right - left) * filled_share])

    return draw


# Beyond the retest limit once, twice in a row, and three times or more.
TRIANGLES = (_triangle(0), _triangle(0.5), _triangle(1))


def cross(painter: QPainter, box: QRectF, _palette: Palette) -> None:
    box = box.adjusted(*(box.width() * side / 5 for side in (1, 1, -1, -1)))
    painter.setPen(QPen(_INK, 0.9))
    painter.drawLine(box.topLeft(), box.bottomRight())
    painter.drawLine(box.topRight(), box.bottomLeft())


def swatch(colour: QColor) -> Symbol:
    return lambda painter, box, _palette: painter.fillRect(box, colour)


@dataclass(frozen=True, slots=True)
class LegendKey:
    """A legend of symbols, drawn upright or flat to suit its rectangle."""

    entries: Sequence[tuple[Symbol, str]]

    def paint_legend(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        upright = rect.height() > rect.width()
        for place, (draw, text) in enumerate(self.entries):
            steps = place - (len(self.entries) - 1) / 2
            offset = QPointF(0, steps * 30) if upright else QPointF(steps * 40, 0)
            box = QRectF(0, 0, _KEY_SIDE, _KEY_SIDE)
            box.moveCenter(rect.center() + offset + QPointF(0, -3))
            painter.fillRect(box.adjusted(-2, -2, 2, 2), _PAPER)
            draw(painter, box, palette)
            below = QRectF(box.center().x() - 22, box.bottom() + 2, 44, 11)
            draw_line(painter, below, text, font(9), palette.muted, CENTRE)


PROBABILITY_KEY = LegendKey([(draw, f"<{level:g}%") for level, draw in PROBABILITY_SYMBOLS.items()])
CHANGE_KEY = LegendKey([*zip(TRIANGLES, ("once", "twice", "3 times"), strict=True), (cross, "too low")])
