"""A bundle's summary of its cohort's answers: seven archetypes, and a t-SNE map to place an eye on."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.optimize import nnls

from vfdesk.modelling.bundle import Bundle
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.screening import SCREENING_GRID
from vfdesk.phrases import phrase

ATLAS_FILE = "atlas.safetensors"
ARCHETYPES = 7
EVEN_SHARE = 1 / ARCHETYPES

_SUM_WEIGHT = 200.0  # weights the equation that makes shares add up to 1
_NEIGHBOURS = 7


def convex_shares(corners: Floats, points: Floats) -> Floats:
    """Gives, for each point, the shares in which the corners mix to come closest to it."""
    matrix = np.vstack([corners.T, np.full(len(corners), _SUM_WEIGHT)])
    shares = np.array([nnls(matrix, np.append(point, _SUM_WEIGHT))[0] for point in points])
    return shares / shares.sum(axis=1, keepdims=True)


def archetype_name(missed: Floats) -> str:
    """Names an archetype after the plain pattern of loss that it is most like."""
    x_deg, y_deg = SCREENING_GRID.xy_deg.T
    upper, nasal, central = y_deg > 0, x_deg < -5, np.hypot(x_deg, y_deg) < 10
    patterns = {
        "no loss": np.zeros_like(upper),
        "nasal edge": x_deg < -20,
        "nasal side": nasal,
        "temporal side": x_deg > 0,
        "centre": central,
        "loss everywhere": np.ones_like(upper),
    }
    for name, half in (("upper", upper), ("lower", ~upper)):
        patterns |= {
            phrase("{} half", name): half,
            phrase("{} nasal", name): half & nasal,
            phrase("{} paracentral", name): half & central,
        }
    return min(patterns, key=lambda name: ((missed - patterns[name]) ** 2).sum())


@dataclass(frozen=True, slots=True, eq=False)
class Atlas:
    archetypes: Floats  # archetypes × points: 1 is missed
    inputs: Floats  # the network's inputs for a sample of the cohort
    xy: Floats  # that sample on the t-SNE map
    md_db: Floats  # that sample's measured MD

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        names = [field.name for field in fields(cls)]
        stored = bundle.arrays(ATLAS_FILE, *names)
        arrays = [stored[name].astype(float) for name in names]
        cases, points = stored["md_db"].size, len(SCREENING_GRID)
        shapes = [(ARCHETYPES, points), (cases, points + 1), (cases, 2), (cases,)]
        if [each.shape for each in arrays] != shapes or not all(np.isfinite(each).all() for each in arrays):
            raise bundle.unusable(ATLAS_FILE)
        return cls(*arrays)

    def shares(self, seen: Flags) -> Floats:
        return convex_shares(self.archetypes, np.where(seen, 0.0, 1.0))

    def place(self, inputs: Floats) -> Floats:
        """Places a new case on the most central of its nearest neighbours, since t-SNE cannot embed it.

        Their mean could fall in the gap between two clusters.
        """
        xy = self.xy[np.linalg.norm(self.inputs - inputs, axis=1).argsort()[:_NEIGHBOURS]]
        return xy[np.linalg.norm(xy[:, None] - xy, axis=2).sum(axis=1).argmin()]
