"""Keeps the patients' estimates and alerts worked out, in the background."""

import datetime as dt
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from vfdesk.progress import Progress
from vfdesk.widgets.session import Session

_CLOCK_MS = 10_000
_PATIENCE_MS = 300  # most changes are worked out sooner, and the list then moves only once
_QUIET_S = 3.0  # longer work gets a progress bar, and can be cancelled
_STAGE_S = 30.0  # after each, the list shows what has been found


class AttentionWatch(QObject):
    changed = Signal()
    outdated = Signal()  # by a change that the window has not made

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._seen: tuple[dt.date, int] | None = None  # the day, and the audit trail's last entry
        self._is_paused = False  # the user has cancelled the long work
        self._runs = 0
        self.patients_left = 0
        self._patience = QTimer(self, interval=_PATIENCE_MS, singleShot=True)
        self._patience.timeout.connect(self.changed)
        session.library_changed.connect(self._patience.start)
        session.library_changed.connect(self.catch_up)
        clock = QTimer(self, interval=_CLOCK_MS)
        clock.timeout.connect(self.look)
        clock.start()

    def look(self) -> None:
        """Notices a new day, and what commands and other workstations have changed."""
        tasks = self._session.tasks
        if not any(task.channel is self for task in tasks.running):
            tasks.run(self._now, self._looked, failed=lambda _: None, owner=self)

    def catch_up(self, is_long: bool = False) -> None:
        self._runs += 1
        self._session.tasks.run_long(
            self.tr("Looking for alerts") if is_long else "",
            partial(self._work, _STAGE_S if is_long else _QUIET_S),
            self._worked,
            failed=self._fail,
            cancelled=partial(self._stop, self._runs),
            owner=self,
            channel=self,
        )

    def _now(self) -> tuple[dt.date, int]:
        return dt.date.today(), self._session.library.audit.news(None)[0]

    def _looked(self, now: tuple[dt.date, int]) -> None:
        if now != self._seen:
            self._patience.start()
            self.catch_up()
            self.outdated.emit()

    def _work(self, within_s: float, progress: Progress) -> int:
        from vfdesk.estimates.clinic.photographs import LibraryEstimator
        from vfdesk.follow_up.clinic.worklist.catching_up import catch_up

        self._seen = self._now()
        return catch_up(self._session.models.get(LibraryEstimator), progress, within_s)

    def _worked(self, patients_left: int) -> None:
        self.patients_left = patients_left
        self._show()
        if patients_left and not self._is_paused:
            self.catch_up(is_long=True)

    def _fail(self, message: str) -> None:
        self._session.complain(message)
        self._show()

    def _stop(self, run: int) -> None:
        if run == self._runs:  # else a newer run has replaced it
            self._is_paused = True
            self._show()

    def _show(self) -> None:
        self._patience.stop()
        self.changed.emit()
