"""Asking for a file, a folder or a confirmation. No other module opens a file chooser."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QDir, Qt
from PySide6.QtWidgets import QCheckBox, QFileDialog, QMessageBox, QWidget

from vfdesk.widgets.builders import open_dialog
from vfdesk.widgets.session import Session

PDF, TABLES = ("PDF (*.pdf)",), ("CSV (*.csv)", "Excel (*.xlsx)")

Chosen = Callable[[Path], object]


def ask_to_save(
    parent: QWidget, title: str, name: str, chosen: Chosen, kinds: Sequence[str] = (), topic: str = "export"
) -> None:
    """Asks for a file name, and for confirmation before a file is replaced.

    The system's chooser would ask too early, before the suffix is added.
    """

    def named(path: Path) -> None:
        if os.path.lexists(path):
            question = QCoreApplication.translate("Asking", "{0} exists already, in {1}. Replace it?")
            verb = QCoreApplication.translate("Asking", "&Replace")
            confirm(parent, question.format(path.name, path.parent), verb, lambda: chosen(path))
        else:
            chosen(path)

    dialog, suffix = _file_dialog(parent, title, named, topic), Path(name).suffix
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(kinds or [f"*{suffix}"])
    dialog.setDefaultSuffix(suffix)
    dialog.filterSelected.connect(
        lambda kind: dialog.setDefaultSuffix(Path(kind.rstrip(")")).suffix or suffix)
    )
    dialog.selectFile(name)
    open_dialog(dialog)


def ask_to_open(
    parent: QWidget,
    title: str,
    chosen: Chosen,
    kinds: Sequence[str] = (),
    topic: str = "import",
    start: str = "",
) -> None:
    dialog = _file_dialog(parent, title, chosen, topic, start)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    if kinds:
        dialog.setNameFilters(kinds)
    open_dialog(dialog)


def ask_to_open_several(parent: QWidget, title: str, chosen: Callable[[list[Path]], object]) -> None:
    dialog = _file_dialog(parent, title, lambda _: None, "import")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    _when_closed(dialog, chosen)
    open_dialog(dialog)


def ask_folder(parent: QWidget, title: str, chosen: Chosen, topic: str = "export", start: str = "") -> None:
    """What is written into a folder takes unused names, so nothing there is replaced."""
    dialog = _file_dialog(parent, title, chosen, topic, start)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    open_dialog(dialog)


def _file_dialog(parent: QWidget, title: str, chosen: Chosen, topic: str, start: str = "") -> QFileDialog:
    """A chooser that starts in the topic's last folder.

    That folder is never saved to disk, since a folder is often named after a patient.
    """
    application, key = QCoreApplication.instance(), f"{topic} folder"
    assert application is not None

    def selected(paths: list[Path]) -> None:
        application.setProperty(key, str(paths[0].parent))
        chosen(paths[0])

    dialog = QFileDialog(parent, title, start or application.property(key) or QDir.homePath())
    _when_closed(dialog, selected)
    return dialog


def _when_closed(dialog: QFileDialog, chosen: Callable[[list[Path]], object]) -> None:
    """Calls `chosen` only once the chooser has closed, so that the next question does not open over it."""
    dialog.accepted.connect(lambda: chosen([Path(name) for name in dialog.selectedFiles()]))


def confirm(
    parent: QWidget, question: str, verb: str, go_on: Callable[[], object], option: QCheckBox | None = None
) -> None:
    box = QMessageBox(
        QMessageBox.Icon.Question, "vfdesk", question, QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    if option:
        box.setCheckBox(option)
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: go_on())
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    open_dialog(box)


def may_discard(dialog: QWidget, question: str) -> bool:
    discard = QMessageBox.StandardButton.Discard
    answers = discard | QMessageBox.StandardButton.Cancel
    return QMessageBox.question(dialog, dialog.windowTitle(), question, answers) == discard


def ask_to_import(session: Session, parent: QWidget, title: str, kinds: str = "") -> None:
    ask_to_open(
        parent,
        title,
        lambda path: session.import_asked.emit([path]),
        kinds.split(";;") if kinds else (),
    )
