"""Shows a plot and nothing more: no tooltip, no hover, and no need of a library."""

from collections.abc import Callable

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Plot


class Canvas(QWidget):
    def __init__(self, name: str, palette: Callable[[], Palette], plot: Plot | None = None) -> None:
        super().__init__()
        self._palette, self.plot = palette, plot
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_plot(self, plot: Plot | None) -> None:
        self.plot = plot
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self.plot:
            with QPainter(self) as painter:
                self.plot.paint(painter, QRectF(self.rect()), self._palette())
