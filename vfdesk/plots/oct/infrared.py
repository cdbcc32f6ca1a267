"""The infrared image, never mirrored, with the scan's position on it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.exams.scan import Infrared, Scan, ScanPattern
from vfdesk.perimetry.grids import Floats
from vfdesk.plots.oct.marks import WHITE, Mark, grey_image, paint_simulated, paint_tag, stroke
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.photograph import MARK
from vfdesk.plots.text import saved

_REACH = 22  # how near to the scan's line the pointer must be
_MOST_LINES = 31
_MOST_POINTS = 128


@dataclass(frozen=True, slots=True, eq=False)
class InfraredPlot:
    panel: Panel
    infrared: Infrared
    scan: Scan
    index: int  # the B-scan in view

    def area(self, rect: QRectF) -> QRectF:
        room = self.panel.interior(rect).adjusted(0, 2, 0, 0)
        size = QSizeF(*self._size()).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        area = QRectF(QPointF(), size)
        area.moveCenter(room.center())
        return area

    def paths(self, rect: QRectF) -> Floats | None:
        """Converts `Scan.paths_mm` to the painter's coordinates."""
        if self.scan.paths_mm is None or self.infrared.mm_per_px is None:
            return None
        area = self.area(rect)
        return self.scan.paths_mm * area.width() / self._size()[0] + (area.x(), area.y())

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        area = self.area(rect)
        with saved(painter):
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setClipRect(area)
            painter.drawImage(area, grey_image(self.infrared.pixels))
            if (paths := self.paths(rect)) is not None:
                self._paint_paths(painter, paths)
            if self.infrared.mm_per_px:
                self._paint_scale(painter, area)
            if eye := self.panel.eye:
                for x, side in zip((area.left() + 11, area.right() - 11), "TN"[:: eye.x_sign], strict=True):
                    paint_tag(painter, QPointF(x, area.top() + area.height() / 4), side)
            if self.scan.simulated:
                paint_simulated(painter, area)

    def mark_at(self, rect: QRectF, at: QPointF) -> Mark | None:
        if (paths := self.paths(rect)) is None:
            return None
        distances = np.linalg.norm(paths[self.index] - (at.x(), at.y()), axis=1)
        return Mark((int(distances.argmin()) + 0.5) / len(distances)) if distances.min() <= _REACH else None

    def bscan_at(self, rect: QRectF, at: QPointF) -> int | None:
        if (paths := self.paths(rect)) is None:
            return None
        distances = np.linalg.norm(paths - (at.x(), at.y()), axis=2).min(axis=1)
        return int(distances.argmin()) if distances.min() <= _REACH else None

    def paint_mark(self, painter: QPainter, rect: QRectF, palette: Palette, mark: Mark) -> None:
        if (paths := self.paths(rect)) is None:
            return
        path = paths[self.index]
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(self.area(rect))
            for start, end in mark.spans:
                stroke(painter, _points(path[round(start * len(path)) : round(end * len(path))]), WHITE, 4)
            if mark.arc is None:
                painter.setPen(QPen(Qt.GlobalColor.black, 1))
                painter.setBrush(WHITE)
                painter.drawEllipse(QPointF(*path[mark.ascan(len(path))]), 4, 4)

    def _size(self) -> tuple[float, float]:
        """The image's width and height: in millimetres where they are known, else in pixels."""
        height_px, width_px = self.infrared.pixels.shape
        across_mm, down_mm = self.infrared.mm_per_px or (1, 1)
        return width_px * across_mm, height_px * down_mm

    def _paint_paths(self, painter: QPainter, paths: Floats) -> None:
        if len(paths) > 1:
            painter.setPen(QPen(faded(MARK, 0.35), 0.7))
            for index in np.linspace(0, len(paths) - 1, min(len(paths), _MOST_LINES)).round().astype(int):
                painter.drawPolyline(_points(paths[index]))
        points = _points(paths[self.index])
        stroke(painter, points, MARK, 1.5)
        tip = max(len(points) // 8, 1) if self.scan.pattern is ScanPattern.RING else len(points) - 1
        barbs = [
            QLineF.fromPolar(7, QLineF(points[tip], points[tip - 1]).angle() + turn) for turn in (-25, 25)
        ]
        painter.setBrush(MARK)
        painter.drawPolygon([points[tip], *(points[tip] + barb.p2() for barb in barbs)])
        painter.drawEllipse(points[0], 2.2, 2.2)

    def _paint_scale(self, painter: QPainter, area: QRectF) -> None:
        width_mm = self._size()[0]
        length_mm = 1.0 if width_mm > 3 else 0.2
        start = area.bottomLeft() + QPointF(12, -10)
        end = start + QPointF(length_mm * area.width() / width_mm, 0)
        stroke(painter, [start, end], WHITE, 2)
        about = "≈ " if self.scan.nominal_width else ""
        paint_tag(painter, end + QPointF(28, 0), f"{about}{length_mm:g} mm")


def _points(path: Floats) -> list[QPointF]:
    places = np.linspace(0, len(path) - 1, min(len(path), _MOST_POINTS)).round().astype(int)
    return [QPointF(x, y) for x, y in path[places]]
