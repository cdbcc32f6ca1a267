"""What healthy maculae measure, by cluster and by point (Tong et al. 2022)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, model_validator

from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.macular_grid import MACULAR_GRID

TILTS_DEG = (-4.0, 0.0, 4.0, 8.0, 12.0, 16.0)
SEPARATIONS = (1.0, 1.5, 2.0, 2.5)  # the least d′ between the clusters of each pattern
REFERENCE_AGE_YEARS = 50.0
LIMITS_PERCENT = (5, 1)
PERCENTILES = (0, 0.1, 0.5, 1, 2, 3, 5, 10, 15, 20, 30, 50, 70, 90, 100)  # at which distributions are kept


class Cluster(BaseModel, frozen=True):
    ageing_um: list[float]  # a polynomial in years from 50, highest power first, that ends in the mean at 50
    percentiles_um: list[float]  # at age 50

    def change_um(self, age_years: Floats | float) -> Floats:
        """How much the thickness changes from age 50 to that age."""
        return np.polyval(self.ageing_um, np.subtract(age_years, REFERENCE_AGE_YEARS)) - self.ageing_um[-1]

    def limit_um(self, percent: int) -> float:
        return self.percentiles_um[PERCENTILES.index(percent)]


@dataclass(frozen=True, slots=True, eq=False)
class Judgement:
    """Each point against the norms. A point off the scan has NaN values, but still has a cluster."""

    cluster: NDArray[np.intp]  # from 1, the thickest
    corrected_um: Floats  # to age 50
    percentile: Floats


class Pattern(BaseModel, frozen=True):
    separation: float
    members: list[list[int]]  # tilts × points: each one's cluster, from 1
    clusters: list[Cluster]

    def judge(self, um: Floats, age_years: float, tilt_deg: float) -> Judgement:
        members = np.array(self.members[int(np.abs(np.subtract(TILTS_DEG, tilt_deg)).argmin())])
        changes_um = np.array([cluster.change_um(age_years) for cluster in self.clusters])
        corrected_um = um - changes_um[members - 1]
        distributions = [self.clusters[number - 1].percentiles_um for number in members]
        return Judgement(members, corrected_um, _percentiles(corrected_um, distributions))


class MacularNorms(BaseModel, frozen=True):
    patterns: list[Pattern]  # one for each of SEPARATIONS
    pointwise_um: list[list[float]]  # each point's PERCENTILES, without correction for age or tilt
    pooled_um: list[float]  # of all points together: the trivial baseline

    @model_validator(mode="after")
    def _whole(self) -> Self:
        clusters = [cluster for pattern in self.patterns for cluster in pattern.clusters]
        limits_um = np.array([*self.pointwise_um, self.pooled_um, *(c.percentiles_um for c in clusters)])
        if not (
            len(self.patterns) == len(SEPARATIONS)
            and len(self.pointwise_um) == len(MACULAR_GRID)
            and limits_um.shape[1] == len(PERCENTILES)
            and (np.diff(limits_um) >= 0).all()
            and (np.abs(limits_um) < 1000).all()
            and all(c.ageing_um and (np.abs(c.ageing_um) < 1000).all() for c in clusters)
            and all(np.shape(p.members) == (len(TILTS_DEG), len(MACULAR_GRID)) for p in self.patterns)
            and all(1 <= np.min(p.members) <= np.max(p.members) <= len(p.clusters) for p in self.patterns)
        ):
            raise ValueError("the norms' parts do not fit together")
        return self

    def pattern(self, separation: float) -> Pattern:
        return self.patterns[SEPARATIONS.index(separation)]

    def pointwise_percentile(self, um: Floats) -> Floats:
        return _percentiles(um, self.pointwise_um)

    def pooled_percentile(self, um: Floats) -> Floats:
        return _percentiles(um, [self.pooled_um] * len(um))


def _percentiles(um: Floats, distributions_um: list[list[float]]) -> Floats:
    return np.array([np.interp(*pair, PERCENTILES) for pair in zip(um, distributions_um, strict=True)])


def flags_of(percentile: Floats) -> Floats:
    """1 under the 1st percentile, 5 under the 5th, else 0. NaN stays NaN."""
    return np.select([percentile < 1, percentile < 5, percentile >= 5], [1.0, 5.0, 0.0], np.nan)
