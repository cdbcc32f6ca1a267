"""The menu items for choosing the library and managing its users, which every kind of window has."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from vfdesk.library.location import Server, default_location
from vfdesk.library.roles import Role
from vfdesk.ui.session import Session
from vfdesk.ui.sharing.watch import LibraryWatch
from vfdesk.ui.widgets import action, open_dialog


class Sharing(QObject):
    """It also titles the window, so that nobody works in the wrong library or under another's name."""

    opened = Signal(object)  # another library, or this one as another user

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        library, where = session.library, session.library.location
        self.actions = [action(self, self.tr("&Open a library, or sign in…"), self.ask_library)]
        if library.user.role is Role.ADMINISTRATOR:
            self.actions.append(action(self, self.tr("U&sers…"), self._open_users))
        if isinstance(where, Server):
            self.watch = LibraryWatch(session)
            self.actions.append(action(self, self.tr("Change my &password…"), self._ask_password))
            name = self.tr("{0} on {1}").format(where.database, where.host)
        else:
            name = "" if where == default_location() else str(where.parent)
        window.setWindowTitle(" · ".join(filter(None, ("vfdesk", name, str(library.user)))))

    def _open_users(self) -> None:
        from vfdesk.ui.sharing.users_dialog import UsersDialog

        open_dialog(UsersDialog(self._session, self._window))

    def _ask_password(self) -> None:
        from vfdesk.ui.sharing.users_dialog import OwnPasswordDialog

        open_dialog(OwnPasswordDialog(self._session, self._window))

    def ask_library(self) -> None:
        from vfdesk.ui.sharing.open_dialog import OpenLibraryDialog

        dialog = OpenLibraryDialog(self._session.library.location, self._window)
        dialog.opened.connect(self.opened)
        open_dialog(dialog)
