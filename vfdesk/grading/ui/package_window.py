"""Grades a package on a machine that has no library."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QMainWindow

from vfdesk.formats.encryption import is_encrypted
from vfdesk.grading.clinic.packages import open_package, results_path
from vfdesk.grading.clinic.sitting import Sitting
from vfdesk.grading.ui.sitting_view import SittingView
from vfdesk.paths import RESOURCES
from vfdesk.widgets.passphrase_dialogs import UnlockDialog
from vfdesk.widgets.preferences import Preferences
from vfdesk.widgets.tasks import Tasks
from vfdesk.widgets.theme import apply_theme


def farewell(package: Path) -> str:
    """What a grader is told once the last item of a package is graded."""
    text = QCoreApplication.translate("Grading", "Send the file {0} back. It lies beside the package.")
    return text.format(results_path(package).name)


def unlock_package(package: Path) -> Sitting | None:
    """Opens a package before any window is open, asking for its passphrase. None if the user gives up."""
    if not is_encrypted(package):
        return open_package(package)
    apply_theme(Preferences.saved().theme)
    opened: list[Sitting] = []
    tasks = Tasks()
    UnlockDialog(package, tasks, partial(open_package, package), opened.append).exec()
    tasks.close()
    return opened[0] if opened else None


class PackageWindow(QMainWindow):
    def __init__(self, package: Path, sitting: Sitting) -> None:
        super().__init__()
        palette, self.tasks = apply_theme(Preferences.saved().theme), Tasks(self)
        self.view = SittingView(sitting, self.tasks, lambda: palette, farewell(package))
        self.view.left.connect(self.close)
        self.setCentralWidget(self.view)
        self.setWindowTitle(self.tr("vfdesk grading"))
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "vfdesk.svg")))
        self.resize(self.screen().availableSize() * 0.95)
        self.view.setFocus()

    def closeEvent(self, _event: QCloseEvent) -> None:
        self.view.save_comment()
        self.tasks.close()
