"""The unmasked cases behind a cell of the results: each measured field, its estimates and every grade."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from vfdesk.clinic.patient_grades import grade_in_words
from vfdesk.exams.grading.keys import MEASURED, Case, Item
from vfdesk.exams.identity import Eye
from vfdesk.grading.clinic.results import Cases, Results, model_names
from vfdesk.grading.clinic.tables import GivenAnswer, answers_given
from vfdesk.grading.plots import voronoi_plot
from vfdesk.plots.arrangement import even_row
from vfdesk.plots.panel import Panel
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
            self.tr("Grader"): lambda given: given.grader,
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
        cases = {item.case.number: item.case for item in results.record.items}
        self.cases.rows.set_items([cases[number] for number in numbers])
        self.cases.selectionModel().selectionChanged.connect(self._show_case)
        self.cases.selectRow(0)
        body = row(self.cases, column(self.canvas, self.answers))
        closing = row(self.as_graded, None, button(self.tr("&Close"), self.accept))
        self.setLayout(column(label(title, "strong", wrap=True), body, closing, margin=12))

    def _show_case(self) -> None:
        record = self._results.record
        for case in self.cases.selected():
            items = [item for item in record.items if item.case == case and not item.is_repeat]
            true = bool(items[0].true_picture) and not self.as_graded.isChecked()
            pictures = {item.sources: item.true_picture if true else item.picture for item in items}
            fields = {s: field for pair in pictures.items() for s, field in zip(*pair, strict=True)}
            graded = {max(i.sources): i for i in items if len(i.sources) == 1 or MEASURED in i.sources}
            plots = []
            for source, field in sorted(fields.items()):
                title = self.tr("Measured field") if source == MEASURED else self.tr("Estimated field")
                model = "" if source == MEASURED else model_names(record)[source - 1]
                drawn = self.tr("true values") if true else self.tr("as graded")
                mirrored = self.tr("mirrored") * (case.eye is Eye.LEFT)
                subtitle = " · ".join(filter(None, (model, mirrored, drawn)))
                captions = (self._verdict(graded[source]) if source in graded else "",)
                panel = Panel(title, case.eye, subtitle, captions, estimated=source != MEASURED)
                plots.append(voronoi_plot(field, record.round.protocol, panel))
            self.canvas.set_plot(even_row(plots))
            self.answers.rows.set_items([given for given in self._given if given.item.case == case])

    def _verdict(self, item: Item) -> str:
        verdict = self._results.verdicts[item.number]
        if verdict.grade is None:
            return self.tr("No final grade: {0}").format(verdict.basis.value)
        return f"{grade_in_words(self._results.record, item, verdict.grade)} ({verdict.basis.value})"
