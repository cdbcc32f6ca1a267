"""Shows long work on the library while it runs, and then what came of it."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QPlainTextEdit, QPushButton, QWidget

from vfdesk.errors import explained
from vfdesk.progress import Progress
from vfdesk.safekeeping.clinic.checking import CheckOutcome
from vfdesk.widgets.builders import Item, button, column, label, named, restyle, row
from vfdesk.widgets.session import Session
from vfdesk.widgets.status import TaskProgress
from vfdesk.widgets.tasks import BackgroundTask

Work = Callable[[Progress], CheckOutcome]


class WorkDialog(QDialog):
    """Shows the question from `ask` until `start` is called, then the progress, and then the outcome."""

    def __init__(self, session: Session, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.session = session
        self._task: BackgroundTask | None = None
        self.setWindowTitle(title)
        self.resize(680, 300)
        self.heading = label(title, "heading", wrap=True)
        self.verdict = label(role="strong", wrap=True)
        self.details = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), self.tr("Details"))
        self.details.hide()
        self.close_button = button(self.tr("Cancel"), self.reject)
        self._asking = QWidget()
        self._buttons = row(TaskProgress(session.tasks), None, self.close_button)
        layout = column(
            self.heading, self._asking, self.verdict, self.details, None, self._buttons, margin=16
        )
        layout.setStretchFactor(self.details, 100)
        self.setLayout(layout)
        self._choices: tuple[QPushButton, ...] = ()

    def ask(self, body: tuple[Item, ...], *choices: QPushButton) -> None:
        self._asking.setLayout(column(*body, spacing=10))
        self._choices = choices
        for choice in choices:
            self._buttons.addWidget(choice)

    def start(self, doing: str, work: Work) -> None:
        # A cancel may come too late, and what happened must still be told.
        ended: list[CheckOutcome | str] = []

        def run(progress: Progress) -> None:
            try:
                ended.append(work(progress))
            except Exception as error:
                ended.append(explained(error))

        def show(_result: None = None) -> None:
            self._show(ended[0] if ended else None)
            self.session.reload()

        for widget in (self._asking, self.close_button, *self._choices):
            widget.hide()
        self.verdict.setText(f"{doing}…")
        self._task = self.session.tasks.run_long(doing, run, show, cancelled=show, owner=self)

    def reject(self) -> None:
        if self._task:
            self._task.cancel()
        else:
            super().reject()

    def _show(self, ended: CheckOutcome | str | None) -> None:
        self._task = None
        if isinstance(ended, CheckOutcome):
            count, lines = len(ended.problems), [ended.summary, *ended.problems, *ended.notes]
            verdict = (
                self.tr("Done. Problems: {0}.").format(count) if count else self.tr("Done, with no problem.")
            )
        elif ended:
            verdict, lines = self.tr("Not done."), [ended]
        else:
            verdict, lines = self.tr("Stopped. No record was changed, and no file was saved."), []
        self.verdict.setText(verdict)
        is_bad = bool(ended.problems if isinstance(ended, CheckOutcome) else ended)
        restyle(self.verdict, "role", "warning" if is_bad else "strong")
        self.details.setPlainText("\n\n".join(lines))
        self.details.setVisible(bool(lines))
        self.close_button.setText(self.tr("&Close"))
        self.close_button.show()
        self.close_button.setFocus()
