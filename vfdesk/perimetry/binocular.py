"""The integrated field of both eyes: at each place, the better eye's value."""

from functools import cache

import numpy as np

from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Flags, Floats, Grid, Indices
from vfdesk.phrases import phrase

_SAME_PLACE_DEG = 4.1  # G is not quite symmetric


def binocular_field(right: Field, left: Field) -> Field:
    """Gives the field as the patient sees it, where both eyes were tested or one has its blind spot."""
    if not right.same_kind(left):
        raise ValueError("fields of different kinds are never combined")
    grid, places, is_tested = _layout(right.grid)
    values_db = [
        np.where(tested, np.where(field.not_seen, -1.0, field.db)[nearest], np.nan)
        for field, nearest, tested in zip((right, left), places, is_tested, strict=True)
    ]
    return Field.from_values(grid, np.fmax(*values_db), right.scale)


@cache
def _layout(grid: Grid) -> tuple[Grid, list[Indices], list[Flags]]:
    """Gives the binocular grid and, for each eye, its nearest points and whether they are near enough."""
    eyes_deg = [grid.xy_deg, grid.xy_deg * (-1, 1)]
    xy_deg = np.vstack(
        [eyes_deg[0], eyes_deg[1][_gaps_deg(eyes_deg[1], eyes_deg[0]).min(axis=1) > _SAME_PLACE_DEG]]
    )
    near = [_gaps_deg(xy_deg, own).min(axis=1) <= _SAME_PLACE_DEG for own in eyes_deg]
    in_blind_spot = (abs(abs(xy_deg[:, 0]) - 15) <= 2) & (abs(xy_deg[:, 1]) <= 4)
    kept = (near[0] & near[1]) | in_blind_spot
    both = Grid(
        phrase("{}, both eyes", grid.name), xy_deg[kept], np.zeros(kept.sum(), bool), grid.usual_scale
    )
    return both, [_gaps_deg(both.xy_deg, own).argmin(axis=1) for own in eyes_deg], [n[kept] for n in near]


def _gaps_deg(these_deg: Floats, those_deg: Floats) -> Floats:
    return np.linalg.norm(these_deg[:, None] - those_deg, axis=2)
