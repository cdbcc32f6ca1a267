"""The menu bar. Every item's place is decided here, and its dialog is imported on first use."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMessageBox, QTabBar

from vfdesk import RESEARCH_NOTICE
from vfdesk.edition import version_text
from vfdesk.pacs.ui.menu import PacsMenu
from vfdesk.plots.translation import translated
from vfdesk.safekeeping.ui.actions import Safekeeping
from vfdesk.ui.accounts.actions import AccountActions
from vfdesk.ui.patients.commands import PatientCommands
from vfdesk.widgets.builders import action, open_dialog
from vfdesk.widgets.copy_plot import copy_chosen_plot
from vfdesk.widgets.session import Session

if TYPE_CHECKING:
    from vfdesk.ui.help_window import HelpWindow


class Menus(QObject):
    settings_asked = Signal()

    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        *,
        patients: PatientCommands,
        accounts: AccountActions,
        pacs: PacsMenu,
        switcher: QTabBar,
        undo: QAction,
    ) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.help: HelpWindow | None = None
        # The Settings dialog has a button for each of these.
        self.clinic_settings: dict[str, Callable[[], object]] = {
            self.tr("L&etterhead…"): self._open_letterhead,
            self.tr("&Norms…"): self._open_norms,
            self.tr("P&ACS…"): pacs.open_settings,
            self.tr("Li&brary…"): accounts.ask_library,
        }
        leave = action(self, self.tr("&Quit"), window.close, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)
        self._add(
            self.tr("&File"),
            patients.importing,
            patients.entering,
            patients.reporting,
            patients.exporting,
            [leave],
        )
        copy = action(self, self.tr("&Copy plot"), partial(copy_chosen_plot, session), "Ctrl+C")
        settings = action(self, self.tr("&Settings…"), self.settings_asked.emit, "Ctrl+,")
        settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        self._add(self.tr("&Edit"), [undo, copy], [settings])
        workspaces = [
            action(self, switcher.tabText(i), partial(switcher.setCurrentIndex, i), keys)
            for i, keys in enumerate(("Ctrl+Shift+P", "Ctrl+Shift+G", "Ctrl+Shift+M"))
        ]
        self._add(self.tr("&View"), workspaces, patients.tabs)
        self._add(self.tr("&Patient"), patients.managing, patients.moving, patients.examples)
        self._add_library_menu(accounts)
        window.menuBar().addMenu(pacs)
        manual = action(self, self.tr("&Manual"), partial(self.open_help, "guide/start.md"), "F1")
        keys = action(self, self.tr("&Keys"), partial(self.open_help, "guide/start.md#keys"), "Shift+F1")
        self._add(self.tr("&Help"), [manual, keys], [action(self, self.tr("&About vfdesk"), self._about)])

    def _add_library_menu(self, accounts: AccountActions) -> None:
        safekeeping = Safekeeping(self._session, self._window)
        self._add(
            self.tr("&Library"),
            accounts.actions,
            [
                action(self, self.tr("&Norms…"), self._open_norms),
                action(self, self.tr("&Letterhead…"), self._open_letterhead),
            ],
            [
                action(self, self.tr("&Removed items…"), self._open_removed),
                action(self, self.tr("&Audit trail…"), self._open_audit),
            ],
            safekeeping.of_library,
            safekeeping.of_patient,
        )

    def _add(self, title: str, *groups: Sequence[QAction]) -> None:
        menu = self._window.menuBar().addMenu(title)
        for place, group in enumerate(groups):
            if place:
                menu.addSeparator()
            menu.addActions(group)

    def open_help(self, page: str) -> None:
        from vfdesk.ui.help_window import HelpWindow

        self.help = self.help or HelpWindow(self._session.tasks, self._window)
        self.help.open_page(page)

    def _open_letterhead(self) -> None:
        from vfdesk.clinic.letterhead import Letterhead, stored_letterhead
        from vfdesk.ui.reports.letterhead_dialog import LetterheadDialog

        def edit(letterhead: Letterhead) -> None:
            open_dialog(LetterheadDialog(self._session, letterhead, lambda _: None, self._window))

        self._session.tasks.run(partial(stored_letterhead, self._session.library), edit, owner=self)

    def _open_norms(self) -> None:
        from vfdesk.widgets.norms_dialog import NormsDialog

        open_dialog(NormsDialog(self._session, self._window))

    def _open_removed(self) -> None:
        from vfdesk.ui.library_dialogs import RemovedDialog

        open_dialog(RemovedDialog(self._session, self._window))

    def _open_audit(self) -> None:
        from vfdesk.ui.library_dialogs import AuditDialog

        open_dialog(AuditDialog(self._session, self._window))

    def _about(self) -> None:
        about = QMessageBox(self._window)
        about.setWindowTitle(self.tr("About vfdesk"))
        about.setTextFormat(Qt.TextFormat.PlainText)
        about.setIconPixmap(self._window.windowIcon().pixmap(56))
        about.setText(
            self.tr(
                "{0}\n\n{1} An estimated field is a model's reading of an image, and does not "
                "replace perimetry.\n\nLibrary: {2}\n\nApache License 2.0. Built with Qt, under the LGPL 3."
            ).format(version_text(), translated(RESEARCH_NOTICE), self._session.library.location)
        )
        open_dialog(about)
