"""Stages of measured fields: the full Hodapp-Parrish-Anderson rule, and mean defect on the Octopus."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from vfdesk.perimetry.grids import Flags, Floats, Grid, Scale
from vfdesk.perimetry.severity import STAGE_LOSS_DB, STAGES, octopus_stage
from vfdesk.phrases import phrase

HPA_RULE = "Hodapp-Parrish-Anderson, full rule"
OCTOPUS_RULE = "mean defect: mild under 6 dB, moderate under 12 dB"
_CRITERIA = ("MD", "the number of depressed points", "the central 5°")


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    rule: str
    reason: str
    by_mean_alone: str


def octopus_stages(mean_defect_db: Floats) -> list[Stage | None]:
    reasons = ("or none, by mean defect", "by mean defect", "by mean defect")
    stages = {
        n: Stage(n, OCTOPUS_RULE, why, n) for n, why in zip(STAGES[Scale.OCTOPUS], reasons, strict=True)
    }
    return [None if np.isnan(value) else stages[octopus_stage(value)] for value in mean_defect_db]


def hpa_stages(
    grid: Grid, values_db: Floats, md_db: Floats, pd_levels: Floats, abnormal: Flags
) -> list[Stage | None]:
    """Stages each field. `abnormal` marks those whose hemifield test or PSD already shows a defect."""
    by_criterion = np.stack(
        [np.digitize(-md_db, STAGE_LOSS_DB), _by_depressed_points(pd_levels), _by_centre(grid, values_db)]
    )
    defect = abnormal | _has_cluster(grid, pd_levels)
    columns = by_criterion.max(axis=0), by_criterion.argmax(axis=0), by_criterion[0], defect
    return [
        None if unknown else _hpa_stage(*row)
        for unknown, *row in zip(np.isnan(md_db).tolist(), *(c.tolist() for c in columns), strict=True)
    ]


@cache
def _hpa_stage(stage: int, criterion: int, by_md: int, defect: bool) -> Stage:
    names = STAGES[Scale.HUMPHREY]
    if stage > 0:
        reason = phrase("by {}", _CRITERIA[criterion])
    else:
        reason = "by every criterion" if defect else "or none: the minimum criteria for a defect are not met"
    return Stage(names[stage], HPA_RULE, reason, names[by_md])


def _by_depressed_points(pd_levels: Floats) -> Floats:
    share_at_5 = (pd_levels <= 5).sum(axis=1) / np.maximum((~np.isnan(pd_levels)).sum(axis=1), 1)
    count_at_1 = (pd_levels <= 1).sum(axis=1)
    return np.select(
        [(share_at_5 > 0.5) | (count_at_1 > 20), (share_at_5 >= 0.25) | (count_at_1 >= 10)], [2, 1]
    )


def _by_centre(grid: Grid, values_db: Floats) -> Floats:
    central = np.hypot(*grid.xy_deg.T) <= 5
    centre_db, above = values_db[:, central], grid.xy_deg[central, 1] > 0
    upper, lower = ((centre_db[:, half] < 15).any(axis=1) for half in (above, ~above))
    return np.select([(upper & lower) | (centre_db <= 0).any(axis=1), upper | lower], [2, 1])


def _has_cluster(grid: Grid, pd_levels: Floats) -> Flags:
    """Looks for three joined points of one hemifield at p < 5%, one of them at p < 1%."""
    x, y = grid.xy_deg.T
    near = np.hypot(x[:, None] - x, y[:, None] - y)
    neighbours = ((near > 0) & (near < 9) & (y[:, None] * y > 0)).astype(np.float32)
    depressed, deep = pd_levels <= 5, pd_levels <= 1
    # Any three joined points include one that touches both of the others.
    middle = depressed & (depressed @ neighbours >= 2)
    return np.any(middle & (deep | (deep @ neighbours > 0)), axis=1)
