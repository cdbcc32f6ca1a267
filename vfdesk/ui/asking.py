"""Asking for a file, a folder or a confirmation."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QDir, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from vfdesk.ui.widgets import open_dialog

PDF, TABLES = ("PDF (*.pdf)",), ("CSV (*.csv)", "Excel (*.xlsx)")

Chosen = Callable[[Path], object]


def ask_to_save(
    parent: QWidget, title: str, name: str, chosen: Chosen, kinds: Sequence[str] = (), topic: str = "export"
) -> None:
    """The dialog itself asks before a file is replaced."""
    dialog, suffix = _file_dialog(parent, title, chosen, topic), Path(name).suffix
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(kinds or [f"*{suffix}"])
    dialog.setDefaultSuffix(suffix)
    dialog.filterSelected.connect(
        lambda kind: dialog.setDefaultSuffix(Path(kind.rstrip(")")).suffix or suffix)
    )
    dialog.selectFile(name)
    open_dialog(dialog)


def ask_to_open(parent: QWidget, title: str, chosen: Chosen, kinds: Sequence[str], topic: str) -> None:
    dialog = _file_dialog(parent, title, chosen, topic)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters(kinds)
    open_dialog(dialog)


def ask_folder(parent: QWidget, title: str, chosen: Chosen, topic: str = "export") -> None:
    dialog = _file_dialog(parent, title, chosen, topic)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    open_dialog(dialog)


def _file_dialog(parent: QWidget, title: str, chosen: Chosen, topic: str) -> QFileDialog:
    """It starts in the topic's last folder. That is never saved: a folder is often named after a patient."""
    application, key = QCoreApplication.instance(), f"{topic} folder"
    assert application is not None

    def selected(name: str) -> None:
        application.setProperty(key, str(Path(name).parent))
        chosen(Path(name))

    dialog = QFileDialog(parent, title, application.property(key) or QDir.homePath())
    dialog.fileSelected.connect(selected)
    return dialog


def confirm(parent: QWidget, question: str, verb: str, go_on: Callable[[], object]) -> None:
    box = QMessageBox(
        QMessageBox.Icon.Question, "vfdesk", question, QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: go_on())
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    open_dialog(box)


def may_discard(dialog: QWidget, question: str) -> bool:
    discard = QMessageBox.StandardButton.Discard
    answers = discard | QMessageBox.StandardButton.Cancel
    return QMessageBox.question(dialog, dialog.windowTitle(), question, answers) == discard
