"""The frame round every plot. An estimate's is dashed, coloured and tagged, so it shows in monochrome too."""

from dataclasses import dataclass
from typing import Protocol

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.exams.identity import Eye
from vfdesk.phrases import joined
from vfdesk.plots.palette import Palette, ink_on
from vfdesk.plots.text import CENTRE, draw_line, draw_paragraph, font, saved, text_width

_PADDING = 8
_TITLE_HEIGHT = 18
_CAPTION_HEIGHT = 14


class Plot(Protocol):
    """Anything that the window can show in a `PlotView` and a report can put on a page."""

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None: ...


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    eye: Eye | None = None
    subtitle: str = ""
    captions: tuple[str, ...] = ()  # one line each, at the foot; the first is the strongest
    estimated: bool = False

    @property
    def description(self) -> str:
        """The panel's texts as one, for screen readers."""
        parts = (self.eye and self.eye.label, self.title, self.subtitle, *self.captions)
        return joined(". ", (part for part in parts if part))

    def interior(self, rect: QRectF) -> QRectF:
        above = _PADDING + _TITLE_HEIGHT + (_CAPTION_HEIGHT if self.subtitle else 0)
        below = _PADDING + _CAPTION_HEIGHT * len(self.captions)
        return rect.adjusted(_PADDING, above, -_PADDING, -below)

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            frame = (
                QPen(palette.estimate, 1.6, Qt.PenStyle.DashLine) if self.estimated else QPen(palette.line)
            )
            painter.setPen(frame)
            painter.setBrush(palette.panel)
            painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), 6, 6)
            line = QRectF(
                rect.x() + _PADDING, rect.y() + _PADDING - 2, rect.width() - 2 * _PADDING, _TITLE_HEIGHT
            )
            self._paint_title(painter, line, palette)
            line.moveTop(line.bottom())
            line.setHeight(_CAPTION_HEIGHT)
            draw_line(painter, line, self.subtitle, font(11), palette.muted)
            line.moveTop(self.interior(rect).bottom() + 2)
            for place, caption in enumerate(self.captions):
                draw_line(painter, line, caption, font(11), palette.muted if place else palette.text)
                line.translate(0, _CAPTION_HEIGHT)

    def _paint_title(self, painter: QPainter, line: QRectF, palette: Palette) -> None:
        title = joined("  ", (self.eye.value, self.title)) if self.eye else self.title
        colour, room = palette.text, QRectF(line)
        if self.estimated:
            tag_font = font(9, bold=True)
            width = text_width("ESTIMATE", tag_font) + 10
            tag = QRectF(line.right() - width, line.y() + 2, width, line.height() - 3)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(palette.estimate)
            painter.drawRoundedRect(tag, 3, 3)
            draw_line(painter, tag, "ESTIMATE", tag_font, ink_on(palette.estimate), CENTRE)
            colour, room = palette.estimate, line.adjusted(0, 0, -width - 4, 0)
        draw_line(painter, room, title, font(12, bold=True), colour)


@dataclass(frozen=True, slots=True)
class Message:
    """A panel that says why it has no plot, and what to do next."""

    panel: Panel
    text: str
    warning: bool = False

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        with saved(painter):
            room = self.panel.interior(rect).adjusted(6, 0, -6, 0)
            colour = palette.warning if self.warning else palette.muted
            draw_paragraph(painter, room, self.text, font(12), colour, centred=True)
