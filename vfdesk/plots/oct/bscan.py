"""A B-scan with its layers. Depth and width share one scale unless it is stretched."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.exams.scan import Layer, Scan, ScanPattern
from vfdesk.phrases import phrase
from vfdesk.plots.oct.marks import (
    RING_TICKS,
    WHITE,
    grey_image,
    paint_simulated,
    paint_tag,
    stroke,
    unbroken,
)
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_centred, draw_line, font, saved, text_width

# Neighbours differ in lightness as well as hue, and the key lists them from the top down.
_COLOURS = "#56b4e9 #f0e442 #009e73 #e69f00 #b8e0ff #d55e00 #8fe3c4 #6f8cff #ffd9a0 #00b8c4 #f08ac8"
LAYER_COLOURS = dict(zip(Layer, map(QColor, _COLOURS.split()), strict=True))
_FOOT = 32  # for a ring's compass points and the key
_BAR_MM = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class BscanPlot:
    panel: Panel
    scan: Scan
    index: int
    stretch: int = 1
    with_layers: bool = True

    def room(self, rect: QRectF) -> QRectF:
        return self.panel.interior(rect).adjusted(4, 4, -4, -_FOOT)

    def areas(self, rect: QRectF) -> tuple[QRectF, QRectF]:
        """The whole image, and the part of it that shows: stretching cuts off what is far from the retina."""
        room = self.room(rect)
        _, depth_px, ascans = self.scan.bscans.shape
        lateral_mm, axial_mm = self._spacing_mm() or (1, 1)
        aspect = depth_px * axial_mm / (ascans * lateral_mm)
        width = max(min(room.width(), room.height() / aspect), 1)
        whole = QRectF(0, 0, width, width * aspect * self.stretch)
        whole.moveCenter(room.center())
        if (spare := (whole.height() - room.height()) / 2) > 0:
            whole.translate(0, float(np.clip((0.5 - self._retina_depth()) * whole.height(), -spare, spare)))
        return whole, whole.intersected(room)

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        whole, shown = self.areas(rect)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setClipRect(shown)
            painter.drawImage(whole, grey_image(self.scan.bscans[self.index]))
        self.paint_over(painter, rect, whole, palette)

    def paint_over(self, painter: QPainter, rect: QRectF, whole: QRectF, palette: Palette) -> None:
        """Paints everything but the frame and the image, which lies at `whole`."""
        shown = whole.intersected(self.room(rect))
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_foot(painter, whole, shown, self.panel.interior(rect), palette)
            painter.setClipRect(shown)
            self._paint_layers(painter, whole)
            self._paint_scale(painter, whole, shown)
            if self.stretch > 1:
                paint_tag(painter, shown.topLeft() + QPointF(56, 12), phrase("Depth × {}", self.stretch))
            if self.scan.simulated:
                paint_simulated(painter, shown)

    def _spacing_mm(self) -> tuple[float, float] | None:
        lateral_mm, axial_mm = self.scan.lateral_mm_per_px, self.scan.axial_mm_per_px
        return (lateral_mm, axial_mm) if lateral_mm and axial_mm else None

    def _retina_depth(self) -> float:
        """The depth of the middle of the B-scan's bright part, from 0 to 1."""
        brightness = (self.scan.bscans[self.index, :, ::8].astype(float) ** 4).sum(axis=1) + 1
        return float(np.average(np.linspace(0, 1, len(brightness)), weights=brightness))

    def _layers(self) -> list[Layer]:
        layers_px = self.scan.layers_px if self.with_layers else {}
        return [
            each for each in Layer if each in layers_px and np.isfinite(layers_px[each][self.index]).any()
        ]

    def _paint_layers(self, painter: QPainter, whole: QRectF) -> None:
        _, depth_px, ascans = self.scan.bscans.shape
        xs = whole.x() + (np.arange(ascans) + 0.5) * whole.width() / ascans
        for layer in self._layers():
            painter.setPen(QPen(LAYER_COLOURS[layer], 1))
            ys = whole.y() + (self.scan.layers_px[layer][self.index] + 0.5) * whole.height() / depth_px
            for points in unbroken(xs, ys):
                painter.drawPolyline(points)

    def _paint_scale(self, painter: QPainter, whole: QRectF, shown: QRectF) -> None:
        if (spacing_mm := self._spacing_mm()) is None:
            return
        across = _BAR_MM / spacing_mm[0] * whole.width() / self.scan.bscans.shape[2]
        corner = shown.bottomLeft() + QPointF(10, -9)
        stroke(
            painter,
            [corner - QPointF(0, across * self.stretch), corner, corner + QPointF(across, 0)],
            WHITE,
            1.6,
        )
        paint_tag(painter, corner + QPointF(across + 30, -2), f"{_BAR_MM * 1000:g} µm")

    def _paint_foot(
        self, painter: QPainter, whole: QRectF, shown: QRectF, room: QRectF, palette: Palette
    ) -> None:
        if self.scan.pattern is ScanPattern.RING:
            for along, text in RING_TICKS:
                foot = QPointF(whole.x() + along * whole.width(), shown.bottom())
                if not shown.left() - 1 <= foot.x() <= shown.right() + 1:
                    continue
                painter.setPen(QPen(palette.muted, 0.9))
                painter.drawLine(foot, foot + QPointF(0, 3))
                draw_centred(painter, foot + QPointF(0, 10), text, font(10), palette.muted)
        x, y = room.x(), room.bottom() - 5
        for layer in self._layers():
            stroke(painter, [QPointF(x + 2, y), QPointF(x + 12, y)], LAYER_COLOURS[layer], 2.4)
            width = text_width(layer.value, font(10))
            draw_line(painter, QRectF(x + 18, y - 7, width, 14), layer.value, font(10), palette.muted)
            x += width + 28
