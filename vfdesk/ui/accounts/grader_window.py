"""All that a grader sees: the rounds in which their own name has a seat."""

from functools import partial

from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QMainWindow

from vfdesk.exams.grading.masked import Phase, Round, Seat
from vfdesk.grading.clinic.sitting import Sitting
from vfdesk.grading.ui.sitting_view import SittingView
from vfdesk.library.library import Library
from vfdesk.paths import RESOURCES
from vfdesk.ui.accounts.actions import AccountActions
from vfdesk.widgets.builders import EmptyView, action, button, column, container, label, row, stacked
from vfdesk.widgets.preferences import Preferences
from vfdesk.widgets.session import Session
from vfdesk.widgets.status import NoticeBar
from vfdesk.widgets.tables import Rows, RowsView
from vfdesk.widgets.theme import apply_theme

_Work = tuple[Round, Seat]


class GraderWindow(QMainWindow):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self.session = Session(library, self)
        self.session.set_palette(apply_theme(Preferences.saved().theme))
        self.accounts, self.notices = AccountActions(self.session, self), NoticeBar(self.session)
        self.sitting: SittingView | None = None
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "vfdesk.svg")))
        self.resize(self.screen().availableSize() * 0.95)
        rows = Rows[_Work](
            {
                self.tr("Round"): lambda work: work[0].name,
                self.tr("Started"): lambda work: f"{work[0].started_at:%Y-%m-%d}",
                self.tr("Graded"): lambda work: self.tr("{0} of {1}").format(work[1].done, work[1].total),
                self.tr("Task"): self._task,
            }
        )
        self.table = RowsView(self.tr("Your rounds"), rows, (360, 130, 130))
        self.table.setSelectionMode(RowsView.SelectionMode.SingleSelection)
        self.table.activated.connect(self._grade)
        self.grade_button = button(self.tr("&Grade"), self._grade, primary=True)
        heading = label(self.tr("Rounds of {0}").format(library.user.name), "heading")
        self._list = container(column(row(heading, None, self.grade_button), self.table, margin=16))
        self._empty = EmptyView(
            self.tr("Nothing to grade"),
            self.tr("Ask a clinician to name {0} as a grader in a round.").format(library.user.name),
            button(self.tr("Look &again"), self._load),
        )
        self._pages = stacked(self._list, self._empty)
        self.setCentralWidget(container(column(self.notices, self._pages, spacing=0)))
        refresh = action(self, self.tr("&Refresh"), self._load, "F5")
        leave = action(self, self.tr("&Quit"), self.close, "Ctrl+Q")
        self.menuBar().addMenu(self.tr("&Library")).addActions([refresh, *self.accounts.actions, leave])
        self.session.library_changed.connect(self._load)
        self._load()

    def closeEvent(self, _event: QCloseEvent) -> None:
        if self.sitting:
            self.sitting.save_comment()
        self.session.tasks.close()

    def _task(self, work: _Work) -> str:
        if work[1].away:
            return self.tr("Out in a package")
        return self.tr("Grading") if work[1].phase is Phase.GRADING else self.tr("Adjudication")

    def _load(self) -> None:
        """Runs after any pending change, so that the list counts the last grade."""
        self.session.tasks.run(self.session.library.grading.rounds, self._show, owner=self, in_order=True)

    def _show(self, rounds: list[Round]) -> None:
        open_work = [(held, seat) for held in rounds for seat in held.seats if seat.phase is held.phase]
        self.table.rows.set_items(open_work)
        self.table.selectRow(0)
        if self.sitting is None:
            self._pages.setCurrentWidget(self._list if open_work else self._empty)
            self.table.setFocus()

    def _grade(self) -> None:
        desk = self.session.library.grading
        for _, seat in self.table.selected():

            def sit(key: int = seat.key) -> Sitting:
                return Sitting(desk.assignment(key), partial(desk.answer, key))

            self.session.tasks.run(sit, self._sit, owner=self, channel="sitting", in_order=True)

    def _sit(self, sitting: Sitting) -> None:
        session, farewell = self.session, self.tr("Press Esc to return to your rounds.")
        self.sitting = SittingView(sitting, session.tasks, lambda: session.palette, farewell)
        self.sitting.left.connect(self._leave)
        self._pages.setCurrentIndex(self._pages.addWidget(self.sitting))
        self.sitting.setFocus()

    def _leave(self) -> None:
        if self.sitting:
            self._pages.setCurrentWidget(self._list)
            self.sitting.deleteLater()
            self.sitting = None
        self._load()
