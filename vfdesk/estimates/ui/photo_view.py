"""A photograph that zooms and pans, with its disc box."""

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSignalBlocker, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen

from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library.records import StoredPhotograph
from vfdesk.perimetry.sectors import NO_REGION, sectors
from vfdesk.plots.palette import faded
from vfdesk.plots.photograph import MARK, box_rect, fitted, paint_box, paint_sector, red_free, to_image
from vfdesk.widgets.image_view import ImageView
from vfdesk.widgets.plot_view import ARROWS
from vfdesk.widgets.session import Session

_FLICKER_MS = 500


class PhotoView(ImageView):
    loaded = Signal()
    pointed = Signal(object)  # the pointer's offset from the disc in box widths, or None

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._key: int | None = None  # of the photograph
        self.box: DiscBox | None = None
        self._frames: list[QImage] = []  # the photograph, and any that it flickers with
        self._shown_frames: list[QImage] = []
        self._is_red_free = False
        self._crosshair: QPointF | None = None
        self._flicker = QTimer(self, interval=_FLICKER_MS)
        self._flicker.timeout.connect(self._next_frame)
        self.setAccessibleDescription(
            self.tr("Wheel or + and − zoom; drag or the arrows pan; Space zooms to the disc and back.")
        )
        session.hover_changed.connect(self.redraw)

    def show_photograph(self, photograph: StoredPhotograph | None) -> None:
        """Loads a photograph. The one that is already shown keeps its zoom."""
        tasks, estimator = self._session.tasks, self._session.models.get(LibraryEstimator)
        if photograph is None:
            tasks.cancel(self)
            self.clear(self.tr("No photograph of this eye. Drop one on the window."))
        elif photograph.key != self._key:
            self.clear(self.tr("Loading…"))
            tasks.run(
                lambda: to_image(estimator.picture(photograph).pixels),
                self.set_image,
                failed=self.clear,
                owner=self,
                channel=self,
            )
        self._key = photograph.key if photograph else None

    def clear(self, message: str) -> None:
        self.box, self.message = None, message
        self._show_frames([])

    def set_image(self, image: QImage) -> None:
        self._show_frames([image])
        self.set_home(QRectF(0, 0, 1, image.height() / image.width()))
        self.loaded.emit()

    def set_box(self, box: DiscBox | None) -> None:
        self.box = box
        self.redraw()

    def set_red_free(self, wanted: bool) -> None:
        self._is_red_free = wanted
        self._show_frames(self._frames)

    def flicker_with(self, aligned: QImage | None) -> None:
        """`aligned` is another visit's photograph in this one's frame."""
        self._show_frames([*self._frames[:1], aligned] if aligned and self._frames else self._frames[:1])

    def toggle_zoom(self) -> None:
        if self.zoom > 1.001 or self.box is None or self.image is None:
            self.look(1.0, QPointF())
        else:
            room = self.room()
            side_px = fitted(self.image, room).width() * self.box.side
            self.look(0.8 * min(room.width(), room.height()) / side_px, self._disc())

    def follow(self, leader: "PhotoView") -> None:
        """Shows the leader's place at its zoom, measured from the disc, which lies differently in each."""
        if self.image is not None and leader.image is not None:
            shift = self._disc() - leader._disc() if self.box and leader.box else QPointF()
            with QSignalBlocker(self):
                self.look(leader.zoom, leader.centre + shift)

    def show_crosshair(self, from_disc: QPointF | None) -> None:
        self._crosshair = from_disc
        self.redraw()

    def room(self) -> QRectF:
        return super().room().adjusted(0, 3, 0, -1)

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        super().drawBackground(painter, rect)
        if self.image:
            painter.fillRect(self.room(), QColor("black"))

    def paint_marks(self, painter: QPainter) -> None:
        """Draws the box, the crosshair, and the sector of the disc that serves the hovered point."""
        painter.setClipRect(room := self.room())
        if self.box is None:
            return
        rect, point = box_rect(self.box, self.image_rect()), self._session.hovered
        paint_box(painter, rect)
        if self._crosshair is not None and self.is_on_screen:
            at = rect.center() + self._crosshair * rect.width()
            painter.setPen(QPen(faded(MARK, 0.6), 1))
            painter.drawLines(
                [
                    QLineF(room.left(), at.y(), room.right(), at.y()),
                    QLineF(at.x(), room.top(), at.x(), room.bottom()),
                ]
            )
        if point and point.eye is self.panel.eye:
            regions = sectors(point.grid)
            if (place := regions.membership[point.index]) != NO_REGION:
                paint_sector(painter, rect, regions.regions[place], point.eye)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.image and self.box:
            rect = box_rect(self.box, self.image_rect())
            self.pointed.emit((event.position() - rect.center()) / rect.width())

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(None)

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.toggle_zoom()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        right, up = ARROWS.get(event.key(), (0, 0))
        if self.image and (right or up):
            self.pan(QPointF(right, -up) * 30)
        elif self.image and event.text() == " ":
            self.toggle_zoom()
        else:
            super().keyPressEvent(event)

    def _disc(self) -> QPointF:
        assert self.box is not None
        return QPointF(self.box.centre_x, self.box.centre_y)

    def _show_frames(self, frames: list[QImage]) -> None:
        self._frames = frames
        self._shown_frames = [red_free(each) if self._is_red_free else each for each in frames]
        self.show_image(next(iter(self._shown_frames), None))
        if frames[1:]:
            self._flicker.start()
        else:
            self._flicker.stop()

    def _next_frame(self) -> None:
        self._shown_frames.reverse()
        self.show_image(self._shown_frames[0])
