"""Pages to a PDF. Every sheet carries the patient's identity and its number, since sheets get separated."""

import datetime as dt
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QMarginsF, QRectF
from PySide6.QtGui import QGuiApplication, QPageSize, QPainter, QPdfWriter

from vfdesk import RESEARCH_NOTICE, __version__
from vfdesk.errors import RefusalError
from vfdesk.library.records import Patient
from vfdesk.plots.palette import PRINT
from vfdesk.plots.panel import Plot
from vfdesk.plots.text import RIGHT, draw_line, draw_paragraph, font, paragraph_height, saved
from vfdesk.reports.saving import replacing

# A4 at 96 units an inch, so that plots have the proportions that they have on screen.
_SHEET = QRectF(48, 40, 698, 1043)
_DPI = 600
BODY_WIDTH, BODY_HEIGHT = _SHEET.width(), 930.0  # the least that a page's body is given


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    body: Plot


def start_qt() -> None:
    """Fonts need an application object. Without a window, it needs no display either."""
    if QGuiApplication.instance() is None:
        QGuiApplication(["vfdesk", "-platform", _headless_platform()])


def _headless_platform() -> str:
    return "windows" if sys.platform == "win32" else "offscreen"  # offscreen finds no fonts on Windows


def write_pdf(path: Path, patient: Patient, pages: Sequence[Page]) -> None:
    start_qt()
    made = dt.datetime.now()
    with replacing(path) as draft:
        writer = QPdfWriter(str(draft))
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF())
        writer.setResolution(_DPI)
        writer.setTitle("Visual field report")
        writer.setCreator(f"vfdesk {__version__}")
        with QPainter(writer) as painter:
            painter.scale(_DPI / 96, _DPI / 96)
            for number, page in enumerate(pages, start=1):
                if number > 1:
                    writer.newPage()
                top = _paint_header(painter, patient, page.title)
                with saved(painter):
                    page.body.paint(
                        painter, QRectF(_SHEET.x(), top, BODY_WIDTH, _SHEET.bottom() - 34 - top), PRINT
                    )
                _paint_footer(painter, number, len(pages), made)
        del writer  # closes the file
        if not draft.read_bytes().rstrip().endswith(b"%%EOF"):  # Qt does not report a full disk
            raise RefusalError(f"{path.name} could not be written whole", "Check that the disk has room")


def _paint_header(painter: QPainter, patient: Patient, title: str) -> float:
    """Returns where the body starts. A name is wrapped and never cut."""
    name_font = font(
        18 if paragraph_height(patient.title, font(18, True), BODY_WIDTH) < 30 else 10, bold=True
    )
    top = _SHEET.top() + draw_paragraph(painter, _SHEET, patient.title, name_font, PRINT.text) + 2
    line = QRectF(_SHEET.x(), top, BODY_WIDTH, 16)
    draw_line(painter, line, patient.details, font(12), PRINT.text)
    draw_line(painter, line, patient.notice, font(12, bold=True), PRINT.warning, RIGHT)
    painter.fillRect(QRectF(_SHEET.x(), top + 21, BODY_WIDTH, 1.2), PRINT.text)
    draw_line(painter, line.translated(0, 30), title, font(14, bold=True), PRINT.text)
    return top + 54


def _paint_footer(painter: QPainter, number: int, count: int, made: dt.datetime) -> None:
    line = QRectF(_SHEET.x(), _SHEET.bottom() - 12, BODY_WIDTH, 12)
    painter.fillRect(QRectF(line.x(), line.y() - 4, BODY_WIDTH, 0.6), PRINT.line)
    draw_line(painter, line, f"vfdesk {__version__} · made {made:%Y-%m-%d %H:%M}", font(9), PRINT.muted)
    draw_line(painter, line, f"Page {number} of {count}", font(9), PRINT.muted, RIGHT)
    if number == 1:
        draw_line(painter, line.translated(0, -19), RESEARCH_NOTICE, font(10, bold=True), PRINT.text)
