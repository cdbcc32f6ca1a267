"""The 10-2's points with the twelve paracentral ones of the 30-2, and which of them are defective."""

from collections.abc import Sequence

import numpy as np

from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2, GRIDS_24_2C, Flags, Floats, Grid, Scale

_PARACENTRAL = [(x, y) for x, y in GRID_30_2.xy_deg if max(abs(x), abs(y)) == 9]
_XY_DEG = np.array(sorted([*map(tuple, GRID_10_2.xy_deg), *_PARACENTRAL], key=lambda p: (-p[1], p[0])))
MACULAR_GRID = Grid("macular", _XY_DEG, np.zeros(len(_XY_DEG), dtype=bool), Scale.HUMPHREY)

_ON_10_2 = np.linalg.norm(_XY_DEG, axis=1) < 9.1
# The 24-2 has the same twelve points as the 30-2.
_TESTED_BY = {GRID_10_2: _ON_10_2, GRID_24_2: ~_ON_10_2, GRID_30_2: ~_ON_10_2}
_TESTED_BY |= dict.fromkeys(GRIDS_24_2C, ~_ON_10_2)


def _adjacent() -> Flags:
    """Marks neighbours, side by side or corner to corner. The four outermost touch their nearest two."""
    gaps_deg = np.linalg.norm(_XY_DEG[:, None] - _XY_DEG, axis=2)
    np.fill_diagonal(gaps_deg, np.inf)
    near = gaps_deg <= np.maximum(gaps_deg.min(axis=1, keepdims=True), np.hypot(2, 2)) + 1e-6
    return near | near.T


_ADJACENT = _adjacent()


def has_contiguous_pair(marked: Flags) -> Flags:
    """Says whether two neighbouring points are marked. The last axis is the grid's."""
    return np.asarray((marked & (marked @ _ADJACENT)).any(axis=-1))


def tests_the_macula(grid: Grid, scale: Scale) -> bool:
    return scale is Scale.HUMPHREY and grid in _TESTED_BY


def pattern_levels(analyses: Sequence[FieldAnalysis]) -> Floats:
    """Gives the pattern deviation's level in each point's first two tests: 2 × points, NaN for no test."""
    levels = np.full((2, len(MACULAR_GRID)), np.nan)
    for analysis in analyses:
        grid = analysis.field.grid
        if tests_the_macula(grid, analysis.field.scale) and analysis.pattern_deviation_shown:
            own = np.where(_TESTED_BY[grid], analysis.pd_levels[grid.nearest(_XY_DEG)], np.nan)
            levels[1] = np.where(np.isnan(levels[1]) & ~np.isnan(levels[0]), own, levels[1])
            levels[0] = np.where(np.isnan(levels[0]), own, levels[0])
    return levels


def repeatable_defects(levels: Floats) -> Floats:
    """Gives 1 for p < 2% twice, or p < 1% and p < 5%; else 0. NaN for a point not tested twice."""
    rarer, commoner = levels.min(axis=0), levels.max(axis=0)
    return np.where(np.isnan(rarer), np.nan, (commoner <= 2) | ((rarer <= 1) & (commoner <= 5)))
