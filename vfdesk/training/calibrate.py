"""Fits `inference.calibration` to fields that were estimated for unseen patients."""

from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.inference.calibration import Calibration, Deepening
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.training.held_out import Answers
from vfdesk.training.recipe import SEVERE_MS_DB

_SEVERE_BIAS_GOAL_DB = 2.6
_SEVERE_COVERAGE_GOAL = 0.85
_MIN_SEVERE_EXAMPLES = 8
_SLOPES = np.arange(0, 0.81, 0.02)
_STRETCHES = np.arange(1, 2.01, 0.05)
_MS_KNOT_LEVELS = [0.02, 0.12, 0.3, 0.6, 0.9]
_POINT_KNOTS_DB = [0.0, 5.0, 10.0, 15.0, 20.0, 25.0, 30.0]
_REFUSED_OVER_USUAL, _REFUSED_OVER_RARE = 1.6, 1.25


@dataclass(frozen=True, slots=True)
class HeldOutFields:
    raw_db: Floats
    measured_db: Floats
    years: Floats
    novelty: Floats

    def where(self, chosen: Flags) -> "HeldOutFields":
        return HeldOutFields(**{name: values[chosen] for name, values in asdict(self).items()})

    @property
    def severe(self) -> Flags:
        return self.measured_db.mean(axis=1) < SEVERE_MS_DB


def cross_calibrated(held_out: HeldOutFields, folds: NDArray[np.str_]) -> Answers:
    """Each fold as calibrated by the others, so that no patient's own field shapes their estimate."""
    answers: Answers = {}
    for fold in np.unique(folds):
        own = held_out.where(folds == fold)
        result = fit_calibration(held_out.where(folds != fold)).apply(own.raw_db, own.years, own.novelty)
        for name, values in asdict(result).items():
            answers.setdefault(name, np.zeros((len(folds), values.shape[1])))[folds == fold] = values
    return answers


def fit_calibration(held_out: HeldOutFields) -> Calibration:
    deepening = fit_deepening(held_out)
    db = deepening.apply(held_out.raw_db)
    ms, widening = db.mean(axis=1), _widening_per_year(held_out, db)
    residuals = (held_out.measured_db - db) / (1 + widening * held_out.years[:, None])
    knots = np.quantile(ms, _MS_KNOT_LEVELS) + np.arange(len(_MS_KNOT_LEVELS)) * 0.01
    nearness = [_nearness(ms, knot) for knot in knots]
    point_offsets = np.array([_point_offsets(db, residuals, weights) for weights in nearness])
    ms_offsets = [
        _weighted_quantiles(residuals.mean(axis=1), weights, MS_QUANTILE_LEVELS) for weights in nearness
    ]
    usual_novelty, refused_novelty = novelty_limits(held_out.novelty)
    plain = Calibration(
        deepening=deepening,
        ms_knots_db=knots.round(3).tolist(),
        point_knots_db=_POINT_KNOTS_DB,
        low_offsets_db=point_offsets[..., 0].round(2).tolist(),
        high_offsets_db=point_offsets[..., 1].round(2).tolist(),
        ms_offsets_db=np.round(ms_offsets, 2).tolist(),
        widening_per_year=widening,
        usual_novelty=usual_novelty,
        refused_novelty=refused_novelty,
    )
    return _stretched_for_severe_eyes(plain, held_out.where(held_out.severe))


def novelty_limits(novelty: Floats) -> tuple[float, float]:
    """The usual, and the one past which an image is refused. NaN stands for a missing image."""
    usual, rare = np.nanquantile(novelty, [0.95, 0.99]).tolist()
    return usual, max(_REFUSED_OVER_USUAL * usual, _REFUSED_OVER_RARE * rare)


def fit_deepening(held_out: HeldOutFields) -> Deepening:
    """Of the corrections that bring severe eyes' overestimate to its goal, the one with the least MAE."""
    severe, ms = held_out.severe, held_out.raw_db.mean(axis=1)
    if severe.sum() < _MIN_SEVERE_EXAMPLES:
        return Deepening(below_ms_db=0, slope=0)

    def cost(deepening: Deepening) -> tuple[float, float]:
        errors_db = deepening.apply(held_out.raw_db) - held_out.measured_db
        return max(float(errors_db[severe].mean()), _SEVERE_BIAS_GOAL_DB), float(np.abs(errors_db).mean())

    starts_db = np.quantile(ms, [0.2, 0.35, 0.5]).round(2)
    return min(
        (Deepening(below_ms_db=db, slope=round(slope, 2)) for db in starts_db for slope in _SLOPES), key=cost
    )


def _widening_per_year(held_out: HeldOutFields, db: Floats) -> float:
    if np.ptp(held_out.years) == 0:
        return 0.0
    slope, at_once = np.polyfit(held_out.years, np.abs(held_out.measured_db - db).mean(axis=1), 1)
    return round(float(np.clip(slope / max(at_once, 1.0), 0, 1)), 4)


def _nearness(ms: Floats, knot: float) -> Floats:
    """A kernel wide enough to hold some sixty examples, or all of a small cohort."""
    distances = np.abs(ms - knot)
    width = max(1.0, float(np.sort(distances)[min(60, len(ms) - 1)]) / 1.5)
    return np.exp(-0.5 * (distances / width) ** 2)


def _point_offsets(db: Floats, residuals: Floats, by_example: Floats) -> Floats:
    order = residuals.argsort(axis=None)
    estimates, examples = db.ravel()[order], np.repeat(by_example, db.shape[1])[order]
    # The floor lets a level that no point reaches take the spread of all points.
    weights = (examples * (np.exp(-0.5 * ((estimates - knot) / 2) ** 2) + 1e-5) for knot in _POINT_KNOTS_DB)
    return np.array(
        [_weighted_quantiles(residuals.ravel()[order], w, np.array([0.05, 0.95])) for w in weights]
    )


def _weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    order = values.argsort(kind="stable")
    cumulative = np.cumsum(weights[order])
    return np.interp(levels, (cumulative - weights[order] / 2) / cumulative[-1], values[order])


def _stretched_for_severe_eyes(calibration: Calibration, severe: HeldOutFields) -> Calibration:
    """Intervals that are right on average miss severe eyes too often. This lowers their lower ends."""
    if len(severe.years) < _MIN_SEVERE_EXAMPLES:
        return calibration
    for_points = for_ms = None
    for stretch in _STRETCHES:
        candidate = _stretched(calibration, stretch, stretch)
        points, means = candidate.apply(severe.raw_db, severe.years, severe.novelty).covers(
            severe.measured_db
        )
        if for_points is None and points.mean() >= _SEVERE_COVERAGE_GOAL:
            for_points = stretch
        if for_ms is None and means.mean() >= _SEVERE_COVERAGE_GOAL:
            for_ms = stretch
    return _stretched(calibration, for_points or _STRETCHES[-1], for_ms or _STRETCHES[-1])


def _stretched(calibration: Calibration, for_points: float, for_ms: float) -> Calibration:
    offsets = np.array(calibration.ms_offsets_db)
    # Only the lowest quarter moves, which leaves the probabilities of likely bands as they were.
    quartile = offsets[:, np.searchsorted(MS_QUANTILE_LEVELS, [0.25])]
    return calibration.model_copy(
        update={
            "low_offsets_db": (np.array(calibration.low_offsets_db) * for_points).round(2).tolist(),
            "ms_offsets_db": (offsets + (for_ms - 1) * np.minimum(offsets - quartile, 0)).round(2).tolist(),
        }
    )
