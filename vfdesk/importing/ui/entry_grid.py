"""A grid to type a field into, laid out as the printout that it is copied from."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from vfdesk.clinic.typed import typed_sensitivity_db
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import GRID_24_2, Flags, Grid
from vfdesk.plots.colour_scale import SENSITIVITY
from vfdesk.plots.grid_plot import FieldPoint, GridPlot
from vfdesk.plots.layers import cells, numbers
from vfdesk.plots.panel import Panel
from vfdesk.widgets.plot_view import ARROWS, neighbour
from vfdesk.widgets.session import Session

_NOT_SEEN = "<0"


class EntryGrid(QWidget):
    edited = Signal()

    def __init__(self, session: Session, deviations_title: str = "") -> None:
        """With a title it takes deviations, which have a sign, in place of sensitivities."""
        super().__init__()
        self._session, self._deviations_title = session, deviations_title
        self._doubted: Flags | None = None
        self._texts: dict[tuple[float, float], str] = {}  # by place on the printout
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(440, 440)
        self.set_grid(GRID_24_2, session.eye)

    def set_grid(self, grid: Grid, eye: Eye) -> None:
        """What was typed stays where it is on the page, so correcting the eye does not mirror it."""
        self.grid, self.eye, self._doubted = grid, eye, None
        self._places = [(x * eye.x_sign + 0.0, y) for x, y in grid.xy_deg.tolist()]
        self._order = sorted(range(len(grid)), key=lambda i: (-self._places[i][1], self._places[i][0]))
        self._go(self._order[0])

    def texts(self) -> list[str]:
        """The typed texts, in the grid's order."""
        return [self._texts.get(place, "") for place in self._places]

    def set_texts(self, texts: Sequence[str]) -> None:
        self._texts = dict(zip(self._places, texts, strict=True))
        self._go(self._index)

    def doubt(self, points: Flags) -> None:
        """Marks the points that should be compared with the printout again."""
        self._doubted = points
        self._go(self._index, self._fresh)

    def _go(self, index: int, fresh: bool = True) -> None:
        self._index, self._fresh = index, fresh
        point = FieldPoint(self.eye, self.grid, index)
        self.setAccessibleName(self.tr("Point {0}: {1}").format(point.label, self._shown_texts()[index]))
        self.update()

    def _step(self, step: int) -> None:
        self._go(self._order[min(max(self._order.index(self._index) + step, 0), len(self._order) - 1)])

    def _write(self, text: str) -> None:
        self._texts[self._places[self._index]] = text
        self._fresh = False
        self.update()
        self.edited.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, typed, text = event.key(), event.text(), self.texts()[self._index]
        if key in ARROWS:
            self._go(neighbour(FieldPoint(self.eye, self.grid, self._index), *ARROWS[key]).index)
        elif key in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._step(1)
        elif key == Qt.Key.Key_Backspace and not text:
            self._step(-1)
        elif key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
            self._write("")
        elif typed in ("<", "-"):
            self._write("-" if self._deviations_title else _NOT_SEEN)
        elif typed and typed in "0123456789.,":
            if self._fresh or (text != _NOT_SEEN and len(text) < 4):  # the 0 of <0 is there already
                self._write(("" if self._fresh else text) + typed.replace(",", "."))
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if point := self._plot().point_at(QRectF(self.rect()), event.position()):
            self._go(point.index)

    def paintEvent(self, _event: QPaintEvent) -> None:
        plot, rect, palette = self._plot(), QRectF(self.rect()), self._session.palette
        with QPainter(self) as painter:
            plot.paint(painter, rect, palette)
            if self.hasFocus():
                plot.paint_hover(painter, rect, palette, FieldPoint(self.eye, self.grid, self._index))

    def _plot(self) -> GridPlot:
        texts = self._shown_texts()
        colours = [self._colour(text) for text in texts]
        panel = Panel(self._deviations_title or self.grid.name, self.eye, self.tr("As on the printout"))
        return GridPlot(panel, self.grid, self.eye, (cells(colours),), (numbers(texts, colours),))

    def _shown_texts(self) -> list[str]:
        """A doubted point gets a question mark, and so also the colour of a text that is no number."""
        return [
            f"{text}?" if self._doubted is not None and self._doubted[i] else text
            for i, text in enumerate(self.texts())
        ]

    def _colour(self, text: str) -> QColor | None:
        if self._deviations_title and not text.endswith("?"):
            return self._session.palette.window
        try:
            return SENSITIVITY.colours(np.array([typed_sensitivity_db(text)]))[0]
        except RefusalError:
            return self._session.palette.warning
