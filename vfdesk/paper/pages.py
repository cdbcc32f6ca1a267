"""Paints pages onto sheets. Each sheet says whom it is about and has a number, as sheets get separated."""

import datetime as dt
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QGuiApplication,
    QImage,
    QPagedPaintDevice,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)

from vfdesk import RESEARCH_NOTICE, __version__
from vfdesk.clinic.letterhead import Letterhead
from vfdesk.errors import RefusalError
from vfdesk.library.records import Patient
from vfdesk.paper.saving import replacing
from vfdesk.paper.sizes import Paper
from vfdesk.paper.text_flow import Text
from vfdesk.phrases import phrase
from vfdesk.plots.glyphs import watching_for_missing
from vfdesk.plots.hidden_images import WithholdingPainter
from vfdesk.plots.palette import PRINT
from vfdesk.plots.panel import Plot
from vfdesk.plots.text import LEFT, RIGHT, draw_line, font, saved, text_width

# 96 units an inch, so that plots have the proportions that they have on screen.
_UNITS_PER_INCH, _DPI = 96, 600
_MARGINS = QMarginsF(48, 40, 48, 40)
_LOGO_WIDTH, _LOGO_HEIGHT = 200, 52
BODY_WIDTH, BODY_HEIGHT = 698.0, 930.0  # the least that a page's body is given; it shrinks to fit the sheet
_SPELT_OUT = "A code in square brackets stands for a character for which the computer had no font."
_PAGE_SIZES = {Paper.A4: QPageSize.PageSizeId.A4, Paper.LETTER: QPageSize.PageSizeId.Letter}


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    body: Plot


@dataclass(frozen=True, slots=True)
class Heading:
    """The top of every sheet, in a report that names no patient."""

    title: str
    details: str = ""
    notice: str = ""


@dataclass(frozen=True, slots=True)
class Stationery:
    paper: Paper = Paper.A4
    letterhead: Letterhead = field(default_factory=Letterhead)  # on the first sheet
    document_title: str = "Visual field report"  # in the file's metadata, so never a patient's name
    footnote: str = field(default_factory=lambda: phrase("made {:%Y-%m-%d %H:%M}", dt.datetime.now()))
    shows_images: bool = True


def start_qt() -> None:
    """Starts Qt if need be, since fonts need an application object. No display is needed."""
    if QGuiApplication.instance() is None:
        platform = "windows" if sys.platform == "win32" else "offscreen"  # which finds no fonts on Windows
        QGuiApplication(["vfdesk", "-platform", platform])


@dataclass(frozen=True, slots=True)
class Document:
    """Pages that are painted alike for the file, the preview and the printer, on any thread."""

    heading: Patient | Heading
    pages: Sequence[Page]
    stationery: Stationery

    @property
    def page_size(self) -> QPageSize:
        return QPageSize(_PAGE_SIZES[self.stationery.paper])

    @property
    def size(self) -> QSizeF:
        return self.page_size.size(QPageSize.Unit.Inch) * _UNITS_PER_INCH

    def pdf(self) -> bytes:
        start_qt()
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setPageSize(self.page_size)
        writer.setPageMargins(QMarginsF())
        writer.setResolution(_DPI)
        writer.setTitle(self.stationery.document_title)
        writer.setCreator(phrase("vfdesk {}", __version__))
        self.paint_sheets(writer, range(len(self.pages)))
        return bytes(buffer.data().data())

    def write(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self.pdf())

    def picture(self, index: int, width_px: int) -> QImage:
        image = QImage((self.size * (width_px / self.size.width())).toSize(), QImage.Format.Format_RGB32)
        image.fill(PRINT.window)
        with self._painter(image) as painter:
            self._paint_sheet(painter, index)
        return image

    def paint_sheets(self, device: QPagedPaintDevice, indices: Sequence[int]) -> None:
        with self._painter(device) as painter:
            if not painter.isActive():
                raise RefusalError("The printer did not take the report", "Check it, or choose another")
            for place, index in enumerate(indices):
                if place:
                    device.newPage()
                with saved(painter):
                    self._paint_sheet(painter, index)

    def _painter(self, device: QPaintDevice) -> QPainter:
        return QPainter(device) if self.stationery.shows_images else WithholdingPainter(device)

    def _paint_sheet(self, painter: QPainter, index: int) -> None:
        device, stationery, page = painter.device(), self.stationery, self.pages[index]
        scale = min(device.width() / self.size.width(), device.height() / self.size.height())
        painter.scale(scale, scale)
        sheet = QRectF(QPointF(), self.size).marginsRemoved(_MARGINS)
        room = sheet.adjusted(0, 0, 0, -34)
        with watching_for_missing() as spelt:
            if index == 0 and stationery.letterhead:
                room.setTop(_paint_letterhead(painter, room, stationery.letterhead))
            room.setTop(_paint_header(painter, room, self.heading, page.title))
            _paint_body(painter, room, page.body)
            _paint_footer(painter, sheet, index + 1, len(self.pages), stationery.footnote)
        if spelt:
            above = QRectF(sheet.x(), sheet.y() - 16, sheet.width(), 14)
            draw_line(painter, above, _SPELT_OUT, font(10, bold=True), PRINT.warning)


def _paint_letterhead(painter: QPainter, room: QRectF, letterhead: Letterhead) -> float:
    """Returns where the header starts."""
    logo, words, bottom = QImage.fromData(letterhead.logo_png), QRectF(room), room.top()
    if not logo.isNull():
        size = logo.size().toSizeF().scaled(_LOGO_WIDTH, _LOGO_HEIGHT, Qt.AspectRatioMode.KeepAspectRatio)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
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
        painter,
        line.adjusted(0, 0, -70, 0),
        phrase("vfdesk {} · {}", __version__, footnote),
        font(9),
        PRINT.muted,
    )
    draw_line(painter, line, phrase("Page {} of {}", number, count), font(9), PRINT.muted, RIGHT)
    if number == 1:
        draw_line(painter, line.translated(0, -19), RESEARCH_NOTICE, font(10, bold=True), PRINT.text)
