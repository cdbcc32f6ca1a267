"""Keeps the list's alerts up to date, in the background."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from vfdesk.clinic.progress import Progress
from vfdesk.library.records import Patient
from vfdesk.widgets.session import Session

if TYPE_CHECKING:
    from vfdesk.follow_up.clinic.worklist.attention import Attention

_CLOCK_MS = 60_000


class AttentionWatch(QObject):
    """Works out the alerts of the rows in view, or of everyone if the order or the filter needs that."""

    changed = Signal()
    stopped = Signal()  # by the user, or by a failure

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._runs, self._day = session, 0, dt.date.today()
        self._patients: Sequence[Patient] | None = ()
        self.is_quiet = False  # a small library is judged without a progress bar
        self.attention: dict[int, Attention] = {}
        self.is_of_everyone = False
        session.library_changed.connect(self._judge)
        clock = QTimer(self, interval=_CLOCK_MS)
        clock.timeout.connect(self._follow_the_day)
        clock.start()

    def watch(self, patients: Sequence[Patient] | None) -> None:
        """Watches these patients, or everyone for None."""
        if patients != self._patients:
            self._patients = patients
            self._judge()

    def _follow_the_day(self) -> None:
        if self._day != dt.date.today():
            self._judge()

    def _judge(self) -> None:
        library, patients = self._session.library, self._patients
        self._runs, self._day = self._runs + 1, dt.date.today()
        if patients is not None and not patients:
            self._session.tasks.cancel(self)
            return

        def work(progress: Progress) -> dict[int, Attention]:
            from vfdesk.estimates.clinic.photographs import LibraryEstimator
            from vfdesk.follow_up.clinic.worklist.attention import attention_of

            return attention_of(
                self._session.models.get(LibraryEstimator),
                patients or library.patients.search(),
                self._day,
                progress,
            )

        self._session.tasks.run_long(
            self.tr("Looking for alerts") if patients is None and not self.is_quiet else "",
            work,
            partial(self._show, patients is None),
            failed=self._fail,
            cancelled=partial(self._stop, self._runs),
            owner=self,
            channel=self,
        )

    def _show(self, is_of_everyone: bool, attention: dict[int, Attention]) -> None:
        self.attention, self.is_of_everyone = attention, is_of_everyone
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self._session.complain(message)
        self.stopped.emit()

    def _stop(self, run: int) -> None:
        """Reports a cancelled run, unless a newer one replaced it.

        A partial order would hide urgent patients.
        """
        if run == self._runs:
            self.stopped.emit()
