"""A fundus photograph with its disc box. A photograph is never mirrored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from vfdesk.exams.identity import Eye
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.perimetry.sectors import Region
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import saved

MARK = QColor("#7fe7ff")  # no part of a fundus is cyan


def to_image(pixels: NDArray[np.uint8]) -> QImage:
    """Copies height × width × RGB pixels into an image. It is safe on any thread."""
    height, width = pixels.shape[:2]
    # The screen's own format: converting a camera's picture to it would stall the window.
    image = QImage(width, height, QImage.Format.Format_RGB32)
    blue_first = np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4)
    # Unlike Qt's, NumPy's copy lets the window draw meanwhile.
    for channel in range(3):
        blue_first[..., 2 - channel] = pixels[..., channel]
    blue_first[..., 3] = 255
    return image


def red_free(image: QImage) -> QImage:
    """The green channel, in which the nerve fibres show best, stretched to the whole grey scale."""
    green = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., 1]
    brightest = max(np.quantile(green[::8, ::8], 0.998), 1)
    table = np.clip(np.arange(256) * 255 / brightest, 0, 255).astype(np.uint8)
    return to_image(np.broadcast_to(table[green][..., None], (*green.shape, 3)))


def fitted(image: QImage, room: QRectF) -> QRectF:
    rect = QRectF(QPointF(), QSizeF(image.size()).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
    rect.moveCenter(room.center())
    return rect


def box_rect(box: DiscBox, image_rect: QRectF) -> QRectF:
    width = image_rect.width()
    corner = QPointF(box.centre_x - box.side / 2, box.centre_y - box.side / 2) * width
    return QRectF(image_rect.topLeft() + corner, QSizeF(box.side, box.side) * width)


def paint_box(painter: QPainter, rect: QRectF) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(faded(QColor("black"), 0.5), 3), QPen(MARK, 1.4)):
        painter.setPen(pen)
        painter.drawRect(rect)


def sector_path(box: QRectF, region: Region, eye: Eye) -> QPainterPath:
    """The disc's temporal side faces the fovea: the left of a right eye's photograph."""
    start_deg, span_deg = region.disc_from_deg, (region.disc_to_deg - region.disc_from_deg) % 360
    if eye is Eye.RIGHT:
        start_deg, span_deg = 180 - start_deg, -span_deg
    path = QPainterPath(box.center())
    path.arcTo(box, start_deg, span_deg)
    path.closeSubpath()
    return path


def paint_sector(painter: QPainter, box: QRectF, region: Region, eye: Eye) -> None:
    painter.setPen(QPen(MARK, 1.4))
    painter.setBrush(faded(MARK, 0.35))
    painter.drawPath(sector_path(box, region, eye))


@dataclass(frozen=True, slots=True)
class PhotographPlot:
    panel: Panel
    image: QImage
    box: DiscBox | None

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        image_rect = fitted(self.image, self.panel.interior(rect).adjusted(0, 2, 0, 0))
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setClipRect(image_rect)
            painter.drawImage(image_rect, self.image)
            if self.box:
                paint_box(painter, box_rect(self.box, image_rect))
