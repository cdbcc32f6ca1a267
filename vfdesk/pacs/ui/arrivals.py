"""Keeps the watched folder and the receiver going while the window is open."""

import threading

from PySide6.QtCore import QObject, QTimer, Signal

from vfdesk.clinic.importing.candidates import Status
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.pacs.clinic.inbox.inbox import Inbox
from vfdesk.pacs.clinic.inbox.intake import Intake
from vfdesk.pacs.clinic.inbox.placing import PlacingRound
from vfdesk.pacs.clinic.settings import load_settings
from vfdesk.progress import Progress
from vfdesk.widgets.session import Session

_RETRY_MS = 30_000
_KEPT_REMARKS = 500


class Arrivals(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.waiting = 0  # items in the inbox
        self.doing = ""
        self.troubles: list[str] = []
        self.remarks: list[str] = []  # what the latest imports left out
        self._intake: Intake | None = None
        self._renew, self._stopped = True, False
        self._one_at_a_time = threading.Lock()  # a cancelled look may still be ending
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.look)
        self.look()

    def restart(self) -> None:
        """Starts again with the settings as they are now."""
        self._renew = True
        self.look()

    def stop(self) -> None:
        """Stops watching and receiving. Call it once the tasks have ended."""
        self._stopped = True
        self._timer.stop()
        if self._intake:
            self._intake.close()

    def look(self) -> None:
        self._timer.stop()
        if not self._stopped:
            self._session.tasks.run_long("", self._work, self._looked, failed=self._failed, channel=self)

    def recount(self) -> None:
        self._session.tasks.run(lambda: Inbox().count(), self._show_count, owner=self)

    def _work(self, progress: Progress) -> tuple[PlacingRound, Intake]:
        with self._one_at_a_time:
            if self._renew or self._intake is None:
                if self._intake:
                    self._intake.close()
                self._renew, self._intake = False, None
                session = self._session
                self._intake = Intake(
                    load_settings(), session.library, session.models.get(LibraryEstimator).likely_eye
                )
            return self._intake.look(progress), self._intake

    def _looked(self, result: tuple[PlacingRound, Intake]) -> None:
        outcome, intake = result
        session, chart = self._session, self._session.chart
        added = [verdict.identity.patient_id for verdict in outcome.filed if verdict.status is Status.ADDED]
        if chart and chart.patient.identity.patient_id in added:
            session.reload()
            session.tell(self.tr("A new examination of this patient has arrived."))
        elif added:
            session.library_changed.emit()
        if sentences := outcome.remarks.sentences():
            self.remarks = [*self.remarks, *sentences][-_KEPT_REMARKS:]
            session.tell(" ".join(sentences[-2:]))
            self.changed.emit()
        if intake.doing or intake.is_waiting:
            self._timer.start(round(1000 * intake.pause_s))
        self._report(intake.doing, outcome.troubles)

    def _failed(self, message: str) -> None:
        self._timer.start(_RETRY_MS)
        self._report("", [message])

    def _report(self, doing: str, troubles: list[str]) -> None:
        if new := [each for each in troubles if each not in self.troubles]:
            self._session.complain(new[0])
        if (doing, troubles) != (self.doing, self.troubles):
            self.doing, self.troubles = doing, troubles
            self.changed.emit()
        self.recount()

    def _show_count(self, waiting: int) -> None:
        if waiting != self.waiting:
            self.waiting = waiting
            self.changed.emit()
