"""Typing in a field that exists only on paper."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QMessageBox, QWidget

from vfdesk.clinic.typed import add_typed_field, typed_field, typed_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.records import Chart
from vfdesk.perimetry.grids import GRIDS, Scale
from vfdesk.ui.importing.entry_grid import EntryGrid
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import Choice, button, column, holding, label, row


class TypingDialog(QDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._chart = session, chart
        self.setWindowTitle(self.tr("Type a field"))
        self.resize(900, 600)
        self.visit = QLineEdit(placeholderText=self.tr("YYYY-MM-DD, or: year 1.5"))
        self.eye = Choice(self.tr("Eye"), {eye: eye.label for eye in Eye})
        self.eye.set_value(session.eye)
        self.pattern, self.scale = QComboBox(), QComboBox()
        self.pattern.addItems(list(GRIDS))
        self.scale.addItems([scale.value for scale in Scale])
        self.grid = EntryGrid(session)
        form = QFormLayout()
        form.addRow(self.tr("&Date"), self.visit)
        form.addRow(self.tr("Eye"), self.eye)
        form.addRow(self.tr("&Pattern"), self.pattern)
        form.addRow(self.tr("Pe&rimeter"), self.scale)
        keys = self.tr(
            "Type each sensitivity in dB, then Space or Enter. The cursor runs row by row from the top left; "
            "the arrows move it.\n\nType < where nothing was seen. The blind spot may stay empty."
        )
        self.problem = label(role="warning", wrap=True)
        self.save_button = button(self.tr("Save"), self._save, primary=True)
        self.save_button.setShortcut(QKeySequence("Ctrl+S"))
        who = (
            label(chart.patient.title, "heading", wrap=True),
            label(chart.patient.details, "muted", wrap=True),
        )
        buttons = row(None, button(self.tr("Cancel"), self.reject), self.save_button)
        side = holding(column(*who, form, label(keys, "muted", wrap=True), self.problem, None, buttons))
        side.setFixedWidth(320)
        self.setLayout(row(side, self.grid, spacing=14, margin=14))
        self.setTabOrder(self.scale, self.grid)
        self.eye.chosen.connect(self._set_grid)
        self.pattern.currentTextChanged.connect(self._set_pattern)
        self.grid.edited.connect(self.problem.clear)

    def reject(self) -> None:
        if not self.save_button.isEnabled():  # a save is under way, and will answer here
            return
        question, discard = self.tr("Discard the values that you typed?"), QMessageBox.StandardButton.Discard
        choices = discard | QMessageBox.StandardButton.Cancel
        if (
            not any(self.grid.texts())
            or QMessageBox.question(self, self.windowTitle(), question, choices) == discard
        ):
            super().reject()

    def _set_pattern(self, name: str) -> None:
        self.scale.setCurrentText(GRIDS[name].usual_scale.value)
        self._set_grid()

    def _set_grid(self) -> None:
        self.grid.set_grid(GRIDS[self.pattern.currentText()], self.eye.value())

    def _save(self) -> None:
        try:
            field = typed_field(self.grid.grid, Scale(self.scale.currentText()), self.grid.texts())
            when = typed_visit(self.visit.text())
        except RefusalError as refusal:
            self._refused(str(refusal))
            return
        if when is None:
            self._refused(self.tr("The test needs its date."))
            return
        self.save_button.setEnabled(False)
        work = partial(add_typed_field, self._session.library, self._chart, self.grid.eye, when, field)
        self._session.change(work, self._saved, failed=self._refused)

    def _saved(self, when: VisitTime) -> None:
        self._session.select_when_loaded(self.grid.eye, when)
        self.accept()

    def _refused(self, message: str) -> None:
        self.problem.setText(message)
        self.save_button.setEnabled(True)
