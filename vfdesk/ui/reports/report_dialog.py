"""The report beside its choices. What is saved, printed or signed is what the preview shows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QPageLayout
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.clinic.letterhead import Letterhead
from vfdesk.errors import RefusalError
from vfdesk.library.records import Chart
from vfdesk.library.signed_reports import SignedReport
from vfdesk.paper.pages import Document
from vfdesk.paper.saving import RecordExport
from vfdesk.paper.scope import report_scope
from vfdesk.paper.sizes import Paper
from vfdesk.phrases import phrase
from vfdesk.progress import Progress
from vfdesk.reports import signing
from vfdesk.reports.choices import OVERVIEW, ReportChoices
from vfdesk.reports.measured_export import file_stem
from vfdesk.reports.patient_report import ReportDraft, save_document
from vfdesk.ui.reports.choices_form import ChoicesForm
from vfdesk.ui.reports.letterhead_dialog import LetterheadDialog
from vfdesk.ui.reports.preview import Preview
from vfdesk.widgets.builders import button, column, container, label, open_dialog, row, say
from vfdesk.widgets.file_dialogs import PDF, ask_to_save, may_discard
from vfdesk.widgets.preferences import window_settings
from vfdesk.widgets.session import Notice, Session
from vfdesk.widgets.status import TaskProgress


def usual_paper() -> Paper:
    """The paper that this workstation last used. It is not in `Preferences`, which load before reports do."""
    return Paper.LETTER if window_settings().value("paper") == Paper.LETTER.value else Paper.A4


def remember_paper(paper: Paper) -> None:
    window_settings().setValue("paper", paper.value)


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
    """Prints from any thread. If the system cannot make copies or pick pages, that is done here."""
    indices, ranges = list(range(len(document.pages))), printer.pageRanges()
    if printer.printRange() == QPrinter.PrintRange.PageRange and not ranges.isEmpty():
        indices = [index for index in indices if ranges.contains(index + 1)]
    if not indices:
        raise RefusalError(phrase("The report has only {} pages", len(document.pages)), "Choose among those")
    if printer.pageOrder() == QPrinter.PageOrder.LastPageFirst:
        indices.reverse()
    record()  # first, since a sheet cannot be taken back
    document.paint_sheets(printer, indices * (1 if printer.supportsMultipleCopies() else printer.copyCount()))
    if printer.printerState() == QPrinter.PrinterState.Error:
        raise RefusalError("The printer did not take the report", "Check it, or choose another")


class ReportDialog(QDialog):
    def __init__(
        self,
        session: Session,
        chart: Chart,
        parent: QWidget,
        corrects: SignedReport | None = None,
        then_print: bool = False,
    ) -> None:
        super().__init__(parent)
        self._session, self._chart, self._corrects, self._then_print = session, chart, corrects, then_print
        start, when = (
            signing.starting_point(chart, corrects)
            if corrects
            else (ReportChoices((OVERVIEW,), usual_paper()), None)
        )
        self._when, self._kept_comment = when or session.when, start.comment
        self._draft: ReportDraft | None = None
        self._signed: SignedReport | None = None
        self._busy = False
        self.form, self.preview = ChoicesForm(chart.eyes, start, corrects is None), Preview(session)
        self.signer = QLineEdit(maxLength=signing.MAX_SIGNER_CHARACTERS, placeholderText=self.tr("Your name"))
        self.reason = QLineEdit(
            maxLength=signing.MAX_REASON_CHARACTERS, placeholderText=self.tr("What was wrong")
        )
        self.message = label(wrap=True)
        self.sign_button = button(self.tr("Si&gn"), self._sign)
        self.print_button = button(self.tr("Print…"), self._ask_printer)
        self.save_button = button(self.tr("Save PDF…"), self._ask_file, primary=True)
        self._lay_out()
        self.form.changed.connect(self._compose)
        self.form.privacy_changed.connect(self._gather)
        self.form.letterhead_wanted.connect(self._edit_letterhead)
        self.finished.connect(lambda: session.tasks.cancel(self))
        self._gather()

    def reject(self) -> None:
        is_kept = self.form.comment.toPlainText().strip() in ("", self._kept_comment.strip())
        if not self._busy and (is_kept or may_discard(self, self.tr("Discard your comment?"))):
            super().reject()

    def _lay_out(self) -> None:
        edition = self._corrects and self._corrects.signature.edition.lower()
        self.setWindowTitle(self.tr("Correct {0}").format(edition) if edition else self.tr("Report"))
        self.resize(QSize(1220, 940).boundedTo(self.screen().availableSize() - QSize(40, 50)))
        for each, keys in ((self.print_button, "Ctrl+P"), (self.save_button, "Ctrl+S")):
            each.setShortcut(QKeySequence(keys))
            each.setToolTip(keys)
        signature, signer = QFormLayout(), label(self.tr("Sig&ner"))
        signer.setBuddy(self.signer)
        if self._corrects:
            signature.addRow(self.tr("&Reason"), self.reason)
        signature.addRow(signer, row(self.signer, self.sign_button))
        self.message.setMinimumHeight(3 * self.fontMetrics().height())
        buttons = row(button(self.tr("Close"), self.reject), None, self.print_button, self.save_button)
        side = container(
            column(self.form, signature, self.message, TaskProgress(self._session.tasks), buttons)
        )
        side.setFixedWidth(370)
        self.setLayout(row(side, self.preview, spacing=14, margin=14))

    def _gather(self) -> None:
        session, privacy = self._session, self.form.privacy()
        shown = (self._chart, self._when, session.preferred, session.field_style)

        def work(progress: Progress) -> ReportDraft:
            return ReportDraft.of(report_scope(session.models, *shown, progress, privacy))

        self._draft = None
        self._show_nothing(self.tr("Making the pages…"))
        stopped = partial(self._stopped, privacy)
        session.tasks.run_long(
            self.tr("Report"),
            work,
            self._drafted,
            failed=self._show_nothing,
            cancelled=stopped,
            owner=self,
            channel=self,
        )

    def _stopped(self, privacy: Privacy) -> None:
        if self._draft is None and privacy is self.form.privacy():
            self._show_nothing(self.tr("Stopped. Open the report again to make its pages."))

    def _drafted(self, draft: ReportDraft) -> None:
        self._draft = draft
        self.form.offer_sections(draft.filled_sections)
        self._compose()
        if self._then_print:
            self._then_print = False
            self._ask_printer()

    def _compose(self) -> None:
        if self._draft:
            try:
                self.preview.show_document(self._draft.document(self.form.choices(), corrects=self._corrects))
            except RefusalError as refusal:
                self.preview.show_message(str(refusal))
            hidden = self.tr("The comment, the letterhead and the signature are left out.")
            self._say(hidden if self.form.privacy().hides_identity else "")

    def _show_nothing(self, why: str) -> None:
        self.preview.show_message(why)
        self._say("")

    def _say(self, text: str, problem: bool = False) -> None:
        say(self.message, text, "warning" if problem else "muted")
        ready, is_open = self.preview.document is not None and not self._busy, self._signed is None
        self.form.setEnabled(is_open and not self._busy)
        for each in (self.print_button, self.save_button):  # unsigned, a correction replaces nothing
            each.setEnabled(ready and not (self._corrects and is_open))
        for line in (self.signer, self.reason):
            line.setEnabled(is_open and not self.form.privacy().hides_identity)
        self.sign_button.setEnabled(ready and self.signer.isEnabled())

    def _edit_letterhead(self) -> None:
        def changed(letterhead: Letterhead) -> None:
            self._draft = self._draft and replace(self._draft, letterhead=letterhead)
            self._compose()

        if self._draft:
            open_dialog(LetterheadDialog(self._session, self._draft.letterhead, changed, self))

    def _do(self, doing: str, work: Callable[[], Any], done: Callable[[Any], str]) -> None:
        def ended(text: str, problem: bool = False) -> None:
            self._busy = False
            if not (problem or self.form.privacy().hides_identity):
                self._kept_comment = self.form.comment.toPlainText()
            self._say(text, problem)

        remember_paper(self.form.paper.value())
        self._busy = True
        self._say(doing)
        failed = partial(ended, problem=True)
        self._session.tasks.run(
            work, lambda result: ended(done(result)), failed=failed, owner=self, in_order=True
        )

    def _sign(self) -> None:
        def signed(result: tuple[SignedReport, Document]) -> str:
            self._signed = result[0]
            self.preview.show_document(result[1])
            return self.tr("{0} is signed, and kept under File, Signed reports.").format(
                result[0].signature.edition
            )

        assert self._draft is not None
        asked = signing.SigningRequest(self.signer.text(), self._corrects, self.reason.text())
        self._do(self.tr("Signing…"), partial(signing.sign, self._draft, self.form.choices(), asked), signed)

    def _ask_file(self) -> None:
        assert self._draft is not None
        name = f"{file_stem(self._draft.scope.chart.patient)}_report.pdf"
        ask_to_save(self, self.tr("Save the report"), name, self._save, PDF)

    def _save(self, path: Path) -> None:
        def saved(_: object) -> str:
            self._session.noticed.emit(Notice(text := self.tr("Saved {0}").format(path), file=path))
            return text

        assert self._draft is not None and self.preview.document is not None
        work = partial(save_document, path, self._draft.scope, self.preview.document)
        if self._signed:
            work = partial(signing.save_signed, self._session.library, self._signed, path)
        self._do(self.tr("Saving…"), work, saved)

    def _ask_printer(self) -> None:
        if self.preview.document:
            ask_printer(self, self.preview.document, partial(self._print, self.preview.document))

    def _print(self, document: Document, printer: QPrinter) -> None:
        assert self._draft is not None
        scope, where = self._draft.scope, printer.outputFileName() or printer.printerName()
        record = partial(scope.record_export, f"report printed to {where}")
        work = partial(print_document, printer, document, record)
        self._do(self.tr("Printing…"), work, lambda _: self.tr("Sent to {0}").format(where))
