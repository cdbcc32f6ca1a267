"""Proposing to encrypt a file, and asking for the passphrase of one that is encrypted."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QWidget

from vfdesk.errors import RefusalError
from vfdesk.formats.encryption import MIN_PASSPHRASE_CHARACTERS, check_new_passphrase, is_encrypted
from vfdesk.widgets.builders import button, column, label, open_dialog, row, say
from vfdesk.widgets.tasks import Tasks

Result = TypeVar("Result")


class EncryptDialog(QDialog):
    """Gives `save` the passphrase, or None if the user takes the tick away."""

    def __init__(self, path: Path, save: Callable[[str | None], object], parent: QWidget) -> None:
        super().__init__(parent)
        self._save = save
        self.setWindowTitle(self.tr("Encrypt the file"))
        self.setMinimumWidth(520)
        self.encrypt = QCheckBox(self.tr("&Encrypt it with a passphrase"))
        self.passphrase, self.again = _hidden_line(), _hidden_line()
        hint = self.tr("At least {0} characters, such as four unrelated words")
        self.passphrase.setPlaceholderText(hint.format(MIN_PASSPHRASE_CHARACTERS))
        self.advice, self.problem = label(wrap=True), label(role="warning", wrap=True)
        self.save_button = button(self.tr("Save"), self._go_on, primary=True)
        self.save_button.setDefault(True)
        form = QFormLayout()
        form.addRow(self.tr("&Passphrase"), self.passphrase)
        form.addRow(self.tr("&Once more"), self.again)
        buttons = row(None, button(self.tr("Cancel"), self.reject), self.save_button)
        heading = label(path.name, "heading", wrap=True)
        self.setLayout(
            column(heading, self.encrypt, form, self.advice, self.problem, None, buttons, margin=16)
        )
        self.encrypt.toggled.connect(self._advise)
        self.encrypt.setChecked(True)
        self.passphrase.setFocus()

    def _advise(self, encrypts: bool) -> None:
        for line in (self.passphrase, self.again):
            line.setEnabled(encrypts)
        self.problem.clear()
        if encrypts:
            text = self.tr(
                "Keep the passphrase apart from the file. If it is lost, nobody can open the file."
            )
            say(self.advice, text, "muted")
        else:
            say(self.advice, self.tr("Anyone who gets the file can read the patient data in it."), "warning")

    def _go_on(self) -> None:
        passphrase = self.passphrase.text() if self.encrypt.isChecked() else None
        if passphrase is not None:
            try:
                check_new_passphrase(passphrase)
            except RefusalError as refusal:
                self.problem.setText(str(refusal))
                return
            if passphrase != self.again.text():
                self.problem.setText(self.tr("The two differ. Type the same passphrase in both."))
                return
        self.accept()
        self._save(passphrase)


class UnlockDialog(QDialog):
    """Stays open until `work` succeeds with the typed passphrase, so that a slip can be put right."""

    def __init__(
        self,
        path: Path,
        tasks: Tasks,
        work: Callable[[str], Any],
        done: Callable[[Any], object],
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self._tasks, self._work, self._done = tasks, work, done
        self.setWindowTitle(self.tr("Open an encrypted file"))
        self.setMinimumWidth(520)
        self.passphrase, self.problem = _hidden_line(), label(role="warning", wrap=True)
        self.open_button = button(self.tr("Open"), self._try, primary=True)
        self.open_button.setDefault(True)
        self.open_button.setEnabled(False)
        self.passphrase.textChanged.connect(lambda text: self.open_button.setEnabled(bool(text)))
        form = QFormLayout()
        form.addRow(self.tr("&Passphrase"), self.passphrase)
        self._cancel = button(self.tr("Cancel"), self.reject)
        heading = label(path.name, "heading", wrap=True)
        buttons = row(None, self._cancel, self.open_button)
        self.setLayout(column(heading, form, self.problem, None, buttons, margin=16))

    def reject(self) -> None:
        if self._cancel.isEnabled():  # the work may be a change, whose outcome must be told
            super().reject()

    def _try(self) -> None:
        typed = self.passphrase.text()
        self._set_busy(True)
        say(self.problem, self.tr("Opening…"), "muted")
        self._tasks.run(
            lambda: self._work(typed), self._opened, failed=self._failed, owner=self, in_order=True
        )

    def _opened(self, result: object) -> None:
        self.accept()
        self._done(result)

    def _failed(self, message: str) -> None:
        self._set_busy(False)
        say(self.problem, message, "warning")
        self.passphrase.setFocus()
        self.passphrase.selectAll()

    def _set_busy(self, busy: bool) -> None:
        for widget in (self.passphrase, self.open_button, self._cancel):
            widget.setEnabled(not busy)


def run_with_passphrase(
    parent: QWidget,
    tasks: Tasks,
    path: Path,
    work: Callable[[str | None], Result],
    done: Callable[[Result], object],
) -> None:
    """Runs `work` in the background with the file's passphrase, or with None if it needs none."""

    def go_on(needs_one: bool) -> None:
        if needs_one:
            open_dialog(UnlockDialog(path, tasks, work, done, parent))
        else:
            tasks.run(lambda: work(None), done, owner=parent, in_order=True)

    tasks.run(lambda: is_encrypted(path), go_on, owner=parent)


def _hidden_line() -> QLineEdit:
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password)
