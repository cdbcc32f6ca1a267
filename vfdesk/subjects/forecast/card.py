"""The forecast as a kind of model, its card, and how its network's outputs become intervals and chances."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, model_validator

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.modelling.calibration import HIGHEST_DB, CalibratedFields, reaching
from vfdesk.modelling.card import FieldCard
from vfdesk.modelling.model_kind import ModelKind
from vfdesk.modelling.training.recipe import Recipe, TaskSpec
from vfdesk.modelling.validation import has_shape, require
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.forecast.results import LOSS_DB

FORECAST = "forecast"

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
        """The value that many steps from the median, where −1 and +1 are the network's own quantiles."""
        reach_db = np.where(np.less(steps, 0), self.down_db, self.up_db)
        return np.clip(self.db + steps * reach_db, 0, HIGHEST_DB)

    def steps_to(self, measured_db: Floats) -> Floats:
        return (measured_db - self.db) / np.where(measured_db < self.db, self.down_db, self.up_db)


@dataclass(frozen=True, slots=True)
class CalibratedForecasts(CalibratedFields):
    loss_probability: Floats


class ForecastCalibration(BaseModel, frozen=True):
    point_steps: tuple[float, float]  # see `Spread.at`: to each end of the 90% interval
    ms_steps: list[float]  # to each of MS_QUANTILE_LEVELS
    loss_logits: list[float]  # the calibrated logit where the network's own is at each of LOSS_KNOTS

    def apply(self, raw: Floats, last_db: Floats) -> CalibratedForecasts:
        points, (down, up) = Spread.of(raw[:, :-1]), self.point_steps
        quantiles = reaching(Spread.of(raw[:, -1:]).at(np.array(self.ms_steps)), points.db.mean(axis=1))
        chances = 1 / (1 + np.exp(-np.interp(raw[:, :-1, 3], LOSS_KNOTS, self.loss_logits)))
        low_db, high_db = points.at(min(down, 0)), points.at(max(up, 0))
        return CalibratedForecasts(points.db, low_db, high_db, quantiles, chances * (last_db >= LOSS_DB))


class ForecastCard(FieldCard, frozen=True):
    forecast_calibration: ForecastCalibration

    @model_validator(mode="after")
    def _forecast_entries_fit(self) -> Self:
        fitted = self.forecast_calibration
        require(self.input_ranges.keys() >= {"fields", "years"} and self.input_ranges["fields"][1] >= 1)
        require(
            has_shape(fitted.point_steps, 2),
            has_shape(fitted.ms_steps, len(MS_QUANTILE_LEVELS)),
            has_shape(fitted.loss_logits, len(LOSS_KNOTS)),
        )
        return self

    @property
    def duty(self) -> str:
        """Each kind of field has its own model."""
        return f"{FORECAST} {self.target.scale.value} {self.target.pattern}"


KINDS = (
    ModelKind(
        name=FORECAST,
        card=ForecastCard,
        tasks={
            FORECAST: TaskSpec(
                "The field years after the last test, from the eye's measured fields",
                Recipe(epochs=12, batch_size=16, peak_rate=8e-3, weight_decay=1.0, backbone=""),
            )
        },
        family="vfdesk.subjects.forecast.training.family:ForecastFamily",
        wording="vfdesk.subjects.forecast.clinic.figures:WORDING",
        network="vfdesk.subjects.forecast.network:forecast_parts",
        training_task="vfdesk.subjects.forecast.training.task:ForecastTask",
        library_cohort="vfdesk.subjects.forecast.clinic.cohort:forecast_cohort",
    ),
)
