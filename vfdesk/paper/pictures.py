"""A plot as a picture file, and the arrays behind it."""

from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from vfdesk.errors import RefusalError
from vfdesk.paper.pages import start_qt
from vfdesk.paper.saving import replacing
from vfdesk.phrases import phrase
from vfdesk.plots.palette import PRINT
from vfdesk.plots.panel import Plot

_QUICK_PNG = 80  # Qt's "quality", which for PNG only trades size for speed


def render_plot(plot: Plot, width: int, height: int, magnification: float = 1.0) -> QImage:
    start_qt()
    image = QImage(round(width * magnification), round(height * magnification), QImage.Format.Format_RGB32)
    image.fill(PRINT.window)
    with QPainter(image) as painter:
        painter.scale(magnification, magnification)
        plot.paint(painter, QRectF(0, 0, width, height), PRINT)
    return image


def write_png(path: Path, plot: Plot, width: int, height: int, magnification: float = 1.0) -> Path:
    image = render_plot(plot, width, height, magnification)
    with replacing(path) as draft:
        if not image.save(str(draft), quality=_QUICK_PNG):
            raise RefusalError(phrase("{} could not be written", path.name), "Check that the disk has room")
    return path


def write_arrays(path: Path, **arrays: Any) -> Path:
    with replacing(path) as draft:
        np.savez(draft, **arrays)
    return path
