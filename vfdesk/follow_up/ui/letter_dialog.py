"""Draft letters to a colleague and to the patient, to edit and copy."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QTabWidget, QWidget

from vfdesk.follow_up.clinic.overview.eyes import EyeOverview
from vfdesk.follow_up.clinic.overview.letters import colleague_letter, patient_letter
from vfdesk.library.records import Patient
from vfdesk.widgets.builders import button, column, label, named, row, say
from vfdesk.widgets.file_dialogs import may_discard
from vfdesk.widgets.session import Session


class LetterDialog(QDialog):
    def __init__(
        self, session: Session, patient: Patient, eyes: Sequence[EyeOverview], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._patient_key = session, patient.key
        self.setWindowTitle(self.tr("Draft letter"))
        self.resize(720, 560)
        self.tabs, self.editors = QTabWidget(), []
        for title, write in (
            (self.tr("To a colleague"), colleague_letter),
            (self.tr("To the patient"), patient_letter),
        ):
            self.editors.append(named(QPlainTextEdit(write(patient, eyes), tabChangesFocus=True), title))
            self.tabs.addTab(self.editors[-1], title)
        self.message = label(
            self.tr("Made from the figures by fixed rules. Check it before you send it."), "muted"
        )
        self.copy_button = button(self.tr("&Copy"), self._copy, primary=True)
        buttons = row(self.message, None, button(self.tr("Close"), self.reject), self.copy_button)
        self.setLayout(column(self.tabs, buttons, margin=14))

    def reject(self) -> None:
        is_edited = any(editor.document().isModified() for editor in self.editors)
        if not is_edited or may_discard(self, self.tr("Discard your changes?")):
            super().reject()

    def _copy(self) -> None:
        """Copies the letter to the clipboard, once the audit trail has recorded that."""
        editor = self.editors[self.tabs.currentIndex()]

        def deliver(_: object) -> None:
            QApplication.clipboard().setText(editor.toPlainText())
            editor.document().setModified(False)
            say(self.message, self.tr("The letter is on the clipboard."), "muted")

        record = partial(self._session.library.audit.record_export, self._patient_key, "copied a letter")
        failed = partial(say, self.message, role="warning")
        self._session.tasks.run(record, deliver, failed=failed, owner=self, in_order=True)
