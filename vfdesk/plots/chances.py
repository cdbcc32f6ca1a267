"""The probability of each band or stage, as bars."""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.exams.wording import percent
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import RIGHT, draw_line, font, saved


@dataclass(frozen=True, slots=True)
class ChanceBars:
    panel: Panel
    chances: Mapping[str, float]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = self.panel.interior(rect).adjusted(0, 2, 0, 0)
        height = min(40.0, room.height() / len(self.chances))
        with saved(painter):
            for place, (label, chance) in enumerate(self.chances.items()):
                line = QRectF(room.x(), room.y() + place * height, room.width(), height - 9)
                draw_line(painter, line.adjusted(0, 0, -36, 0), label, font(11), palette.text)
                draw_line(painter, line, percent(chance), font(11, bold=True), palette.text, RIGHT)
                bar = QRectF(line.x(), line.bottom(), line.width(), 5)
                painter.fillRect(bar, faded(palette.line, 0.6))
                bar.setWidth(bar.width() * chance)
                painter.fillRect(bar, palette.estimate)
