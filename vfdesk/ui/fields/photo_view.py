"""A photograph that zooms and pans, with a disc box that can be dragged."""

from dataclasses import replace
from enum import Enum, auto

from PySide6.QtCore import QLineF, QPointF, QRectF, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library.records import StoredPhotograph
from vfdesk.perimetry.sectors import NO_REGION, sectors
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.photograph import MARK, box_rect, fitted, paint_box, paint_sector, to_image
from vfdesk.plots.text import saved
from vfdesk.ui.copying import CopyableView
from vfdesk.ui.plot_view import ARROWS
from vfdesk.ui.session import Session

_MAX_ZOOM = 12.0
_GRIP_PX = 8
_SIDE_RANGE = (0.05, 1.0)
_USUAL_SIDE = 0.28  # of the box, in a 45° photograph
_NUDGE = 0.004
_KEYS_SETTLE_MS = 350


class _Drag(Enum):
    PAN = auto()
    MOVE = auto()
    RESIZE = auto()


class PhotoView(CopyableView):
    box_edited = Signal(DiscBox)
    looked = Signal()  # the user zoomed or panned
    loaded = Signal()

    def __init__(self, session: Session, editable: bool = True) -> None:
        super().__init__(session)
        self._editable = editable
        self._key: int | None = None  # of the photograph
        self.panel, self.message = Panel(""), ""
        self.image: QImage | None = None
        self.box: DiscBox | None = None
        self._zoom, self._centre = 1.0, QPointF(0.5, 0.5)  # the centre is in shares of the image
        self._drag: _Drag | None = None
        self._last, self._box_moved = QPointF(), False
        self._settle = QTimer(self, singleShot=True, interval=_KEYS_SETTLE_MS)
        self._settle.timeout.connect(lambda: self.box_edited.emit(self.box))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        keys = [self.tr("Wheel or + and − zoom; drag or the arrows pan; Space zooms to the disc and back.")]
        if editable:
            keys.append(
                self.tr(
                    "Drag the box or its corners to correct it, or use Shift with the arrows, and [ and ]."
                )
            )
        self.setAccessibleDescription("\n".join(keys))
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
        """An edit that is still under way is dropped: it was meant for the last photograph."""
        self._settle.stop()
        self.image, self.box, self.message, self._drag, self._box_moved = None, None, message, None, False
        self._zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self.update()

    def set_image(self, image: QImage) -> None:
        self.image = image
        self.update()
        self.loaded.emit()

    def set_box(self, box: DiscBox | None) -> None:
        if not self._box_moved and not self._settle.isActive():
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

    def _reshape(self, box: DiscBox) -> None:
        assert self.image is not None
        x, y = (
            min(max(box.centre_x, 0), 1),
            min(max(box.centre_y, 0), self.image.height() / self.image.width()),
        )
        self.box = DiscBox(x, y, min(max(box.side, _SIDE_RANGE[0]), _SIDE_RANGE[1]))
        self.update()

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
        for corner in _corners(rect) if self._editable else ():
            painter.fillRect(QRectF(corner.x() - 2.5, corner.y() - 2.5, 5, 5), MARK)
        if point and point.eye is self.panel.eye:
            regions = sectors(point.grid)
            if (place := regions.membership[point.index]) != NO_REGION:
                paint_sector(painter, rect, regions.regions[place], point.eye)

    def _drag_at(self, at: QPointF) -> _Drag:
        if self.box is None or not self._editable:
            return _Drag.PAN
        rect = box_rect(self.box, self.image_rect())
        if any(QLineF(at, corner).length() <= _GRIP_PX for corner in _corners(rect)):
            return _Drag.RESIZE
        return _Drag.MOVE if rect.contains(at) else _Drag.PAN

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_for_menu = event.button() == Qt.MouseButton.RightButton
        if self.image is not None and self._room().contains(event.position()) and not is_for_menu:
            self._last = event.position()
            self._drag = (
                self._drag_at(self._last) if event.button() == Qt.MouseButton.LeftButton else _Drag.PAN
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.image is None:
            return
        at, shift = event.position(), event.position() - self._last
        if self._drag is None:
            shapes = {_Drag.MOVE: Qt.CursorShape.SizeAllCursor, _Drag.RESIZE: Qt.CursorShape.CrossCursor}
            self.setCursor(shapes.get(self._drag_at(at), Qt.CursorShape.OpenHandCursor))
        elif self._drag is _Drag.PAN or self.box is None:
            self._pan(shift)
        elif (
            not self._box_moved and shift.manhattanLength() < 4
        ):  # a click with a shaky hand corrects nothing
            return
        else:
            box, rect = self.box, self.image_rect()
            if self._drag is _Drag.MOVE:
                shift /= rect.width()
                self._reshape(DiscBox(box.centre_x + shift.x(), box.centre_y + shift.y(), box.side))
            else:
                reach = at - box_rect(box, rect).center()
                self._reshape(replace(box, side=2 * max(abs(reach.x()), abs(reach.y())) / rect.width()))
            self._box_moved = True
        self._last = at

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        moved, self._box_moved, self._drag = self._box_moved, False, None
        if moved:
            self.box_edited.emit(self.box)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.image is not None and self.box is None and self._editable:
            at = (event.position() - self.image_rect().topLeft()) / self.image_rect().width()
            self._reshape(
                DiscBox(at.x(), at.y(), _USUAL_SIDE * min(1, self.image.height() / self.image.width()))
            )
            self.box_edited.emit(self.box)
        else:
            self.toggle_zoom()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.image is not None:
            before, from_centre = self._zoom, event.position() - self._room().center()
            self._look(before * 1.25 ** (event.angleDelta().y() / 120), self._centre)
            self._pan(from_centre * (1 - self._zoom / before))  # what is under the pointer stays there

    def keyPressEvent(self, event: QKeyEvent) -> None:
        text, (right, up) = event.text(), ARROWS.get(event.key(), (0, 0))
        nudging = (right or up) and event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if self.image is None:
            super().keyPressEvent(event)
        elif self._editable and (nudging or text in ("[", "]")):
            box = self.box or DiscBox(0.5, 0.5 * self.image.height() / self.image.width(), _USUAL_SIDE)
            side = box.side * {"[": 1 / 1.03, "]": 1.03}.get(text, 1)
            self._reshape(DiscBox(box.centre_x + right * _NUDGE, box.centre_y - up * _NUDGE, side))
            self._settle.start()
        elif right or up:
            self._pan(QPointF(-right, up) * 30)
        elif text in ("+", "=", "-"):
            self._look(self._zoom * (0.8 if text == "-" else 1.25), self._centre)
        elif text == " ":
            self.toggle_zoom()
        else:
            super().keyPressEvent(event)


def _corners(rect: QRectF) -> tuple[QPointF, ...]:
    return rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight()
