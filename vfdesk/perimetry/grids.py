"""Test locations of the supported patterns, in right-eye form: +x temporal, +y superior."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vfdesk.paths import RESOURCES

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

BLIND_SPOT_DEG = (15.0, -1.5)
_SIZE_V = " size V"


class Scale(Enum):
    """Decibels count from each perimeter's own brightest stimulus, so two scales are never mixed."""

    HUMPHREY = "Humphrey"
    OCTOPUS = "Octopus"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Grid:
    """A pattern's locations. There is one instance for each pattern and stimulus size: compare with `is`.

    Size V has grids of its own, so that no norm, series or model of size III can take it in.
    """

    name: str
    xy_deg: Floats
    blind_spot: Flags  # locations that every index leaves out
    usual_scale: Scale

    def __len__(self) -> int:
        return len(self.xy_deg)

    def __repr__(self) -> str:
        return f"Grid({self.name})"

    @property
    def pattern(self) -> str:
        return self.name.removesuffix(_SIZE_V)

    @property
    def stimulus_size(self) -> str:
        return "V" if self.name.endswith(_SIZE_V) else "III"

    @property
    def size_iii(self) -> "Grid":
        """The size III grid with the same locations, for what depends on the locations alone."""
        return self if self.stimulus_size == "III" else GRIDS[self.pattern]

    def nearest(self, xy_deg: Floats) -> Indices:
        """The index of the closest location to each of the given ones."""
        return np.linalg.norm(xy_deg[:, None] - self.xy_deg, axis=2).argmin(axis=1)

    def upside_down(self) -> Indices:
        """Each location's partner across the horizontal midline (the closest: G is not symmetric)."""
        return self.nearest(self.xy_deg * (1, -1))

    def with_blind_spot(self, counted: NDArray[Any]) -> NDArray[Any]:
        """Puts the blind spot's points back, as NaN, along the first axis."""
        full = np.full((len(self), *counted.shape[1:]), np.nan, dtype=counted.dtype)
        full[~self.blind_spot] = counted
        return full


def hemifield_weights(grid: Grid) -> Floats:
    """Gives weights, off the blind spot, that turn a field into its superior less its inferior mean."""
    y_deg = grid.xy_deg[~grid.blind_spot, 1]
    return (y_deg > 0) / np.sum(y_deg > 0) - (y_deg < 0) / np.sum(y_deg < 0)


def hemifield_difference_db(grid: Grid, values_db: Floats) -> float:
    """The superior mean less the inferior mean, of the points that have a value."""
    y_deg = np.where(np.isnan(values_db) | grid.blind_spot, 0, grid.xy_deg[:, 1])
    return float(values_db[y_deg > 0].mean() - values_db[y_deg < 0].mean())


def _grid(name: str, xy_deg: Sequence[Sequence[int]], scale: Scale) -> Grid:
    xy = np.array(xy_deg, dtype=float)
    blind_spot = (xy[:, 0] == 15) & (np.abs(xy[:, 1]) == 3)
    xy.flags.writeable = blind_spot.flags.writeable = False
    return Grid(name, xy, blind_spot, scale)


def _rows(step_deg: int, reach_deg: int) -> list[tuple[int, int]]:
    steps = range(-reach_deg, reach_deg + 1, step_deg)
    return [(x, y) for y in reversed(steps) for x in steps]


GRID_30_2 = _grid("30-2", [p for p in _rows(6, 27) if np.hypot(*p) < 29], Scale.HUMPHREY)
GRID_24_2 = _grid(
    "24-2",
    [(x, y) for x, y in _rows(6, 27) if np.hypot(x, y) < 24 or (x, abs(y)) == (-27, 3)],
    Scale.HUMPHREY,
)
GRID_10_2 = _grid("10-2", [p for p in _rows(2, 9) if np.hypot(*p) < 9.1], Scale.HUMPHREY)
GRID_G = _grid("G", json.loads((RESOURCES / "grids" / "g.json").read_bytes())["xy_deg"], Scale.OCTOPUS)


def _with_central_ten(x_sign: int) -> Grid:
    ten = [(5, 7), (-1, 5), (1, 5), (7, 5), (-5, 1), (-7, -1), (-7, -5), (-1, -5), (5, -7), (1, -9)]
    points = [*GRID_24_2.xy_deg.tolist(), *([x * x_sign, y] for x, y in ten)]
    return _grid("24-2C", sorted(points, key=lambda p: (-p[1], p[0])), Scale.HUMPHREY)


# Public sources differ on which way round the ten lie, so a file's coordinates decide.
# The first is that of visualFields.
GRIDS_24_2C = (_with_central_ten(1), _with_central_ten(-1))

GRIDS = {grid.name: grid for grid in (GRID_24_2, GRID_30_2, GRID_10_2, GRID_G)}  # those of norms and models
SIZE_V_GRIDS = {grid: replace(grid, name=grid.name + _SIZE_V) for grid in GRIDS.values()}
# Whatever a test can be on, by the key that it is stored under.
TEST_GRIDS = (
    GRIDS
    | dict(zip(("24-2C", "24-2C mirrored"), GRIDS_24_2C, strict=True))
    | {grid.name: grid for grid in SIZE_V_GRIDS.values()}
)
GRID_KEYS = {grid: key for key, grid in TEST_GRIDS.items()}


def series_grid(grid: Grid) -> Grid:
    """Gives the grid on which tests form a series: a 24-2C joins the 24-2, whose points it includes."""
    return GRID_24_2 if grid in GRIDS_24_2C else grid


@cache
def upside_down_order(grid: Grid) -> Indices:
    """Gives the order that turns the points off the blind spot upside down."""
    counted = np.flatnonzero(~grid.blind_spot)
    return np.searchsorted(counted, grid.upside_down()[counted])
