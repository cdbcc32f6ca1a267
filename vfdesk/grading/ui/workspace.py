"""The Grading workspace: setting a round up, grading it, and its results."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QStackedWidget

from vfdesk.exams.grading.masked import Phase, Round, Seat
from vfdesk.grading.clinic.packages import PACKAGE_SUFFIX, open_package
from vfdesk.grading.clinic.sitting import Sitting
from vfdesk.grading.ui.package_window import farewell
from vfdesk.grading.ui.results_view import ResultsView
from vfdesk.grading.ui.round_view import RoundView
from vfdesk.grading.ui.setup_dialog import SetupDialog
from vfdesk.grading.ui.sitting_view import SittingView
from vfdesk.widgets.builders import (
    EmptyView,
    action,
    button,
    column,
    container,
    label,
    named,
    open_dialog,
    row,
)
from vfdesk.widgets.file_dialogs import ask_to_open, confirm
from vfdesk.widgets.passphrase_dialogs import run_with_passphrase
from vfdesk.widgets.session import Session
from vfdesk.widgets.workspace import Workspace


class GradingWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.rounds: list[Round] = []
        self.sitting: SittingView | None = None
        self.list = named(QListWidget(), self.tr("Grading rounds"))
        self.list.setSpacing(3)
        self.list.setWordWrap(True)
        self.list.currentRowChanged.connect(self._show_round)
        self.new_round = action(self, self.tr("New round…"), self._set_up, "Ctrl+Shift+N")
        self.open_package = action(self, self.tr("Grade a package…"), self._ask_package, "Ctrl+Shift+K")
        self.refresh = action(self, self.tr("Refresh"), self._reload, "F5")
        self.tools = [self.new_round, self.open_package, self.refresh]
        self.heading, self._details = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self.delete = button(self.tr("&Delete round…"), self._delete)
        self.masked, self.results = RoundView(session), ResultsView(session)
        self.masked.grading_asked.connect(self._grade)
        invitation = self.tr(
            "In a round, graders grade measured and estimated fields without knowing which is which. "
            "Set one up from the library or a cohort table, or open a package that you were sent."
        )
        first_steps = (
            button(self.tr("&New round…"), self._set_up, primary=True),
            button(self.tr("&Grade a package…"), self._ask_package),
        )
        self._empty = EmptyView(self.tr("No grading round yet"), invitation, *first_steps)
        self._phases, self._pages = QStackedWidget(), QStackedWidget()
        self._phases.addWidget(self.masked)
        self._phases.addWidget(self.results)
        sidebar = container(column(self.list, margin=8), "sidebar")
        sidebar.setFixedWidth(230)
        top = row(column(self.heading, self._details, spacing=2), self.delete)
        top.setStretch(0, 1)
        self._overview = container(row(sidebar, column(top, self._phases, margin=12), spacing=0))
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self._overview)
        self.setLayout(column(self._pages))
        session.library_changed.connect(self._reload_if_shown)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._reload()
        if self.sitting:
            self.sitting.setFocus()

    def may_close(self) -> bool:
        if self.sitting:
            self.sitting.save_comment()
        return True

    def _reload_if_shown(self) -> None:
        if self.isVisible():
            self._reload()

    def _reload(self, select: str = "") -> None:
        work = self.session.library.grading.rounds
        self.session.tasks.run(work, partial(self._show_rounds, select), owner=self, channel="rounds")

    def _current(self) -> Round | None:
        return self.rounds[self.list.currentRow()] if self.list.currentRow() >= 0 else None

    def _phase_name(self, held: Round) -> str:
        names = (self.tr("masked"), self.tr("in adjudication"), self.tr("unmasked"))
        return dict(zip((Phase.GRADING, Phase.ADJUDICATION, Phase.UNMASKED), names, strict=True))[held.phase]

    def _show_rounds(self, select: str, rounds: list[Round]) -> None:
        current, names = self._current(), [held.name for held in rounds]
        select = select or (current.name if current else "")
        self.list.setCurrentRow(-1)
        self.list.clear()
        self.rounds = rounds
        self.list.addItems([f"{r.name}\n{r.started_at:%Y-%m-%d} · {self._phase_name(r)}" for r in rounds])
        self.list.setCurrentRow(names.index(select) if select in names else 0)
        if self.sitting is None:
            self._pages.setCurrentWidget(self._overview if rounds else self._empty)

    def _show_round(self) -> None:
        if held := self._current():
            protocol = held.protocol
            self.heading.setText(held.name)
            kind = f"{protocol.decibels.value} {protocol.pattern}"
            self._details.setText(" · ".join((protocol.scale.name, kind, self._phase_name(held))))
            self.delete.setVisible(not any(seat.done or seat.away for seat in held.seats))
            view = self.results if held.phase is Phase.UNMASKED else self.masked
            view.show_round(held)
            self._phases.setCurrentWidget(view)

    def _set_up(self) -> None:
        dialog = SetupDialog(self.session, self)
        dialog.started.connect(self._reload)
        open_dialog(dialog)

    def _delete(self) -> None:
        if held := self._current():
            go_on = partial(self.session.change, partial(self.session.library.rounds.delete, held.key))
            confirm(self, self.tr("Delete the round {0}?").format(held.name), self.tr("&Delete"), go_on)

    def _grade(self, seat: Seat) -> None:
        desk = self.session.library.grading
        self.session.tasks.run(
            lambda: Sitting(desk.assignment(seat.key), partial(desk.answer, seat.key)),
            partial(self._sit, self.tr("Press Esc to return to the round.")),
            owner=self,
            in_order=True,
        )

    def _ask_package(self) -> None:
        ask_to_open(self, self.tr("Grade a package"), self.grade_package, [f"*{PACKAGE_SUFFIX}"], "grading")

    def grade_package(self, path: Path) -> None:
        run_with_passphrase(
            self, self.session.tasks, path, partial(open_package, path), partial(self._sit, farewell(path))
        )

    def _sit(self, last_words: str, sitting: Sitting) -> None:
        self._drop_sitting()
        self.sitting = SittingView(sitting, self.session.tasks, lambda: self.session.palette, last_words)
        self.sitting.left.connect(self._leave)
        self._pages.addWidget(self.sitting)
        self._pages.setCurrentWidget(self.sitting)
        self.sitting.setFocus()
        for tool in self.tools:
            tool.setEnabled(False)

    def _drop_sitting(self) -> None:
        if self.sitting:
            self.sitting.save_comment()
            self._pages.removeWidget(self.sitting)
            self.sitting.deleteLater()
            self.sitting = None

    def _leave(self) -> None:
        self._drop_sitting()
        self._pages.setCurrentWidget(self._overview if self.rounds else self._empty)
        self.masked.seats.clearSelection()
        self.masked.seats.setFocus()
        for tool in self.tools:
            tool.setEnabled(True)
        # In order, so that the list counts the last grade.
        self.session.tasks.run(lambda: None, lambda _: self._reload(), owner=self, in_order=True)
