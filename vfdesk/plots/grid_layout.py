"""Where a grid's points fall in a rectangle. Fields are mirrored for a left eye here, and nowhere else."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPath, QPolygonF, QTransform

from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_G, GRIDS_24_2C, Floats, Grid
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.perimetry.screening import SCREENING_GRID

# G's central points are under 3° apart. Drawing eccentricity to this power gives each room for a number.
_SPREAD_POWER = 0.68
# The 24-2C's ten further points are 2° from their neighbours. So its columns and rows are respaced.
_CENTRAL_DEG = (0, 1, 3, 5, 7, 9, 15, 21, 27, 30)
_CENTRAL_GAPS = ((0, 0.5, 1.5, 2, 2.5, 3, 4, 5, 6, 6.5), (0, 0.4, 1.2, 2, 2.8, 3.6, 4.7, 5.7, 6.3, 6.5))
_CENTRAL_GAP = 1 / 6.5


def reach_deg(grid: Grid) -> float:
    return {GRID_10_2: 10.0, MACULAR_GRID: 10.0, GRID_G: 32.0}.get(grid.size_iii, 30.0)


def to_unit(grid: Grid, xy_deg: Floats, spread: bool) -> Floats:
    """Scales right-eye-form degrees so that the plot runs from −1 to 1."""
    unit = np.asarray(xy_deg, dtype=float) / reach_deg(grid)
    if spread and grid in GRIDS_24_2C:
        gaps = [np.interp(np.abs(xy_deg)[..., i], _CENTRAL_DEG, _CENTRAL_GAPS[i]) for i in (0, 1)]
        return np.sign(unit) * np.stack(gaps, axis=-1) * _CENTRAL_GAP
    if spread and grid.size_iii in (GRID_G, SCREENING_GRID):
        return unit * np.maximum(np.linalg.norm(unit, axis=-1, keepdims=True), 1e-9) ** (_SPREAD_POWER - 1)
    return unit


@cache
def _unit_gap(grid: Grid, spread: bool) -> float:
    if spread and grid in GRIDS_24_2C:
        return _CENTRAL_GAP
    points = to_unit(grid, grid.xy_deg, spread)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return float(np.median(np.sort(distances)[:, 1]))


@cache
def _unit_cells(grid: Grid, spread: bool) -> list[QPolygonF]:
    """Voronoi cells: squares on a Humphrey grid, and the parts of a circle on G."""
    points = to_unit(grid, grid.xy_deg, spread)
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    if grid in GRIDS_24_2C:
        return [_polygon(cell) for cell in _central_cells(grid, square, spread)]
    if grid.size_iii is not GRID_G:
        corners = square * _unit_gap(grid, spread) / 2
        return [_polygon(point + corners) for point in points]
    # Corners are complex numbers here: polygons this small are cut several times faster without NumPy.
    circle = np.exp(2j * np.pi * np.arange(96) / 96).tolist()
    places, cells = [complex(x, y) for x, y in points], []
    for place in places:
        cell = [corner - place for corner in circle]
        for other in sorted((each - place for each in places), key=abs)[1:]:
            if abs(other) > 2 * max(map(abs, cell)):
                break  # it cannot cut the cell, and the rest are further still
            cell = list(_nearer_part(cell, other))
        cells.append(QPolygonF([QPointF((each + place).real, (each + place).imag) for each in cell]))
    return cells


def _central_cells(grid: Grid, square: Floats, spread: bool) -> Iterator[Floats]:
    """The 24-2's squares, and a small one for each further point, to be painted over them."""
    own = grid.nearest(GRID_24_2.xy_deg)
    for place, xy_deg in enumerate(grid.xy_deg):
        if place in own or not spread:
            yield to_unit(grid, xy_deg + square * (3 if place in own else 1), spread)
        else:
            yield to_unit(grid, xy_deg, spread) + square * (0.45, 0.38) * _CENTRAL_GAP


def _nearer_part(polygon: list[complex], other: complex) -> Iterator[complex]:
    """The corners of the part that is nearer to the origin than to `other`."""
    side = [(corner / other).real - 0.5 for corner in polygon]
    for i, corner in enumerate(polygon):
        if side[i - 1] * side[i] < 0:
            yield polygon[i - 1] + (corner - polygon[i - 1]) * side[i - 1] / (side[i - 1] - side[i])
        if side[i] <= 0:
            yield corner


def _polygon(corners: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in corners.tolist()])


@cache
def _unit_outline(grid: Grid, spread: bool) -> QPainterPath:
    path = QPainterPath()
    if grid.size_iii is GRID_G:
        path.addEllipse(QPointF(), 1, 1)
        return path
    path.setFillRule(Qt.FillRule.WindingFill)
    for cell in _unit_cells(grid, spread):
        path.addRect(cell.boundingRect().adjusted(-1e-4, -1e-4, 1e-4, 1e-4))  # overlap, so that they merge
    return path.simplified()


@dataclass(frozen=True, slots=True)
class GridLayout:
    """The field as the patient sees it, in the largest square that fits `rect`."""

    grid: Grid
    eye: Eye
    rect: QRectF
    spread: bool = True  # magnifies the centre of G and of the screening points; others are to scale

    @property
    def radius(self) -> float:
        return min(self.rect.width(), self.rect.height()) / 2

    @property
    def gap(self) -> float:
        """The usual distance between neighbours: the room that a number or a symbol has."""
        return _unit_gap(self.grid, self.spread) * self.radius

    @property
    def transform(self) -> QTransform:
        """Maps the coordinates of `to_unit` to the painter's, and mirrors a left eye."""
        centre = self.rect.center()
        return QTransform(self.radius * self.eye.x_sign, 0, 0, -self.radius, centre.x(), centre.y())

    def position(self, x_deg: float, y_deg: float) -> QPointF:
        """Where a location that is given in right-eye form is painted."""
        return self.transform.map(QPointF(*to_unit(self.grid, np.array([x_deg, y_deg]), self.spread)))

    def positions(self) -> list[QPointF]:
        return self.transform.map(_polygon(to_unit(self.grid, self.grid.xy_deg, self.spread))).toList()

    def cells(self) -> list[QPolygonF]:
        transform = self.transform
        return [transform.map(cell) for cell in _unit_cells(self.grid, self.spread)]

    def outline(self) -> QPainterPath:
        return self.transform.map(_unit_outline(self.grid, self.spread))

    def point_at(self, position: QPointF) -> int | None:
        if not self.outline().contains(position):
            return None
        return int(np.argmin([QLineF(position, point).length() for point in self.positions()]))
