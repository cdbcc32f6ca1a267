"""A measured and an estimated field of different kinds, compared by sector in ranks and words."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.perimetry.sector_comparison import SectorComparison
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_line, draw_paragraph, font, paragraph_height, saved, text_width

_COLUMN_GAP = 8
_MAX_ROW_HEIGHT = 24


@dataclass(frozen=True, slots=True)
class SectorTable:
    panel: Panel
    comparison: SectorComparison  # of the measured field, then the estimate

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = self.panel.interior(rect).adjusted(0, 2, 0, 0)
        rows = [("Sector", "Measured", "Estimated")] + [
            (row.sector.name, *(f"{s.rank} {s.words.replace(' its', '')}" for s in (row.first, row.second)))
            for row in self.comparison.rows
        ]
        size = next((size for size in (11, 10, 9) if sum(_widths(rows, size)) <= room.width()), 8)
        summary_height = paragraph_height(self.comparison.summary, font(size), room.width()) + 4
        height = min(_MAX_ROW_HEIGHT, (room.height() - summary_height) / len(rows))
        widths = _widths(rows, size)
        with saved(painter):
            for place, texts in enumerate(rows):
                line = QRectF(room.x(), room.y() + place * height, room.width(), height)
                cell = QRectF(line)
                for column, text in enumerate(texts):
                    cell.setWidth(widths[column] * room.width() / sum(widths))
                    colour = palette.estimate if column == 2 else palette.text
                    draw_line(painter, cell, text, font(size, bold=place == 0, italic=column == 2), colour)
                    cell.moveLeft(cell.right())
                painter.setPen(palette.line)
                painter.drawLine(line.bottomLeft(), line.bottomRight())
            rest = room.adjusted(0, len(rows) * height + 4, 0, 0)
            rest.setTop(
                rest.top() + draw_paragraph(painter, rest, self.comparison.summary, font(size), palette.text)
            )
            if paragraph_height(self.comparison.note, font(9), rest.width()) + 4 <= rest.height():
                draw_paragraph(
                    painter, rest.adjusted(0, 4, 0, 0), self.comparison.note, font(9), palette.muted
                )


def _widths(rows: Sequence[Sequence[str]], size: int) -> list[float]:
    return [
        max(text_width(text, font(size, bold=place == 0)) for place, text in enumerate(column)) + _COLUMN_GAP
        for column in zip(*rows, strict=True)
    ]
