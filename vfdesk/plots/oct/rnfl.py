"""RNFL thickness round the disc. A colour judges a value only where the device has normal values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Arc, in_arc, ring_angles_deg
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import joined
from vfdesk.plots.chart_axes import Axes, chart_area
from vfdesk.plots.oct.marks import RING_TICKS, Mark, mark_across, paint_across, unbroken
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_centred, font, saved

_USUAL_TOP_UM = 250.0  # one scale for nearly all eyes, so that a thin layer looks thin
_STARS = {None: "", 0.05: " *", 0.01: " **"}
_LEVEL_COLOURS = {None: QColor("#3056b4e9"), 0.05: QColor("#70f0e442"), 0.01: QColor("#70d55e00")}
_LARGEST_DISC = 320
_HUB = 0.36  # of the radius


@dataclass(frozen=True, slots=True, eq=False)
class ProfilePlot:
    panel: Panel
    profile_um: Floats

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        axes = self._axes(rect)
        area, along = axes.area, ring_angles_deg(len(self.profile_um)) / 360
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            axes.paint(painter, palette, RING_TICKS)
            painter.setPen(QPen(palette.line, 0.7, Qt.PenStyle.DashLine))
            for border in (1 / 8, 3 / 8, 5 / 8, 7 / 8):
                painter.drawLine(axes.at(border, 0), axes.at(border, axes.top))
            ys = area.bottom() - self.profile_um * area.height() / axes.top
            painter.setBrush(faded(palette.muted, 0.14))
            for points in unbroken(area.x() + along * area.width(), ys):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.drawPolygon([*points, *(QPointF(points[end].x(), area.bottom()) for end in (-1, 0))])
                painter.setPen(QPen(palette.text, 1.5))
                painter.drawPolyline(points)

    def mark_at(self, rect: QRectF, at: QPointF) -> Mark | None:
        return mark_across(self._axes(rect).area, at)

    def paint_mark(self, painter: QPainter, rect: QRectF, palette: Palette, mark: Mark) -> None:
        axes, value_um = self._axes(rect), self.profile_um[mark.ascan(len(self.profile_um))]
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_across(painter, axes.area, mark, palette.accent)
            if mark.arc is None and np.isfinite(value_um):
                painter.setBrush(palette.accent)
                painter.drawEllipse(axes.at(mark.along, value_um), 3, 3)

    def _axes(self, rect: QRectF) -> Axes:
        top_um = max(_USUAL_TOP_UM, float(np.nanmax(self.profile_um)) * 1.05)
        return Axes(chart_area(self.panel.interior(rect)), 0, 1, 0, top_um)


@dataclass(frozen=True, slots=True, eq=False)
class SectorPlot:
    """RNFL by sector, as on a fundus image: a right eye's temporal side is on the left."""

    panel: Panel
    eye: Eye
    arcs: Mapping[str, Arc]
    values_um: Mapping[str, float]
    mean_um: float
    levels: Mapping[str, float | None] | None = None  # of thinness, where the device has normal values

    @property
    def text(self) -> str:
        """The values as one text, for screen readers."""
        values_um = {"mean": self.mean_um, **self.values_um}
        return joined(", ", (f"{name} {_whole(value_um)} µm" for name, value_um in values_um.items()))

    def centre_of(self, rect: QRectF, name: str) -> QPointF:
        disc, angle = self._disc(rect), math.radians(sum(self.arcs[name]) / 2)
        reach = disc.width() / 2 * (0.7 if len(self.arcs) == 4 else 0.73)
        return disc.center() + QPointF(-self.eye.x_sign * math.cos(angle), -math.sin(angle)) * reach

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        disc = self._disc(rect)
        size = min(max(disc.width() / 12.5, 9), 20)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(palette.muted, 0.9))
            levels = self.levels or {}
            for name, arc in self.arcs.items():
                painter.setBrush(_LEVEL_COLOURS[levels[name]] if levels else faded(palette.muted, 0.08))
                painter.drawPath(self._sector(disc, arc))
            labels = [(disc.center(), "mean" + _STARS[levels.get("mean")], self.mean_um)]
            labels += [
                (self.centre_of(rect, name), _initial(name) + _STARS[levels.get(name)], um)
                for name, um in self.values_um.items()
            ]
            for at, name, value_um in labels:
                draw_centred(painter, at - QPointF(0, size * 0.6), name, font(size * 0.75), palette.muted)
                draw_centred(
                    painter, at + QPointF(0, size * 0.4), _whole(value_um), font(size, True), palette.text
                )

    def mark_at(self, rect: QRectF, at: QPointF) -> Mark | None:
        arcs = (arc for arc in self.arcs.values() if self._sector(self._disc(rect), arc).contains(at))
        return next((Mark(sum(arc) / 720, arc) for arc in arcs), None)

    def paint_mark(self, painter: QPainter, rect: QRectF, palette: Palette, mark: Mark) -> None:
        """Highlights the marked sector. One that was marked in another chart keeps its own borders."""
        arc = mark.arc or next(arc for arc in self.arcs.values() if in_arc(mark.along * 360, arc))
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(palette.accent, 1.6) if arc in self.arcs.values() else Qt.PenStyle.NoPen)
            painter.setBrush(faded(palette.accent, 0.16))
            painter.drawPath(self._sector(self._disc(rect), arc))

    def _disc(self, rect: QRectF) -> QRectF:
        room = self.panel.interior(rect).adjusted(2, 4, -2, -2)
        side = min(room.width(), room.height(), _LARGEST_DISC)
        return QRectF(room.center().x() - side / 2, room.center().y() - side / 2, side, side)

    def _sector(self, disc: QRectF, arc: Arc) -> QPainterPath:
        inset, span_deg = disc.width() / 2 * (1 - _HUB), arc[1] - arc[0]
        path = QPainterPath()
        for box, start_deg, turn_deg in (
            (disc, arc[0], span_deg),
            (disc.adjusted(inset, inset, -inset, -inset), arc[1], -span_deg),
        ):
            if self.eye is Eye.RIGHT:
                start_deg, turn_deg = 180 - start_deg, -turn_deg
            if path.isEmpty():
                path.arcMoveTo(box, start_deg)
            path.arcTo(box, start_deg, turn_deg)
        path.closeSubpath()
        return path


def _initial(name: str) -> str:
    return name if name.isupper() else name[0].upper()


def _whole(value_um: float) -> str:
    return "–" if math.isnan(value_um) else f"{value_um:.0f}"
