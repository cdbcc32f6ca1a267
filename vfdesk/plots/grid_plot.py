"""Any values or symbols on a grid, in a panel, with axes, blind spot, legend and hover."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import Grid
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.phrases import phrase
from vfdesk.plots.colour_scale import LEGEND_HEIGHT, LEGEND_WIDTH
from vfdesk.plots.grid_layout import GridLayout, reach_deg
from vfdesk.plots.layers import Layer, axes, blind_spot
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import LEFT, RIGHT, draw_line, font, saved, signed

_SAME_PLACE_DEG = 4.3  # half the diagonal of a 6° cell


class Legend(Protocol):
    def paint_legend(self, painter: QPainter, rect: QRectF, palette: Palette) -> None: ...


@dataclass(frozen=True, slots=True)
class FieldPoint:
    eye: Eye
    grid: Grid
    index: int

    @property
    def label(self) -> str:
        """Names the point by its coordinates as the patient sees the field."""
        x_deg, y_deg = self.grid.xy_deg[self.index]
        return phrase("{} ({}°, {}°)", self.eye.value, signed(x_deg * self.eye.x_sign), signed(y_deg))

    def index_on(self, grid: Grid) -> int | None:
        """The point of another grid at about the same place, if it has one."""
        distances_deg = np.linalg.norm(grid.xy_deg - self.grid.xy_deg[self.index], axis=1)
        return int(distances_deg.argmin()) if distances_deg.min() <= _SAME_PLACE_DEG else None


@dataclass(frozen=True, slots=True)
class GridPlot:
    panel: Panel
    grid: Grid
    eye: Eye
    below: tuple[Layer, ...] = ()  # under the axes: cells and shading
    above: tuple[Layer, ...] = ()  # over them: numbers and symbols
    legend: Legend | None = None
    tips: tuple[str, ...] = ()  # what hovering says of each point
    spread: bool = True
    marks_blind_spot: bool = True
    has_two_eyes: bool = False  # a binocular field has no nasal side, and no points to hover

    def layout(self, rect: QRectF) -> GridLayout:
        return GridLayout(self.grid, self.eye, self._areas(rect)[0].adjusted(2, 3, -2, -2), self.spread)

    def point_at(self, rect: QRectF, position: QPointF) -> FieldPoint | None:
        index = self.layout(rect).point_at(position)
        return None if index is None or self.has_two_eyes else FieldPoint(self.eye, self.grid, index)

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        layout = self.layout(rect)
        marks = (axes, blind_spot, _corner_labels) if self.marks_blind_spot else (axes, _corner_labels)
        for layer in (*self.below, *(marks[:1] if self.has_two_eyes else marks), *self.above):
            with saved(painter):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                layer(painter, layout, palette)
        if self.legend:
            with saved(painter):
                self.legend.paint_legend(painter, self._areas(rect)[1], palette)

    def paint_hover(self, painter: QPainter, rect: QRectF, palette: Palette, point: FieldPoint) -> None:
        index = point.index_on(self.grid) if point.eye is self.eye else None
        if index is None:
            return
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (QPen(palette.panel, 4.5), QPen(palette.accent, 2.5)):
                painter.setPen(pen)
                painter.drawPolygon(self.layout(rect).cells()[index])

    def _areas(self, rect: QRectF) -> tuple[QRectF, QRectF]:
        """The rectangles of the field and of the legend, which goes where it leaves the field larger."""
        room = self.panel.interior(rect)
        if self.legend is None:
            return room, QRectF()
        beside = min(room.width() - LEGEND_WIDTH, room.height())
        over = min(room.width(), room.height() - LEGEND_HEIGHT)
        if beside > over:
            field = QRectF(room.center().x() - (beside + LEGEND_WIDTH) / 2, room.y(), beside, room.height())
            return field, QRectF(
                field.right() + 2, room.center().y() - beside * 0.4, LEGEND_WIDTH, beside * 0.8
            )
        field = QRectF(room.x(), room.center().y() - (over + LEGEND_HEIGHT) / 2, room.width(), over)
        return field, QRectF(room.center().x() - over * 0.4, field.bottom(), over * 0.8, LEGEND_HEIGHT)


def _corner_labels(painter: QPainter, layout: GridLayout, palette: Palette) -> None:
    centre, radius = layout.rect.center(), layout.radius
    if radius < 60:
        return
    foot = QRectF(centre.x() - radius, centre.y() + radius - 10, 2 * radius, 10)
    if layout.grid is MACULAR_GRID:  # it has points in the corners
        foot.adjust(0.23 * radius, 0, -0.23 * radius, 0)
    temporal, nasal = (RIGHT, LEFT) if layout.eye is Eye.RIGHT else (LEFT, RIGHT)
    draw_line(painter, foot, "Temp.", font(9), palette.muted, temporal)
    draw_line(painter, foot, "Nasal", font(9), palette.muted, nasal)
    extent = f"{min(30, reach_deg(layout.grid)):g}°"
    draw_line(painter, foot.translated(0, 10 - 2 * radius), extent, font(9), palette.muted, temporal)
