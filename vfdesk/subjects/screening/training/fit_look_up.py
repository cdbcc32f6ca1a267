"""Fits the look-up by the count of missed points: smooth curves, as some counts are rare."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from vfdesk.perimetry.grids import Flags, Floats, Indices
from vfdesk.subjects.screening.card import MAP_LEVELS, Outputs
from vfdesk.subjects.screening.inference.look_up import COUNTS, NEARBY, LookUp, missed_nearby
from vfdesk.subjects.screening.training.calibrate import EACH_SIDE, conformal_factors
from vfdesk.subjects.screening.training.cohort import ScreeningExample, targets_of

_STIFFNESSES = (1.0, 10.0, 100.0, 1000.0)
_INNER_FOLDS = 4
_STEPS = 30
_LEAST_REACH = 0.25  # of the mean error, so that no interval shrinks to a point
_MAP_BANDWIDTH = 0.25
# The arcsine scale: one more miss says most where nearly all points, or nearly none, were seen.
_AXIS = np.sqrt(COUNTS - 1) * np.arcsin(np.sqrt(np.linspace(0, 1, COUNTS)))

Fit = Callable[[Indices, Floats], Floats]  # from counts and targets to a value for each count


def _roughness() -> Floats:
    """Penalises bending, and slope just enough to keep a curve level where all tests have one count."""
    slopes = np.diff(np.eye(COUNTS), axis=0) / np.diff(_AXIS)[:, None]
    bends = np.diff(slopes, axis=0) / np.sqrt((_AXIS[2:] - _AXIS[:-2]) / 2)[:, None]
    return bends.T @ bends + 1e-6 * slopes.T @ slopes


_ROUGHNESS = _roughness()


def patient_folds(examples: Sequence[ScreeningExample]) -> Indices:
    return np.unique([example.patient for example in examples], return_inverse=True)[1] % _INNER_FOLDS


def splits(folds: Indices) -> Iterator[tuple[Flags, Flags]]:
    """The rows to learn from and those to answer. A lone fold has only itself to learn from."""
    for fold in np.unique(folds):
        held_out = folds == fold
        yield held_out if held_out.all() else ~held_out, held_out


def fit_look_up(examples: Sequence[ScreeningExample], outputs: Outputs) -> LookUp:
    """Each curve's stiffness is chosen, and each interval calibrated, on inner folds by patient."""
    seen = np.array([example.independent.seen for example in examples])
    fitting = _Fitting((~seen).sum(axis=1), patient_folds(examples))
    curves = np.stack([fitting.quantity(each) for each in targets_of(examples, outputs.names).T], axis=2)
    values, low, high = curves.clip(outputs.column("lowest"), outputs.column("highest"))
    chances = np.column_stack([fitting.chance(each) for each in targets_of(examples, outputs.chances).T])
    tests = np.bincount(fitting.missed, minlength=COUNTS).astype(float)
    return LookUp(values, low, high, chances, _map_classes(examples, seen, len(outputs.maps)), tests)


class _Fitting:
    def __init__(self, missed: Indices, folds: Indices) -> None:
        self.missed, self._splits = missed, list(splits(folds))

    def _held_out(self, fit: Fit, targets: Floats) -> Floats:
        parts = [fit(self.missed[rows], targets[rows])[self.missed[own]] for rows, own in self._splits]
        order = np.concatenate([np.flatnonzero(own) for _, own in self._splits])
        return np.concatenate(parts)[order.argsort()]

    def _stiffness(
        self, curve: Callable[[float, Indices, Floats], Floats], targets: Floats, power: int
    ) -> float:
        def error(stiffness: float) -> float:
            return (np.abs(self._held_out(partial(curve, stiffness), targets) - targets) ** power).mean()

        return min(_STIFFNESSES, key=error)

    def quantity(self, measured: Floats) -> Floats:
        """The median, and the ends of its 90% interval."""
        fit = partial(_median_and_reaches, self._stiffness(_quantile_curve, measured, 1))
        values, below, above = self._held_out(fit, measured).T
        down, up = conformal_factors(
            np.column_stack([(values - measured) / below, (measured - values) / above])
        )
        values, below, above = fit(self.missed, measured).T
        return np.array([values, values - down * below, values + up * above])

    def chance(self, happened: Floats) -> Floats:
        return _chance_curve(self._stiffness(_chance_curve, happened, 2), self.missed, happened)


def _median_and_reaches(stiffness: float, missed: Indices, measured: Floats) -> Floats:
    """Beyond the counts that occur, the reaches stay as they were."""
    low, median, high = (
        _quantile_curve(stiffness, missed, measured, level) for level in (1 - EACH_SIDE, 0.5, EACH_SIDE)
    )
    least = max(_LEAST_REACH * np.abs(measured - median[missed]).mean(), 1e-3)
    known = np.arange(COUNTS).clip(missed.min(), missed.max())
    return np.column_stack([median, *np.maximum([(median - low)[known], (high - median)[known]], least)])


def _quantile_curve(stiffness: float, missed: Indices, measured: Floats, level: float = 0.5) -> Floats:
    """Penalised quantile regression, by reweighted least squares."""
    unit = np.abs(measured - np.median(measured)).mean() or 1.0
    targets, weights = measured / unit, np.ones(len(measured))
    for _ in range(_STEPS):
        matrix = np.diag(np.bincount(missed, weights, COUNTS)) + stiffness * _ROUGHNESS
        curve = np.linalg.solve(matrix, np.bincount(missed, weights * targets, COUNTS))
        errors = targets - curve[missed]
        weights = np.where(errors > 0, level, 1 - level) / np.maximum(np.abs(errors), 0.01)
    return unit * curve


def _chance_curve(stiffness: float, missed: Indices, happened: Floats) -> Floats:
    """Penalised logistic regression, pulled slightly toward one half so that no chance is a certainty."""
    tests, events = np.bincount(missed, minlength=COUNTS), np.bincount(missed, happened, COUNTS)
    penalty, logits = stiffness * _ROUGHNESS + 0.003 * np.eye(COUNTS), np.zeros(COUNTS)
    for _ in range(_STEPS):
        chances = expit(logits)
        gradient = tests * chances - events + penalty @ logits
        logits -= np.linalg.solve(np.diag(tests * chances * (1 - chances)) + penalty, gradient)
    return expit(logits)


def _map_classes(examples: Sequence[ScreeningExample], seen: Flags, maps: int) -> Floats:
    """The median class, as the network gives, among points with as many misses nearby and a like count."""
    tally = np.zeros((COUNTS, NEARBY + 1, maps, len(MAP_LEVELS)))
    cells = (~seen).sum(axis=1, keepdims=True), missed_nearby(seen)
    for place in range(maps):
        classes = np.array([example.classes for example in examples], dtype=int)[:, place]
        flat = np.ravel_multi_index(np.broadcast_arrays(*cells, place, classes), tally.shape)
        tally += np.bincount(flat.ravel(), minlength=tally.size).reshape(tally.shape)
    # Where the cohort has no like point, a miss nearby means loss.
    tally[:, 0, :, -1] += 0.01
    tally[:, 1:, :, 0] += 0.01
    likeness = np.exp(-(((_AXIS[:, None] - _AXIS) / _MAP_BANDWIDTH) ** 2) / 2)
    running = np.tensordot(likeness, tally, 1).cumsum(axis=3)
    return (running < running[..., -1:] / 2).sum(axis=3).astype(float)
