"""What goes into the report: sections, grades, comment, paper and privacy."""

from collections.abc import Collection

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QGridLayout,
    QPlainTextEdit,
    QWidget,
)

from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.exams.identity import Eye
from vfdesk.paper.sizes import Paper
from vfdesk.plots.translation import translated
from vfdesk.reports.choices import SCALE, ReportChoices, printable_text
from vfdesk.reports.patient_report import SECTIONS
from vfdesk.ui.reports.deidentify_dialog import ImagesBox
from vfdesk.widgets.builders import Choice, button, column, label, named, row, tooltip


class ChoicesForm(QWidget):
    changed = Signal()
    privacy_changed = Signal()
    letterhead_wanted = Signal()

    def __init__(self, eyes: Collection[Eye], start: ReportChoices, may_deidentify: bool) -> None:
        super().__init__()
        self.sections = {name: QCheckBox(self.tr(name)) for name in SECTIONS}
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        for place, (name, box) in enumerate(self.sections.items()):
            box.setChecked(start.includes(name))
            grid.addWidget(box, *divmod(place, 3))
        self.everything = button(self.tr("All sections"), self._tick_all)
        self.grades = {eye: self._grade_box(eye, start.grades.get(eye)) for eye in eyes}
        self.comment = named(QPlainTextEdit(start.comment, tabChangesFocus=True), self.tr("Comment"))
        self.comment.setMinimumHeight(56)
        self.paper = Choice(self.tr("Paper"), {paper: paper.value for paper in Paper})
        self.paper.set_value(start.paper)
        self.letterhead = QCheckBox(self.tr("&Letterhead"))
        self.letterhead.setChecked(start.letterhead)
        self.edit_letterhead = button(self.tr("&Edit…"), self.letterhead_wanted.emit)
        self.edit_letterhead.setAccessibleName(self.tr("Edit the letterhead"))
        self.deidentify, self.images = QCheckBox(self.tr("De-identi&fied")), ImagesBox()
        self.deidentify.setEnabled(may_deidentify)
        self.setLayout(self._arranged(grid))
        for box in (*self.sections.values(), self.letterhead):
            box.toggled.connect(self.changed)
        for box in (self.deidentify, self.images):
            box.toggled.connect(self._follow_privacy)
        self.comment.textChanged.connect(self.changed)
        self.paper.chosen.connect(self.changed)
        self._follow_privacy()

    def choices(self) -> ReportChoices:
        ticked = tuple(name for name, box in self.sections.items() if box.isChecked())
        return ReportChoices(
            None if len(ticked) == len(self.sections) else ticked,
            self.paper.value(),
            self.letterhead.isChecked(),
            {eye: box.currentData() for eye, box in self.grades.items() if box.currentData()},
            printable_text(self.comment.toPlainText()),
        )

    def privacy(self) -> Privacy:
        return Privacy.of(self.deidentify.isChecked(), self.images.isChecked())

    def offer_sections(self, filled: Collection[str]) -> None:
        for name, box in self.sections.items():
            box.setEnabled(name in filled)
            box.setToolTip("" if name in filled else self.tr("This patient has nothing for this section."))

    def _tick_all(self) -> None:
        with QSignalBlocker(self):
            for box in self.sections.values():
                box.setChecked(True)
        self.changed.emit()

    def _grade_box(self, eye: Eye, chosen: str | None) -> QComboBox:
        box = named(QComboBox(), self.tr("Grade of {0}").format(translated(eye.label)))
        box.addItem(self.tr("Not graded"), "")
        for grade in SCALE.grades:
            box.addItem(grade.name, grade.name)
            box.setItemData(box.count() - 1, tooltip(grade.definition), Qt.ItemDataRole.ToolTipRole)
        box.setCurrentIndex(box.findData(chosen or ""))
        box.currentIndexChanged.connect(self.changed)
        return box

    def _arranged(self, sections: QGridLayout) -> QBoxLayout:
        titles = {Eye.RIGHT: self.tr("Grade of O&D"), Eye.LEFT: self.tr("Grade of &OS")}
        grades = QFormLayout()
        for eye, box in self.grades.items():
            grades.addRow(titles[eye], box)
        comment = label(self.tr("Co&mment"))
        comment.setBuddy(self.comment)
        sheet = row(self.paper, None, self.letterhead, self.edit_letterhead)
        parts = (
            row(label(self.tr("Sections"), "strong"), None, self.everything),
            sections,
            grades,
            comment,
            self.comment,
            sheet,
        )
        return column(*parts, self.deidentify, self.images, spacing=6)

    def _follow_privacy(self) -> None:
        hidden = self.deidentify.isChecked()
        self.images.setEnabled(hidden)
        for widget in (self.comment, self.letterhead, self.edit_letterhead):
            widget.setEnabled(not hidden)
        self.privacy_changed.emit()
