"""Sending a document to a printer."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPageLayout
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QDialog, QWidget

from vfdesk.errors import RefusalError
from vfdesk.reports.pages import Document
from vfdesk.reports.saving import RecordExport


def ask_printer(parent: QWidget, document: Document, chosen: Callable[[QPrinter], object]) -> None:
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(document.stationery.document_title)  # print queues are public, and keep logs
    printer.setPageSize(document.page_size)
    printer.setPageOrientation(QPageLayout.Orientation.Portrait)
    printer.setFullPage(True)  # the sheets have margins of their own
    dialog = QPrintDialog(printer, parent)
    dialog.setMinMax(1, len(document.pages))
    dialog.accepted.connect(lambda: chosen(printer))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    QDialog.open(dialog)  # its own `open` wants a slot by name


def print_document(printer: QPrinter, document: Document, record: RecordExport) -> None:
    """On any thread. Where the system cannot make copies or pick pages itself, that is done here."""
    indices, ranges = list(range(len(document.pages))), printer.pageRanges()
    if printer.printRange() == QPrinter.PrintRange.PageRange and not ranges.isEmpty():
        indices = [index for index in indices if ranges.contains(index + 1)]
    if not indices:
        raise RefusalError(f"The report has only {len(document.pages)} pages", "Choose among those")
    if printer.pageOrder() == QPrinter.PageOrder.LastPageFirst:
        indices.reverse()
    record()  # first, since a sheet cannot be taken back
    document.paint_sheets(printer, indices * (1 if printer.supportsMultipleCopies() else printer.copyCount()))
    if printer.printerState() == QPrinter.PrinterState.Error:
        raise RefusalError("The printer did not take the report", "Check it, or choose another")
