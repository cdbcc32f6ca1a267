"""Accuracy and kappas of graders, with 95% intervals: exact ones, and from resampling patients.

The functions also take a stack of tables, and give NaN where a figure is undefined.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.perimetry.grids import Floats

Key = TypeVar("Key")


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
    """The weights are quadratic in the distance between levels, so a grade that nobody gave still counts."""
    return _kappa(confusion, np.subtract.outer(levels, levels) ** 2)


def _kappa(confusion: Floats, costs: Floats) -> Floats:
    shares = _ratio(confusion, confusion.sum(axis=(-2, -1), keepdims=True))
    by_chance = shares.sum(axis=-1, keepdims=True) * shares.sum(axis=-2, keepdims=True)
    return 1 - _ratio((shares * costs).sum(axis=(-2, -1)), (by_chance * costs).sum(axis=(-2, -1)))


def agreeing_pairs(votes: Floats) -> Floats:
    """For each item, the share of pairs of graders who agree, from its votes for each grade."""
    graders = votes.sum(axis=-1)
    return _ratio((votes * (votes - 1)).sum(axis=-1), graders * (graders - 1))


def fleiss_kappa(mean_agreeing_pairs: Floats, mean_votes: Floats) -> Floats:
    """Takes the means over the items, which must all have the same number of graders."""
    by_chance = (_ratio(mean_votes, mean_votes.sum(axis=-1, keepdims=True)) ** 2).sum(axis=-1)
    return _ratio(mean_agreeing_pairs - by_chance, 1 - by_chance)


def exact_interval(share: float, count: float) -> tuple[float, float]:
    """The 95% interval of Clopper and Pearson."""
    from scipy.special import betaincinv

    hits, misses = share * count, (1 - share) * count
    low = betaincinv(hits, misses + 1, 0.025) if hits > 1e-9 else 0.0
    high = betaincinv(hits + 1, misses, 0.975) if misses > 1e-9 else 1.0
    return round(float(low), 4), round(float(high), 4)


UNDEFINED_KAPPA = "A kappa is undefined without items in common, or when all the grades are the same one."


@dataclass(frozen=True, slots=True)
class Statistic:
    value: float | None = None  # None where it is undefined
    interval: tuple[float, float] | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        low_to_high = f" ({self.interval[0]:z.2f} to {self.interval[1]:z.2f})" if self.interval else ""
        return f"{self.value:z.2f}{low_to_high}".replace("-", "−")


@dataclass(frozen=True, slots=True)
class Agreement:
    """How a second set of grades agrees with a first."""

    count: int
    accuracy: Statistic
    by_grade: tuple[Statistic, ...]  # among the items that have each grade in the first set
    kappa: Statistic
    weighted_kappa: Statistic


class Sample:
    """A round's items, grouped by patient.

    Without patients, only a share has an interval, which takes the items as independent.
    """

    def __init__(self, patients: Sequence[str] | None) -> None:
        self._patients = patients or ()
        self._bootstrap = PatientBootstrap(patients) if patients else None

    def means(self, values: ArrayLike) -> Floats:
        """The mean of the sample itself, followed by the mean of each resample."""
        if self._bootstrap:
            return self._bootstrap.means(values)
        return np.array([np.mean(np.asarray(values)) if np.size(values) else np.nan])

    def figure(self, figures: Floats) -> Statistic:
        """A figure with its interval.

        An interval of no width, as for a kappa without a disagreement, would claim certainty and is left out.
        """
        if not np.isfinite(figures[0]):
            return Statistic()
        ends = self._bootstrap.entry("it", figures)["it_interval"] if self._bootstrap else None
        return Statistic(float(figures[0]), (ends[0], ends[1]) if ends and ends[0] < ends[1] else None)

    def share(self, flags: ArrayLike) -> Statistic:
        return self.share_of(self.means(flags), np.size(flags))

    def share_of(self, shares: Floats, count: float, among: Sequence[bool] | None = None) -> Statistic:
        """A share of `count` items, with its exact interval. `among` marks them, if they are not all.

        Where patients recur, the items count as only so many as would vary as much as the resamples do.
        """
        if not np.isfinite(share := float(shares[0])):
            return Statistic()
        patients = [*(self._patients if among is None else compress(self._patients, among))]
        if len(set(patients)) < len(patients) and (variance := float(np.nanvar(shares))) > 1e-12:
            count = min(count, share * (1 - share) / variance)
        return Statistic(share, exact_interval(share, count))

    def confusion(self, first: Sequence[int], second: Sequence[int], size: int) -> Floats:
        cells = np.array(first) * size + np.array(second)
        return np.stack([self.means(cells == cell) for cell in range(size * size)], -1).reshape(
            -1, size, size
        )

    def agreement(
        self, first: Sequence[int], second: Sequence[int], size: int, levels: Sequence[float] | None
    ) -> Agreement:
        """Without `levels` the grades have no order, and so no weighted kappa."""
        confusion, rows = self.confusion(first, second, size), [[g == n for g in first] for n in range(size)]
        by_row = zip(accuracy_by_row(confusion).T, rows, strict=True)
        return Agreement(
            len(first),
            self.share_of(accuracy(confusion), len(first)),
            tuple(self.share_of(shares, sum(row), row) for shares, row in by_row),
            self.figure(cohen_kappa(confusion)),
            self.figure(weighted_kappa(confusion, np.array(levels))) if levels else Statistic(),
        )

    def fleiss_kappa(self, grades: Sequence[Sequence[int]], size: int) -> Statistic:
        """`grades` has the grades of each item, all from the same graders."""
        if not grades:
            return Statistic()
        votes = np.array([np.bincount(given, minlength=size) for given in grades], dtype=float)
        mean_votes = np.stack([self.means(column) for column in votes.T], -1)
        return self.figure(fleiss_kappa(self.means(agreeing_pairs(votes)), mean_votes))


@dataclass(frozen=True, slots=True)
class GroupAgreement:
    """Fleiss' kappa, with what it rests on."""

    kappa: Statistic
    items: int
    graders: Sequence[str]
    too_few: Sequence[str]  # the graders who are left out

    def __str__(self) -> str:
        text = (
            f"Fleiss' kappa of {', '.join(self.graders)}, on the {self.items} items that all of them graded"
        )
        left_out = f" Left out, with under half as many items: {', '.join(self.too_few)}."
        return f"{text}: {self.kappa}.{left_out if self.too_few else ''}"


def group_agreement(
    grades: Mapping[str, Mapping[Key, int]], size: int, sample_of: Callable[[list[Key]], Sample]
) -> GroupAgreement:
    """Takes the graders with at least half as many items as the second busiest.

    One who graded a few items, as an adjudicator does, would narrow the figure to those few.
    """
    usual = min(sorted(map(len, grades.values()))[-2:], default=0)
    group = {name: own for name, own in grades.items() if 2 * len(own) >= usual}
    first, *others = [*group.values()] or [{}]
    shared = [item for item in first if others and all(item in own for own in others)]
    kappa = sample_of(shared).fleiss_kappa([[own[item] for own in group.values()] for item in shared], size)
    return GroupAgreement(kappa, len(shared), [*group], [name for name in grades if name not in group])
