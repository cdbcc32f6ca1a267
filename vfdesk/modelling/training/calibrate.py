"""Fits `modelling.calibration` to fields that were estimated for unseen patients."""

from dataclasses import asdict, astuple, dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS, Sides
from vfdesk.modelling.calibration import Calibration, Deepening
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.recipe import SEVERE_MS_DB
from vfdesk.perimetry.grids import Flags, Floats, Grid, hemifield_weights
from vfdesk.perimetry.normal_values import shipped_normal_db

_SEVERE_BIAS_GOAL_DB, _WEAK_SEVERE_BIAS_GOAL_DB = 1.8, 3.0
_SIDE_SLOPE_GOAL = 0.43  # of the estimated hemifield difference on the measured one
_SIDE_GAINS = np.arange(0, 0.61, 0.05)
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
    grid: Grid
    ms_db: Floats  # measured; also known where there is only an MD
    # Pushed as far as a photograph, a weak source such as four RNFL quadrants would mostly gain noise.
    is_weak: bool = False

    def where(self, chosen: Flags) -> "HeldOutFields":
        names = ("raw_db", "measured_db", "years", "novelty", "ms_db")
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    @property
    def measured(self) -> "HeldOutFields":
        """The examples that have a field, and not only a diagnosis or an MD."""
        return self.where(~np.isnan(self.measured_db[:, 0]))

    @property
    def severe(self) -> Flags:
        return self.measured_db.mean(axis=1) < SEVERE_MS_DB


def cross_calibrated(held_out: HeldOutFields, folds: NDArray[np.str_]) -> Answers:
    """Calibrates each fold on the others, so that no patient's own field shapes their estimate."""
    answers: Answers = {}
    for fold in np.unique(folds):
        own = held_out.where(folds == fold)
        fitted = fit_calibration(held_out.where(folds != fold))
        result = fitted.apply(own.raw_db, own.years, own.novelty)
        sides = np.tile(astuple(fitted.sides), (len(own.years), 1))
        for name, values in (asdict(result) | {"sides": sides}).items():
            answers.setdefault(name, np.zeros((len(folds), values.shape[1])))[folds == fold] = values
    return answers


def fit_calibration(held_out: HeldOutFields) -> Calibration:
    usual_novelty, refused_novelty = novelty_limits(held_out.novelty)
    deepening = fit_deepening(held_out)
    with_ms, held_out = held_out.where(~np.isnan(held_out.ms_db)), held_out.measured
    db, every_ms = deepening.apply(held_out.raw_db), deepening.apply(with_ms.raw_db).mean(axis=1)
    ms, widening = db.mean(axis=1), _widening_per_year(held_out, db)
    residuals = (held_out.measured_db - db) / (1 + widening * held_out.years[:, None])
    ms_residuals = (with_ms.ms_db - every_ms) / (1 + widening * with_ms.years)
    knots = np.quantile(every_ms, _MS_KNOT_LEVELS) + np.arange(len(_MS_KNOT_LEVELS)) * 0.01
    point_offsets = np.array([_point_offsets(db, residuals, _nearness(ms, knot)) for knot in knots])
    of_all, of_fields = (
        np.array([_weighted_quantiles(own, _nearness(means, knot), MS_QUANTILE_LEVELS) for knot in knots])
        for own, means in ((ms_residuals, every_ms), (residuals.mean(axis=1), ms))
    )
    # Healthy eyes that have only an MD must not thin out the damaged ones that look just like them.
    ms_offsets = np.where(MS_QUANTILE_LEVELS <= 0.25, np.minimum(of_all, of_fields), of_all)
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
    return _with_sides(_stretched_for_severe_eyes(plain, held_out.where(held_out.severe)), held_out)


def _with_sides(calibration: Calibration, held_out: HeldOutFields) -> Calibration:
    result = calibration.apply(held_out.raw_db, held_out.years, held_out.novelty)
    weights, width_db = hemifield_weights(held_out.grid), (result.high_db - result.low_db).mean(axis=1) + 0.01
    usual_db = usual_side_db(held_out.grid)
    estimated_db, measured_db = result.db @ weights - usual_db, held_out.measured_db @ weights - usual_db
    share = max(0.01, float(np.quantile(np.abs(measured_db - estimated_db) / width_db, 0.9)))
    agreeing = np.sign(measured_db) * estimated_db / (share * width_db)
    sharpness = min(np.arange(0, 12, 0.1), key=lambda each: np.logaddexp(0, -each * agreeing).sum())
    return calibration.model_copy(update={"sides": Sides(round(share, 3), round(float(sharpness), 1))})


def usual_side_db(grid: Grid) -> float:
    """A healthy eye's hemifield difference: its superior field is a little less sensitive."""
    normal_db = shipped_normal_db(grid, grid.usual_scale, 50)
    return 0.0 if normal_db is None else float(normal_db[~grid.blind_spot] @ hemifield_weights(grid))


def novelty_limits(novelty: Floats) -> tuple[float, float]:
    """The usual novelty, and the one past which an image is refused. NaN stands for a missing image."""
    usual, rare = np.nanquantile(novelty, [0.95, 0.99]).tolist()
    return usual, max(_REFUSED_OVER_USUAL * usual, _REFUSED_OVER_RARE * rare)


def fit_deepening(held_out: HeldOutFields) -> Deepening:
    """Finds the correction with the least MAE among those that bring severe eyes' bias to its goal."""
    held_out = held_out.measured
    severe, ms = held_out.severe, held_out.raw_db.mean(axis=1)
    if severe.sum() < _MIN_SEVERE_EXAMPLES:
        return Deepening(below_ms_db=0, slope=0)
    sided = Deepening(below_ms_db=0, slope=0) if held_out.is_weak else _sided(held_out)
    goal_db = _WEAK_SEVERE_BIAS_GOAL_DB if held_out.is_weak else _SEVERE_BIAS_GOAL_DB

    def cost(deepening: Deepening) -> tuple[float, float]:
        errors_db = deepening.apply(held_out.raw_db) - held_out.measured_db
        return max(float(errors_db[severe].mean()), goal_db), float(np.abs(errors_db).mean())

    starts_db = np.quantile(ms, [0.2, 0.35, 0.5]).round(2)
    choices = (
        {"below_ms_db": float(db), "slope": round(float(slope), 2)} for db in starts_db for slope in _SLOPES
    )
    return min((sided.model_copy(update=choice) for choice in choices), key=cost)


def _sided(held_out: HeldOutFields) -> Deepening:
    """Finds the least gain that brings the slope between the hemifield differences to its goal."""
    weights = hemifield_weights(held_out.grid)
    estimated_db, measured_db = held_out.raw_db @ weights, held_out.measured_db @ weights
    slope = np.cov(estimated_db, measured_db)[0, 1] / (measured_db.var() + 1e-6)
    gain = next((each for each in _SIDE_GAINS if slope * (1 + each) >= _SIDE_SLOPE_GOAL), 0.0)
    # Each point moves as much as it does with the difference in measured fields, apart from their level.
    predictors = np.column_stack([measured_db, held_out.measured_db.mean(axis=1), np.ones(len(measured_db))])
    shares = np.linalg.lstsq(predictors, held_out.measured_db)[0][0]
    return Deepening(
        below_ms_db=0,
        slope=0,
        side_weights=weights.round(5).tolist(),
        side_gains=(gain * shares).round(4).tolist(),
        usual_side_db=round(float(np.median(estimated_db)), 2),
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
