"""The base of the dialogs that make one change to the library."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QBoxLayout, QDialog, QWidget

from vfdesk.errors import RefusalError
from vfdesk.widgets.builders import button, label, row
from vfdesk.widgets.session import Session


class SavingDialog(QDialog):
    """It stays until the change is made, so that a refusal shows beside what was typed.

    A subclass lays out `problem` and `_buttons`, and says in `_change` what to save.
    """

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.problem = label(role="warning", wrap=True)
        self.save_button = button(self.tr("Save"), self._save, primary=True)

    def _buttons(self, *on_the_left: QWidget) -> QBoxLayout:
        return row(*on_the_left, None, button(self.tr("Cancel"), self.reject), self.save_button)

    def _change(self) -> Callable[[], object]:
        """Reads the form, which it may refuse, and gives the work for the background."""
        raise NotImplementedError

    def _may_discard(self) -> bool:
        return True

    def reject(self) -> None:
        if self.save_button.isEnabled() and self._may_discard():  # the button is off during a save
            super().reject()

    def _save(self) -> None:
        try:
            work = self._change()
        except RefusalError as refusal:
            self.problem.setText(str(refusal))
            return
        self.save_button.setEnabled(False)
        self._session.change(work, self._saved, failed=self._failed)

    def _saved(self, _result: Any) -> None:
        self.accept()

    def _failed(self, message: str) -> None:
        self.problem.setText(message)
        self.save_button.setEnabled(True)
