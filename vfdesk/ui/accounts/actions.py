"""The menu items for choosing the library and managing its users, and the watch on the library."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from vfdesk.library.location import Server, default_location
from vfdesk.library.roles import Role
from vfdesk.widgets.builders import action, open_dialog
from vfdesk.widgets.session import Session

INTERVAL_MS = 5000


class LibraryWatch(QObject):
    """Polls the library, to reload what commands and others have changed, and to report its loss."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._mark: int | None = None
        self._lost = False
        self._timer = QTimer(self, interval=INTERVAL_MS, singleShot=True)
        self._timer.timeout.connect(self.look)
        self.look()

    def look(self) -> None:
        self._session.tasks.run(
            partial(self._news, self._mark), self._heard, failed=self._unheard, owner=self
        )

    def _news(self, mark: int | None) -> tuple[int, set[int | None]]:
        library = self._session.library
        if library.user.role is Role.GRADER:  # who may not read the audit trail
            return len(library.users.all()), set()
        return library.audit.news(mark)

    def _heard(self, news: tuple[int, set[int | None]]) -> None:
        self._mark, changed = news
        session = self._session
        if self._lost:
            session.tell(self.tr("The library is back. Any change that failed meanwhile must be made again."))
        if self._lost or changed & {None, session.patient_key}:
            session.reload()
        self._lost = False
        self._timer.start()

    def _unheard(self, message: str) -> None:
        if not self._lost:
            self._session.complain(self.tr("{0} vfdesk keeps trying.").format(message))
        self._lost = True
        self._timer.start()


class AccountActions(QObject):
    """The menu items. It also titles the window, so that nobody works in the wrong library or account."""

    opened = Signal(object)  # another library, or this one as another user

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        library, where = session.library, session.library.location
        self.actions = [action(self, self.tr("&Open a library, or sign in…"), self.ask_library)]
        if library.user.role is Role.ADMINISTRATOR:
            self.actions.append(action(self, self.tr("U&sers…"), self._open_users))
        self.watch = LibraryWatch(session)
        if isinstance(where, Server):
            self.actions.append(action(self, self.tr("Change my &password…"), self._ask_password))
            name = self.tr("{0} on {1}").format(where.database, where.host)
        else:
            name = "" if where == default_location() else str(where.parent)
        window.setWindowTitle(" · ".join(filter(None, ("vfdesk", name, str(library.user)))))

    def _open_users(self) -> None:
        from vfdesk.ui.accounts.users_dialog import UsersDialog

        open_dialog(UsersDialog(self._session, self._window))

    def _ask_password(self) -> None:
        from vfdesk.ui.accounts.users_dialog import OwnPasswordDialog

        open_dialog(OwnPasswordDialog(self._session, self._window))

    def ask_library(self) -> None:
        from vfdesk.ui.accounts.open_dialog import OpenLibraryDialog

        dialog = OpenLibraryDialog(self._session.library.location, self._window)
        dialog.opened.connect(self.opened)
        open_dialog(dialog)
