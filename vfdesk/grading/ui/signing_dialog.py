"""Signs a round's report, and saves one that was signed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from vfdesk.grading.clinic.results import Results
from vfdesk.grading.reports.package_file import safe_stem
from vfdesk.grading.reports.round_report import save_signed_report, sign_round_report
from vfdesk.library.grading.signed_reports import SignedRoundReport
from vfdesk.paper.sizes import Paper
from vfdesk.reports.signing import MAX_REASON_CHARACTERS, MAX_SIGNER_CHARACTERS, SigningRequest
from vfdesk.widgets.builders import button, column, label, named, row
from vfdesk.widgets.file_dialogs import ask_to_save
from vfdesk.widgets.session import Notice, Session
from vfdesk.widgets.tables import Rows, RowsView


class RoundSigningDialog(QDialog):
    def __init__(
        self, session: Session, results: Results, paper: Paper, identified: bool, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._results, self._options = session, results, (paper, identified)
        self._round = results.record.round
        self.setWindowTitle(self.tr("Signed report"))
        self.setMinimumWidth(680)
        columns: dict[str, Callable[[SignedRoundReport], str]] = {
            self.tr("Version"): lambda report: str(report.signature.version),
            self.tr("Signed"): lambda report: report.signature.time,
            self.tr("By"): lambda report: report.signature.signer,
            self.tr("Reason"): lambda report: report.signature.reason,
        }
        self.versions = RowsView(self.tr("Signed versions"), Rows(columns), [70, 210, 150])
        self.versions.setSelectionMode(RowsView.SelectionMode.SingleSelection)
        self.versions.setFixedHeight(130)
        self.signer = named(QLineEdit(maxLength=MAX_SIGNER_CHARACTERS), self.tr("Signer"))
        self.reason = named(QLineEdit(maxLength=MAX_REASON_CHARACTERS), self.tr("Reason"))
        self.reason.setPlaceholderText(self.tr("Why it is signed again"))
        self.problem = label(role="warning", wrap=True)
        self.copy = button(self.tr("Save this &version…"), partial(self._ask, self._save_copy))
        self.sign = button(self.tr("&Sign and save…"), partial(self._ask, self._sign), primary=True)
        self._form = QFormLayout()
        self._form.addRow(self.tr("Your &name"), self.signer)
        self._form.addRow(self.tr("&Reason"), self.reason)
        told = self.tr("The library keeps a signed report unchanged. Read it first, with Save PDF.")
        buttons = row(self.copy, None, button(self.tr("&Close"), self.reject), self.sign)
        parts = (label(told, wrap=True), self.versions, self._form, self.problem, buttons)
        self.setLayout(column(*parts, margin=14))
        self.signer.textChanged.connect(lambda text: self.sign.setEnabled(bool(text.strip())))
        self.sign.setEnabled(False)
        self._show([])
        session.tasks.run(partial(session.library.round_reports.of, self._round.key), self._show, owner=self)

    def _show(self, reports: list[SignedRoundReport]) -> None:
        self.versions.rows.set_items(reports)
        self.versions.selectRow(0)
        self._form.setRowVisible(self.reason, bool(reports))
        for widget in (self.versions, self.copy):
            widget.setVisible(bool(reports))

    def _ask(self, chosen: Callable[[Path], None]) -> None:
        name = safe_stem(self._round.name, "signed") + ".pdf"
        ask_to_save(self, self.tr("Save the signed report"), name, chosen, topic="grading")

    def _sign(self, path: Path) -> None:
        signing = SigningRequest(self.signer.text(), reason=self.reason.text())
        library = self._session.library
        self._write(path, partial(sign_round_report, library, self._results, path, signing, *self._options))

    def _save_copy(self, path: Path) -> None:
        for report in self.versions.selected():
            self._write(path, partial(save_signed_report, self._session.library, self._round, report, path))

    def _write(self, path: Path, work: Callable[[], object]) -> None:
        def saved(_result: object) -> None:
            self._session.noticed.emit(Notice(self.tr("Saved {0}").format(path), file=path))
            self.accept()

        self.setEnabled(False)
        self._session.tasks.run(work, saved, failed=self._refused, owner=self, in_order=True)

    def _refused(self, message: str) -> None:
        self.setEnabled(True)
        self.problem.setText(message)

    def reject(self) -> None:
        if self.isEnabled():  # else the report is being signed, and will answer here
            super().reject()
