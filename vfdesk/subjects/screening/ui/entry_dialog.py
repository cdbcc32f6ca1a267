"""Entering a screening test from its printout."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from vfdesk.clinic.typed import typed_number
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.records import Chart
from vfdesk.perimetry.screening import POINTS, SCREENING_GRID
from vfdesk.plots.grid_plot import FieldPoint, GridPlot
from vfdesk.plots.panel import Panel
from vfdesk.plots.screening_points import answers_plot
from vfdesk.subjects.screening.clinic.entry import add_entered, entered_test
from vfdesk.widgets.builders import button
from vfdesk.widgets.entry_dialogs import FilingWork, GridDialog
from vfdesk.widgets.plot_view import ARROWS, neighbour
from vfdesk.widgets.session import Session

_TYPED = {"1": True, "0": False}


class AnswerGrid(QWidget):
    """The answers, drawn as the patient sees them and kept in right-eye form. All start unanswered."""

    edited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.eye = session, session.eye
        self.answers: list[bool | None] = [None] * POINTS
        self.current = self._reading_order()[0]
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName(self.tr("Screening points"))

    def set_eye(self, eye: Eye) -> None:
        """Answers stay with their nasal or temporal points, and so change sides on screen."""
        self.eye = eye
        if not any(answer is not None for answer in self.answers):
            self.current = self._reading_order()[0]
        self._changed()

    def see_the_rest(self) -> None:
        self.answers = [True if answer is None else answer for answer in self.answers]
        self._changed()

    def plot(self) -> GridPlot:
        counts = (self.answers.count(answer) for answer in (True, False, None))
        tally = self.tr("{0} seen, {1} missed, {2} without an answer").format(*counts)
        plot = answers_plot(Panel(self.tr("As the patient sees it"), self.eye, tally), self.eye, self.answers)
        return replace(plot, spread=False)  # to scale, so that the rows that the cursor follows are straight

    def _reading_order(self) -> list[int]:
        x_deg, y_deg = SCREENING_GRID.xy_deg.T
        return np.lexsort((x_deg * self.eye.x_sign, -y_deg)).tolist()

    def _step(self, step: int) -> None:
        order = self._reading_order()
        self.current = order[min(max(order.index(self.current) + step, 0), POINTS - 1)]

    def _toggle(self) -> None:
        """The first click marks a miss, since misses are what a printout makes one look for."""
        self.answers[self.current] = self.answers[self.current] is False

    def _changed(self) -> None:
        point = FieldPoint(self.eye, SCREENING_GRID, self.current)
        self.setAccessibleDescription(f"{point.label}: {self.plot().tips[self.current]}")
        self.update()
        self.edited.emit()

    def paintEvent(self, _event: QPaintEvent) -> None:
        plot, rect, palette = self.plot(), QRectF(self.rect()), self._session.palette
        with QPainter(self) as painter:
            plot.paint(painter, rect, palette)
            if self.hasFocus():
                layout = plot.layout(rect)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(palette.accent, 3))
                painter.drawEllipse(layout.positions()[self.current], *[layout.radius * 0.05] * 2)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if point := self.plot().point_at(QRectF(self.rect()), event.position()):
            self.current = point.index
            self._toggle()
            self._changed()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS:
            self.current = neighbour(
                FieldPoint(self.eye, SCREENING_GRID, self.current), *ARROWS[event.key()]
            ).index
        elif event.text() in _TYPED:
            self.answers[self.current] = _TYPED[event.text()]
            self._step(1)
        elif event.key() == Qt.Key.Key_Space:
            self._toggle()
        elif event.key() == Qt.Key.Key_Backspace:
            if self.answers[self.current] is None:
                self._step(-1)
            self.answers[self.current] = None
        else:
            super().keyPressEvent(event)
            return
        self._changed()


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

    def _filing(self, eye: Eye, when: VisitTime) -> FilingWork:
        test = entered_test(self.grid.answers, typed_number(self.age.text()))
        return partial(add_entered, self._session.library, self._chart, eye, when, test)
