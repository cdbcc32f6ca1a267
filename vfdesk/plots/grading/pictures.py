"""The one painter of graded fields. It is never told whether a field is measured."""

import numpy as np

from vfdesk.exams.identity import Eye
from vfdesk.grading.masked import MaskedField, Picture, Protocol
from vfdesk.perimetry.grids import Floats, Grid
from vfdesk.plots.arrangement import Row, even_row
from vfdesk.plots.colour_scale import SENSITIVITY
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import Layer, cells, numbers, whole
from vfdesk.plots.panel import Panel


def _on_grid(field: MaskedField, grid: Grid) -> Floats:
    values_db = np.full(len(grid), np.nan)
    values_db[~grid.blind_spot] = field
    return values_db


def shaded_cells(field: MaskedField, grid: Grid) -> Layer:
    return cells(SENSITIVITY.colours(_on_grid(field, grid)))


def voronoi_plot(field: MaskedField, protocol: Protocol, panel: Panel) -> GridPlot:
    """To scale, since grades go by area. With values, the centre of G is magnified to make room for them."""
    grid, values_db = protocol.grid, _on_grid(field, protocol.grid)
    texts = whole(values_db)
    above = (numbers(texts, SENSITIVITY.colours(values_db)),) if protocol.shows_values else ()
    below = (shaded_cells(field, grid),)
    return GridPlot(panel, grid, Eye.RIGHT, below, above, SENSITIVITY, spread=protocol.shows_values)


def picture_plot(picture: Picture, protocol: Protocol) -> Row:
    titles = ("Field A", "Field B") if len(picture) > 1 else ("Field",)
    kind = f"{protocol.decibels.value} {protocol.pattern} · drawn as a right eye"
    panels = (Panel(title, None, kind) for title in titles)
    return even_row([voronoi_plot(f, protocol, panel) for f, panel in zip(picture, panels, strict=True)])
