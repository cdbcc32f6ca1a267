"""Gives a grader's items to someone else."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from vfdesk.exams.grading.masked import Seat
from vfdesk.exams.grading.scales import MAX_NAME_LENGTH, MAX_TEXT_LENGTH
from vfdesk.widgets.builders import column, label, named
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session


class ReplaceDialog(SavingDialog):
    def __init__(self, session: Session, seat: Seat, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._seat = seat
        self.setWindowTitle(self.tr("Replace a grader"))
        self.setMinimumWidth(520)
        self.successor = named(QLineEdit(maxLength=MAX_NAME_LENGTH), self.tr("New grader"))
        self.reason = named(QLineEdit(maxLength=MAX_TEXT_LENGTH), self.tr("Reason"))
        self.reason.setPlaceholderText(self.tr("For the round's report"))
        self.save_button.setText(self.tr("Re&place"))
        form = QFormLayout()
        form.addRow(self.tr("&New grader"), self.successor)
        form.addRow(self.tr("&Reason"), self.reason)
        told = self.tr(
            "The new grader grades all {0} items anew. The answers of {1} stay on record, and count no more. "
            "A package that is out is given up. This cannot be undone."
        )
        advice = label(told.format(seat.total, seat.name), wrap=True)
        self.setLayout(column(advice, form, self.problem, self._buttons(), margin=14))

    def _change(self) -> Callable[[], object]:
        replace = self._session.library.rounds.replace_grader
        return partial(replace, self._seat.key, self.successor.text(), self.reason.text())
