"""A round that is still masked: how far its graders are, and its coordinator's steps."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QInputDialog, QWidget

from vfdesk.exams.grading.adjudication import CertificationScore
from vfdesk.exams.grading.masked import Phase, Round, Seat
from vfdesk.formats.encryption import key_of
from vfdesk.grading.clinic.packages import PACKAGE_SUFFIX, RESULTS_SUFFIX, merge_results
from vfdesk.grading.reports.package_file import safe_stem, write_package
from vfdesk.grading.ui.replace_dialog import ReplaceDialog
from vfdesk.library.grading.packages import UnfinishedError
from vfdesk.library.grading.rounds import Losses
from vfdesk.widgets.builders import button, column, label, open_dialog, row
from vfdesk.widgets.file_dialogs import ask_to_open, ask_to_save, confirm
from vfdesk.widgets.passphrase_dialogs import EncryptDialog, run_with_passphrase
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView


class RoundView(QWidget):
    grading_asked = Signal(object)  # the seat

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._library = session, session.library
        self.round: Round | None = None
        self._scores: dict[int, CertificationScore] = {}
        tasks = {Phase.GRADING: self.tr("Grading"), Phase.ADJUDICATION: self.tr("Adjudication")}
        columns: dict[str, Callable[[Seat], str]] = {
            self.tr("Grader"): lambda seat: seat.name,
            self.tr("Task"): lambda seat: tasks.get(seat.phase, ""),
            self.tr("Graded"): lambda seat: self.tr("{0} of {1}").format(seat.done, seat.total),
            self.tr("State"): self._state,
        }
        self.seats = RowsView(self.tr("Graders"), Rows(columns), [260, 140, 120])
        self.seats.setSelectionMode(RowsView.SelectionMode.SingleSelection)
        self.seats.selectionModel().selectionChanged.connect(self._enable)
        self.seats.activated.connect(self._grade)
        self.grade = button(self.tr("&Grade"), self._grade, primary=True)
        self.export = button(self.tr("E&xport package…"), self._export)
        self.recall = button(self.tr("&Recall package…"), self._recall)
        self.merge = button(self.tr("&Merge results…"), self._ask_results)
        self.replace = button(self.tr("Re&place…"), self._replace)
        self.adjudicate = button(self.tr("&Adjudicate…"), partial(self._knowing_losses, self._ask_senior))
        self.unmask = button(self.tr("&Unmask…"), partial(self._knowing_losses, self._confirm_unmasking))
        self._advice = label(role="muted", wrap=True)
        of_seats = (self.grade, self.export, self.recall, self.merge, self.replace)
        steps = row(*of_seats, None, self.adjudicate, self.unmask)
        self.setLayout(column(self._advice, steps, self.seats))

    def show_round(self, held: Round) -> None:
        self._show(held, self._scores)
        work = partial(self._library.rounds.certification, held.key)
        self._session.tasks.run(work, partial(self._show, held), owner=self, channel="certification")

    def _show(self, held: Round, scores: dict[int, CertificationScore]) -> None:
        chosen, self.round, self._scores = self._seat(), held, scores
        self.seats.rows.set_items(held.seats)
        for place, seat in enumerate(held.seats):  # no seat is preselected, lest one grade as another
            if chosen and chosen.key == seat.key and seat.phase is held.phase:
                self.seats.selectRow(place)
        advice = {
            Phase.GRADING: self.tr(
                "Choose your name and press Grade, or export a grader's package for another machine. "
                "When all have finished, adjudicate what they disagree on, then unmask to see the results."
            ),
            Phase.ADJUDICATION: self.tr(
                "The senior grader now decides the items in dispute, and checks the lone grades. "
                "Then unmask to see the results."
            ),
        }
        self._advice.setText(advice[held.phase])
        self._enable()

    def _state(self, seat: Seat) -> str:
        if seat.phase is Phase.REPLACED:
            return self.tr("Replaced: these answers do not count")
        if (score := self._scores.get(seat.key)) and not seat.away:
            passed = self.tr("Finished, and passed certification with {0} of {1}")
            failed = self.tr("Did not pass certification, with {0} of {1}: these answers do not count")
            return (passed if score.passed else failed).format(score.right, score.total)
        if seat.done == seat.total and not seat.away:
            return self.tr("Finished")
        if self.round and seat.phase is not self.round.phase:
            return self.tr("Ended unfinished")
        if seat.away:
            return self.tr("Out in a package")
        return self.tr("Under way") if seat.done else self.tr("Not begun")

    def _seat(self) -> Seat | None:
        return next((s for s in self.seats.selected() if self.round and s.phase is self.round.phase), None)

    def _enable(self) -> None:
        if held := self.round:
            seat = self._seat()
            self.grade.setEnabled(seat is not None and not seat.away)
            self.export.setEnabled(seat is not None)
            self.recall.setEnabled(seat is not None and seat.away)
            self.merge.setEnabled(any(each.away for each in held.seats))
            self.replace.setEnabled(seat is not None)
            self.adjudicate.setEnabled(held.phase is Phase.GRADING)

    def _grade(self) -> None:
        if seat := self._seat():
            self.grading_asked.emit(seat)

    def _export(self) -> None:
        if (seat := self._seat()) and self.round:
            name = safe_stem(self.round.name, seat.name) + PACKAGE_SUFFIX
            ask_to_save(
                self, self.tr("Export a package"), name, partial(self._propose, seat), topic="grading"
            )

    def _propose(self, seat: Seat, path: Path) -> None:
        open_dialog(EncryptDialog(path, partial(self._write_package, seat, path), self))

    def _write_package(self, seat: Seat, path: Path, passphrase: str | None) -> None:
        told = self.tr("Saved {0}. On the other machine, choose Grade a package.").format(path)
        self._session.change(
            partial(write_package, self._library, seat, path, passphrase), lambda _: self._session.tell(told)
        )

    def _recall(self) -> None:
        if seat := self._seat():
            question = self.tr("Whatever {0} has graded in the package can then never be merged.")
            work = partial(self._library.grading_packages.recall, seat.key)
            confirm(self, question.format(seat.name), self.tr("&Recall"), partial(self._session.change, work))

    def _ask_results(self) -> None:
        ask_to_open(
            self, self.tr("Merge a package's results"), self._unlock, [f"*{RESULTS_SUFFIX}"], "grading"
        )

    def _unlock(self, path: Path) -> None:
        def tried(passphrase: str | None) -> str | None:
            key_of(path, passphrase)
            return passphrase

        run_with_passphrase(self, self._session.tasks, path, tried, partial(self._merge, path))

    def _merge(self, path: Path, passphrase: str | None, unfinished: bool = False) -> None:
        def work() -> tuple[Round, str] | UnfinishedError:
            try:
                return merge_results(self._library, path, unfinished, passphrase)
            except UnfinishedError as refusal:
                return refusal

        def done(outcome: tuple[Round, str] | UnfinishedError) -> None:
            if isinstance(outcome, UnfinishedError):
                confirm(
                    self,
                    str(outcome),
                    self.tr("&Merge as unfinished"),
                    partial(self._merge, path, passphrase, True),
                )
            else:
                told = self.tr("The answers of {0} are now in {1}.")
                self._session.tell(told.format(outcome[1], outcome[0].name))

        self._session.change(work, done)

    def _replace(self) -> None:
        if seat := self._seat():
            open_dialog(ReplaceDialog(self._session, seat, self))

    def _knowing_losses(self, ask: Callable[[Round, Losses], object]) -> None:
        if held := self.round:
            self._session.tasks.run(
                partial(self._library.rounds.losses, held.key), partial(ask, held), owner=self
            )

    def _ask_senior(self, held: Round, losses: Losses) -> None:
        failed = {key for key, score in self._scores.items() if not score.passed}
        barred = {s.name.casefold() for s in held.seats if s.key in failed or s.phase is Phase.REPLACED}
        if held.senior and held.senior.casefold() not in barred:
            self._confirm_adjudication(held, losses, held.senior)
            return
        dialog = QInputDialog(self)
        dialog.setWindowTitle(self.tr("Adjudicate"))
        dialog.setLabelText(self.tr("The senior grader's &name"))
        dialog.textValueSelected.connect(partial(self._confirm_adjudication, held, losses))
        open_dialog(dialog)

    def _confirm_adjudication(self, held: Round, losses: Losses, senior: str) -> None:
        question = self.tr(
            "This ends the graders' work, and gives {0} the items in dispute and the lone grades."
        )
        shows = QCheckBox(self.tr("&Show the senior the graders' grades and comments"))
        shows.setChecked(True)

        def go_on() -> None:
            self._session.change(
                partial(self._library.rounds.adjudicate, held.key, senior, shows.isChecked())
            )

        confirm(
            self, _with_losses(question.format(senior), losses.of_work), self.tr("&Adjudicate"), go_on, shows
        )

    def _confirm_unmasking(self, held: Round, losses: Losses) -> None:
        question = self.tr(
            "Unmasking shows the results, and ends all grading of {0} for good. It is audited."
        )
        lone = QCheckBox(self.tr("Accept the &lone grades as final")) if losses.of_lone_grades else None

        def go_on() -> None:
            self._session.change(
                partial(self._library.rounds.unmask, held.key, bool(lone and lone.isChecked()))
            )

        lost = losses.of_work + losses.of_disputes + losses.of_lone_grades
        confirm(self, _with_losses(question.format(held.name), lost), self.tr("&Unmask"), go_on, lone)


def _with_losses(question: str, losses: list[str]) -> str:
    return "\n\n".join([question, "\n".join(f"{loss}." for loss in losses)]).strip()
