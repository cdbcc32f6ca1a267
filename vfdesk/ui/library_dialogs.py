"""The dialogs that show the audit trail, and restore removed patients and examinations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QDialog, QWidget

from vfdesk.library.library import Library
from vfdesk.library.records import AuditEntry
from vfdesk.widgets.builders import Choice, button, column, label, row
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView

_AUDIT_ROWS = 5000


class AuditDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle(self.tr("Audit trail"))
        self.resize(980, 540)
        rows = Rows[AuditEntry](
            {
                self.tr("Time"): lambda entry: f"{entry.at:%Y-%m-%d %H:%M:%S}",
                self.tr("User"): lambda entry: entry.user_name,
                self.tr("Patient"): lambda entry: entry.patient_id,
                self.tr("Action"): lambda entry: entry.action,
                self.tr("Detail"): lambda entry: entry.detail,
            }
        )
        self.table = RowsView(self.tr("Audit trail"), rows, (150, 90, 130, 210))
        self._own = Choice(self.tr("Show"), {False: self.tr("Whole library"), True: self.tr("Open patient")})
        self._own.buttons[True].setEnabled(session.patient_key is not None)
        self._own.chosen.connect(self._load)
        hint = label(
            self.tr("Changes and exports, newest first; the last {0:,} show.").format(_AUDIT_ROWS), "muted"
        )
        close = button(self.tr("Close"), self.accept)
        self.setLayout(column(row(self._own, None), self.table, row(hint, None, close), margin=14))
        self._load()

    def _load(self) -> None:
        key = self._session.patient_key if self._own.value() else None
        work = partial(self._session.library.audit.entries, key, _AUDIT_ROWS)
        self._session.tasks.run(work, self.table.rows.set_items, owner=self, channel="audit")


@dataclass(frozen=True, slots=True)
class _Removed:
    patient_id: str
    name: str
    what: str
    restore: Callable[[], None]


class RemovedDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle(self.tr("Removed items"))
        self.resize(760, 420)
        rows = Rows[_Removed](
            {
                self.tr("ID"): lambda item: item.patient_id,
                self.tr("Name"): lambda item: item.name,
                self.tr("Removed"): lambda item: item.what,
            }
        )
        self.table = RowsView(self.tr("Removed items"), rows, (120, 200))
        self._message = label(wrap=True)
        self.restore_button = button(self.tr("Restore"), self._restore, primary=True)
        buttons = row(None, button(self.tr("Close"), self.accept), self.restore_button)
        self.setLayout(column(self._message, self.table, buttons, margin=14))
        session.library_changed.connect(self._load)
        self._load()

    def _load(self) -> None:
        work = partial(_removed, self._session.library, self.tr("The whole patient"))
        self._session.tasks.run(work, self._show, owner=self, channel="removed")

    def _show(self, items: list[_Removed]) -> None:
        self.table.rows.set_items(items)
        self.table.selectRow(0)
        self.restore_button.setEnabled(bool(items))
        some, none = self.tr("Choose what to bring back."), self.tr("Nothing has been removed.")
        self._message.setText(some if items else none)

    def _restore(self) -> None:
        for item in self.table.selected():
            self._session.change(item.restore)


def _removed(library: Library, whole_patient: str) -> list[_Removed]:
    patients = [
        _Removed(
            p.identity.patient_id, p.identity.name, whole_patient, partial(library.patients.restore, p.key)
        )
        for p in library.patients.removed()
    ]
    return patients + [
        _Removed(
            filing.patient.identity.patient_id,
            filing.patient.identity.name,
            f"{filing.kind}, {filing.eye.value}, {filing.when} ({filing.source.name})",
            partial(library.examinations.restore, filing.key),
        )
        for filing in library.examinations.removed()
    ]
