"""Starting the window."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, Qt, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QMessageBox

from vfdesk.errors import RefusalError, explained
from vfdesk.library.backend import SignInError
from vfdesk.library.library import Library
from vfdesk.library.location import locate
from vfdesk.library.lost_library import LostLibraryError
from vfdesk.log import announcers, log_event
from vfdesk.ui.accounts.desktop import Desktop
from vfdesk.ui.idle_imports import IdleImports
from vfdesk.ui.language import load_language
from vfdesk.ui.reports.opened_copies import remove_opened_copies
from vfdesk.widgets.preferences import Preferences
from vfdesk.widgets.tasks import Tasks
from vfdesk.widgets.theme import apply_theme

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def _start() -> QApplication:
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        # Qt would abort the process.
        raise RefusalError(
            "There is no display to open the window on", "See `vfdesk --help` for the commands"
        )
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler waits for Qt's event loop to end
    Tasks.favour_drawing()
    application = QApplication(["vfdesk"])
    qInstallMessageHandler(_log_qt)  # only now: a user must be able to read why Qt could not start
    load_language(Preferences.saved().language)
    return application


def _log_qt(kind: QtMsgType, context: QMessageLogContext, _text: str) -> None:
    """Logs only the kind of a message, since Qt's texts quote the names of files."""
    if kind not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg):
        log_event(f"{kind.name} from Qt, {context.category}")


@contextmanager
def _showing_refusal() -> Iterator[None]:
    try:
        yield
    except RefusalError as refusal:
        if QApplication.platformName() != "offscreen":  # started from an icon, there is no terminal to read
            box = QMessageBox(QMessageBox.Icon.Critical, "vfdesk", str(refusal))
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.exec()
        raise


def import_when_idle(desktop: Desktop) -> IdleImports:
    return IdleImports(desktop.window.session.tasks)


def run_package_window(package: str) -> int:
    """Grades a package. No library is opened or made."""
    from vfdesk.grading.ui.package_window import PackageWindow, unlock_package

    application = _start()
    with _showing_refusal():
        sitting = unlock_package(Path(package))
    if sitting is None:
        return 0
    window = PackageWindow(Path(package), sitting)
    window.show()
    return application.exec()


def run_window(library_location: str | None, opened: Callable[[Desktop], object] = import_when_idle) -> int:
    application = _start()
    library = _first_library(library_location, application.platformName() != "offscreen")
    remove_opened_copies()  # those of a run that was killed
    application.aboutToQuit.connect(remove_opened_copies)
    with closing(Desktop(library)) as desktop:
        announcers.append(lambda text: desktop.window.session.tell(text))

        def show_error(
            _type: type[BaseException], error: BaseException, _trace: TracebackType | None
        ) -> None:
            if isinstance(error, Exception):
                desktop.window.session.complain(explained(error))

        sys.excepthook = show_error
        opened(desktop)
        return application.exec()


def _first_library(text: str | None, can_ask: bool) -> Library:
    """Opens the library, or asks for one in a dialog: a program started from an icon has no terminal."""
    location = None
    try:
        return Library(location := locate(text))
    except RefusalError as refusal:
        if not can_ask:
            raise
        from vfdesk.ui.accounts.open_dialog import OpenLibraryDialog

        apply_theme(Preferences.saved().theme)
        chosen: list[Library] = []
        dialog = OpenLibraryDialog(
            location,
            problem=f"{refusal.cause}." if isinstance(refusal, SignInError) else str(refusal),
            is_lost=isinstance(refusal, LostLibraryError),
        )
        dialog.opened.connect(chosen.append)
        dialog.exec()
        if not chosen:
            raise
        return chosen[0]
