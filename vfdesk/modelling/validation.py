"""Checks that the validators of model cards share."""

import numpy as np
from numpy.typing import ArrayLike

LARGEST = 1e6  # far beyond any figure in dB, years or micrometres


def require(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError("the card's entries do not fit each other")


def has_shape(values: ArrayLike, *shape: int) -> bool:
    """Whether the numbers have that shape, and none is absurdly large."""
    return np.shape(values) == shape and bool((np.abs(values) < LARGEST).all())


def are_knots(values: list[float]) -> bool:
    """Whether there are numbers to interpolate between, in rising order."""
    return bool(values) and has_shape(values, len(values)) and values == sorted(values)
