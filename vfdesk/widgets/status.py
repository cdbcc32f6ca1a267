"""The bar that shows outcomes and errors, and the progress of long work."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QProgressBar, QWidget

from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import action, button, label, restyle, row
from vfdesk.widgets.session import Notice, Session
from vfdesk.widgets.tasks import BackgroundTask, Tasks


class NoticeBar(QWidget):
    """Stays until it is dismissed or the patient changes, and blocks nothing."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.notice: Notice | None = None
        self._patient_key: int | None = None
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._undo_button = button(self.tr("Undo"), self._undo)
        self._open_button = button(self.tr("Open"), self._open)
        self.undo_action = action(self, self.tr("&Undo removal"), self._undo, "Ctrl+Z")
        self.setObjectName("notice")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        layout = row(self._undo_button, self._open_button, button(self.tr("Dismiss"), self.dismiss))
        layout.insertWidget(0, self._text, 1)
        layout.setContentsMargins(14, 4, 8, 4)
        self.setLayout(layout)
        self.dismiss()
        session.noticed.connect(self._show)
        session.changed.connect(self._follow_patient)

    def dismiss(self) -> None:
        self.notice = None
        self.undo_action.setEnabled(False)
        self.hide()

    def _show(self, notice: Notice) -> None:
        self.notice, self._patient_key = notice, self._session.patient_key
        self._text.setText(translated(notice.text))
        self.setAccessibleName(notice.text)
        self._undo_button.setVisible(notice.undo is not None)
        self._open_button.setVisible(notice.file is not None)
        self.undo_action.setEnabled(notice.undo is not None)
        restyle(self, "problem", notice.problem)
        self.show()

    def _follow_patient(self) -> None:
        if self._session.patient_key not in (None, self._patient_key):
            self.dismiss()

    def _open(self) -> None:
        if self.notice and self.notice.file:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.notice.file))
        self.dismiss()

    def _undo(self) -> None:
        if self.notice and self.notice.undo:
            self._session.change(self.notice.undo)
        self.dismiss()


class TaskProgress(QWidget):
    """Shows the newest long task. Any dialog that covers the top bar can have one of its own."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._text, self._bar = label(), QProgressBar()
        self._bar.setFixedSize(160, 10)
        self._bar.setTextVisible(False)
        self._bar.setAccessibleName(self.tr("Progress"))
        stop = button(self.tr("Stop"), self._stop)
        stop.setStyleSheet("padding: 0 8px")
        self.setLayout(row(self._text, self._bar, stop))
        self.hide()
        tasks.changed.connect(self._refresh)

    def _current(self) -> BackgroundTask | None:
        return next((task for task in reversed(self._tasks.running) if task.label), None)

    def _refresh(self) -> None:
        task = self._current()
        self.setVisible(task is not None)
        if task:
            self._text.setText(self.tr("Stopping…") if task.stop.is_set() else task.label)
            self._bar.setRange(0, task.steps[1])
            self._bar.setValue(task.steps[0])

    def _stop(self) -> None:
        if task := self._current():
            task.cancel()
            self._refresh()
