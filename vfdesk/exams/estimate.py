"""A field that a model estimated. It is no `FieldTest`, so it cannot pass for a measurement."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats

# The levels at which an estimate carries the distribution of its mean sensitivity.
MS_QUANTILE_LEVELS = np.arange(1, 100) / 100

INPUT_LABELS = {
    "image": "Photograph",
    "gcipl": "Macular GCIPL",
    "years": "Years ahead",
    "fields": "Measured fields",
    "infrared": "Infrared disc",
    "bscan": "Ring B-scan",
    "macula": "Macular OCT",
    "disc": "Disc OCT",
    **{f"rnfl_{part}": f"RNFL {part}" for part in ("mean", "temporal", "superior", "nasal", "inferior")},
}


class Evidence(Enum):
    CLINICAL = "clinical"
    DERIVED = "derived"
    SIMULATED = "simulated"


@dataclass(frozen=True, slots=True)
class ModelStamp:
    name: str
    version: str
    evidence: Evidence
    checksum: str  # of the whole bundle: tells apart two models that share a name and a version


@dataclass(frozen=True, slots=True)
class Sides:
    """How far a model can be trusted on the difference between the hemifields.

    The defaults are those of the photograph's model, and serve bundles that lack their own.
    """

    width_share: float = 0.3  # the difference's 90% half-width, over the points' mean interval
    sharpness: float = 3.0  # the logit that a side is the worse, for a difference of that half-width


@dataclass(frozen=True, slots=True)
class GlaucomaChance:
    probability: float
    prevalence: float  # the share of photographed eyes that is assumed to have glaucoma
    threshold: float  # from this probability up, the photograph counts as suspicious


@dataclass(frozen=True, slots=True, eq=False)
class FieldEstimate:
    field: Field
    low_db: Floats  # each point's 90% interval
    high_db: Floats
    ms_quantiles_db: Floats  # of the mean sensitivity that a test would measure, at MS_QUANTILE_LEVELS
    model: ModelStamp
    inputs_used: tuple[str, ...]  # keys of INPUT_LABELS and of history.ITEM_LABELS
    inputs_unused: tuple[str, ...] = ()  # given, but not taken by this model
    years_ahead: float = 0.0
    notes: tuple[str, ...] = ()  # sentences that go wherever the estimate goes
    choice: Floats | None = None  # a policy's preference at each point, from 0 for the image to 1 for the OCT
    # A model that sees only images gives the field of a patient as old as its typical one.
    normal_age_years: float | None = None
    sides: Sides | None = None
    glaucoma: GlaucomaChance | None = None
    sources_conflict: bool = False  # its photograph and its RNFL contradict each other, as a note says

    @property
    def ms_interval_db(self) -> tuple[float, float]:
        low, high = np.interp([0.05, 0.95], MS_QUANTILE_LEVELS, self.ms_quantiles_db)
        return float(low), float(high)

    def probability_ms_below(self, ms_db: float) -> float:
        """The chance stays between 1% and 99%: the calibration cohort cannot support more certainty."""
        return float(np.interp(ms_db, self.ms_quantiles_db, MS_QUANTILE_LEVELS))
