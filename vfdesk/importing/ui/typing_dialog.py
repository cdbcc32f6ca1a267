"""Typing in a field that exists only on paper."""

from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from vfdesk.clinic.typed import add_typed_field, typed_field, typed_share
from vfdesk.exams.field_test import FieldTest, Reliability
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.formats.dicom_codes import STRATEGIES
from vfdesk.importing.ui.entry_grid import EntryGrid
from vfdesk.library.records import Chart
from vfdesk.perimetry.grids import TEST_GRIDS, Scale
from vfdesk.widgets.entry_dialogs import FilingWork, GridDialog
from vfdesk.widgets.session import Session


class TypingDialog(GridDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, chart, parent)
        self.pattern, self.scale = QComboBox(), QComboBox()
        self.pattern.addItems(list(TEST_GRIDS))
        self.scale.addItems([scale.value for scale in Scale])
        self.grid = EntryGrid(session)
        self.form.addRow(self.tr("&Pattern"), self.pattern)
        self.form.addRow(self.tr("Pe&rimeter"), self.scale)
        self.strategy = QComboBox()
        self.strategy.addItems(["", *STRATEGIES])
        self.form.addRow(self.tr("Strateg&y"), self.strategy)
        self.fixation_losses = QLineEdit(placeholderText="1/14")
        self.false_positives, self.false_negatives = (QLineEdit(placeholderText="3%") for _ in range(2))
        self.form.addRow(self.tr("Fixation &losses"), self.fixation_losses)
        self.form.addRow(self.tr("False p&ositives"), self.false_positives)
        self.form.addRow(self.tr("False &negatives"), self.false_negatives)
        keys = self.tr(
            "Type each sensitivity in dB, then Space or Enter. The cursor runs row by row from the top left; "
            "the arrows move it.\n\nType < where nothing was seen. The blind spot may stay empty."
        )
        self._finish(self.tr("Type a field"), self.grid, keys)
        rates = self.fixation_losses, self.false_positives, self.false_negatives
        for first, second in pairwise((self.scale, self.strategy, *rates, self.grid)):
            self.setTabOrder(first, second)
        self.eye.chosen.connect(self._set_grid)
        self.pattern.currentTextChanged.connect(self._set_pattern)
        self.grid.edited.connect(self.problem.clear)

    def _is_untouched(self) -> bool:
        return not any(self.grid.texts())

    def _set_pattern(self, name: str) -> None:
        self.scale.setCurrentText(TEST_GRIDS[name].usual_scale.value)
        self._set_grid()

    def _set_grid(self) -> None:
        self.grid.set_grid(TEST_GRIDS[self.pattern.currentText()], self.eye.value())

    def _filing(self, eye: Eye, when: VisitTime) -> FilingWork:
        field = typed_field(self.grid.grid, Scale(self.scale.currentText()), self.grid.texts())
        reliability = Reliability(
            typed_share(self.false_positives.text(), self.tr("False positives")),
            typed_share(self.false_negatives.text(), self.tr("False negatives")),
            typed_share(self.fixation_losses.text(), self.tr("Fixation losses")),
        )
        test = FieldTest(
            field.grid, field.scale, field, strategy=self.strategy.currentText(), reliability=reliability
        )
        return partial(add_typed_field, self._session.library, self._chart, eye, when, test)
