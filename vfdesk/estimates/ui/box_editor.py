"""A photograph whose disc box is corrected by mouse or keyboard."""

from dataclasses import replace
from enum import Enum

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from vfdesk.estimates.ui.photo_view import PhotoView
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.plots.photograph import MARK, box_rect
from vfdesk.widgets.plot_view import ARROWS
from vfdesk.widgets.session import Session

_GRIP_PX = 8
_SIDE_RANGE = (0.05, 1.0)
_USUAL_SIDE = 0.28  # of the box, in a 45° photograph
_NUDGE = 0.004
_KEYS_SETTLE_MS = 350


class _Grip(Enum):
    MOVE = Qt.CursorShape.SizeAllCursor
    RESIZE = Qt.CursorShape.CrossCursor


class BoxEditor(PhotoView):
    box_edited = Signal(DiscBox)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._grip: _Grip | None = None
        self._box_moved, self._last = False, QPointF()
        self._settle = QTimer(self, singleShot=True, interval=_KEYS_SETTLE_MS)
        self._settle.timeout.connect(lambda: self.box_edited.emit(self.box))
        keys = self.tr(
            "Drag the box or its corners to correct it, or use Shift with the arrows, and [ and ]."
        )
        self.setAccessibleDescription(f"{self.accessibleDescription()}\n{keys}")

    def clear(self, message: str) -> None:
        """An edit that is still under way is dropped: it was meant for the last photograph."""
        self._settle.stop()
        self._grip, self._box_moved = None, False
        super().clear(message)

    def set_box(self, box: DiscBox | None) -> None:
        if not self._box_moved and not self._settle.isActive():
            super().set_box(box)

    def paint_marks(self, painter: QPainter) -> None:
        super().paint_marks(painter)
        for corner in _corners(box_rect(self.box, self.image_rect())) if self.box else ():
            painter.fillRect(QRectF(corner.x() - 2.5, corner.y() - 2.5, 5, 5), MARK)

    def _reshape(self, box: DiscBox) -> None:
        assert self.image is not None
        x = min(max(box.centre_x, 0), 1)
        y = min(max(box.centre_y, 0), self.image.height() / self.image.width())
        self.box = DiscBox(x, y, min(max(box.side, _SIDE_RANGE[0]), _SIDE_RANGE[1]))
        self.redraw()

    def _grip_at(self, at: QPointF) -> _Grip | None:
        if self.box is None:
            return None
        rect = box_rect(self.box, self.image_rect())
        if any(QLineF(at, corner).length() <= _GRIP_PX for corner in _corners(rect)):
            return _Grip.RESIZE
        return _Grip.MOVE if rect.contains(at) else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = event.position()
        is_grabbed = (
            self.image and event.button() == Qt.MouseButton.LeftButton and self.room().contains(self._last)
        )
        self._grip = self._grip_at(self._last) if is_grabbed else None
        if self._grip is None:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is None or self.box is None:
            super().mouseMoveEvent(event)
            grip = self._grip_at(event.position()) if self.image else None
            self.viewport().setCursor(grip.value if grip else Qt.CursorShape.OpenHandCursor)
            return
        at, box, rect = event.position(), self.box, self.image_rect()
        shift = at - self._last
        if not self._box_moved and shift.manhattanLength() < 4:  # a click with a shaky hand corrects nothing
            return
        if self._grip is _Grip.MOVE:
            shift /= rect.width()
            self._reshape(DiscBox(box.centre_x + shift.x(), box.centre_y + shift.y(), box.side))
        else:
            reach = at - box_rect(box, rect).center()
            self._reshape(replace(box, side=2 * max(abs(reach.x()), abs(reach.y())) / rect.width()))
        self._last, self._box_moved = at, True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grip is None:
            super().mouseReleaseEvent(event)
        moved, self._box_moved, self._grip = self._box_moved, False, None
        if moved:
            self.box_edited.emit(self.box)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.image is None or self.box:
            super().mouseDoubleClickEvent(event)
            return
        at = (event.position() - self.image_rect().topLeft()) / self.image_rect().width()
        self._reshape(DiscBox(at.x(), at.y(), _USUAL_SIDE * min(1, self.image.height() / self.image.width())))
        self.box_edited.emit(self.box)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        text, (right, up) = event.text(), ARROWS.get(event.key(), (0, 0))
        nudging = (right or up) and event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if self.image is None or not (nudging or text in ("[", "]")):
            super().keyPressEvent(event)
            return
        box = self.box or DiscBox(0.5, 0.5 * self.image.height() / self.image.width(), _USUAL_SIDE)
        side = box.side * {"[": 1 / 1.03, "]": 1.03}.get(text, 1)
        self._reshape(DiscBox(box.centre_x + right * _NUDGE, box.centre_y - up * _NUDGE, side))
        self._settle.start()


def _corners(rect: QRectF) -> tuple[QPointF, ...]:
    return rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight()
