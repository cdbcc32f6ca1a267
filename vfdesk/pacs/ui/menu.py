"""The PACS menu. Its dialogs, and the network code behind them, are imported on first use."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QWidget

from vfdesk.library.roles import Role
from vfdesk.pacs.clinic.places import arrivals_folder, settings_file
from vfdesk.widgets.builders import action, open_dialog
from vfdesk.widgets.session import Session

if TYPE_CHECKING:
    from vfdesk.pacs.ui.arrivals import Arrivals


class PacsMenu(QMenu):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._arrivals: Arrivals | None = None
        self.setTitle(self.tr("PA&CS"))
        self._send = action(self, self.tr("Send the &report…"), self._open_send, "Ctrl+Alt+K")
        self.addAction(action(self, self.tr("&Find a patient…"), self._open_find, "Ctrl+K"))
        self.addAction(self._send)
        self.addSeparator()
        self.addAction(action(self, self.tr("&Inbox…"), self._open_inbox, "Ctrl+I"))
        self.addAction(action(self, self.tr("&Settings and watched folder…"), self.open_settings))
        self.reminder = action(self, "", self._open_inbox)  # for the top bar, while something waits
        self.reminder.setVisible(False)
        session.changed.connect(self._refresh)
        self._refresh()
        if session.library.user.role is Role.GRADER:  # who may see no identities
            for each in self.actions():
                each.setEnabled(False)
        elif settings_file().exists() or arrivals_folder().exists():
            QTimer.singleShot(500, self, self.arrivals)

    def arrivals(self) -> "Arrivals":
        if self._arrivals is None:
            from vfdesk.pacs.ui.arrivals import Arrivals

            self._arrivals = Arrivals(self._session, self)
            self._arrivals.changed.connect(self._refresh)
        return self._arrivals

    def stop(self) -> None:
        if self._arrivals:
            self._arrivals.stop()

    def open_settings(self) -> None:
        from vfdesk.pacs.ui.settings_dialog import SettingsDialog

        dialog = SettingsDialog(self._session, self._window)
        dialog.accepted.connect(lambda: self.arrivals().restart())
        open_dialog(dialog)

    def _refresh(self) -> None:
        chart, arrivals = self._session.chart, self._arrivals
        self._send.setEnabled(bool(chart and chart.examinations and not chart.patient.notice))
        if arrivals:
            text = self.tr("Inbox: {0:,} (a problem)") if arrivals.troubles else self.tr("Inbox: {0:,}")
            self.reminder.setText(text.format(arrivals.waiting))
            self.reminder.setVisible(bool(arrivals.waiting or arrivals.troubles))

    def _open_find(self) -> None:
        from vfdesk.pacs.ui.find_dialog import FindDialog

        open_dialog(FindDialog(self._session, self.open_settings, self._window))

    def _open_send(self) -> None:
        from vfdesk.pacs.ui.send_dialog import SendDialog

        if self._session.chart:
            open_dialog(SendDialog(self._session, self._session.chart, self._window))

    def _open_inbox(self) -> None:
        from vfdesk.pacs.ui.inbox_dialog import InboxDialog

        open_dialog(InboxDialog(self._session, self.arrivals(), self.open_settings, self._window))
