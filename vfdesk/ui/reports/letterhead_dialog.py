"""Editing the clinic's letterhead."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QFileDialog, QPlainTextEdit, QWidget

from vfdesk.clinic.letterhead import Letterhead, read_logo, store_letterhead
from vfdesk.errors import RefusalError
from vfdesk.library.documents import Shown
from vfdesk.reports.choices import tidied
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import button, column, label, named, open_dialog, row


class LetterheadDialog(QDialog):
    def __init__(
        self, session: Session, letterhead: Letterhead, saved: Callable[[Letterhead], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._saved, self._shown = session, saved, Shown(letterhead)
        self.setWindowTitle(self.tr("Letterhead"))
        self.resize(520, 340)
        self.text = named(QPlainTextEdit(letterhead.text, tabChangesFocus=True), self.tr("Letterhead"))
        hint = label(self.tr("The &clinic's name, then its address. Everyone who uses this library gets it."))
        hint.setBuddy(self.text)
        self._logo = named(label(role="muted"), self.tr("Logo"))
        self._logo.setFixedHeight(52)
        self.logo_button = button(self.tr("Choose a &logo…"), self._ask_logo)
        self._remove = button(self.tr("&Remove"), partial(self._show_logo, b""))
        self.problem = label(role="warning", wrap=True)
        self.save_button = button(self.tr("&Save"), self._save, primary=True)
        logo = row(self._logo, None, self.logo_button, self._remove)
        buttons = row(None, button(self.tr("Cancel"), self.reject), self.save_button)
        self.setLayout(column(hint, self.text, logo, self.problem, buttons, margin=14))
        self._show_logo(letterhead.logo_png)

    def _ask_logo(self) -> None:
        def chosen(name: str) -> None:
            work = partial(read_logo, Path(name))
            self._session.tasks.run(work, self._show_logo, failed=self.problem.setText, owner=self)

        kinds = self.tr("Pictures (*.png *.jpg *.jpeg *.bmp *.tif *.tiff)")
        dialog = QFileDialog(self, self.tr("Choose a logo"), "", kinds)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(chosen)
        open_dialog(dialog)

    def _show_logo(self, png: bytes) -> None:
        self._logo_png, picture = png, QPixmap()
        self._remove.setEnabled(bool(png))
        self.problem.clear()
        if picture.loadFromData(png):
            fitting = (Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
            self._logo.setPixmap(picture.scaled(200, 52, *fitting))
        else:
            self._logo.setText(self.tr("No logo"))

    def _save(self) -> None:
        def stored(_: object) -> None:
            self._saved(letterhead)
            self.accept()

        try:
            letterhead = Letterhead(tidied(self.text.toPlainText()), self._logo_png)
        except RefusalError as refusal:
            self.problem.setText(str(refusal))
            return
        work = partial(store_letterhead, self._session.library, letterhead, self._shown)
        self._session.tasks.run(work, stored, failed=self.problem.setText, owner=self, in_order=True)
