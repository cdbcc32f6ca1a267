"""Entering a screening test from its printout."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QMessageBox, QWidget

from vfdesk.clinic.screening.filing import add_entered, entered_test
from vfdesk.clinic.typed import typed_number, typed_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.records import Chart
from vfdesk.ui.screening.answer_grid import AnswerGrid
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import Choice, button, column, holding, label, row


class EntryDialog(QDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._chart = session, chart
        self.setWindowTitle(self.tr("Enter a screening test"))
        self.resize(900, 600)
        self.visit = QLineEdit(placeholderText=self.tr("YYYY-MM-DD, or: year 1.5"))
        self.age = QLineEdit(placeholderText=self.tr("if the chart does not tell it"))
        self.eye = Choice(self.tr("Eye"), {eye: eye.label for eye in Eye})
        self.eye.set_value(session.eye)
        self.grid = AnswerGrid(session)
        form = QFormLayout()
        form.addRow(self.tr("&Date"), self.visit)
        form.addRow(self.tr("&Age"), self.age)
        form.addRow(self.tr("Eye"), self.eye)
        keys = self.tr(
            "Click each missed point, then mark the rest as seen. Another click turns a point over.\n\n"
            "Or type 1 for seen and 0 for missed: the cursor runs row by row from the top left. "
            "The arrows move it, Space turns a point over, and Backspace clears it."
        )
        self.rest_button = button(self.tr("Mark the &rest as seen"), self.grid.see_the_rest)
        self.problem = label(role="warning", wrap=True)
        self.save_button = button(self.tr("Save"), self._save, primary=True)
        self.save_button.setShortcut(QKeySequence("Ctrl+S"))
        who = (
            label(chart.patient.title, "heading", wrap=True),
            label(chart.patient.details, "muted", wrap=True),
        )
        buttons = row(None, button(self.tr("Cancel"), self.reject), self.save_button)
        hint = label(keys, "muted", wrap=True)
        side = holding(column(*who, form, hint, self.rest_button, self.problem, None, buttons))
        side.setFixedWidth(320)
        self.setLayout(row(side, self.grid, spacing=14, margin=14))
        self.setTabOrder(self.eye.buttons[Eye.LEFT], self.grid)
        self.eye.chosen.connect(lambda: self.grid.set_eye(self.eye.value()))
        self.grid.edited.connect(self.problem.clear)

    def reject(self) -> None:
        if not self.save_button.isEnabled():  # a save is under way, and will answer here
            return
        question, discard = self.tr("Discard the answers?"), QMessageBox.StandardButton.Discard
        choices = discard | QMessageBox.StandardButton.Cancel
        untouched = all(answer is None for answer in self.grid.answers)
        if untouched or QMessageBox.question(self, self.windowTitle(), question, choices) == discard:
            super().reject()

    def _save(self) -> None:
        try:
            test = entered_test(self.grid.answers, typed_number(self.age.text()))
            when = typed_visit(self.visit.text())
        except RefusalError as refusal:
            self._refused(str(refusal))
            return
        self.save_button.setEnabled(False)
        work = partial(add_entered, self._session.library, self._chart, self.grid.eye, when, test)
        self._session.change(work, partial(self._saved, self.grid.eye), failed=self._refused)

    def _saved(self, eye: Eye, when: VisitTime) -> None:
        self._session.select_when_loaded(eye, when)
        self.accept()

    def _refused(self, message: str) -> None:
        self.problem.setText(message)
        self.save_button.setEnabled(True)
