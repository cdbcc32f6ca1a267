"""The inbox: what arrived and could not be placed, why, and the means to file or dismiss it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QDialog, QWidget

from vfdesk.clinic.importing.candidates import ImportVerdict
from vfdesk.importing.ui.import_dialog import ImportDialog
from vfdesk.importing.ui.left_out import LeftOut
from vfdesk.pacs.clinic.inbox.inbox import Inbox, InboxItem
from vfdesk.pacs.ui.arrivals import Arrivals
from vfdesk.widgets.builders import EmptyView, button, column, label, open_dialog, row, stacked
from vfdesk.widgets.file_dialogs import confirm
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView


class InboxDialog(QDialog):
    def __init__(
        self, session: Session, arrivals: Arrivals, open_settings: Callable[[], None], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._arrivals, self._open_settings = session, arrivals, open_settings
        self.setWindowTitle(self.tr("Inbox"))
        self.resize(1100, 520)
        rows = Rows[InboxItem](
            {
                self.tr("Arrived"): lambda item: f"{item.arrived:%Y-%m-%d %H:%M}",
                self.tr("File"): lambda item: item.note.name,
                self.tr("Patient in the file"): lambda item: item.note.patient,
                self.tr("Why it waits"): lambda item: item.note.reason,
            }
        )
        self.table = RowsView(self.tr("Inbox"), rows, (135, 220, 190))
        empty = EmptyView(
            self.tr("Nothing waits"),
            self.tr(
                "A file from the watched folder or a listed sender comes here if it lacks its patient, eye "
                "or date, seems to be another person's, or cannot be read. Choose the folder in Settings."
            ),
        )
        self._stack = stacked(empty, self.table)
        self.doing, self.trouble = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.left_out = LeftOut()
        self.detail = label(wrap=True)
        self.detail.setMinimumHeight(3 * self.fontMetrics().height())
        self.file_button = button(self.tr("&File…"), self._file, primary=True)
        self.dismiss_button = button(self.tr("&Dismiss…"), self._ask_dismiss)
        settings, close = (
            button(self.tr("&Settings…"), self._to_settings),
            button(self.tr("Close"), self.accept),
        )
        foot = row(settings, None, close, self.dismiss_button, self.file_button)
        self.setLayout(
            column(self.doing, self.trouble, self._stack, self.detail, self.left_out, foot, margin=14)
        )
        self.table.selectionModel().selectionChanged.connect(self._show_chosen)
        self.table.activated.connect(self._file)
        arrivals.changed.connect(self._load)
        self._show_chosen()
        self._load()

    def _load(self) -> None:
        self.doing.setText(self._arrivals.doing or self.tr("Nothing is being watched or received."))
        self.trouble.setText("\n".join(self._arrivals.troubles[:3]))
        self.left_out.show_sentences(self._arrivals.remarks[::-1])
        self.trouble.setVisible(bool(self._arrivals.troubles))
        self._session.tasks.run(
            lambda: Inbox().items(), self._show, failed=self.detail.setText, owner=self, channel=self
        )

    def _show(self, items: list[InboxItem]) -> None:
        ids, chosen = [item.id for item in items], [item.id for item in self.table.selected()]
        if ids != [item.id for item in self.table.rows.items]:
            self.table.rows.set_items(items)
            self.table.selectRow(next((ids.index(each) for each in chosen if each in ids), 0))
            self.table.setFocus()
        self._stack.setCurrentIndex(bool(items))
        self._show_chosen()

    def _show_chosen(self) -> None:
        chosen = self.table.selected()
        self.file_button.setEnabled(bool(chosen))
        self.dismiss_button.setEnabled(bool(chosen))
        note = chosen[0].note if len(chosen) == 1 else None
        self.detail.setText(f"{note.name} ({note.origin})\n{note.reason}" if note else "")

    def _file(self) -> None:
        chosen, outcomes = self.table.selected(), list[ImportVerdict]()
        if chosen:
            dialog = ImportDialog(self._session, [item.file for item in chosen], self)
            dialog.filed.connect(outcomes.extend)
            dialog.finished.connect(lambda: self._change(lambda: Inbox().remove_filed(chosen, outcomes)))
            open_dialog(dialog)

    def _ask_dismiss(self) -> None:
        chosen = self.table.selected()
        text = (
            self.tr(
                "What a sender sent is kept nowhere else on this computer, and would have to be sent again."
            )
            if any(item.note.only_copy for item in chosen)
            else self.tr("The files in the watched folder are not touched, and will not come here again.")
        )
        question = self.tr("Delete these items from the inbox: {0:,}?").format(len(chosen))
        confirm(
            self, f"{question}\n\n{text}", self.tr("&Delete"), partial(self._change, partial(_remove, chosen))
        )

    def _change(self, work: Callable[[], object]) -> None:
        arrivals = self._arrivals
        self._session.tasks.run(work, lambda _: arrivals.recount(), in_order=True)

    def _to_settings(self) -> None:
        self.accept()
        self._open_settings()


def _remove(items: list[InboxItem]) -> None:
    for item in items:
        Inbox().remove(item)
