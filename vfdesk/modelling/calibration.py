"""From a network's raw field to an estimate with intervals. `training.calibrate` fits what this applies."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS, GlaucomaChance, Sides
from vfdesk.modelling.validation import LARGEST, are_knots, has_shape, require
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.logistic import sigmoid

HIGHEST_DB = 40.0
# Past the usual novelty nothing is calibrated. The widening starts at a size that can be seen, and grows.
_FIRST_WIDENING = 1.25
_WIDENING_PER_NOVELTY = 1.5


@dataclass(frozen=True, slots=True)
class CalibratedFields:
    """Estimates with their intervals. Each array has one row for each case."""

    db: Floats
    low_db: Floats
    high_db: Floats
    ms_quantiles_db: Floats

    def covers(self, measured_db: Floats) -> tuple[Flags, Flags]:
        """Whether the 90% intervals hold each measured point, and each field's mean."""
        ms_db, (ms_low, ms_high) = measured_db.mean(axis=1), self.ms_interval_db
        return (self.low_db <= measured_db) & (measured_db <= self.high_db), (ms_low <= ms_db) & (
            ms_db <= ms_high
        )

    @property
    def ms_interval_db(self) -> Floats:
        return self.ms_quantiles_db[:, np.searchsorted(MS_QUANTILE_LEVELS, [0.05, 0.95])].T


class Deepening(BaseModel, frozen=True):
    """Regression pulls severe and one-sided loss toward the average eye. This pushes them back."""

    below_ms_db: float
    slope: float
    # For each point: its weight in the hemifield difference, and its change for each dB of that difference.
    side_weights: list[float] = []
    side_gains: list[float] = []
    usual_side_db: float = 0.0

    def apply(self, raw_db: Floats) -> Floats:
        shortfall = np.maximum(0, self.below_ms_db - raw_db.mean(axis=1, keepdims=True))
        if self.side_gains:
            raw_db = raw_db + np.outer(raw_db @ self.side_weights - self.usual_side_db, self.side_gains)
        return np.clip(raw_db - self.slope * shortfall, 0, HIGHEST_DB)


class GlaucomaCalibration(BaseModel, frozen=True):
    slope: float
    offset: float
    prevalence: float
    threshold: float

    def probabilities(self, logits: Floats) -> Floats:
        """Keeps each between 2% and 98%: a few hundred patients cannot support more certainty."""
        return np.clip(sigmoid(self.slope * logits + self.offset), 0.02, 0.98)

    def chance(self, logits: Floats) -> GlaucomaChance:
        return GlaucomaChance(float(self.probabilities(logits)[0]), self.prevalence, self.threshold)


class Calibration(BaseModel, frozen=True):
    deepening: Deepening
    ms_knots_db: list[float]
    point_knots_db: list[float]
    low_offsets_db: list[list[float]]  # by estimated mean sensitivity, then by the point's estimate
    high_offsets_db: list[list[float]]
    ms_offsets_db: list[list[float]]  # by estimated mean sensitivity, then by MS_QUANTILE_LEVELS
    widening_per_year: float
    usual_novelty: float  # the most that 95% of unseen patients' photographs reach
    refused_novelty: float
    sides: Sides = Sides()

    def check(self, points: int) -> None:
        """Raises `ValueError` unless the tables fit their knots, and a field with that many points."""
        by_ms, by_point = len(self.ms_knots_db), len(self.point_knots_db)
        deepening, sides = self.deepening, self.sides
        require(
            are_knots(self.ms_knots_db),
            are_knots(self.point_knots_db),
            has_shape([self.low_offsets_db, self.high_offsets_db], 2, by_ms, by_point),
            has_shape(self.ms_offsets_db, by_ms, len(MS_QUANTILE_LEVELS)),
            has_shape([deepening.below_ms_db, deepening.slope, self.widening_per_year], 3),
            has_shape(
                [deepening.side_weights, deepening.side_gains], 2, points if deepening.side_gains else 0
            ),
            has_shape([deepening.usual_side_db, sides.width_share, sides.sharpness], 3),
            sides.width_share > 1 / LARGEST,
            self.usual_novelty > 1 / LARGEST,
        )

    def widening(self, novelty: Floats) -> Floats:
        excess = novelty / self.usual_novelty - 1
        return np.where(excess > 0, _FIRST_WIDENING + _WIDENING_PER_NOVELTY * excess, 1.0)

    def apply(self, raw_db: Floats, years: Floats, novelty: Floats) -> CalibratedFields:
        """`raw_db` holds only the points that count toward mean sensitivity."""
        db = self.deepening.apply(raw_db)
        ms = db.mean(axis=1)
        by_ms, by_point = _tents(ms, self.ms_knots_db), _tents(db, self.point_knots_db)
        ahead, widening = (1 + self.widening_per_year * years)[:, None], self.widening(novelty)[:, None]

        def ends(centre: Floats, offsets: Floats) -> Floats:
            """An unfamiliar picture must not reassure, so only the ends toward loss move out."""
            return np.clip(centre + ahead * offsets * np.where(offsets < 0, widening, 1), 0, HIGHEST_DB)

        low, high = (
            ends(db, np.einsum("nm,mk,npk->np", by_ms, np.array(offsets), by_point, optimize=True))
            for offsets in (self.low_offsets_db, self.high_offsets_db)
        )
        quantiles = ends(ms[:, None], by_ms @ np.array(self.ms_offsets_db))
        return CalibratedFields(db, np.minimum(low, db), np.maximum(high, db), reaching(quantiles, ms))


def reaching(quantiles_db: Floats, ms_db: Floats) -> Floats:
    """Widens any 90% interval that would miss the estimate itself."""
    quantiles_db = np.where(
        MS_QUANTILE_LEVELS <= 0.05, np.minimum(quantiles_db, ms_db[:, None]), quantiles_db
    )
    return np.where(MS_QUANTILE_LEVELS >= 0.95, np.maximum(quantiles_db, ms_db[:, None]), quantiles_db)


def _tents(values: Floats, knots: list[float]) -> Floats:
    """Weights that interpolate linearly between knots, along a new last axis."""
    return np.stack([np.interp(values, knots, row) for row in np.eye(len(knots))], axis=-1)
