"""The base of every tab about the open patient."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from vfdesk.library.records import Chart
from vfdesk.widgets.session import Session


class PatientTab(QWidget):
    """A subclass takes the session, and draws in `show_chart`."""

    shows_one_eye = True  # so the choice of eye stands beside the tabs' names

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.controls: QWidget | None = None  # beside the tabs' names
        self._stale = True
        session.changed.connect(self._outdate)

    def show_chart(self, chart: Chart) -> None:
        """Called when the chart, eye or visit has changed, but never while the tab is hidden."""
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()

    def _outdate(self) -> None:
        self._stale = True
        if self.isVisible():
            self._catch_up()

    def _catch_up(self) -> None:
        if self._stale and self.session.chart is not None:
            self._stale = False
            self.show_chart(self.session.chart)
