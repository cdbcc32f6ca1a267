"""The base of the views that pyqtgraph pans and zooms: a panel's frame round a scene."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QGraphicsView, QSizePolicy

from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Message, Panel
from vfdesk.widgets.copy_plot import Copyable
from vfdesk.widgets.session import Session


class GraphView(Copyable, pg.GraphicsView):  # type: ignore[misc]
    """The scene uses the widget's pixels as its coordinates.

    Items are made only once, so that no other thread's garbage collection frees one.
    """

    def __init__(self, session: Session) -> None:
        self.panel, self.message, self.colours = Panel(""), "", session.palette
        pg.GraphicsView.__init__(self, background=None)
        self._session = session
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self.setAcceptDrops(False)  # files go to the window
        session.palette_changed.connect(self._follow_theme)

    def close(self) -> bool:
        """Bypasses pyqtgraph's `close`, which takes the viewport away and so crashes PySide."""
        return QGraphicsView.close(self)

    def set_panel(self, panel: Panel) -> None:
        self.panel = panel
        self.setAccessibleName(panel.description)
        self.arrange()
        self.redraw()

    def room(self) -> QRectF:
        return self.panel.interior(QRectF(self.rect()))

    def redraw(self) -> None:
        self.viewport().update()

    def arrange(self) -> None:
        """Places the items in the room."""

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        pg.GraphicsView.resizeEvent(self, event)
        if event is not None:
            self.arrange()

    def drawBackground(self, painter: QPainter, _rect: QRectF) -> None:
        painter.fillRect(self.rect(), self.colours.window)
        frame = self.panel if self.has_picture() else Message(self.panel, self.message)
        frame.paint(painter, QRectF(self.rect()), self.colours)

    def paint_picture(self, painter: QPainter, palette: Palette) -> None:
        self._use(palette)
        QGraphicsView.render(self, painter, QRectF(self.rect()), self.rect())
        self._follow_theme()

    @property
    def is_on_screen(self) -> bool:
        """False while the view is painted for a copy, which has no pointer or focus marks."""
        return self.colours is self._session.palette

    def _follow_theme(self) -> None:
        self._use(self._session.palette)

    def _use(self, palette: Palette) -> None:
        self.colours = palette
        self.resetCachedContent()
        self.redraw()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
        else:
            event.ignore()  # the scene would swallow it
