"""Pages to a PDF. Every sheet says whom it is about and has its number, since sheets get separated."""

import datetime as dt
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PySide6.QtCore import QMarginsF, QRectF, Qt
from PySide6.QtGui import QGuiApplication, QImage, QPageSize, QPainter, QPdfWriter

from vfdesk import RESEARCH_NOTICE, __version__
from vfdesk.clinic.letterhead import Letterhead
from vfdesk.errors import RefusalError
from vfdesk.library.records import Patient
from vfdesk.plots.palette import PRINT
from vfdesk.plots.panel import Plot
from vfdesk.plots.text import LEFT, RIGHT, draw_line, font, saved, text_width
from vfdesk.reports.paper import Paper
from vfdesk.reports.saving import replacing
from vfdesk.reports.text_flow import Text

# 96 units an inch, so that plots have the proportions that they have on screen.
_UNITS_PER_INCH, _DPI = 96, 600
_MARGINS = QMarginsF(48, 40, 48, 40)
_LOGO_WIDTH, _LOGO_HEIGHT = 200, 52
BODY_WIDTH, BODY_HEIGHT = 698.0, 930.0  # the least that a page's body is given; it shrinks to fit the sheet
PAGE_SIZES = {Paper.A4: QPageSize.PageSizeId.A4, Paper.LETTER: QPageSize.PageSizeId.Letter}


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    body: Plot


@dataclass(frozen=True, slots=True)
class Heading:
    """The top of every sheet, in a report that is not about one patient."""

    title: str
    details: str = ""
    notice: str = ""


@dataclass(frozen=True, slots=True)
class Stationery:
    paper: Paper = Paper.A4
    letterhead: Letterhead = field(default_factory=Letterhead)  # on the first sheet
    document_title: str = "Visual field report"  # in the file's metadata, so never a patient's name
    footnote: str = ""  # on every sheet, in place of the time of making


def start_qt() -> None:
    """Fonts need an application object. Without a window, it needs no display either."""
    if QGuiApplication.instance() is None:
        QGuiApplication(["vfdesk", "-platform", _headless_platform()])


def _headless_platform() -> str:
    return "windows" if sys.platform == "win32" else "offscreen"  # offscreen finds no fonts on Windows


def write_pdf(
    path: Path, heading: Patient | Heading, pages: Sequence[Page], stationery: Stationery | None = None
) -> None:
    start_qt()
    stationery = stationery or Stationery()
    footnote = stationery.footnote or f"made {dt.datetime.now():%Y-%m-%d %H:%M}"
    size = QPageSize(PAGE_SIZES[stationery.paper])
    sheet = QRectF(size.rectPixels(_UNITS_PER_INCH)).marginsRemoved(_MARGINS)
    with replacing(path) as draft:
        writer = QPdfWriter(str(draft))
        writer.setPageSize(size)
        writer.setPageMargins(QMarginsF())
        writer.setResolution(_DPI)
        writer.setTitle(stationery.document_title)
        writer.setCreator(f"vfdesk {__version__}")
        with QPainter(writer) as painter:
            painter.scale(_DPI / _UNITS_PER_INCH, _DPI / _UNITS_PER_INCH)
            for number, page in enumerate(pages, start=1):
                room = sheet.adjusted(0, 0, 0, -34)
                if number > 1:
                    writer.newPage()
                elif stationery.letterhead:
                    room.setTop(_paint_letterhead(painter, room, stationery.letterhead))
                room.setTop(_paint_header(painter, room, heading, page.title))
                _paint_body(painter, room, page.body)
                _paint_footer(painter, sheet, number, len(pages), footnote)
        del writer  # closes the file
        if not draft.read_bytes().rstrip().endswith(b"%%EOF"):  # Qt does not report a full disk
            raise RefusalError(f"{path.name} could not be written whole", "Check that the disk has room")


def _paint_letterhead(painter: QPainter, room: QRectF, letterhead: Letterhead) -> float:
    """Returns where the header starts."""
    logo, words, bottom = QImage.fromData(letterhead.logo_png), QRectF(room), room.top()
    if not logo.isNull():
        size = logo.size().toSizeF().scaled(_LOGO_WIDTH, _LOGO_HEIGHT, Qt.AspectRatioMode.KeepAspectRatio)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            painter.drawImage(QRectF(room.topLeft(), size), logo)
        words.setLeft(room.left() + size.width() + 16)
        bottom += size.height()
    name, _, address = letterhead.text.partition("\n")
    for text in (Text(name, words.width(), 14, True, RIGHT), Text(address, words.width(), 10, False, RIGHT)):
        text.paint(painter, words, PRINT)
        words.setTop(words.top() + text.height)
    return max(bottom, words.top()) + 10


def _paint_header(painter: QPainter, room: QRectF, heading: Patient | Heading, title: str) -> float:
    """Returns where the body starts. A name or an ID is wrapped and never cut."""
    line, notice_font = QRectF(room.x(), room.y(), room.width(), 16), font(12, bold=True)
    size = 18 if text_width(heading.title, font(18, bold=True)) < room.width() else 11
    name = Text(heading.title, room.width(), size, True, LEFT)
    name.paint(painter, line, PRINT)
    line.translate(0, name.height)
    details = Text(heading.details, room.width() - text_width(heading.notice, notice_font) - 8, align=LEFT)
    details.paint(painter, line, PRINT)
    draw_line(painter, line, heading.notice, notice_font, PRINT.warning, RIGHT)
    line.translate(0, max(details.height, 16) + 4)
    painter.fillRect(QRectF(line.x(), line.y(), line.width(), 1.2), PRINT.text)
    draw_line(painter, line.translated(0, 9), title, font(14, bold=True), PRINT.text)
    return line.y() + 32


def _paint_body(painter: QPainter, room: QRectF, body: Plot) -> None:
    scale = min(1.0, room.height() / BODY_HEIGHT)
    with saved(painter):
        painter.translate(room.topLeft())
        painter.scale(scale, scale)
        body.paint(painter, QRectF(0, 0, room.width() / scale, room.height() / scale), PRINT)


def _paint_footer(painter: QPainter, sheet: QRectF, number: int, count: int, footnote: str) -> None:
    line = QRectF(sheet.x(), sheet.bottom() - 12, sheet.width(), 12)
    painter.fillRect(QRectF(line.x(), line.y() - 4, line.width(), 0.6), PRINT.line)
    draw_line(
        painter, line.adjusted(0, 0, -70, 0), f"vfdesk {__version__} · {footnote}", font(9), PRINT.muted
    )
    draw_line(painter, line, f"Page {number} of {count}", font(9), PRINT.muted, RIGHT)
    if number == 1:
        draw_line(painter, line.translated(0, -19), RESEARCH_NOTICE, font(10, bold=True), PRINT.text)
