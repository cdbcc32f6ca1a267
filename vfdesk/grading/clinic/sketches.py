"""Schematic fields that illustrate the grades. They come from formulas, and from no patient."""

from collections.abc import Callable

import numpy as np

from vfdesk.exams.grading.masked import MaskedField, Picture, masked
from vfdesk.exams.grading.scales import Grade
from vfdesk.perimetry.grids import Floats, Grid


def _arc(x: Floats, y: Floats) -> Floats:
    return ((y > 0) & (np.hypot(x, y) > 0.3) & (x < 0.55)).astype(np.float64)


# The share of sensitivity lost at each point. x and y run from −1 to 1, in right-eye form.
SKETCHES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "clear": lambda x, y: 0 * x,
    "diffuse": lambda x, y: 0 * x + 0.25,
    "paracentral": lambda x, y: 0.7 * ((y > 0) & (np.hypot(x + 0.15, y - 0.15) < 0.25)),
    "nasal step": lambda x, y: 0.55 * ((x < -0.4) & (y > 0) & (y < 0.5)),
    "arcuate": lambda x, y: 0.8 * _arc(x, y),
    "hemifield": lambda x, y: 0.9 * (y > 0),
    "double arcuate": lambda x, y: 0.92 * _arc(x, y) + 0.75 * _arc(x, -y) * (x < 0.2),
    "island": lambda x, y: np.where(np.hypot(x, y) < 0.18, 0.3, 0.97),
}


def sketch(name: str, grid: Grid) -> MaskedField:
    x, y = (grid.xy_deg[~grid.blind_spot] / np.abs(grid.xy_deg).max()).T
    return masked((30 - 4 * np.hypot(x, y)) * (1 - SKETCHES[name](x, y)))


def example_of(grade: Grade, grid: Grid) -> Picture:
    return (grade.example_db,) if grade.example_db else tuple(sketch(name, grid) for name in grade.sketches)
