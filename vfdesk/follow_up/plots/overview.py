"""The Overview's panel of text."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont, QPainter

from vfdesk.exams.overview_line import Line, Tone
from vfdesk.phrases import joined
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_paragraph, fitting_size, font, paragraph_height, saved


@dataclass(frozen=True, slots=True)
class LinesPanel:
    """A panel of lines. The type shrinks until every line fits, since no alert may be cut."""

    panel: Panel
    lines: Sequence[Line]
    largest_size: int = 13

    @property
    def text(self) -> str:
        """The lines as one text, for screen readers."""
        return joined("\n", (line.text for line in self.lines))

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = self.panel.interior(rect)
        size = fitting_size(self.largest_size, lambda size: self._height(size, room), room)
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
