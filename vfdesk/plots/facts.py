"""Named facts in a panel, one under the other."""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_paragraph, font, paragraph_height, saved

_NAME_WIDTH = 74
_SIZES = (11, 10, 9, 8, 7)


@dataclass(frozen=True, slots=True)
class Facts:
    """The type shrinks until all of them fit: none may be cut."""

    panel: Panel
    facts: Mapping[str, str]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = self.panel.interior(rect).adjusted(0, 2, 0, 0)
        width = room.width() - _NAME_WIDTH
        size = next((size for size in _SIZES if self._height(size, width) <= room.height()), _SIZES[-1])
        with saved(painter):
            for name, text in self.facts.items():
                draw_paragraph(painter, room, name, font(size), palette.muted)
                height = draw_paragraph(
                    painter, room.adjusted(_NAME_WIDTH, 0, 0, 0), text, font(size), palette.text
                )
                room.setTop(room.top() + height + 3)

    def _height(self, size: int, width: float) -> float:
        return sum(paragraph_height(text, font(size), width) + 3 for text in self.facts.values())
