"""Holds the one open window, and replaces it when the library or the user changes."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication

from vfdesk.library.library import Library
from vfdesk.library.recent_libraries import remember_library
from vfdesk.library.roles import Role
from vfdesk.ui.main_window import MainWindow

if TYPE_CHECKING:
    from vfdesk.ui.accounts.grader_window import GraderWindow


class Desktop(QObject):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self.window = self._window_on(library)
        self.window.show()

    def close(self) -> None:
        self.window.session.library.close()

    def _window_on(self, library: Library) -> "MainWindow | GraderWindow":
        window: MainWindow | GraderWindow
        if library.user.role is Role.GRADER:
            from vfdesk.ui.accounts import grader_window

            window = grader_window.GraderWindow(library)
        else:
            window = MainWindow(library)
        # Queued, so that the dialog which asked has closed before its window does.
        window.accounts.opened.connect(self._switch, Qt.ConnectionType.QueuedConnection)
        return window

    def _switch(self, library: Library) -> None:
        old = self.window
        QGuiApplication.setQuitOnLastWindowClosed(False)
        if old.close():  # first, so that it has freed any port or folder that it was listening on
            old.session.library.close()
            self.window = self._window_on(library)
            self.window.restoreGeometry(old.saveGeometry())
            self.window.show()
            old.deleteLater()
        else:
            library.close()
            remember_library(str(old.session.library.location))
        QGuiApplication.setQuitOnLastWindowClosed(True)
