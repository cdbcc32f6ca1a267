"""Keeps a window in step with the other workstations, and notices when the library goes and comes back."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from vfdesk.library.roles import Role
from vfdesk.ui.session import Session

INTERVAL_MS = 5000


class LibraryWatch(QObject):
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
