"""Permutation of pointwise linear regression (O'Leary, Chauhan and Artes, IOVS 53:6776, 2012)."""

import itertools
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy  # loads `special`, which is slow, only when it is first used

from vfdesk.perimetry.grids import Floats, Indices

MAX_ORDERS = 5040  # every order of seven visits
MIN_VISITS = 3
_SMALLEST_P = 1e-6
_SEED = 2012
_TABLE_Z = np.linspace(-15, 15, 2**15 + 1)
_CHUNK_ORDERS = 256  # keeps the working arrays in the processor's cache


@dataclass(frozen=True, slots=True)
class Poplr:
    s: float
    p: float  # the share of orders of the visits that show at least as much decline
    orders: int
    exact: bool


def poplr(years: Floats, values_db: Floats) -> Poplr | None:
    """Tests `values_db`, visits × points, for decline. A point that any visit left untested is skipped."""
    values_db = values_db[:, ~np.isnan(values_db).any(axis=0)]
    if len(years) < MIN_VISITS or np.ptp(years) == 0 or values_db.size == 0:
        return None
    times, values, orders = _unit(years[:, None])[:, 0], _unit(values_db), _orders(len(years))
    s = np.concatenate(
        [
            _evidence(times[orders[start : start + _CHUNK_ORDERS]] @ values, len(years)).sum(axis=1)
            for start in range(0, len(orders), _CHUNK_ORDERS)
        ]
    )
    p = np.mean(s >= s[0] - 1e-9)
    return Poplr(float(s[0]), float(p), len(orders), exact=math.factorial(len(years)) <= MAX_ORDERS)


def _unit(columns: Floats) -> Floats:
    """Scales columns so that a dot product is a correlation. A constant one becomes 0, and gets p = 0.5."""
    centred = columns - columns.mean(axis=0)
    length = np.linalg.norm(centred, axis=0)
    return centred / np.where(length > 1e-9, length, np.inf)


@lru_cache(maxsize=32)
def _orders(visits: int) -> Indices:
    """Lists the orders of the visits to try, with the true order first."""
    if math.factorial(visits) <= MAX_ORDERS:
        return np.array(list(itertools.permutations(range(visits))))
    orders = np.tile(np.arange(visits), (MAX_ORDERS, 1))
    orders[1:] = np.random.default_rng(_SEED).permuted(orders[1:], axis=1)
    return orders


def _evidence(correlations: Floats, visits: int) -> Floats:
    """−ln p for decline. It is smooth in Fisher's z, so a table replaces millions of t distributions."""
    table, steps = _evidence_table(visits)
    z = np.arctanh(np.clip(correlations, -1 + 1e-12, 1 - 1e-12))
    place = (z - _TABLE_Z[0]) / (_TABLE_Z[1] - _TABLE_Z[0])
    below = place.astype(np.intp)
    return np.minimum(table[below] + (place - below) * steps[below], -math.log(_SMALLEST_P))


@lru_cache(maxsize=32)
def _evidence_table(visits: int) -> tuple[Floats, Floats]:
    freedom = visits - 2
    table = -np.log(np.maximum(scipy.special.stdtr(freedom, math.sqrt(freedom) * np.sinh(_TABLE_Z)), 1e-300))
    return table, np.diff(table)
