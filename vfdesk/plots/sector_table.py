"""A measured and an estimated field of different kinds, compared by sector in ranks and words."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.perimetry.sectors import SectorComparison
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_line, draw_paragraph, font, paragraph_height, saved

_COLUMN_EDGES = (0.0, 0.41, 0.705, 1.0)


@dataclass(frozen=True, slots=True)
class SectorTable:
    panel: Panel
    comparison: SectorComparison  # of the measured field, then the estimate

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = self.panel.interior(rect).adjusted(0, 4, 0, 0)
        summary_height = paragraph_height(self.comparison.summary, font(11), room.width()) + 6
        rows = [("Sector", "Measured", "Estimated")] + [
            (
                row.sector.name,
                *(f"{s.rank}  {s.words.removesuffix(' its best')}" for s in (row.first, row.second)),
            )
            for row in self.comparison.rows
        ]
        height = min(26.0, (room.height() - summary_height) / len(rows))
        with saved(painter):
            for place, texts in enumerate(rows):
                line = QRectF(room.x(), room.y() + place * height, room.width(), height)
                for column, text in enumerate(texts):
                    left, right = (room.width() * edge for edge in _COLUMN_EDGES[column : column + 2])
                    cell = QRectF(line.x() + left, line.y(), right - left - 2, height)
                    colour = palette.estimate if column == 2 else palette.text
                    draw_line(painter, cell, text, font(10, bold=place == 0, italic=column == 2), colour)
                painter.setPen(palette.line)
                painter.drawLine(line.bottomLeft(), line.bottomRight())
            rest = room.adjusted(0, len(rows) * height + 6, 0, 0)
            draw_paragraph(painter, rest, self.comparison.summary, font(11), palette.text)
