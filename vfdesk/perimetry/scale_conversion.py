"""Carries deviations from one pattern to another, by how alike the nearby points of real fields are."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from vfdesk.perimetry.grids import Floats, Grid


@dataclass(frozen=True, slots=True)
class Covariance:
    """How the total deviations within one hemifield vary together, apart from that hemifield's level."""

    local_db2: float
    noise_db2: float
    horizontal_deg: float
    vertical_deg: float

    def between(self, first_deg: Floats, second_deg: Floats) -> Floats:
        apart = (first_deg[:, None] - second_deg) / (self.horizontal_deg, self.vertical_deg)
        return self.local_db2 * np.exp(-np.linalg.norm(apart, axis=2))


FITTED = Covariance(47.5, 1.9, 45.1, 35.5)  # fitted to UWHVF by packaging/fit_crossing.py


def kriging(source_deg: Floats, target_deg: Floats) -> tuple[Floats, Floats]:
    """Weights, targets × sources, and each target's standard error in dB.

    Loss stops at the horizontal midline, so no weight crosses it. Nor is one negative, so the ends of
    intervals can be carried over too.
    """
    weights, errors_db = np.zeros((len(target_deg), len(source_deg))), np.zeros(len(target_deg))
    for place, target in enumerate(target_deg):
        usable = source_deg[:, 1] * target[1] > 0 if target[1] else np.ones(len(source_deg), dtype=bool)
        near, count = source_deg[usable], usable.sum()
        among, toward = FITTED.between(near, near), FITTED.between(near, target[None])[:, 0]
        system = np.block(
            [[among + FITTED.noise_db2 * np.eye(count), np.ones((count, 1))], [np.ones(count), 0]]
        )
        own = np.linalg.solve(system, np.append(toward, 1))[:-1].clip(0)
        weights[place, usable] = own = own / own.sum()
        errors_db[place] = np.sqrt(max(0, FITTED.local_db2 - 2 * own @ toward + own @ among @ own))
    return weights, errors_db


@cache
def crossing_weights(source: Grid, target: Grid) -> tuple[Floats, Floats]:
    """Gives `kriging`'s weights and errors between two grids, for the points off their blind spots."""
    return kriging(source.xy_deg[~source.blind_spot], target.xy_deg[~target.blind_spot])
