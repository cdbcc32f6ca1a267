"""What can be drawn on a grid. Each takes one entry for each point, in the grid's order."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from vfdesk.perimetry.grids import BLIND_SPOT_DEG, Floats, Grid
from vfdesk.plots.colour_scale import ColourScale
from vfdesk.plots.grid_layout import GridLayout, reach_deg, to_unit
from vfdesk.plots.hidden_images import from_values
from vfdesk.plots.palette import Palette, faded, ink_on
from vfdesk.plots.text import draw_centred, font, text_width

Layer = Callable[[QPainter, GridLayout, Palette], None]
Symbol = Callable[[QPainter, QRectF, Palette], None]

_SHADING_PX = 128
_MID_GREY = QColor("#808080")  # shows on every shade of a field


def numbers(
    texts: Sequence[str], behind: Sequence[QColor | None] | None = None, italic: bool = False
) -> Layer:
    """Writes a text at each point. `behind` gives the colours of the cells that the texts stand on."""

    texts = [text.replace("−", "-") for text in texts]  # a true minus sign would cost a size of type

    def paint(painter: QPainter, layout: GridLayout, palette: Palette) -> None:
        widest_em = max(text_width(text, font(100)) for text in {"00", *texts}) / 100
        typeface = font(min(15, 0.56 * layout.gap, 0.78 * layout.gap / widest_em), italic=italic)
        for position, text, cell in zip(
            layout.positions(), texts, behind or [None] * len(texts), strict=True
        ):
            draw_centred(painter, position, text, typeface, palette.text if cell is None else ink_on(cell))

    return paint


def whole(values: Floats) -> list[str]:
    """Rounds values into texts for `numbers`. A point without a value stays empty."""
    return ["" if np.isnan(value) else f"{value:.0f}" for value in values]


def cells(colours: Sequence[QColor | None]) -> Layer:
    def paint(painter: QPainter, layout: GridLayout, _palette: Palette) -> None:
        painter.setPen(QPen(faded(_MID_GREY, 0.45), 0.6))
        pairs = zip(layout.cells(), colours, strict=True)
        for cell, colour in sorted(pairs, key=lambda pair: -pair[0].boundingRect().height()):  # small on top
            painter.setBrush(Qt.BrushStyle.NoBrush if colour is None else colour)
            painter.drawPolygon(cell)

    return paint


def symbols(drawers: Sequence[Symbol | None]) -> Layer:
    """Draws a symbol at each point. Each drawer is given the square that its point may fill."""

    def paint(painter: QPainter, layout: GridLayout, palette: Palette) -> None:
        side = 0.7 * layout.gap
        for at, draw in zip(layout.positions(), drawers, strict=True):
            if draw:
                draw(painter, QRectF(at.x() - side / 2, at.y() - side / 2, side, side), palette)

    return paint


def shading(values: Floats, scale: ColourScale) -> Layer:
    """Interpolates between the points, and is exact at each, so that a small defect keeps its depth."""

    def paint(painter: QPainter, layout: GridLayout, palette: Palette) -> None:
        tested = ~np.isnan(values)
        weights = _shading_weights(layout.grid, layout.spread)
        surface = np.einsum("ij,j", weights, np.nan_to_num(values)) / np.einsum("ij,j", weights, tested * 1.0)
        rgb = scale.rgb(surface.reshape(_SHADING_PX, _SHADING_PX))
        image = QImage(rgb.tobytes(), _SHADING_PX, _SHADING_PX, QImage.Format.Format_RGB888).copy()
        painter.save()
        painter.setClipPath(layout.outline(), Qt.ClipOperation.IntersectClip)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setTransform(layout.transform, combine=True)
        painter.drawImage(QRectF(-1, -1, 2, 2), from_values(image))
        painter.restore()
        painter.setPen(QPen(palette.line, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(layout.outline())
        painter.setPen(QPen(palette.line, 0.6))
        painter.setBrush(palette.panel)
        for cell, is_tested in zip(layout.cells(), tested, strict=True):
            if not is_tested:
                painter.drawPolygon(cell)
                painter.drawLine(cell.boundingRect().topLeft(), cell.boundingRect().bottomRight())

    return paint


@cache
def _shading_weights(grid: Grid, spread: bool) -> Floats:
    steps = (np.arange(_SHADING_PX) + 0.5) / _SHADING_PX * 2 - 1
    across, down = ((steps[:, None] - axis) ** 2 for axis in to_unit(grid, grid.xy_deg, spread).T)
    weights = (down[:, None] + (across + 1e-9)).reshape(_SHADING_PX**2, -1)
    return np.reciprocal(np.square(weights, out=weights), out=weights)


def axes(painter: QPainter, layout: GridLayout, _palette: Palette) -> None:
    """Draws the meridians, with a tick every 10° (5° on a 10-2)."""
    reach = reach_deg(layout.grid)
    # G tests the fovea itself: the meridians leave room for its number.
    inner = 1.3 if (layout.grid.xy_deg == 0).all(axis=1).any() else 0
    step = 10 if reach > 10 else 5
    painter.setPen(QPen(_MID_GREY, 0.9))
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        painter.drawLine(layout.position(x * inner, y * inner), layout.position(x * reach, y * reach))
        for tick_deg in range(step, int(reach) + 1, step):
            at, across = layout.position(x * tick_deg, y * tick_deg), QPointF(y, x) * 2.5
            painter.drawLine(at - across, at + across)


def blind_spot(painter: QPainter, layout: GridLayout, _palette: Palette) -> None:
    """Marks the blind spot with an oval or, where the grid has points on it, a triangle between them."""
    x_deg, y_deg = BLIND_SPOT_DEG
    if x_deg > reach_deg(layout.grid):
        return
    painter.setPen(QPen(QColor("white"), 0.8))
    painter.setBrush(QColor("black"))
    if layout.grid.blind_spot.any():
        at, size = layout.position(x_deg, 0), layout.gap / 5.5
        painter.drawPolygon([at + QPointF(0, -size), at + QPointF(size, size), at + QPointF(-size, size)])
    else:
        painter.drawEllipse(layout.position(x_deg, y_deg), layout.radius * 0.05, layout.radius * 0.07)
