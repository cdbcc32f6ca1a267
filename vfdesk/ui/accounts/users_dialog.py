"""The library's users, and a new password."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from vfdesk.library.roles import Role
from vfdesk.library.users import MIN_PASSWORD_CHARACTERS, Account
from vfdesk.widgets.builders import Choice, button, column, label, open_dialog, row
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView


class UsersDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._users = session, session.library.users
        self.setWindowTitle(self.tr("Users"))
        self.resize(660, 440)
        rows = Rows[Account](
            {
                self.tr("Name"): lambda account: account.name,
                self.tr("Role"): lambda account: account.role.value,
                self.tr("Remark"): self._remark,
            }
        )
        self.table = RowsView(self.tr("Users"), rows, (220, 130))
        self.table.setSelectionMode(RowsView.SelectionMode.SingleSelection)
        self.add_button = button(self.tr("&Add…"), partial(self._edit, None), primary=True)
        self.edit_button = button(self.tr("&Edit…"), lambda: self._edit(self.table.selected()[0]))
        self.remove_button = button(self.tr("&Remove"), self._remove)
        self.problem = label(role="warning", wrap=True)
        roles = self.tr(
            "A clinician works with patients and runs grading rounds. A grader only grades the items given "
            "to their name. An administrator also manages users, restores and erases."
        )
        by_server = self.tr("The server enforces these roles.")
        by_program = self.tr(
            "This library is a folder: it has no passwords, and anyone at this account can take any name."
        )
        about = label(f"{roles} {by_server if self._users.have_passwords else by_program}", "muted", True)
        close = button(self.tr("Close"), self.accept)
        buttons = row(self.add_button, self.edit_button, self.remove_button, None, close)
        self.setLayout(column(self.table, about, self.problem, buttons, margin=16))
        self.table.selectionModel().selectionChanged.connect(self._enable)
        session.library_changed.connect(self._load)
        self._enable()
        self._load()

    def _remark(self, account: Account) -> str:
        if account.name == self._session.library.user.name:
            return self.tr("you")
        if account.is_owner:
            return self.tr("owns the library")
        return "" if account.can_sign_in else self.tr("needs a password")

    def _load(self) -> None:
        self._session.tasks.run(self._users.all, self._show, failed=self.problem.setText, owner=self)

    def _show(self, accounts: list[Account]) -> None:
        self.table.rows.set_items(accounts)
        self.problem.clear()
        self._enable()

    def _enable(self) -> None:
        own = self._session.library.user.name
        changeable = any(each.name != own and not each.is_owner for each in self.table.selected())
        for each in (self.edit_button, self.remove_button):
            each.setEnabled(changeable)

    def _edit(self, account: Account | None) -> None:
        open_dialog(UserDialog(self._session, account, self))

    def _remove(self) -> None:
        work = partial(self._users.remove, self.table.selected()[0].name)
        self._session.tasks.run(
            work, lambda _: self._load(), failed=self.problem.setText, owner=self, in_order=True
        )


class _PasswordForm(SavingDialog):
    def __init__(self, session: Session, title: str, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._users = session.library.users
        self.setWindowTitle(title)
        self.setMinimumWidth(460)
        self.password, self.repeated = (QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in range(2))
        self.password.setPlaceholderText(self.tr("At least {0} characters").format(MIN_PASSWORD_CHARACTERS))
        self._form = QFormLayout()
        self.setLayout(column(self._form, self.problem, self._buttons(), margin=16))
        self.save_button.setDefault(True)

    def _add_password_rows(self) -> None:
        self._form.addRow(self.tr("&Password"), self.password)
        self._form.addRow(self.tr("Once &more"), self.repeated)

    def _save(self) -> None:
        if self.password.text() == self.repeated.text():
            super()._save()
        else:
            self.problem.setText(self.tr("The two passwords differ. Type them again."))


class OwnPasswordDialog(_PasswordForm):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, QCoreApplication.translate("UsersDialog", "Change my password"), parent)
        self._add_password_rows()
        self.password.setFocus()

    def _change(self) -> Callable[[], None]:
        return partial(self._users.set_password, self._session.library.user.name, self.password.text())


class UserDialog(_PasswordForm):
    def __init__(self, session: Session, account: Account | None, parent: QWidget) -> None:
        super().__init__(
            session,
            QCoreApplication.translate("UsersDialog", "Edit user")
            if account
            else QCoreApplication.translate("UsersDialog", "New user"),
            parent,
        )
        self._account = account
        self.name = QLineEdit(account.name if account else "", readOnly=account is not None)
        texts = (self.tr("Clinician"), self.tr("Grader"), self.tr("Administrator"))
        self.role = Choice(self.tr("Role"), dict(zip(Role, texts, strict=True)))
        self.role.set_value(account.role if account else Role.GRADER)
        self._form.addRow(self.tr("&Name"), self.name)
        self._form.addRow(self.tr("Role"), row(self.role, None))
        order: list[QWidget] = [self.name, *self.role.buttons.values()]
        if self._users.have_passwords:
            self._add_password_rows()
            order += [self.password, self.repeated]
            if account and account.can_sign_in:
                self.password.setPlaceholderText(self.tr("Empty: it stays as it is"))
        for first, second in pairwise(order):
            self.setTabOrder(first, second)
        self.name.setFocus()

    def _change(self) -> Callable[[], None]:
        name, role, password = self.name.text().strip(), self.role.value(), self.password.text()
        if (account := self._account) is None:
            return partial(self._users.add, name, role, password)

        def edit() -> None:
            with self._session.library.as_one_change():
                if password or not account.can_sign_in:
                    self._users.set_password(name, password)
                if role is not account.role:
                    self._users.set_role(name, role)

        return edit
