"""How bad a field is: stages where normal values exist, else bands of mean sensitivity."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vfdesk.perimetry.grids import Scale
from vfdesk.phrases import phrase

ProbabilityBelow = Callable[[float], float]  # takes a mean sensitivity in dB


@dataclass(frozen=True, slots=True)
class Band:
    """A range of mean sensitivity. It takes no account of age, so it is no stage of disease."""

    name: str
    from_db: float  # included
    to_db: float

    @property
    def label(self) -> str:
        if self.to_db == math.inf:
            return phrase("{} ({:g} dB or more)", self.name, self.from_db)
        if self.from_db == -math.inf:
            return phrase("{} (under {:g} dB)", self.name, self.to_db)
        return phrase("{} ({:g} to {:g} dB)", self.name, self.from_db, self.to_db)


def _bands(upper_db: float, lower_db: float) -> tuple[Band, ...]:
    return (
        Band("high", upper_db, math.inf),
        Band("intermediate", lower_db, upper_db),
        Band("low", -math.inf, lower_db),
    )


# Best first. The cut-offs are this program's own: round figures some 6 and 12 dB under a healthy adult's.
BANDS = {Scale.OCTOPUS: _bands(22, 15), Scale.HUMPHREY: _bands(24, 18)}

STAGE_LOSS_DB = (6.0, 12.0)  # the mean loss at which the second and the third stage begin
STAGES = {Scale.OCTOPUS: ("mild", "moderate", "severe"), Scale.HUMPHREY: ("early", "moderate", "advanced")}


def band_of(ms_db: float, scale: Scale) -> Band:
    return next(band for band in BANDS[scale] if ms_db >= band.from_db)


def octopus_stage(mean_defect_db: float) -> str:
    return STAGES[Scale.OCTOPUS][int(np.digitize(mean_defect_db, STAGE_LOSS_DB))]


def band_probabilities(probability_below: ProbabilityBelow, scale: Scale) -> dict[Band, float]:
    """Gives each band's probability, best band first. They sum to 1."""
    bands = BANDS[scale]
    return dict(zip(bands, _shares(probability_below, [band.from_db for band in bands[:-1]]), strict=True))


def stage_probabilities(
    probability_below: ProbabilityBelow, scale: Scale, normal_ms_db: float
) -> dict[str, float]:
    """Gives each stage's probability by mean loss alone. At `normal_ms_db` that loss is zero."""
    cut_offs_db = [normal_ms_db - loss_db for loss_db in STAGE_LOSS_DB]
    return dict(zip(STAGES[scale], _shares(probability_below, cut_offs_db), strict=True))


def _shares(probability_below: ProbabilityBelow, falling_cut_offs_db: list[float]) -> list[float]:
    below = [1.0, *map(probability_below, falling_cut_offs_db), 0.0]
    return np.abs(np.diff(below)).tolist()
