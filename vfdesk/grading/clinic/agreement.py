"""Agreement between graders. Each function also takes a stack of tables, and gives NaN where undefined."""

import numpy as np

from vfdesk.perimetry.grids import Floats


def _ratio(above: Floats, below: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(below > 1e-12, above / below, np.nan)


def accuracy(confusion: Floats) -> Floats:
    return _ratio(np.trace(confusion, axis1=-2, axis2=-1), confusion.sum(axis=(-2, -1)))


def accuracy_by_row(confusion: Floats) -> Floats:
    return _ratio(np.diagonal(confusion, axis1=-2, axis2=-1), confusion.sum(axis=-1))


def cohen_kappa(confusion: Floats) -> Floats:
    return _kappa(confusion, 1 - np.eye(confusion.shape[-1]))


def weighted_kappa(confusion: Floats, levels: Floats) -> Floats:
    """Quadratic in the distance between the grades' levels, so a grade that nobody gave still counts."""
    return _kappa(confusion, np.subtract.outer(levels, levels) ** 2)


def _kappa(confusion: Floats, costs: Floats) -> Floats:
    shares = _ratio(confusion, confusion.sum(axis=(-2, -1), keepdims=True))
    by_chance = shares.sum(axis=-1, keepdims=True) * shares.sum(axis=-2, keepdims=True)
    return 1 - _ratio((shares * costs).sum(axis=(-2, -1)), (by_chance * costs).sum(axis=(-2, -1)))


def agreeing_pairs(votes: Floats) -> Floats:
    """Of each item, from its votes for each grade: the share of pairs of graders who agree."""
    graders = votes.sum(axis=-1)
    return _ratio((votes * (votes - 1)).sum(axis=-1), graders * (graders - 1))


def fleiss_kappa(mean_agreeing_pairs: Floats, mean_votes: Floats) -> Floats:
    """From the means over the items, which all have the same number of graders."""
    by_chance = (_ratio(mean_votes, mean_votes.sum(axis=-1, keepdims=True)) ** 2).sum(axis=-1)
    return _ratio(mean_agreeing_pairs - by_chance, 1 - by_chance)
