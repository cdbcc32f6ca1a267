"""From a network's raw field to an estimate with intervals. `training.calibrate` fits what this applies."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.perimetry.grids import Flags, Floats

HIGHEST_DB = 40.0
# Past the usual novelty nothing is calibrated. The widening starts at a size that can be seen, and grows.
_FIRST_WIDENING = 1.25
_WIDENING_PER_NOVELTY = 1.5


@dataclass(frozen=True, slots=True)
class Calibrated:
    """One row for each case."""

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
    """Regression pulls severe loss toward the average eye. This pushes it back, below a mean sensitivity."""

    below_ms_db: float
    slope: float

    def apply(self, raw_db: Floats) -> Floats:
        shortfall = np.maximum(0, self.below_ms_db - raw_db.mean(axis=1, keepdims=True))
        return np.clip(raw_db - self.slope * shortfall, 0, HIGHEST_DB)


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

    def widening(self, novelty: Floats) -> Floats:
        excess = novelty / self.usual_novelty - 1
        return np.where(excess > 0, _FIRST_WIDENING + _WIDENING_PER_NOVELTY * excess, 1.0)

    def apply(self, raw_db: Floats, years: Floats, novelty: Floats) -> Calibrated:
        """`raw_db` holds only the points that count toward mean sensitivity."""
        db = self.deepening.apply(raw_db)
        ms = db.mean(axis=1)
        by_ms, by_point = _tents(ms, self.ms_knots_db), _tents(db, self.point_knots_db)
        scale = ((1 + self.widening_per_year * years) * self.widening(novelty))[:, None]
        low, high = (
            np.clip(
                db + scale * np.einsum("nm,mk,npk->np", by_ms, offsets, by_point, optimize=True),
                0,
                HIGHEST_DB,
            )
            for offsets in (np.array(self.low_offsets_db), np.array(self.high_offsets_db))
        )
        quantiles = np.clip(ms[:, None] + scale * (by_ms @ np.array(self.ms_offsets_db)), 0, HIGHEST_DB)
        return Calibrated(db, np.minimum(low, db), np.maximum(high, db), reaching(quantiles, ms))


def reaching(quantiles_db: Floats, ms_db: Floats) -> Floats:
    """Widens any 90% interval that would miss the estimate itself."""
    quantiles_db = np.where(
        MS_QUANTILE_LEVELS <= 0.05, np.minimum(quantiles_db, ms_db[:, None]), quantiles_db
    )
    return np.where(MS_QUANTILE_LEVELS >= 0.95, np.maximum(quantiles_db, ms_db[:, None]), quantiles_db)


def _tents(values: Floats, knots: list[float]) -> Floats:
    """Weights that interpolate linearly between knots, along a new last axis."""
    return np.stack([np.interp(values, knots, row) for row in np.eye(len(knots))], axis=-1)
