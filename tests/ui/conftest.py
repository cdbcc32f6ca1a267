import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QDialog

from tests.windows import settle
from vfdesk.ui.main_window import MainWindow


@pytest.fixture
def window(qtbot, library, tmp_path):
    """The real window on this test's library, on a small laptop's screen."""
    QApplication.setAttribute(Qt.AA_DontUseNativeDialogs)
    QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, str(tmp_path / "home"))
    shown = MainWindow(library)
    qtbot.addWidget(shown, before_close_func=lambda _: [d.done(0) for d in shown.findChildren(QDialog)])
    shown.resize(1366, 730)
    shown.show()
    settle(qtbot, shown)
    return shown
