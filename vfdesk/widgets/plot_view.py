"""Shows any plot. On a grid, hovering or the arrow keys mark the same point in every view."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRectF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QToolTip

from vfdesk.plots.grid_plot import FieldPoint, GridPlot
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import tooltip
from vfdesk.widgets.copy_plot import CopyableView
from vfdesk.widgets.session import Session

ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


def neighbour(point: FieldPoint, right: int, up: int) -> FieldPoint:
    """The next point in that direction as the patient sees it; at the edge, the same one."""
    offsets_deg = (point.grid.xy_deg - point.grid.xy_deg[point.index]) * (point.eye.x_sign, 1)
    along, across = offsets_deg @ (right, up), np.abs(offsets_deg @ (up, right))
    costs = np.where((along > 0) & (across <= 1.5 * along), along + 2 * across, np.inf)
    return FieldPoint(point.eye, point.grid, int(costs.argmin())) if np.isfinite(costs).any() else point


class PlotView(CopyableView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot: Plot | None = None
        self._picture: QPixmap | None = None  # hovering repaints every view, and changes none of this
        self.setMouseTracking(True)
        session.hover_changed.connect(self.update)
        session.palette_changed.connect(self._redraw)

    def set_plot(self, plot: Plot | None) -> None:
        self.plot = plot
        if isinstance(panel := getattr(plot, "panel", None), Panel):
            self.setAccessibleName(panel.description)
        self.setAccessibleDescription(getattr(plot, "text", ""))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if self.has_picture() else Qt.FocusPolicy.NoFocus)
        self._redraw()

    def has_picture(self) -> bool:
        return self.plot is not None and not isinstance(self.plot, Message)

    def paint_picture(self, painter: QPainter, palette: Palette) -> None:
        if self.plot:
            self.plot.paint(painter, QRectF(self.rect()), palette)

    def _redraw(self) -> None:
        self._picture = None
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self.plot is None:
            return
        rect, ratio = QRectF(self.rect()), self.devicePixelRatioF()
        if self._picture is None or self._picture.size() != self.size() * ratio:
            self._picture = QPixmap(self.size() * ratio)
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(Qt.GlobalColor.transparent)
            with QPainter(self._picture) as painter:
                self.plot.paint(painter, rect, self._session.palette)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if isinstance(self.plot, GridPlot) and self._session.hovered:
                self.plot.paint_hover(painter, rect, self._session.palette, self._session.hovered)
            self.paint_focus(painter)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if isinstance(self.plot, GridPlot):
            point = self.plot.point_at(QRectF(self.rect()), event.position())
            self._mark(self.plot, point, event.position().toPoint())

    def leaveEvent(self, _event: QEvent) -> None:
        self._session.hover(None)

    def focusOutEvent(self, _event: QFocusEvent) -> None:
        self._session.hover(None)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        plot, hovered = self.plot, self._session.hovered
        if not isinstance(plot, GridPlot) or plot.has_two_eyes or event.key() not in ARROWS:
            super().keyPressEvent(event)
            return
        point = FieldPoint(plot.eye, plot.grid, 0)
        if hovered and (hovered.eye, hovered.grid) == (plot.eye, plot.grid):
            point = neighbour(hovered, *ARROWS[event.key()])
        self._mark(plot, point, plot.layout(QRectF(self.rect())).positions()[point.index].toPoint())

    def _mark(self, plot: GridPlot, point: FieldPoint | None, at: QPoint) -> None:
        self._session.hover(point)
        text = f"{point.label}\n{translated(plot.tips[point.index])}" if point and plot.tips else ""
        QToolTip.showText(self.mapToGlobal(at), tooltip(text), self)
