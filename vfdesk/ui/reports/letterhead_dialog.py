"""Editing the clinic's letterhead."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from vfdesk.clinic.letterhead import Letterhead, read_logo, store_letterhead
from vfdesk.library.documents import ShownSetting
from vfdesk.reports.choices import printable_text
from vfdesk.widgets.builders import button, column, label, named, row
from vfdesk.widgets.file_dialogs import ask_to_open
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session


class LetterheadDialog(SavingDialog):
    def __init__(
        self, session: Session, letterhead: Letterhead, saved: Callable[[Letterhead], object], parent: QWidget
    ) -> None:
        super().__init__(session, parent)
        self._use, self._shown = saved, ShownSetting(letterhead)
        self.setWindowTitle(self.tr("Letterhead"))
        self.resize(520, 340)
        self.text = named(QPlainTextEdit(letterhead.text, tabChangesFocus=True), self.tr("Letterhead"))
        hint = label(self.tr("The &clinic's name, then its address. Everyone who uses this library gets it."))
        hint.setBuddy(self.text)
        self._logo = named(label(role="muted"), self.tr("Logo"))
        self._logo.setFixedHeight(52)
        self.logo_button = button(self.tr("Choose a &logo…"), self._ask_logo)
        self._remove = button(self.tr("&Remove"), partial(self._show_logo, b""))
        self.save_button.setText(self.tr("&Save"))
        logo = row(self._logo, None, self.logo_button, self._remove)
        self.setLayout(column(hint, self.text, logo, self.problem, self._buttons(), margin=14))
        self._show_logo(letterhead.logo_png)

    def _ask_logo(self) -> None:
        def chosen(path: Path) -> None:
            work = partial(read_logo, path)
            self._session.tasks.run(work, self._show_logo, failed=self.problem.setText, owner=self)

        kinds = self.tr("Pictures (*.png *.jpg *.jpeg *.bmp *.tif *.tiff)")
        ask_to_open(self, self.tr("Choose a logo"), chosen, [kinds], "logo")

    def _show_logo(self, png: bytes) -> None:
        self._logo_png, picture = png, QPixmap()
        self._remove.setEnabled(bool(png))
        self.problem.clear()
        if picture.loadFromData(png):
            fitting = (Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
            self._logo.setPixmap(picture.scaled(200, 52, *fitting))
        else:
            self._logo.setText(self.tr("No logo"))

    def _change(self) -> Callable[[], object]:
        self._typed = Letterhead(printable_text(self.text.toPlainText()), self._logo_png)
        return partial(store_letterhead, self._session.library, self._typed, self._shown)

    def _saved(self, _result: object) -> None:
        self._use(self._typed)
        self.accept()
