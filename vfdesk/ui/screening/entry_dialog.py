"""Entering a screening test from its printout."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from vfdesk.clinic.screening.filing import add_entered, entered_test
from vfdesk.clinic.typed import typed_number
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.records import Chart
from vfdesk.ui.entry_dialogs import Filing, GridDialog
from vfdesk.ui.screening.answer_grid import AnswerGrid
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import button


class EntryDialog(GridDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, chart, parent)
        self.age = QLineEdit(placeholderText=self.tr("if the chart does not tell it"))
        self.grid = AnswerGrid(session)
        self.form.addRow(self.tr("&Age"), self.age)
        keys = self.tr(
            "Click each missed point, then mark the rest as seen. Another click turns a point over.\n\n"
            "Or type 1 for seen and 0 for missed: the cursor runs row by row from the top left. "
            "The arrows move it, Space turns a point over, and Backspace clears it."
        )
        self.rest_button = button(self.tr("Mark the &rest as seen"), self.grid.see_the_rest)
        self._finish(self.tr("Enter a screening test"), self.grid, keys, self.rest_button)
        self.setTabOrder(self.age, self.grid)
        self.eye.chosen.connect(lambda: self.grid.set_eye(self.eye.value()))
        self.grid.edited.connect(self.problem.clear)

    def _is_untouched(self) -> bool:
        return all(answer is None for answer in self.grid.answers)

    def _filing(self, eye: Eye, when: VisitTime) -> Filing:
        test = entered_test(self.grid.answers, typed_number(self.age.text()))
        return partial(add_entered, self._session.library, self._chart, eye, when, test)
