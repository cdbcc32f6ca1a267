"""The unmasked cases behind a cell of the results: each measured field, its estimates and every grade."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from vfdesk.exams.grading.keys import Case
from vfdesk.grading.clinic.results import Cases, Results
from vfdesk.grading.clinic.tables import GivenAnswer, answers_given, seat_title
from vfdesk.grading.plots import case_plot
from vfdesk.widgets.builders import button, column, label, named, row
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView


class CasesDialog(QDialog):
    def __init__(
        self, session: Session, results: Results, title: str, numbers: Cases, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._results, self._given = results, answers_given(results.record)
        self.setWindowTitle(self.tr("Cases"))
        self.resize(1240, 660)
        about_case: dict[str, Callable[[Case], str]] = {
            self.tr("Case"): lambda case: str(case.number),
            self.tr("Patient"): lambda case: case.patient_id,
            self.tr("Eye"): lambda case: case.eye.value,
            self.tr("Visit"): lambda case: str(case.when or ""),
        }
        about_answer: dict[str, Callable[[GivenAnswer], str]] = {
            self.tr("Field"): lambda given: given.field_name,
            self.tr("Grader"): lambda given: seat_title(given.seat),
            self.tr("Grade"): lambda given: given.grade,
            self.tr("Flag"): lambda given: self.tr("flagged") * given.answer.flagged,
            self.tr("Comment"): lambda given: given.answer.comment,
        }
        self.cases = RowsView(self.tr("Cases"), Rows(about_case), [48, 120, 42])
        self.cases.setFixedWidth(320)
        self.cases.setSelectionMode(RowsView.SelectionMode.SingleSelection)
        self.answers = RowsView(self.tr("The graders' answers"), Rows(about_answer), [260, 170, 170, 64])
        self.answers.setFixedHeight(200)
        self.answers.setHidden(not results.record.round.seats)
        self.canvas = named(PlotView(session), self.tr("The case's fields"))
        self.as_graded = QCheckBox(self.tr("Show the pictures as &graded"))
        self.as_graded.setHidden(not any(item.true_picture for item in results.record.items))
        self.as_graded.toggled.connect(self._show_case)
        cases = {item.case.number: item.case for item in results.record.shown}
        self.cases.rows.set_items([cases[number] for number in numbers])
        self.cases.selectionModel().selectionChanged.connect(self._show_case)
        self.cases.selectRow(0)
        body = row(self.cases, column(self.canvas, self.answers))
        closing = row(self.as_graded, None, button(self.tr("&Close"), self.accept))
        self.setLayout(column(label(title, "strong", wrap=True), body, closing, margin=12))

    def _show_case(self) -> None:
        for case in self.cases.selected():
            self.canvas.set_plot(case_plot(self._results, case, self.as_graded.isChecked()))
            self.answers.rows.set_items([given for given in self._given if given.item.case == case])
