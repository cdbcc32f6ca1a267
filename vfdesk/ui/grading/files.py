"""Asking for a file, without a nested event loop."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from vfdesk.ui.widgets import open_dialog


def ask_to_save(parent: QWidget, title: str, name: str, chosen: Callable[[Path], object]) -> None:
    dialog = QFileDialog(parent, title, filter=f"*{Path(name).suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    _open(dialog, chosen)


def ask_to_open(parent: QWidget, title: str, patterns: str, chosen: Callable[[Path], object]) -> None:
    dialog = QFileDialog(parent, title, filter=patterns)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _open(dialog, chosen)


def _open(dialog: QFileDialog, chosen: Callable[[Path], object]) -> None:
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    open_dialog(dialog)
