"""What a bundle keeps of its cohort's answers: seven archetypes, and a t-SNE map to place an eye on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from scipy.optimize import nnls

from vfdesk.inference.bundle import Bundle
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.screening import SCREENING_GRID

ATLAS_FILE = "atlas.safetensors"
ARCHETYPES = 7
EVEN_SHARE = 1 / ARCHETYPES

_SUM_WEIGHT = 200.0  # of the equation that makes shares add up to 1
_NEIGHBOURS = 7


def convex_shares(corners: Floats, points: Floats) -> Floats:
    """For each point, the shares of the corners whose mixture is closest to it."""
    matrix = np.vstack([corners.T, np.full(len(corners), _SUM_WEIGHT)])
    shares = np.array([nnls(matrix, np.append(point, _SUM_WEIGHT))[0] for point in points])
    return shares / shares.sum(axis=1, keepdims=True)


def archetype_name(missed: Floats) -> str:
    """After the places where it misses most points."""
    x_deg, y_deg = SCREENING_GRID.xy_deg.T
    zones = {"nasal": x_deg <= -15, "paracentral": np.hypot(x_deg, y_deg) < 10}
    zones["arcuate"] = ~(zones["nasal"] | zones["paracentral"])
    upper, lower = (
        [name for name, zone in zones.items() if missed[zone & half].mean() > 0.5]
        for half in (y_deg > 0, y_deg < 0)
    )

    def worded(names: list[str]) -> str:
        return "half" if len(names) == len(zones) else " and ".join(names)

    if upper == lower:
        none = "no loss" if missed.sum() < 1.5 else "scattered loss"
        return none if not upper else "loss everywhere" if len(upper) == len(zones) else worded(upper)
    halves = {"upper": upper, "lower": lower}
    return ", ".join(f"{half} {worded(names)}" for half, names in halves.items() if names)


@dataclass(frozen=True, slots=True, eq=False)
class Atlas:
    archetypes: Floats  # archetypes × points: 1 is missed
    inputs: Floats  # of a sample of the cohort, as the network takes them
    xy: Floats  # that sample on the t-SNE map
    md_db: Floats  # and its measured MD

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        return cls(
            **{name: values.astype(float) for name, values in load_file(bundle.verified(ATLAS_FILE)).items()}
        )

    def shares(self, seen: Flags) -> Floats:
        return convex_shares(self.archetypes, 1.0 - seen)

    def place(self, inputs: Floats) -> Floats:
        """t-SNE cannot embed a new case. It goes on the most central of its nearest neighbours.

        Their mean could fall in the gap between two clusters.
        """
        xy = self.xy[np.linalg.norm(self.inputs - inputs, axis=1).argsort()[:_NEIGHBOURS]]
        return xy[np.linalg.norm(xy[:, None] - xy, axis=2).sum(axis=1).argmin()]
