"""Driving the window as a user does."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu


def settle(qtbot, window):
    """Waits until no background work is left."""
    qtbot.waitUntil(lambda: not window.session.tasks.running, timeout=120_000)


def open_patient(qtbot, window, patient_id):
    window.session.open_patient(window.session.library.patients.with_id(patient_id).key)
    settle(qtbot, window)


def open_tab(qtbot, window, title):
    return _open_page(qtbot, window, window.patients.view.tabs, title)


def open_workspace(qtbot, window, title):
    return _open_page(qtbot, window, window.workspaces, title)


def open_move_dialog(qtbot, window, patient_id):
    open_patient(qtbot, window, patient_id)
    click(qtbot, window, open_tab(qtbot, window, "Examinations").move_button)
    return QApplication.activeModalWidget()


def _open_page(qtbot, window, tabs, title):
    tabs.show_page([tabs.tabText(i) for i in range(tabs.count())].index(title), lambda _: None)
    settle(qtbot, window)
    return tabs.currentWidget()


def choose(qtbot, window, text):
    """Triggers a menu item, and gives the dialog that it opens, if any."""
    items = [item for entry in window.menuBar().actions() for item in QMenu.menuInAction(entry).actions()]
    [item] = [item for item in items if item.text().replace("&", "") == text]
    assert item.isEnabled()
    item.trigger()
    settle(qtbot, window)
    return QApplication.activeModalWidget()


def save_as(qtbot, window, text, path):
    dialog = choose(qtbot, window, text)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    settle(qtbot, window)


def type_passphrase(qtbot, window, *typed):
    """Into the lines of the dialog that is open, and goes on. With none, it declines to encrypt."""
    dialog = QApplication.activeModalWidget()
    for line, text in zip(dialog.findChildren(QLineEdit), typed, strict=False):
        line.setText(text)
    if not typed:
        dialog.encrypt.setChecked(False)
    qtbot.keyClick(dialog, Qt.Key_Return)
    qtbot.waitUntil(lambda: not window.session.tasks.running, timeout=60_000)
    settle(qtbot, window)
    return dialog


def drop(qtbot, window, *paths):
    """Gives the import dialog."""
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    event = QDropEvent(QPointF(9, 9), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier)
    window.dropEvent(event)
    settle(qtbot, window)
    return QApplication.activeModalWidget()


def click(qtbot, window, button):
    assert button.isVisible() and button.isEnabled()
    qtbot.mouseClick(button, Qt.LeftButton)
    settle(qtbot, window)


def compute_on_the_cpu(qtbot, window):
    dialog = choose(qtbot, window, "Settings…")
    dialog.processor.setCurrentText("The CPU only")
    click(qtbot, window, dialog.save_button)


def devices_opened_by(monkeypatch, module):
    """A list that gains the device each time that the module loads a model."""
    devices, open_backend = [], module.open_backend

    def recording(bundle, device):
        devices.append(device)
        return open_backend(bundle, device)

    monkeypatch.setattr(module, "open_backend", recording)
    return devices
