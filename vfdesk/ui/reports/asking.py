"""Asking where an export goes, and what this workstation remembers of the last one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QDir, QObject, QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from vfdesk.reports.paper import Paper
from vfdesk.ui.widgets import open_dialog

PDF, TABLES = ("PDF (*.pdf)",), ("CSV (*.csv)", "Excel (*.xlsx)")
_FOLDER = "export folder"  # never written to the settings: a folder is often named after a patient


def usual_paper() -> Paper:
    return Paper.LETTER if _settings().value("paper") == Paper.LETTER.value else Paper.A4


def remember_paper(paper: Paper) -> None:
    _settings().setValue("paper", paper.value)


def ask_file(
    parent: QWidget, title: str, stem: str, filters: tuple[str, ...], chosen: Callable[[Path], object]
) -> None:
    dialog = _dialog(parent, title, chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(filters)
    dialog.setDefaultSuffix(_suffix(filters[0]))
    dialog.filterSelected.connect(lambda name_filter: dialog.setDefaultSuffix(_suffix(name_filter)))
    dialog.selectFile(f"{stem}.{_suffix(filters[0])}")
    open_dialog(dialog)


def ask_folder(parent: QWidget, title: str, chosen: Callable[[Path], object]) -> None:
    dialog = _dialog(parent, title, chosen)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    open_dialog(dialog)


def _dialog(parent: QWidget, title: str, chosen: Callable[[Path], object]) -> QFileDialog:
    def selected(name: str) -> None:
        _application().setProperty(_FOLDER, str(Path(name).parent))
        chosen(Path(name))

    dialog = QFileDialog(parent, title, _application().property(_FOLDER) or QDir.homePath())
    dialog.fileSelected.connect(selected)
    return dialog


def _application() -> QObject:
    application = QCoreApplication.instance()
    assert application is not None
    return application


def _settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "vfdesk", "window")


def _suffix(name_filter: str) -> str:
    return name_filter.rpartition(".")[2].rstrip(")")
