"""Derives the limits of `falls.py` from series in which nothing is being lost."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from vfdesk.perimetry.falls import (
    NOISE_KNOTS_DB,
    FallComparison,
    FallFinder,
    FallLimits,
    closeness,
    field_parts_of,
)
from vfdesk.perimetry.grids import Flags, Floats, Grid, Scale
from vfdesk.perimetry.norms import analysed_points

# The share of follow-ups that may pass each of the two limits, before the least fall is asked for.
_CONFIRMED_SHARE = 0.01
_DROP_SHARE = 0.005
_KNOT_REACH_DB = 1.5


def derive_fall_limits(grid: Grid, scale: Scale, stable_db: Sequence[Floats], source: str) -> FallLimits:
    """Takes the noise from runs of three tests, and the limits from whole series (tests × points)."""
    used = analysed_points(grid, scale)
    runs = [s[start : start + 3] for s in stable_db for start in range(len(s) - 2)]
    triples = np.array(
        [run[list(order)] for run in runs for order in permutations(range(3)) if order[0] < order[1]]
    )
    before_db = triples[:, :2, used].mean(axis=1)
    error_db = (triples[:, 2, used] - before_db) / np.sqrt(1.5)
    noise_db = np.array([_rms(error_db[abs(before_db - knot) <= _KNOT_REACH_DB]) for knot in NOISE_KNOTS_DB])
    standard = error_db / np.interp(before_db, NOISE_KNOTS_DB, noise_db)
    pairs = np.triu_indices(used.sum(), 1)
    products = (standard.T @ standard / len(standard))[pairs]
    near, shared = np.polyfit(closeness(grid)[np.ix_(used, used)][pairs], products, 1)
    limits = FallLimits(source, noise_db, float(shared), float(near), (0, 0), (0, 0))
    finders = [(FallFinder(grid, scale, np.zeros(len(s)), s, limits), len(s)) for s in stable_db]
    is_patch = field_parts_of(grid, scale).is_patch
    twice = [finder.compare_two_tests(last) for finder, tests in finders for last in range(3, tests)]
    once = [finder.compare_one_test(last) for finder, tests in finders for last in range(2, tests)]
    return replace(
        limits,
        confirmed=_passed_by(twice, is_patch, _CONFIRMED_SHARE),
        drop=_passed_by(once, is_patch, _DROP_SHARE),
    )


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _passed_by(comparisons: Sequence[FallComparison], is_patch: Flags, share: float) -> tuple[float, float]:
    wide, patch = (
        float(np.quantile([each.deviations[:, which].max() for each in comparisons], 1 - share))
        for which in (~is_patch, is_patch)
    )
    return wide, patch
