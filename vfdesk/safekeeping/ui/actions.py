"""The menu items that check, back up and restore the library, and export or erase the open patient."""

import datetime as dt
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from vfdesk.library.roles import Role
from vfdesk.widgets.builders import action, open_dialog
from vfdesk.widgets.file_dialogs import ask_to_open, ask_to_save
from vfdesk.widgets.session import Session

if TYPE_CHECKING:
    from vfdesk.safekeeping.clinic.checking import CheckOutcome
    from vfdesk.safekeeping.ui.work_dialog import Work


class Safekeeping(QObject):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self._kinds = [self.tr("Archives (*.zip)"), self.tr("All files (*)")]
        self.of_library = [
            action(self, self.tr("&Check…"), self._check),
            action(self, self.tr("&Back up…"), self._ask_backup),
            action(self, self.tr("Res&tore a backup or a patient…"), self._ask_restore),
        ]
        self.of_patient = [
            action(self, self.tr("E&xport the open patient whole…"), self._ask_export),
            action(self, self.tr("&Merge another chart into the open one…"), self._ask_merge),
            action(self, self.tr("Erase the open patient for &good…"), self._ask_erase),
        ]
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        role, has_patient = self._session.library.database.user.role, self._session.chart is not None
        (check, backup, restore), (export, merge, erase) = self.of_library, self.of_patient
        for each in (check, backup):
            each.setEnabled(role is not Role.GRADER)
        export.setEnabled(has_patient)
        restore.setEnabled(role is Role.ADMINISTRATOR)
        for each in (merge, erase):
            each.setEnabled(role is Role.ADMINISTRATOR and has_patient)

    def _check(self) -> None:
        from vfdesk.safekeeping.clinic.checking import check_library

        self._run(
            self.tr("Check the library"), self.tr("Checking"), partial(check_library, self._session.library)
        )

    def _ask_backup(self) -> None:
        from vfdesk.safekeeping.clinic.backups import back_up

        work, name = partial(back_up, self._session.library), f"vfdesk-{dt.date.today()}.zip"
        self._ask_archive(self.tr("Back up the library"), self.tr("Backing up"), name, work)

    def _ask_export(self) -> None:
        from vfdesk.reports.measured_export import file_stem
        from vfdesk.safekeeping.reports import export_patient

        assert self._session.chart is not None
        title, patient = self.tr("Export a patient whole"), self._session.chart.patient
        work = partial(export_patient, self._session.library, patient.key)
        self._ask_archive(title, self.tr("Exporting"), f"{file_stem(patient)}_whole.zip", work)

    def _ask_merge(self) -> None:
        from vfdesk.safekeeping.ui.merge_dialog import MergeDialog

        assert self._session.chart is not None
        open_dialog(MergeDialog(self._session, self._session.chart.patient, self._parent))

    def _ask_archive(self, title: str, doing: str, name: str, work: "Callable[..., CheckOutcome]") -> None:
        from vfdesk.widgets.passphrase_dialogs import EncryptDialog

        def write(path: Path, passphrase: str | None) -> None:
            self._run(title, doing, partial(work, path, overwrite=True, passphrase=passphrase))

        def propose(path: Path) -> None:
            open_dialog(EncryptDialog(path, partial(write, path), self._parent))

        ask_to_save(self._parent, title, name, propose, self._kinds, "archive")

    def _ask_restore(self) -> None:
        from vfdesk.library.restoring import is_empty
        from vfdesk.safekeeping.clinic.restoring import archive_holds
        from vfdesk.safekeeping.ui.dialogs import RestoreDialog
        from vfdesk.widgets.passphrase_dialogs import run_with_passphrase

        session = self._session

        def look(path: Path) -> None:
            run_with_passphrase(
                self._parent,
                session.tasks,
                path,
                lambda passphrase: (
                    passphrase,
                    archive_holds(path, passphrase),
                    is_empty(session.library.database),
                ),
                lambda found: open_dialog(RestoreDialog(session, path, *found, self._parent)),
            )

        ask_to_open(self._parent, self.tr("Restore a backup or a patient"), look, self._kinds, "archive")

    def _ask_erase(self) -> None:
        from vfdesk.safekeeping.ui.dialogs import EraseDialog

        if self._session.chart:
            open_dialog(EraseDialog(self._session, self._session.chart.patient, self._parent))

    def _run(self, title: str, doing: str, work: "Work") -> None:
        from vfdesk.safekeeping.ui.work_dialog import WorkDialog

        dialog = WorkDialog(self._session, title, self._parent)
        open_dialog(dialog)
        dialog.start(doing, work)
