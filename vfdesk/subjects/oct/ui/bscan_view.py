"""A B-scan that zooms and pans. Its crosshair marks the same place in the other views."""

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent

from vfdesk.plots.oct.bscan import BscanPlot
from vfdesk.plots.oct.marks import grey_image, mark_across, paint_across
from vfdesk.plots.panel import Panel
from vfdesk.plots.photograph import MARK
from vfdesk.subjects.oct.ui.mark_view import Marker
from vfdesk.widgets.image_view import ImageView
from vfdesk.widgets.session import Session


class BscanView(ImageView):
    def __init__(self, session: Session, marker: Marker) -> None:
        self.plot: BscanPlot | None = None
        super().__init__(session)
        self._marker = marker
        self.setAccessibleDescription(self.tr("Ctrl with the wheel, or + and −, zoom. Dragging pans."))
        marker.moved.connect(self.redraw)

    def show_message(self, panel: Panel, text: str) -> None:
        self.plot, self.message = None, text
        self.show_image(None)
        self.set_panel(panel)

    def show_bscan(self, plot: BscanPlot) -> None:
        """The zoom is kept while stepping through one volume."""
        is_alike = self.plot and self.plot.scan is plot.scan and self.plot.stretch == plot.stretch
        self.plot, whole = plot, plot.areas(QRectF(self.rect()))[0]
        self.show_image(grey_image(plot.scan.bscans[plot.index]), whole.height() / whole.width())
        self.set_panel(plot.panel)
        if not is_alike:
            self.look(1.0, self._home.center())

    def room(self) -> QRectF:
        return self.plot.room(QRectF(self.rect())) if self.plot else super().room()

    def arrange(self) -> None:
        zoom, centre = self.zoom, self.centre
        super().arrange()
        if self.plot and self.room().isValid():
            whole, room = self.plot.areas(QRectF(self.rect()))[0], self.room()
            self.set_home(
                QRectF((room.topLeft() - whole.topLeft()) / whole.width(), room.size() / whole.width())
            )
            if zoom > 1.001:
                self.look(zoom, centre)

    def paint_marks(self, painter: QPainter) -> None:
        if self.plot:
            self.plot.paint_over(painter, QRectF(self.rect()), self.image_rect(), self.colours)
        if self._marker.mark and self.is_on_screen:
            painter.setClipRect(self.room())
            paint_across(painter, self.image_rect(), self._marker.mark, MARK)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        is_inside = self.image and self.room().contains(event.position())
        self._marker.move(mark_across(self.image_rect(), event.position()) if is_inside else None)

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.look(1.0, self._home.center())

    def wheelEvent(self, event: QWheelEvent) -> None:
        is_volume = self.plot and len(self.plot.scan.bscans) > 1
        if is_volume and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._marker.turn(event)
        else:
            super().wheelEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._marker.move(None)
