"""Sectors and clusters on a grid: each with its outline, a shade and one figure."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import Floats, Grid
from vfdesk.perimetry.sectors import NO_REGION, RegionMap, usual_regions
from vfdesk.phrases import phrase
from vfdesk.plots.grid_layout import GridLayout
from vfdesk.plots.grid_plot import GridPlot, Legend
from vfdesk.plots.layers import Layer
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import draw_centred, font, text_width

_BORDER = QColor("#707070")


def region_plot(
    panel: Panel,
    grid: Grid,
    eye: Eye,
    entries: Sequence[tuple[str, QColor, str]],
    legend: Legend | None = None,
) -> GridPlot:
    """Plots the grid's usual regions. `entries` has the figure, shade and hover text of each."""
    regions = usual_regions(grid)
    texts, colours, tips = zip(*entries, strict=True)
    hover = tuple(
        phrase("In no {}", regions.unit)
        if place == NO_REGION
        else phrase("{}: {}", regions.regions[place].name, tips[place])
        for place in regions.membership
    )
    return GridPlot(panel, grid, eye, (_areas(regions, colours),), (_figures(regions, texts),), legend, hover)


def _areas(regions: RegionMap, colours: Sequence[QColor]) -> Layer:
    def paint(painter: QPainter, layout: GridLayout, _palette: Palette) -> None:
        for cell, place in zip(layout.cells(), regions.membership, strict=True):
            colour = QColor("white") if place == NO_REGION else colours[place]
            painter.setPen(QPen(colour, 1.2))  # closes the seams between cells
            painter.setBrush(colour)
            painter.drawPolygon(cell)
            if place == NO_REGION:  # struck through: left empty on a dark theme, it would look like a scotoma
                centre, reach = cell.boundingRect().center(), QPointF(1, -1) * 0.25 * layout.gap
                painter.setPen(QPen(_BORDER, 0.9))
                painter.drawLine(centre - reach, centre + reach)
        borders = _borders(regions, layout)
        for colour, width in ((QColor("white"), 2.2), (_BORDER, 0.9)):  # so that they show on any shade
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap))
            painter.drawLines(borders)

    return paint


def _borders(regions: RegionMap, layout: GridLayout) -> list[QLineF]:
    """A cell's edge is a border unless the cell beyond it is of the same region."""
    positions = np.array([(at.x(), at.y()) for at in layout.positions()])
    borders = []
    for index, cell in enumerate(layout.cells()):
        corners = cell.toList()
        for edge in map(QLineF, corners, corners[1:] + corners[:1]):
            distances = np.hypot(*(positions - (edge.center().x(), edge.center().y())).T)
            sharing = distances <= distances[index] + 1e-4 * layout.radius
            if sharing.sum() == 1 or len(set(regions.membership[sharing])) > 1:
                borders.append(edge)
    return borders


def _figures(regions: RegionMap, texts: Sequence[str]) -> Layer:
    """Writes each region's figure on a white label, since it can be wider than the region."""

    def paint(painter: QPainter, layout: GridLayout, _palette: Palette) -> None:
        positions = np.array([(at.x(), at.y()) for at in layout.positions()])
        typeface = font(max(7, min(12, layout.radius / 10)), bold=True)
        for place, text in enumerate(texts):
            own = regions.membership == place
            if own.any() and text:
                label = QRectF(0, 0, text_width(text, typeface) + 4, typeface.pixelSize() + 2)
                label.moveCenter(QPointF(*_label_place(positions[own], positions[~own], layout.gap)))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor("white"))
                painter.drawRoundedRect(label, 3, 3)
                draw_centred(painter, label.center(), text, typeface, QColor("black"))

    return paint


def _label_place(members: Floats, others: Floats, gap: float) -> Floats:
    """Picks a place well inside the region and near its middle: a point, or a midpoint of two."""
    places = ((members[:, None] + members) / 2).reshape(-1, 2)
    to_own, to_other = (np.linalg.norm(places[:, None] - p, axis=2).min(axis=1) for p in (members, others))
    off_centre = np.linalg.norm(places - members.mean(axis=0), axis=1)
    merit = np.minimum(to_other, 1.8 * gap) - 0.2 * off_centre
    return places[np.where(to_own < 0.55 * to_other, merit, -np.inf).argmax()]
