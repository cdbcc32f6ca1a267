"""What is asked before a restore, and before an erasure."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from vfdesk.library.location import locate
from vfdesk.library.records import Patient
from vfdesk.safekeeping.clinic.erasing import ELSEWHERE, erase
from vfdesk.safekeeping.clinic.restoring import repair, restore
from vfdesk.safekeeping.ui.work_dialog import WorkDialog
from vfdesk.widgets.builders import button, label
from vfdesk.widgets.file_dialogs import ask_folder
from vfdesk.widgets.session import Session


class RestoreDialog(WorkDialog):
    def __init__(
        self,
        session: Session,
        path: Path,
        passphrase: str | None,
        holds: str,
        is_empty: bool,
        parent: QWidget,
    ) -> None:
        super().__init__(session, self.tr("Restore {0}").format(path.name), parent)
        self._path, self._passphrase = path, passphrase
        self.here_button = button(self.tr("&Restore"), self._restore_here, primary=True)
        self.repair_button = button(self.tr("Re&pair this library"), self._repair)
        self.folder_button = button(self.tr("Restore into a &new folder…"), self._ask_folder, primary=True)
        if holds == "patient":
            text = self.tr("This file holds one patient. They will be added to this library.")
            self.ask((label(text, wrap=True),), self.here_button)
        elif is_empty:
            text = self.tr("This library is empty, so the backup will be restored into it.")
            self.ask((label(text, wrap=True),), self.here_button)
        else:
            text = self.tr(
                "This library is in use, and a restore never replaces it.\n\n"
                "Restore the backup into a new folder, and open it with Library, Open a library. "
                "Or repair this one: "
                "that puts back originals and models that are missing or changed, and touches no record."
            )
            self.ask((label(text, wrap=True),), self.repair_button, self.folder_button)

    def _restore_here(self) -> None:
        self.start(
            self.tr("Restoring"),
            partial(restore, self._path, self.session.library, passphrase=self._passphrase),
        )

    def _repair(self) -> None:
        self.start(
            self.tr("Repairing"),
            partial(repair, self._path, self.session.library, passphrase=self._passphrase),
        )

    def _ask_folder(self) -> None:
        ask_folder(self, self.tr("Choose a folder for the restored library"), self._restore_into, "restored")

    def _restore_into(self, folder: Path) -> None:
        work = partial(
            restore,
            self._path,
            locate(str(folder)),
            originals_from=str(self.session.library.location),
            passphrase=self._passphrase,
        )
        self.start(self.tr("Restoring"), work)


class EraseDialog(WorkDialog):
    def __init__(self, session: Session, patient: Patient, parent: QWidget) -> None:
        super().__init__(session, self.tr("Erase a patient for good"), parent)
        self._patient = patient
        self.confirmation = QLineEdit()
        self.erase_button = button(self.tr("&Erase for good"), self._erase)
        self.erase_button.setEnabled(False)
        self.confirmation.textChanged.connect(
            lambda text: self.erase_button.setEnabled(text.strip() == patient.identity.patient_id)
        )
        form = QFormLayout()
        form.addRow(self.tr("Type the patient's &ID to confirm"), self.confirmation)
        warning = self.tr(
            "Their examinations, originals, estimates, histories, signed reports, grading items and audit "
            "entries will be destroyed, as will the signed reports of their grading rounds. "
            "This cannot be undone. To hide a patient, use Patient, Remove."
        )
        body = (
            label(patient.name_and_details, "strong", wrap=True),
            label(warning, "warning", wrap=True),
            label(ELSEWHERE, "muted", wrap=True),
            form,
        )
        self.ask(body, self.erase_button)
        self.confirmation.setFocus()

    def _erase(self) -> None:
        if self.session.patient_key == self._patient.key:
            self.session.open_patient(None)
        self.start(self.tr("Erasing"), partial(erase, self.session.library, self._patient))
