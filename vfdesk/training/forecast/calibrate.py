"""Fits `inference.forecast.calibration` to forecasts that were made for unseen patients."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.exams.forecast import LOSS_DB
from vfdesk.inference.forecast.calibration import ForecastCalibration, Spread
from vfdesk.perimetry.grids import Flags, Floats

_ROUNDING_DB = 1e-6


def lost(last_db: Floats, measured_db: Floats) -> Flags:
    return last_db - measured_db >= LOSS_DB - _ROUNDING_DB


def fit_calibration(raw: Floats, last_db: Floats, measured_db: Floats) -> ForecastCalibration:
    point_steps = Spread.of(raw[:, :-1]).steps_to(measured_db)
    ms_steps = Spread.of(raw[:, -1]).steps_to(measured_db.mean(axis=1))
    can_lose = last_db >= LOSS_DB
    slope, intercept = _fit_logistic(raw[:, :-1, 3][can_lose], lost(last_db, measured_db)[can_lose])
    return ForecastCalibration(
        point_steps=np.quantile(point_steps, [0.05, 0.95]).round(4).tolist(),
        ms_steps=np.quantile(ms_steps, MS_QUANTILE_LEVELS).round(4).tolist(),
        loss_slope=slope,
        loss_intercept=intercept,
    )


def _fit_logistic(logits: Floats, happened: Flags) -> list[float]:
    """A weak pull toward no change keeps it finite where no point lost anything."""
    design, unchanged = np.stack([logits, np.ones(len(logits))], axis=1), np.array([1.0, 0.0])

    def cost(weights: Floats) -> tuple[float, Floats]:
        scores, pull = design @ weights, weights - unchanged
        value = (np.logaddexp(0, scores) - happened * scores).sum() + pull @ pull / 2
        return value, (expit(scores) - happened) @ design + pull

    return minimize(cost, unchanged, jac=True, method="L-BFGS-B").x.round(4).tolist()
