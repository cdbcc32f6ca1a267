"""Named facts in a panel, one under the other."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.phrases import joined, phrase
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_paragraph, fitting_size, font, paragraph_height, saved

_LARGEST_PX = 11


@dataclass(frozen=True, slots=True)
class Facts:
    """A panel of named facts. The type shrinks until all of them fit, since none may be cut."""

    panel: Panel
    facts: Mapping[str, str]
    name_width: float = 74
    strong: Collection[str] = ()  # the names of those set in bold

    @property
    def text(self) -> str:
        """The facts as one text, for screen readers."""
        return joined(". ", (phrase("{}: {}", name, text) for name, text in self.facts.items()))

    def height_for(self, width: float, type_px: int = _LARGEST_PX) -> float:
        """The height of the whole panel, with the type at its full size unless another is given."""
        trial = QRectF(0, 0, width, 1000)
        room = self.panel.interior(trial)
        return trial.height() - room.height() + 3 + self._height(type_px, room.width() - self.name_width)

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = self.panel.interior(rect).adjusted(0, 2, 0, 0)
        width = room.width() - self.name_width
        size = fitting_size(_LARGEST_PX, lambda size: self._height(size, width), room)
        with saved(painter):
            for name, text in self.facts.items():
                draw_paragraph(painter, room, name, font(size), palette.muted)
                height = draw_paragraph(
                    painter,
                    room.adjusted(self.name_width, 0, 0, 0),
                    text,
                    font(size, name in self.strong),
                    palette.text,
                )
                room.setTop(room.top() + height + 3)

    def _height(self, size: int, width: float) -> float:
        lines = ((text, font(size, name in self.strong)) for name, text in self.facts.items())
        return sum(paragraph_height(text, typeface, width) + 3 for text, typeface in lines)
