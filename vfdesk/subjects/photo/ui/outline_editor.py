"""The disc and the cup over the photograph, with handles to drag or to move by keyboard."""

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen

from vfdesk.exams.identity import Eye
from vfdesk.imaging.cutout import Cutout, Points
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.outlines import OUTLINE_SPAN_BOXES, Outlines, closed_curve
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.photograph import MARK, fitted, to_image
from vfdesk.widgets.copy_plot import CopyableView
from vfdesk.widgets.plot_view import ARROWS
from vfdesk.widgets.session import Session

_GRAB_PX = 12
_KEY_STEP = 0.008  # of the picture shown
_CUP = QColor("#12205e")


class OutlineEditor(CopyableView):
    edited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._eye, self._message = Eye.RIGHT, ""
        self._image, self._region = QImage(), Cutout(0.5, 0.5, 1)
        self._handles: Points | None = None  # the disc's, then the cup's
        self._current, self._unsaved, self._was_edited = 0, False, False
        self.setAccessibleName(self.tr("Outlines of disc and cup"))
        self.setAccessibleDescription(
            self.tr("Space picks the next handle, the arrows move it, Enter saves.")
        )
        self.setToolTip(self.tr("Drag a handle. Or: Space picks the next, the arrows move it, Enter saves."))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        session.palette_changed.connect(self.update)

    @property
    def outlines(self) -> Outlines | None:
        return None if self._handles is None else Outlines(*np.split(self._handles.copy(), 2))

    def show_outlines(
        self, eye: Eye, image: Image.Image, box: DiscBox, outlines: Outlines, edited: bool
    ) -> None:
        self._region = Cutout(box.centre_x, box.centre_y, OUTLINE_SPAN_BOXES * box.side)
        self._image = to_image(self._region.cut(image, 400))
        self._eye, self._was_edited, self._unsaved = eye, edited, False
        self._handles = np.concatenate([outlines.disc, outlines.cup])
        self.update()

    def show_message(self, eye: Eye, text: str) -> None:
        self._eye, self._message, self._handles, self._unsaved = eye, text, None, False
        self.update()

    def handle_positions(self) -> list[QPointF]:
        return [] if self._handles is None else self._on_screen(self._handles)

    def has_picture(self) -> bool:
        return self._handles is not None

    def paint_picture(self, painter: QPainter, palette: Palette) -> None:
        outlines, panel = self.outlines, self._panel()
        if outlines is None:
            Message(panel, self._message).paint(painter, QRectF(self.rect()), palette)
            return
        panel.paint(painter, QRectF(self.rect()), palette)
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self._picture_rect(), self._image)
        painter.setClipRect(self._picture_rect())
        for handles, colour in ((outlines.disc, MARK), (outlines.cup, _CUP)):
            painter.setPen(QPen(colour, 1.3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPolygon(self._on_screen(closed_curve(handles)))
            painter.setBrush(colour)
            for position in self._on_screen(handles):
                painter.drawEllipse(position, 2, 2)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint_picture(painter, self._session.palette)
            if self.hasFocus() and self.has_picture():
                painter.setPen(QPen(QColor("white"), 1.5))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(self.handle_positions()[self._current], 6, 6)
            self.paint_focus(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        distances = [(at - event.position()).manhattanLength() for at in self.handle_positions()]
        if distances and min(distances) <= _GRAB_PX:
            self._current = int(np.argmin(distances))
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.cursor().shape() is Qt.CursorShape.ClosedHandCursor:
            picture = self._picture_rect()
            offset = event.position() - picture.topLeft()
            self._move_to(np.array([offset.x(), offset.y()]) / picture.width())

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self.unsetCursor()
        self._save()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._handles is None:
            super().keyPressEvent(event)
        elif event.key() in ARROWS:
            right, up = ARROWS[event.key()]
            self._move_to(
                self._region.from_photo(self._handles[self._current]) + np.array([right, -up]) * _KEY_STEP
            )
        elif event.key() == Qt.Key.Key_Space:
            self._current = (self._current + 1) % len(self._handles)
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._save()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, _event: QFocusEvent) -> None:
        self._save()
        self.update()

    def _move_to(self, place: Points) -> None:
        if self._handles is not None:
            self._handles[self._current] = self._region.to_photo(np.clip(place, 0, 1))
            self._unsaved = True
            self.update()

    def _save(self) -> None:
        if self._unsaved:
            self._unsaved = False
            self.edited.emit()

    def _panel(self) -> Panel:
        outlines = self.outlines
        if outlines is None:
            return Panel(self.tr("Disc and cup"), self._eye)
        ratio = self.tr("Vertical cup-to-disc ratio {0:.2f}").format(outlines.vertical_cup_to_disc)
        if self._was_edited or self._unsaved:
            return Panel(self.tr("Disc and cup"), self._eye, self.tr("As corrected here"), (ratio,))
        origin = self.tr("Learned from model-labelled masks")
        return Panel(
            self.tr("Disc and cup"), self._eye, self.tr("Drag to correct"), (ratio, origin), estimated=True
        )

    def _picture_rect(self) -> QRectF:
        # The room of the panel with two captions, so that the picture holds still while it is edited.
        return fitted(
            self._image, Panel("", None, " ", ("", "")).interior(QRectF(self.rect())).adjusted(0, 2, 0, 0)
        )

    def _on_screen(self, points: Points) -> list[QPointF]:
        picture = self._picture_rect()
        return [
            picture.topLeft() + QPointF(x, y) * picture.width() for x, y in self._region.from_photo(points)
        ]
