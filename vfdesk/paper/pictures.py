"""A plot as a picture file, and the arrays behind it. Each writer must be told if they are simulated."""

from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from vfdesk import SIMULATED_NOTICE
from vfdesk.errors import RefusalError
from vfdesk.formats.oct.simulated_pictures import PNG_MARK
from vfdesk.paper.pages import start_qt
from vfdesk.paper.saving import replacing
from vfdesk.phrases import phrase
from vfdesk.plots.palette import PRINT
from vfdesk.plots.panel import Plot
from vfdesk.plots.text import CENTRE, draw_line, font

BANNER_HEIGHT = 22
_QUICK_PNG = 80  # Qt's "quality", which for PNG only trades size for speed


def render_plot(
    plot: Plot, width: int, height: int, magnification: float = 1.0, simulated: bool = False
) -> QImage:
    """A simulated plot gets a banner above it, and a mark that its file keeps."""
    start_qt()
    top = BANNER_HEIGHT * simulated
    image = QImage(
        round(width * magnification), round((top + height) * magnification), QImage.Format.Format_RGB32
    )
    image.fill(PRINT.window)
    with QPainter(image) as painter:
        painter.scale(magnification, magnification)
        if simulated:
            painter.fillRect(banner := QRectF(0, 0, width, top), PRINT.warning)
            draw_line(painter, banner, SIMULATED_NOTICE, font(12, bold=True), PRINT.window, CENTRE)
        plot.paint(painter, QRectF(0, top, width, height), PRINT)
    if simulated:
        image.setText(*PNG_MARK)
    return image


def write_png(
    path: Path, plot: Plot, width: int, height: int, magnification: float = 1.0, *, simulated: bool
) -> Path:
    image = render_plot(plot, width, height, magnification, simulated)
    with replacing(path) as draft:
        if not image.save(str(draft), quality=_QUICK_PNG):
            raise RefusalError(phrase("{} could not be written", path.name), "Check that the disk has room")
    return path


def write_arrays(path: Path, *, simulated: bool, **arrays: Any) -> Path:
    if simulated:
        arrays["simulated"] = True
    with replacing(path) as draft:
        np.savez(draft, **arrays)
    return path
