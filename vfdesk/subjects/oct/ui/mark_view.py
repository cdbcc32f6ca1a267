"""Shows an OCT plot. The pointer marks the same place along the scan in every view of a group."""

from PySide6.QtCore import QEvent, QObject, QRectF, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from vfdesk.plots.oct.infrared import InfraredPlot
from vfdesk.plots.oct.marks import Mark, MarkablePlot
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session

_WHEEL_NOTCH = 120


class Marker(QObject):
    moved = Signal()
    picked = Signal(int)  # a B-scan
    stepped = Signal(int)  # by so many B-scans

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.mark: Mark | None = None
        self._turned = 0  # a touchpad sends fractions of a notch

    def turn(self, event: QWheelEvent) -> None:
        self._turned += event.angleDelta().y()
        notches = int(self._turned / _WHEEL_NOTCH)
        self._turned -= notches * _WHEEL_NOTCH
        self.stepped.emit(notches)

    def move(self, mark: Mark | None) -> None:
        if mark != self.mark:
            self.mark = mark
            self.moved.emit()


class MarkView(PlotView):
    def __init__(self, session: Session, marker: Marker) -> None:
        super().__init__(session)
        self._marker = marker
        marker.moved.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if isinstance(self.plot, MarkablePlot) and self._marker.mark:
            with QPainter(self) as painter:
                self.plot.paint_mark(painter, QRectF(self.rect()), self._session.palette, self._marker.mark)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self._pick(event)
        if isinstance(self.plot, MarkablePlot):
            self._marker.move(self.plot.mark_at(QRectF(self.rect()), event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pick(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._marker.turn(event)

    def leaveEvent(self, _event: QEvent) -> None:
        self._marker.move(None)

    def _pick(self, event: QMouseEvent) -> None:
        if isinstance(self.plot, InfraredPlot):
            index = self.plot.bscan_at(QRectF(self.rect()), event.position())
            if index is not None:
                self._marker.picked.emit(index)
