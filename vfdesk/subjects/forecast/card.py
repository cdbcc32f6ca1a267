"""From a forecast network's outputs to intervals and probabilities. `training.forecast` fits this."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from vfdesk.modelling.calibration import HIGHEST_DB, Calibrated, reaching
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.forecast.results import LOSS_DB

POINT_FEATURES = 27
SERIES_FEATURES = 13
# The network takes and corrects decibels in these units, about this centre.
CENTRE_DB, UNIT_DB = 24.0, 8.0


LOSS_KNOTS = np.array([-5.0, -3.0, -2.0, -1.0, 0.0, 2.5])
_LEAST_REACH_DB = 0.05


@dataclass(frozen=True, slots=True)
class Spread:
    """A median, and how far below and above it the network puts the 5% and the 95% quantile."""

    db: Floats
    down_db: Floats
    up_db: Floats

    @classmethod
    def of(cls, raw: Floats) -> "Spread":
        return cls(raw[..., 0].clip(0, HIGHEST_DB), *(raw[..., i] + _LEAST_REACH_DB for i in (1, 2)))

    def at(self, steps: float | Floats) -> Floats:
        """−1 and +1 are the network's own two quantiles."""
        reach_db = np.where(np.less(steps, 0), self.down_db, self.up_db)
        return np.clip(self.db + steps * reach_db, 0, HIGHEST_DB)

    def steps_to(self, measured_db: Floats) -> Floats:
        return (measured_db - self.db) / np.where(measured_db < self.db, self.down_db, self.up_db)


@dataclass(frozen=True, slots=True)
class CalibratedForecasts(Calibrated):
    loss_probability: Floats


class ForecastCalibration(BaseModel, frozen=True):
    point_steps: tuple[float, float]  # see `Spread.at`: to each end of the 90% interval
    ms_steps: list[float]  # to each of MS_QUANTILE_LEVELS
    loss_logits: list[float]  # what the network's own mean at LOSS_KNOTS

    def apply(self, raw: Floats, last_db: Floats) -> CalibratedForecasts:
        points, (down, up) = Spread.of(raw[:, :-1]), self.point_steps
        quantiles = reaching(Spread.of(raw[:, -1:]).at(np.array(self.ms_steps)), points.db.mean(axis=1))
        chances = 1 / (1 + np.exp(-np.interp(raw[:, :-1, 3], LOSS_KNOTS, self.loss_logits)))
        low_db, high_db = points.at(min(down, 0)), points.at(max(up, 0))
        return CalibratedForecasts(points.db, low_db, high_db, quantiles, chances * (last_db >= LOSS_DB))
