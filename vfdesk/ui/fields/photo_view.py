"""A photograph that zooms and pans, with its disc box."""

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library.records import StoredPhotograph
from vfdesk.perimetry.sectors import NO_REGION, sectors
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.photograph import box_rect, fitted, paint_box, paint_sector, to_image
from vfdesk.plots.text import saved
from vfdesk.ui.copying import CopyableView
from vfdesk.ui.plot_view import ARROWS
from vfdesk.ui.session import Session

_MAX_ZOOM = 12.0


class PhotoView(CopyableView):
    looked = Signal()  # the user zoomed or panned
    loaded = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._key: int | None = None  # of the photograph
        self.panel, self.message = Panel(""), ""
        self.image: QImage | None = None
        self.box: DiscBox | None = None
        self._zoom, self._centre = 1.0, QPointF(0.5, 0.5)  # the centre is in shares of the image
        self._last: QPointF | None = None  # of the pointer, while it drags
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription(
            self.tr("Wheel or + and − zoom; drag or the arrows pan; Space zooms to the disc and back.")
        )
        session.hover_changed.connect(self.update)
        session.palette_changed.connect(self.update)

    def set_panel(self, panel: Panel) -> None:
        self.panel = panel
        self.setAccessibleName(panel.description)
        self.update()

    def show_photograph(self, photograph: StoredPhotograph | None) -> None:
        """The one that is already up keeps its zoom."""
        tasks, estimating = self._session.tasks, self._session.estimating
        if photograph is None:
            tasks.cancel(self)
            self.clear(self.tr("No photograph of this eye. Drop one on the window."))
        elif photograph.key != self._key:
            self.clear(self.tr("Loading…"))
            tasks.run(
                lambda: to_image(estimating.picture(photograph).pixels),
                self.set_image,
                failed=self.clear,
                owner=self,
                channel=self,
            )
        self._key = photograph.key if photograph else None

    def clear(self, message: str) -> None:
        self.image, self.box, self.message, self._last = None, None, message, None
        self._zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self.update()

    def set_image(self, image: QImage) -> None:
        self.image = image
        self.update()
        self.loaded.emit()

    def set_box(self, box: DiscBox | None) -> None:
        self.box = box
        self.update()

    def toggle_zoom(self) -> None:
        if self._zoom > 1 or self.box is None or self.image is None:
            self._look(1.0, QPointF(0.5, 0.5))
        else:
            room = self._room()
            side_px = fitted(self.image, room).width() * self.box.side
            self._look(0.8 * min(room.width(), room.height()) / side_px, self._disc(self.image))

    def follow(self, leader: "PhotoView") -> None:
        """Shows the same place at the same zoom. Discs lie differently in each picture, so they align it."""
        if self.image is not None and leader.image is not None:
            shift = (
                self._disc(self.image) - leader._disc(leader.image) if self.box and leader.box else QPointF()
            )
            with QSignalBlocker(self):
                self._look(leader._zoom, leader._centre + shift)

    def _disc(self, image: QImage) -> QPointF:
        assert self.box is not None
        return QPointF(self.box.centre_x, self.box.centre_y * image.width() / image.height())

    def image_rect(self) -> QRectF:
        assert self.image is not None
        room = self._room()
        size = fitted(self.image, room).size() * self._zoom
        return QRectF(
            room.center() - QPointF(self._centre.x() * size.width(), self._centre.y() * size.height()), size
        )

    def _room(self) -> QRectF:
        return self.panel.interior(QRectF(self.rect())).adjusted(0, 3, 0, -1)

    def _look(self, zoom: float, centre: QPointF) -> None:
        self._zoom = min(max(zoom, 1.0), _MAX_ZOOM)
        reach = 0.5 / self._zoom
        self._centre = QPointF(*(min(max(share, reach), 1 - reach) for share in (centre.x(), centre.y())))
        self.update()
        self.looked.emit()

    def _pan(self, shift: QPointF) -> None:
        rect = self.image_rect()
        self._look(self._zoom, self._centre - QPointF(shift.x() / rect.width(), shift.y() / rect.height()))

    def has_picture(self) -> bool:
        return self.image is not None

    def paint_picture(self, painter: QPainter, palette: Palette) -> None:
        if self.image is None:
            Message(self.panel, self.message).paint(painter, QRectF(self.rect()), palette)
            return
        self.panel.paint(painter, QRectF(self.rect()), palette)
        with saved(painter):
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.setClipRect(self._room())
            painter.fillRect(self._room(), QColor("black"))
            painter.drawImage(self.image_rect(), self.image)
            self.paint_marks(painter)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint_picture(painter, self._session.palette)
            self.paint_focus(painter)

    def paint_marks(self, painter: QPainter) -> None:
        """The box, and the sector of the disc that serves the hovered point."""
        if self.box is None:
            return
        rect, point = box_rect(self.box, self.image_rect()), self._session.hovered
        paint_box(painter, rect)
        if point and point.eye is self.panel.eye:
            regions = sectors(point.grid)
            if (place := regions.membership[point.index]) != NO_REGION:
                paint_sector(painter, rect, regions.regions[place], point.eye)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_for_menu = event.button() == Qt.MouseButton.RightButton
        if self.image is not None and self._room().contains(event.position()) and not is_for_menu:
            self._last = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._last is not None:
            self._pan(event.position() - self._last)
            self._last = event.position()
        elif self.image is not None:
            self.setCursor(self._cursor_at(event.position()))

    def _cursor_at(self, _at: QPointF) -> Qt.CursorShape:
        return Qt.CursorShape.OpenHandCursor

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self._last = None

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.toggle_zoom()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.image is not None:
            before, from_centre = self._zoom, event.position() - self._room().center()
            self._look(before * 1.25 ** (event.angleDelta().y() / 120), self._centre)
            self._pan(from_centre * (1 - self._zoom / before))  # what is under the pointer stays there

    def keyPressEvent(self, event: QKeyEvent) -> None:
        text, (right, up) = event.text(), ARROWS.get(event.key(), (0, 0))
        if self.image is None:
            super().keyPressEvent(event)
        elif right or up:
            self._pan(QPointF(-right, up) * 30)
        elif text in ("+", "=", "-"):
            self._look(self._zoom * (0.8 if text == "-" else 1.25), self._centre)
        elif text == " ":
            self.toggle_zoom()
        else:
            super().keyPressEvent(event)
