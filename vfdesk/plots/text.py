"""Plain text. Sizes are in the painter's units, which are pixels at 96 dpi on screen and on paper alike."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from vfdesk.plots.glyphs import legible
from vfdesk.plots.translation import translated

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
_ONE_LINE = Qt.TextFlag.TextDontClip.value | Qt.TextFlag.TextSingleLine.value
_CENTRED_LINE = CENTRE.value | _ONE_LINE
_WRAPPED = Qt.AlignmentFlag.AlignTop.value | Qt.TextFlag.TextWordWrap.value


@contextmanager
def saved(painter: QPainter) -> Iterator[None]:
    painter.save()
    try:
        yield
    finally:
        painter.restore()


def font(size: float, bold: bool = False, italic: bool = False) -> QFont:
    """Gives a cached font, which the caller must not change."""
    return _font(max(1, round(size)), bold, italic, threading.get_ident())


@lru_cache(maxsize=512)
def _font(size_px: int, bold: bool, italic: bool, _thread: int) -> QFont:
    """Caches for each thread: finding a typeface is slow, and two threads may not share one."""
    result = QFont()
    result.setPixelSize(size_px)
    result.setBold(bold)
    result.setItalic(italic)
    result.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # so that widths survive scaling
    result.setFeature(QFont.Tag("liga"), 0)  # or a search of the PDF for "field" finds nothing
    return result


def _shown(text: str) -> str:
    return legible(translated(text))


def text_width(text: str, typeface: QFont) -> float:
    return QFontMetricsF(typeface).horizontalAdvance(_shown(text))


def draw_line(
    painter: QPainter,
    rect: QRectF,
    text: str,
    typeface: QFont,
    colour: QColor,
    align: Qt.AlignmentFlag = LEFT,
) -> None:
    """Draws one line, shortened with an ellipsis if it does not fit."""
    painter.setFont(typeface)
    painter.setPen(colour)
    shown = QFontMetricsF(typeface).elidedText(_shown(text), Qt.TextElideMode.ElideRight, rect.width() + 1)
    painter.drawText(rect, align.value | _ONE_LINE, shown)


def draw_centred(painter: QPainter, centre: QPointF, text: str, typeface: QFont, colour: QColor) -> None:
    painter.setFont(typeface)
    painter.setPen(colour)
    painter.drawText(QRectF(centre.x() - 200, centre.y() - 20, 400, 40), _CENTRED_LINE, _shown(text))


def paragraph_height(text: str, typeface: QFont, width: float) -> float:
    return (
        QFontMetricsF(typeface).boundingRect(QRectF(0, 0, width, 1e5), _WRAPPED, _shown(text)).height()
        if text
        else 0
    )


def fitting_size(largest_px: int, height_at: Callable[[int], float], room: QRectF) -> int:
    """The largest size of type at which a text is no taller than its room."""
    return next((size for size in range(largest_px, 1, -1) if height_at(size) <= room.height()), 1)


def draw_paragraph(
    painter: QPainter, rect: QRectF, text: str, typeface: QFont, colour: QColor, centred: bool = False
) -> float:
    """Draws wrapped text at the top of the rectangle, or centred in it. Returns the height taken."""
    painter.setFont(typeface)
    painter.setPen(colour)
    painter.drawText(
        rect, CENTRE.value | Qt.TextFlag.TextWordWrap.value if centred else _WRAPPED, _shown(text)
    )
    return paragraph_height(text, typeface, rect.width())


def signed(value: float, digits: int = 0) -> str:
    """Formats with a true minus sign, and no sign on a zero."""
    text = f"{value:+.{digits}f}"
    return text[1:] if float(text) == 0 else text.replace("-", "−")
