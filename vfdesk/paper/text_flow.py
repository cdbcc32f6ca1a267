"""Lays out text in any script. It is wrapped and never cut, and continues from page to page."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QTextLayout, QTextLine, QTextOption

from vfdesk.plots.glyphs import legible
from vfdesk.plots.palette import Palette
from vfdesk.plots.text import LEFT, RIGHT, font, saved

_LINE_HEIGHT = 1.35  # of the type's size, at least


@dataclass(frozen=True, slots=True)
class Text:
    """A plot of plain text. It keeps the width that it was measured for, so that no line breaks elsewhere."""

    text: str
    width: float
    size: float = 12
    bold: bool = False
    align: Qt.AlignmentFlag | None = None  # None: each paragraph starts on its own script's side
    estimated: bool = False  # in the colour that is kept for estimates
    lines: range | None = None  # the part shown

    @property
    def height(self) -> float:
        return sum(self._step(line) for line in self._shown())

    def split(self, first_height: float, later_height: float) -> list["Text"]:
        """Splits the text into parts that fit their pages. The first is empty if no line fits there."""
        starts, room, number = [0], first_height, -1
        for number, line in enumerate(self._all_lines()):
            if self._step(line) > room:
                starts.append(number)
                room = later_height
            room -= self._step(line)
        spans = map(range, starts, [*starts[1:], number + 1])
        return [replace(self, lines=span) for span in spans]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        top = rect.y()
        with saved(painter):
            painter.setPen(palette.estimate if self.estimated else palette.text)
            for line in self._shown():
                line.draw(painter, QPointF(rect.x(), top))
                top += self._step(line)

    def _step(self, line: QTextLine) -> float:
        return max(line.height(), self.size * _LINE_HEIGHT)

    def _shown(self) -> Iterator[QTextLine]:
        return (line for i, line in enumerate(self._all_lines()) if self.lines is None or i in self.lines)

    def _all_lines(self) -> Iterator[QTextLine]:
        """A line is valid only until the next is asked for."""
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        for paragraph in self.text.splitlines():
            option.setAlignment((self.align or _own_side(paragraph)) | Qt.AlignmentFlag.AlignAbsolute)
            layout = QTextLayout(legible(paragraph), font(self.size, self.bold))
            layout.setTextOption(option)
            layout.beginLayout()
            while (line := layout.createLine()).isValid():
                line.setLineWidth(self.width)
            layout.endLayout()
            yield from map(layout.lineAt, range(layout.lineCount()))


def _own_side(paragraph: str) -> Qt.AlignmentFlag:
    """Returns the side that a paragraph starts on. As in Unicode, its first letter decides."""
    directions = (each for each in map(unicodedata.bidirectional, paragraph) if each in ("L", "R", "AL"))
    return LEFT if next(directions, "L") == "L" else RIGHT
