"""A picture that zooms and pans."""

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPixmap, QTransform
from PySide6.QtWidgets import QGraphicsPixmapItem

from vfdesk.plots.text import saved
from vfdesk.widgets.graph_view import GraphView
from vfdesk.widgets.session import Session

_MAX_ZOOM = 12.0


class ImageView(GraphView):
    """Both coordinates of a place in the picture are shares of the picture's width."""

    looked = Signal()  # the user zoomed or panned

    def __init__(self, session: Session) -> None:
        self.image: QImage | None = None
        super().__init__(session)
        self._home = QRectF(0, 0, 1, 1)
        self._view = pg.ViewBox(enableMenu=False, invertY=True, lockAspect=True, defaultPadding=0)
        self._view.disableAutoRange()
        self._item = QGraphicsPixmapItem()
        self._item.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self._view.addItem(self._item)
        self.scene().addItem(self._view)
        self._view.sigRangeChangedManually.connect(lambda: self.look(self.zoom, self.centre))

    def show_image(self, image: QImage | None, height_share: float | None = None) -> None:
        """Keeps the zoom. `height_share` stretches the picture to that share of its width."""
        self.image = image
        self._item.setPixmap(QPixmap.fromImage(image) if image else QPixmap())
        if image:
            height = height_share or image.height() / image.width()
            self._item.setTransform(QTransform.fromScale(1 / image.width(), height / image.height()))
        self.redraw()

    def set_home(self, home: QRectF) -> None:
        """Sets the part of the picture that is in view without any zoom."""
        self._home = home
        self._show(1.0, home.center())

    def has_picture(self) -> bool:
        return self.image is not None

    def image_rect(self) -> QRectF:
        """Where the whole picture lies in the widget, of which the room may show only a part."""
        self._view.updateMatrix()
        return self._item.sceneTransform().mapRect(QRectF(self._item.pixmap().rect()))

    @property
    def zoom(self) -> float:
        seen = self._view.viewRect()
        return max(self._home.width() / seen.width(), self._home.height() / seen.height())

    @property
    def centre(self) -> QPointF:
        return self._view.viewRect().center()

    def look(self, zoom: float, centre: QPointF) -> None:
        self._show(zoom, centre)
        self.looked.emit()

    def pan(self, shift_px: QPointF) -> None:
        self.look(self.zoom, self.centre + shift_px / self.image_rect().width())

    def paint_marks(self, painter: QPainter) -> None:
        """A subclass paints its marks over the picture here."""

    def arrange(self) -> None:
        zoom, centre = self.zoom, self.centre
        self._view.setGeometry(self.room())
        self._show(zoom, centre)

    def drawForeground(self, painter: QPainter, _rect: QRectF) -> None:
        if self.image:
            with saved(painter):
                self.paint_marks(painter)
        if self.is_on_screen:
            self.paint_focus(painter)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.image and event.text() in ("+", "=", "-"):
            self.look(self.zoom * (0.8 if event.text() == "-" else 1.25), self.centre)
        else:
            super().keyPressEvent(event)

    def _show(self, zoom: float, centre: QPointF) -> None:
        """Zooms and pans, but only as far as keeps the view within the picture."""
        whole = self._item.transform().mapRect(QRectF(self._item.pixmap().rect())).united(self._home)
        seen = QRectF(QPointF(), self._home.size() / min(max(zoom, 1.0), _MAX_ZOOM))
        across, down = seen.width() / 2, seen.height() / 2
        x = min(max(centre.x(), whole.left() + across), whole.right() - across)
        seen.moveCenter(QPointF(x, min(max(centre.y(), whole.top() + down), whole.bottom() - down)))
        self._view.setRange(seen, padding=0)
        self.redraw()
