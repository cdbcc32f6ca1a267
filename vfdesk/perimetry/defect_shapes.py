"""What the shape of one field says: a threat to fixation, and a step at the vertical midline."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats, Grid, Indices, Scale
from vfdesk.perimetry.norms import analysed_points

FIXATION_DEG = 5.0
FIXATION_LOSS_DB = 10.0
_CENTRAL_NORMAL_DB = {Scale.HUMPHREY: 30.0, Scale.OCTOPUS: 28.0}  # low round figures, for want of norms

_MIDLINE_DEG = 4.0  # a point this near the vertical midline borders it
_PARTNER_DEG = 1.5  # G is not quite symmetric
_STEP_DB = 8.0
_SIDE_DB = 8.0
_ROW_DB = 4.0
_ROW_SHARE = 0.75
# Two eyes that agree need less of each.
_SHARED_STEP_DB = 4.0
_SHARED_SIDE_DB = 5.0


def threatened_points(analysis: FieldAnalysis) -> Indices:
    """Gives the points near fixation that are far below normal, the worst first."""
    field = analysis.field
    td_db = analysis.td_db if analysis.has_deviations else field.db - _CENTRAL_NORMAL_DB[field.scale]
    places = np.flatnonzero((np.hypot(*field.grid.xy_deg.T) <= FIXATION_DEG) & (td_db <= -FIXATION_LOSS_DB))
    return places[np.argsort(field.db[places], kind="stable")]


@dataclass(frozen=True, slots=True)
class SideLoss:
    """A quarter of the field against its mirror image across the vertical midline."""

    upper: bool
    temporal: bool
    side_db: float  # how much lower the quarter is
    step_db: float  # the median step between neighbours across the midline
    stepped_share: float  # the share of those neighbours that step down

    @property
    def respects_midline(self) -> bool:
        return self.side_db >= _SIDE_DB and self.step_db >= _STEP_DB and self.stepped_share >= _ROW_SHARE


def side_losses(field: Field) -> list[SideLoss]:
    """The quarters that are clearly worse than their mirror image, and step down at the midline."""
    found = []
    for upper in (True, False):
        temporal, nasal, borders = _mirrored(field.grid, field.scale, upper)
        gaps_db = field.db[nasal] - field.db[temporal]
        steps_db = _known(gaps_db[borders])
        if len(steps_db) < 3:
            continue
        side_db = float(_known(gaps_db).mean())
        steps_db = steps_db * np.sign(side_db)
        if abs(side_db) >= _SHARED_SIDE_DB and (step_db := float(np.median(steps_db))) >= _SHARED_STEP_DB:
            found.append(SideLoss(upper, side_db > 0, abs(side_db), step_db, (steps_db >= _ROW_DB).mean()))
    return found


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


@cache
def _mirrored(grid: Grid, scale: Scale, upper: bool) -> tuple[Indices, Indices, Indices]:
    """Temporal points, their nasal partners, and which of these pairs border the midline."""
    x, y = grid.xy_deg.T
    mirrored, used = grid.xy_deg * (-1, 1), analysed_points(grid, scale)
    partners = grid.nearest(mirrored)
    paired = np.linalg.norm(grid.xy_deg[partners] - mirrored, axis=1) <= _PARTNER_DEG
    temporal = np.flatnonzero(paired & used & used[partners] & (x > 0) & (y > 0 if upper else y < 0))
    return temporal, partners[temporal], np.flatnonzero(x[temporal] <= _MIDLINE_DEG)
