"""Fits `card.ForecastCalibration` to forecasts that were made for unseen patients."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.subjects.forecast.card import LOSS_KNOTS, ForecastCalibration, Spread
from vfdesk.subjects.forecast.results import LOSS_DB

_ROUNDING_DB = 1e-6


def lost(last_db: Floats, measured_db: Floats) -> Flags:
    return last_db - measured_db >= LOSS_DB - _ROUNDING_DB


def fit_calibration(raw: Floats, last_db: Floats, measured_db: Floats) -> ForecastCalibration:
    point_steps = Spread.of(raw[:, :-1]).steps_to(measured_db)
    ms_steps = Spread.of(raw[:, -1]).steps_to(measured_db.mean(axis=1))
    can_lose = last_db >= LOSS_DB
    return ForecastCalibration(
        point_steps=np.quantile(point_steps, [0.05, 0.95]).round(4).tolist(),
        ms_steps=np.quantile(ms_steps, MS_QUANTILE_LEVELS).round(4).tolist(),
        loss_logits=_fit_logits(raw[:, :-1, 3][can_lose], lost(last_db, measured_db)[can_lose]),
    )


def _fit_logits(logits: Floats, happened: Flags) -> list[float]:
    """Fits logits that never fall from knot to knot. A weak pull to the network's own keeps them finite."""
    ramps = np.tri(len(LOSS_KNOTS)).T
    design = np.stack([np.interp(logits, LOSS_KNOTS, ramp) for ramp in ramps], axis=1)
    unchanged = np.diff(LOSS_KNOTS, prepend=0)

    def cost(rises: Floats) -> tuple[float, Floats]:
        scores, pull = design @ rises, rises - unchanged
        value = (np.logaddexp(0, scores) - happened * scores).sum() + pull @ pull / 2
        return value, (expit(scores) - happened) @ design + pull

    bounds = [(None, None), *[(0, None)] * (len(LOSS_KNOTS) - 1)]
    return minimize(cost, unchanged, jac=True, bounds=bounds).x.cumsum().round(4).tolist()
