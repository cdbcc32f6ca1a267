"""Edits the Voronoi definitions, or the centre's own scale."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from vfdesk.exams.grading.scales import MAX_GRADES, MAX_NAME_LENGTH, VORONOI, Grade, GradingScale, ScaleKind
from vfdesk.grading.clinic.scales import OWN_NAME, edited_scale, keep_scale, read_grades
from vfdesk.grading.clinic.sketches import SKETCHES
from vfdesk.library.documents import ShownSetting
from vfdesk.widgets.builders import button, column, label, named, row
from vfdesk.widgets.file_dialogs import ask_to_open
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session


class ScaleDialog(SavingDialog):
    def __init__(
        self, session: Session, kind: ScaleKind, scale: GradingScale | None, parent: QWidget
    ) -> None:
        super().__init__(session, parent)
        self._kind, own = kind, kind is ScaleKind.OWN
        self._shown = ShownSetting(scale)
        self._given: list[Grade] = []
        self._examples: list[QComboBox] = []
        self.setWindowTitle(self.tr("The scale's grades"))
        self.resize(900, 560 if own else 420)
        self.name = named(QLineEdit(scale.name if scale else OWN_NAME), self.tr("The scale's name"))
        self.name.setMaxLength(MAX_NAME_LENGTH)
        self.ordered = QCheckBox(self.tr("The grades &run from mild to severe"))
        self.ordered.setChecked(scale is None or scale.ordered)
        for each in (self.name, self.ordered):
            each.setEnabled(own)
        self.grades = named(QTableWidget(MAX_GRADES if own else len(VORONOI.grades), 3), self.tr("Grades"))
        self.grades.setHorizontalHeaderLabels([self.tr("Grade"), self.tr("Definition"), self.tr("Example")])
        self.grades.setTabKeyNavigation(False)
        self.grades.horizontalHeader().setDefaultSectionSize(160)
        self.grades.horizontalHeader().setSectionResizeMode(
            1, self.grades.horizontalHeader().ResizeMode.Stretch
        )
        self.grades.verticalHeader().setDefaultSectionSize(44)
        advice = self.tr(
            "A row's number is its key, and empty rows are left out. Rounds under way keep their scale."
        )
        sources = [button(self.tr("From a &table…"), self._ask_table)]
        if not own:
            sources.append(button(self.tr("vfdesk's &definitions"), partial(self._fill, VORONOI.grades)))
        self.save_button.setText(self.tr("&Save"))
        top = row(self.name, self.ordered)
        self.setLayout(
            column(top, label(advice, "muted"), self.grades, self.problem, self._buttons(*sources), margin=12)
        )
        self._fill(scale.grades if scale else ())

    def _fill(self, grades: Sequence[Grade]) -> None:
        if (rows := self.grades.rowCount()) < len(grades):
            self.problem.setText(self.tr("This scale has room for {0} grades.").format(rows))
            return
        self._given, self._examples = [*grades, *[Grade("")] * (rows - len(grades))], []
        for place, grade in enumerate(self._given):
            for part, text in enumerate((grade.name, grade.definition)):
                self.grades.setItem(place, part, QTableWidgetItem(text))
            example = named(QComboBox(), self.tr("Example of grade {0}").format(place + 1))
            example.addItems(
                [self.tr("the table's field") if grade.example_db else self.tr("none"), *SKETCHES]
            )
            if grade.sketches and not grade.example_db:
                example.setCurrentText(grade.sketches[0])
            self.grades.setCellWidget(place, 2, example)
            self._examples.append(example)

    def _ask_table(self) -> None:
        def read(path: Path) -> None:
            work = partial(read_grades, path)
            self._session.tasks.run(work, self._fill, failed=self.problem.setText, owner=self)

        ask_to_open(
            self,
            self.tr("A table of grade, definition and example"),
            read,
            ["*.csv *.tsv *.txt *.xlsx"],
            "grading",
        )

    def _grade(self, place: int) -> Grade:
        model, example = self.grades.model(), self._examples[place]
        name, definition = (model.index(place, i).data(Qt.ItemDataRole.DisplayRole).strip() for i in range(2))
        if example.currentIndex():
            return Grade(name, definition, (example.currentText(),))
        return Grade(name, definition, (), self._given[place].example_db)

    def _change(self) -> Callable[[], object]:
        self.save_button.setFocus()  # commits a cell that is still being typed in
        grades = [
            grade for grade in map(self._grade, range(len(self._given))) if grade.name or grade.definition
        ]
        scale = edited_scale(self._kind, grades, self.name.text(), self.ordered.isChecked())
        return partial(keep_scale, self._session.library, self._kind, scale, self._shown)
