"""Percentiles of a cohort in which some people were tested more often than others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from vfdesk.perimetry.grids import Floats


def person_weights(people: Sequence[str]) -> Floats:
    """Weights the tests so that each person's add up to one."""
    _, person, tests = np.unique(people, return_inverse=True, return_counts=True)
    return 1 / tests[person]


def percentiles(values: Floats, percent: ArrayLike, weights: Floats) -> Floats:
    """Gives weighted percentiles over the first axis. Each is one of the values."""
    return np.percentile(values, np.asarray(percent, float), axis=0, weights=weights, method="inverted_cdf")
