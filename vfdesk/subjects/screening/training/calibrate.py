"""Fits a screening model's calibration on answers for patients that it never saw."""

import numpy as np
from scipy.special import expit

from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.screening.card import Outputs, ScreeningCalibration

EACH_SIDE = 0.95  # of a 90% interval
_VOUCHED_SHARE = 0.95
_NEWTON_STEPS = 25


def fit_calibration(raw: Answers, measured: Floats, happened: Floats) -> ScreeningCalibration:
    errors, highest = measured - raw["values"], np.quantile(raw["logits"], _VOUCHED_SHARE, axis=0).round(4)
    slopes, offsets = zip(*map(_platt, np.minimum(raw["logits"], highest).T, happened.T), strict=True)
    return ScreeningCalibration(
        below_factors=conformal_factors(-errors / raw["below"]),
        above_factors=conformal_factors(errors / raw["above"]),
        highest_logits=highest.tolist(),
        logit_slopes=list(slopes),
        logit_offsets=list(offsets),
    )


def conformal_factors(ratios: Floats) -> list[float]:
    level = min(1.0, EACH_SIDE * (1 + 1 / len(ratios)))
    return np.maximum(np.quantile(ratios, level, axis=0, method="higher"), 0).round(4).tolist()


def _platt(logits: Floats, happened: Floats) -> tuple[float, float]:
    """A logistic fit, pulled slightly toward no change so that a cohort without events still has one."""
    design, unchanged = np.column_stack([logits, np.ones_like(logits)]), np.array([1.0, 0.0])
    weights = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chances = expit(design @ weights)
        gradient = design.T @ (chances - happened) + weights - unchanged
        weights -= np.linalg.solve(design.T * (chances * (1 - chances)) @ design + np.eye(2), gradient)
    return round(float(weights[0]), 4), round(float(weights[1]), 4)


def calibrated(raw: Answers, calibration: ScreeningCalibration, outputs: Outputs) -> Answers:
    """Calibrates `raw_answers`, so that they are as users would have got them."""
    needed = ("values", "below", "above", "logits")
    erring = calibration.apply({key: raw[f"wrong_{key}"] for key in needed}, outputs)
    return (
        {key: values for key, values in raw.items() if key.removeprefix("wrong_") not in needed}
        | calibration.apply(raw, outputs)
        | {f"wrong_{key}": values for key, values in erring.items()}
    )
