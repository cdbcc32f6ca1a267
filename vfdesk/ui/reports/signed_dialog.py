"""A patient's signed reports."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QAbstractItemView, QDialog, QWidget

from vfdesk.library.records import Chart
from vfdesk.library.signed_reports import SignedReport
from vfdesk.reports.measured_export import file_stem
from vfdesk.reports.signing import save_signed
from vfdesk.ui.reports.opened_copies import copy_to_open
from vfdesk.ui.reports.report_dialog import ReportDialog
from vfdesk.widgets.builders import button, column, label, open_dialog, row
from vfdesk.widgets.file_dialogs import PDF, ask_to_save
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView


class SignedDialog(QDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._chart = session, chart
        self.setWindowTitle(self.tr("Signed reports"))
        self.resize(1000, 440)
        rows = Rows[SignedReport](
            {
                self.tr("Report"): lambda each: each.signature.edition,
                self.tr("State"): lambda each: self.tr("Replaced") if each.replaced else self.tr("Current"),
                self.tr("Visit"): lambda each: each.choices["visit"] or "",
                self.tr("Signed"): lambda each: f"{each.signature.signed_at:%Y-%m-%d %H:%M}",
                self.tr("Signer"): lambda each: each.signature.signer,
                self.tr("Account"): lambda each: each.signature.user_name,
                self.tr("Reason for the correction"): lambda each: each.signature.reason,
            }
        )
        self.table = RowsView(self.tr("Signed reports"), rows, (150, 80, 95, 135, 170, 100))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self.table.activated.connect(lambda _: self._open())
        self.message = label(role="muted", wrap=True)
        self.correct_button = button(self.tr("&Correct…"), self._correct)
        self.copy_button = button(self.tr("&Save a copy…"), self._ask_copy)
        self.open_button = button(self.tr("&Open"), self._open, primary=True)
        close = button(self.tr("Close"), self.accept)
        who = (
            label(chart.patient.title, "heading", wrap=True),
            label(chart.patient.details, "muted", wrap=True),
        )
        buttons = row(close, None, self.correct_button, self.copy_button, self.open_button)
        self.setLayout(column(*who, self.table, self.message, buttons, margin=14))
        self._enable()
        self._load()

    def _load(self) -> None:
        work = partial(self._session.library.signed_reports.of, self._chart.patient.key)
        self._session.tasks.run(work, self._show, failed=self.message.setText, owner=self)

    def _show(self, reports: list[SignedReport]) -> None:
        self.table.rows.set_items(reports)
        self.table.selectRow(0)
        self.table.setFocus()
        some = self.tr("A signed report never changes. A correction is a new version, and the old one stays.")
        self.message.setText(some if reports else self.tr("There are none yet. Sign one under File, Report."))

    def _enable(self) -> None:
        chosen = self.table.selected()
        self.correct_button.setEnabled(bool(chosen) and not chosen[0].replaced)
        for each in (self.copy_button, self.open_button):
            each.setEnabled(bool(chosen))

    def _open(self) -> None:
        def copied(path: Path) -> None:
            if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
                self.message.setText(self.tr("No PDF viewer was found. Install one, or save a copy."))

        for report in self.table.selected():
            work = partial(copy_to_open, self._session.library, report)
            self._session.tasks.run(work, copied, failed=self.message.setText, owner=self)

    def _ask_copy(self) -> None:
        [report] = self.table.selected()

        def save(path: Path) -> None:
            work, text = partial(save_signed, self._session.library, report, path), self.tr("Saved {0}")
            say = self.message.setText
            self._session.tasks.run(
                work, lambda _: say(text.format(path)), failed=say, owner=self, in_order=True
            )

        stem = (
            f"{file_stem(self._chart.patient)}_report_{report.signature.number}_v{report.signature.version}"
        )
        ask_to_save(self, self.tr("Save a copy"), f"{stem}.pdf", save, PDF)

    def _correct(self) -> None:
        dialog = ReportDialog(self._session, self._chart, self, corrects=self.table.selected()[0])
        dialog.finished.connect(self._load)
        open_dialog(dialog)
