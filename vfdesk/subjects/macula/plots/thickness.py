"""The GCIPL map as the fundus is seen, never mirrored, with the stimuli where their ganglion cells lie."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from vfdesk.plots.colour_scale import LEGEND_HEIGHT, ColourScale
from vfdesk.plots.hidden_images import from_values
from vfdesk.plots.oct.marks import WHITE, grey_image, paint_simulated, paint_tag, stroke
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_centred, font, saved
from vfdesk.subjects.macula.results.findings import MaculaFindings
from vfdesk.subjects.macula.results.measurement import USUAL_DISC_DISTANCE_MM, Landmarks, Macula, Origin

THICKNESS = ColourScale(
    ((20, "#440154"), (42, "#3b528b"), (65, "#21918c"), (88, "#5ec962"), (110, "#fde725")),
    (20, 50, 80, 110),
    "µm",
)
_BACKGROUND, _INK = QColor("#11151a"), QColor("black")
_DISC_RADIUS_MM = 0.85
_REACH_PX = 14


@dataclass(frozen=True, slots=True, eq=False)
class ThicknessPlot:
    panel: Panel
    macula: Macula
    findings: MaculaFindings | None = None

    def _bounds_mm(self) -> QRectF:
        """The map's extent, with room on its nasal side for a disc that the map does not reach."""
        start, end = self.macula.gcipl.corners_mm
        bounds = QRectF(QPointF(start.real, start.imag), QPointF(end.real, end.imag))
        nasal = QPointF(self.macula.eye.x_sign * USUAL_DISC_DISTANCE_MM, 0)
        disc = QRectF(0, 0, 2.2, 4)
        disc.moveCenter(bounds.center() + nasal)
        return bounds.united(disc)

    def area(self, rect: QRectF) -> QRectF:
        room = self.panel.interior(rect).adjusted(0, 2, 0, -LEGEND_HEIGHT)
        area = QRectF(
            QPointF(), self._bounds_mm().size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        area.moveCenter(room.center())
        return area

    def px_per_mm(self, rect: QRectF) -> float:
        return max(self.area(rect).width(), 1) / self._bounds_mm().width()

    def at(self, rect: QRectF, mm: complex) -> QPointF:
        offset_mm = QPointF(mm.real, mm.imag) - self._bounds_mm().topLeft()
        return self.area(rect).topLeft() + offset_mm * self.px_per_mm(rect)

    def position_mm(self, rect: QRectF, at: QPointF) -> complex:
        """The place on the retina under a point of the screen, kept within the picture."""
        bounds = self._bounds_mm()
        mm = bounds.topLeft() + (at - self.area(rect).topLeft()) / self.px_per_mm(rect)
        x_mm, y_mm = (
            np.clip(mm.x(), bounds.left(), bounds.right()),
            np.clip(mm.y(), bounds.top(), bounds.bottom()),
        )
        return complex(x_mm, y_mm)

    def point_at(self, rect: QRectF, at: QPointF) -> int | None:
        if self.findings is None:
            return None
        gaps_mm = np.abs(self.findings.landmarks.outlines_mm().mean(axis=1) - self.position_mm(rect, at))
        return int(gaps_mm.argmin()) if gaps_mm.min() * self.px_per_mm(rect) <= _REACH_PX else None

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self._paint_scan(painter, rect, palette)
        if self.findings:
            self.paint_marks(painter, rect, self.findings.landmarks)

    def _paint_scan(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        area, macula = self.area(rect), self.macula
        with saved(painter):
            legend = QRectF(area.center().x() - 130, area.bottom() + 2, 260, LEGEND_HEIGHT)
            THICKNESS.paint_legend(painter, legend, palette)
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setClipRect(area)
            painter.fillRect(area, _BACKGROUND)
            if macula.infrared and macula.infrared.mm_per_px:
                size_mm = np.multiply(macula.infrared.pixels.shape[::-1], macula.infrared.mm_per_px)
                place = QRectF(self.at(rect, 0j), QSizeF(*size_mm) * self.px_per_mm(rect))
                painter.drawImage(place, grey_image(macula.infrared.pixels))
            um = macula.gcipl.um
            rgba = np.dstack([THICKNESS.rgb(um), np.isfinite(um) * np.uint8(255)])
            image = QImage(rgba.tobytes(), um.shape[1], um.shape[0], QImage.Format.Format_RGBA8888).copy()
            painter.drawImage(
                QRectF(*(self.at(rect, mm) for mm in macula.gcipl.corners_mm)), from_values(image)
            )
            for x, side in zip(
                (area.left() + 11, area.right() - 11), "TN"[:: macula.eye.x_sign], strict=True
            ):
                paint_tag(painter, QPointF(x, area.top() + 0.75 * area.height()), side)
            paint_tag(painter, QPointF(area.center().x(), area.top() + 11), "Superior retina: lower field")
            paint_tag(painter, QPointF(area.center().x(), area.bottom() - 11), "Inferior retina: upper field")
            if macula.simulated:
                paint_simulated(painter, area)

    def paint_marks(
        self, painter: QPainter, rect: QRectF, landmarks: Landmarks, marked: int | None = None
    ) -> None:
        """Paints the stimuli, the fovea and the disc. Nothing is flagged while a landmark is being moved."""
        scale, origin = self.px_per_mm(rect), self.at(rect, 0j)
        is_current = self.findings and self.findings.landmarks == landmarks
        prediction = self.findings.prediction if self.findings and is_current else None
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(self.area(rect))
            for index, outline in enumerate(
                landmarks.outlines_mm() * scale + complex(origin.x(), origin.y())
            ):
                is_thin = prediction is not None and prediction.flags[index] > 0
                painter.setPen(QPen(WHITE if is_thin else _INK, 0.9))
                painter.setBrush(_INK if is_thin else WHITE)
                painter.drawPolygon([QPointF(corner.real, corner.imag) for corner in outline])
                centre = QPointF(outline.mean().real, outline.mean().imag)
                if prediction:
                    number, side = str(prediction.judgement.cluster[index]), max(7, 0.17 * scale)
                    below = centre + QPointF(0, 0.1 * scale + side / 2)
                    draw_centred(painter, below + QPointF(0.6, 0.6), number, font(side, True), _INK)
                    draw_centred(painter, below, number, font(side, True), WHITE)
                if index == marked:
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.setPen(QPen(WHITE, 2.5))
                    painter.drawEllipse(centre, 0.28 * scale, 0.28 * scale)
            self._paint_landmarks(painter, rect, landmarks)

    def _paint_landmarks(self, painter: QPainter, rect: QRectF, landmarks: Landmarks) -> None:
        fovea, disc = self.at(rect, landmarks.fovea_mm), self.at(rect, landmarks.disc_mm)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(WHITE, 0.9, Qt.PenStyle.DashLine))
        painter.drawLine(fovea, disc)
        is_seen = landmarks.disc_origin in (Origin.FOUND, Origin.PLACED)
        radius = _DISC_RADIUS_MM * self.px_per_mm(rect)
        painter.setPen(QPen(WHITE, 1.3, Qt.PenStyle.SolidLine if is_seen else Qt.PenStyle.DotLine))
        painter.drawEllipse(disc, radius, radius)
        for centre in (fovea, disc):
            for arm in (QPointF(6, 0), QPointF(0, 6)):
                stroke(painter, [centre - arm, centre + arm], WHITE, 1.4)
        name = "Disc, assumed" if landmarks.disc_origin is Origin.ASSUMED else "Disc"
        paint_tag(painter, disc - QPointF(0, radius + 10), name)
