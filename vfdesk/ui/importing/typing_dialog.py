"""Typing in a field that exists only on paper."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from vfdesk.clinic.typed import add_typed_field, typed_field
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.records import Chart
from vfdesk.perimetry.grids import GRIDS, Scale
from vfdesk.ui.entry_dialogs import Filing, GridDialog
from vfdesk.ui.importing.entry_grid import EntryGrid
from vfdesk.ui.session import Session


class TypingDialog(GridDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, chart, parent)
        self.pattern, self.scale = QComboBox(), QComboBox()
        self.pattern.addItems(list(GRIDS))
        self.scale.addItems([scale.value for scale in Scale])
        self.grid = EntryGrid(session)
        self.form.addRow(self.tr("&Pattern"), self.pattern)
        self.form.addRow(self.tr("Pe&rimeter"), self.scale)
        keys = self.tr(
            "Type each sensitivity in dB, then Space or Enter. The cursor runs row by row from the top left; "
            "the arrows move it.\n\nType < where nothing was seen. The blind spot may stay empty."
        )
        self._finish(self.tr("Type a field"), self.grid, keys)
        self.setTabOrder(self.scale, self.grid)
        self.eye.chosen.connect(self._set_grid)
        self.pattern.currentTextChanged.connect(self._set_pattern)
        self.grid.edited.connect(self.problem.clear)

    def _is_untouched(self) -> bool:
        return not any(self.grid.texts())

    def _set_pattern(self, name: str) -> None:
        self.scale.setCurrentText(GRIDS[name].usual_scale.value)
        self._set_grid()

    def _set_grid(self) -> None:
        self.grid.set_grid(GRIDS[self.pattern.currentText()], self.eye.value())

    def _filing(self, eye: Eye, when: VisitTime) -> Filing:
        field = typed_field(self.grid.grid, Scale(self.scale.currentText()), self.grid.texts())
        return partial(add_typed_field, self._session.library, self._chart, eye, when, field)
