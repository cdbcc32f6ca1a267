"""Norms from healthy eyes: clusters of places that age alike, their ageing, and their limits.

An item is one point at one of the six tilts. The paper gave each eye one tilt at random; here each is
measured at all six, which uses a small cohort better.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import f as f_distribution

from vfdesk.errors import RefusalError
from vfdesk.perimetry.grids import Floats, Indices
from vfdesk.phrases import phrase
from vfdesk.subjects.macula.results.norms import (
    PERCENTILES,
    REFERENCE_AGE_YEARS,
    SEPARATIONS,
    TILTS_DEG,
    Cluster,
    MacularNorms,
    Pattern,
)
from vfdesk.subjects.macula.training.cohort import MacularExample

FEWEST_IN_A_DECADE = 3
FEWEST_DECADES = 3
_FIRST_CLUSTERS = 16  # more than d′ leaves: the paper ended with 10 at most
_FEWEST_AT_A_POINT = 10


def fit_norms(healthy: Sequence[MacularExample]) -> MacularNorms:
    ages_years, level_um = np.array([e.age_years for e in healthy]), np.array([e.um for e in healthy])
    items_um = np.array([example.by_tilt_um.ravel() for example in healthy])
    if min(np.isfinite(um).sum(axis=0).min() for um in (items_um, level_um)) < _FEWEST_AT_A_POINT:
        raise RefusalError(
            phrase("Some points lie on fewer than {} of the healthy scans", _FEWEST_AT_A_POINT),
            "Build norms from wider scans, such as the posterior pole's 30° × 25°",
        )
    profiles_um = _decade_means_um(items_um, ages_years)
    labels = fcluster(linkage(profiles_um, "ward"), _FIRST_CLUSTERS, "maxclust")
    patterns = []
    for separation in SEPARATIONS:
        labels = merged(profiles_um, labels, separation)
        clusters = [_cluster(items_um[:, labels == number], ages_years) for number in np.unique(labels)]
        members = labels.reshape(len(TILTS_DEG), -1).tolist()
        patterns.append(Pattern(separation=separation, members=members, clusters=clusters))
    pointwise_um = [_distribution_um(um) for um in level_um.T]
    return MacularNorms(patterns=patterns, pointwise_um=pointwise_um, pooled_um=_distribution_um(level_um))


def _decade_means_um(items_um: Floats, ages_years: Floats) -> Floats:
    """Means as items × decades, from the twenties to 70 and over. A decade that lacks an item is left out."""
    decades = np.clip(ages_years // 10, 2, 7)
    groups = [items_um[decades == decade] for decade in np.unique(decades)]
    usable = [um for um in groups if len(um) >= FEWEST_IN_A_DECADE and np.isfinite(um).any(axis=0).all()]
    if len(usable) < FEWEST_DECADES:
        raise RefusalError(
            phrase(
                "The healthy eyes do not span {} decades of age with {} in each",
                FEWEST_DECADES,
                FEWEST_IN_A_DECADE,
            ),
            "Add younger or older people",
        )
    return np.column_stack([np.nanmean(um, axis=0) for um in usable])


def d_prime(first: Floats, second: Floats) -> float:
    return float(abs(first.mean() - second.mean()) / np.sqrt((first.var() + second.var()) / 2 + 1e-9))


def merged(profiles_um: Floats, labels: Indices, separation: float) -> Indices:
    """Joins the two least separable clusters until all are that far apart. The thickest is number 1."""
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    while len(groups) > 1:
        least, first, second = min(
            (d_prime(profiles_um[groups[i]], profiles_um[groups[j]]), i, j)
            for i, j in combinations(range(len(groups)), 2)
        )
        if least >= separation:
            break
        groups[first] = np.concatenate([groups[first], groups.pop(second)])
    numbers = np.empty(len(labels), np.intp)
    for number, items in enumerate(sorted(groups, key=lambda items: -profiles_um[items].mean()), start=1):
        numbers[items] = number
    return numbers


def _cluster(um: Floats, ages_years: Floats) -> Cluster:
    """`um` is eyes × the cluster's items."""
    seen = np.isfinite(um).any(axis=1)
    um, years = um[seen], ages_years[seen] - REFERENCE_AGE_YEARS
    ageing_um = ageing_curve_um(years, np.nanmean(um, axis=1))
    corrected_um = um - (np.polyval(ageing_um, years) - ageing_um[-1])[:, None]
    return Cluster(ageing_um=ageing_um.round(6).tolist(), percentiles_um=_distribution_um(corrected_um))


def ageing_curve_um(years: Floats, um: Floats) -> Floats:
    """A straight line, unless the extra sum of squares F test prefers a parabola."""
    line, parabola = (np.polyfit(years, um, degree) for degree in (1, 2))
    by_line, by_parabola = (np.sum((um - np.polyval(fit, years)) ** 2) for fit in (line, parabola))
    freedom = len(years) - 3
    ratio = (by_line - by_parabola) / (by_parabola / freedom + 1e-9)
    return parabola if f_distribution.sf(ratio, 1, freedom) < 0.05 else line


def _distribution_um(um: Floats) -> list[float]:
    # With these plotting positions, 5% of new eyes fall under the 5th percentile of a small sample too.
    return np.nanpercentile(um, PERCENTILES, method="weibull").round(2).tolist()
