"""Intervals from the errors on patients that each fold's model never saw."""

from collections.abc import Sequence

import numpy as np

from vfdesk.modelling.training.calibrate import novelty_limits
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.acuity.card import AcuityEntries, LetterInterval, subset_key, subsets_of

FEWEST_EXAMPLES = 10
_TAIL = 0.05
_LEAST_ERROR_SHARE = 0.4  # of the mean error: a fitted line must not promise a perfect estimate


def fit_interval(letters: Floats, measured: Floats) -> LetterInterval:
    """Conformal quantiles of the errors, each divided by the usual error at its estimate's level."""
    errors, knots = measured - letters, np.percentile(letters, [5, 95])
    mean_error, level = np.abs(errors).mean() + 0.1, np.clip(letters, *knots)
    slope = np.cov(level, np.abs(errors), bias=True)[0, 1] / (level.var() + 1)
    usual = np.maximum(mean_error + slope * (knots - level.mean()), _LEAST_ERROR_SHARE * mean_error)
    multiples = np.sort(errors / np.interp(letters, knots, usual))
    beyond = max(int(_TAIL * (len(errors) + 1)) - 1, 0)
    return LetterInterval(
        knots_letters=knots.round(2).tolist(),
        usual_errors=usual.round(3).tolist(),
        low_multiple=round(multiples[beyond], 3),
        high_multiple=round(multiples[-1 - beyond], 3),
    )


def fit_entries(inputs: Sequence[str], answers: Answers, measured: Floats) -> AcuityEntries:
    intervals = {
        subset_key(subset): fit_interval(letters[known], measured[known])
        for subset, letters in zip(subsets_of(inputs), answers["subsets"].T, strict=True)
        if (known := np.isfinite(letters)).sum() >= FEWEST_EXAMPLES
    }
    refused = [novelty_limits(own)[1] for own in answers["novelty"].T]
    return AcuityEntries(
        median_letters=float(np.median(measured)),
        intervals=intervals,
        refused_novelty=dict(zip(inputs, refused, strict=True)),
    )


def cross_fitted(
    inputs: Sequence[str], entries: AcuityEntries, by_subset: Floats, measured: Floats, folds: np.ndarray
) -> Answers:
    """Each example's estimate from its fullest subset, with an interval that its own fold had no part in."""
    subsets = subsets_of(inputs)
    given = ({name for name, own in zip(inputs, row, strict=False) if np.isfinite(own)} for row in by_subset)
    used = np.array([subsets.index(entries.subset_for(each)) for each in given])
    letters = by_subset[np.arange(len(used)), used]
    low, high = letters.copy(), letters.copy()  # with nothing to calibrate on, it counts as a miss
    for fold, place in set(zip(folds.tolist(), used.tolist(), strict=True)):
        own, others = (folds == fold) & (used == place), (folds != fold) & np.isfinite(by_subset[:, place])
        if others.any():
            low[own], high[own] = fit_interval(by_subset[others, place], measured[others]).bounds(
                letters[own]
            )
    return {"letters": letters, "low": low, "high": high}
