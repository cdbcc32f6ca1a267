"""Turns a series of any length and spacing into fixed features, for each point and for the whole field."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from vfdesk.modelling.backend import Array
from vfdesk.perimetry.grids import Floats, Grid, upside_down_order
from vfdesk.perimetry.nerve_fibres import disc_angles_deg, wrapped_deg
from vfdesk.subjects.forecast.card import CENTRE_DB, UNIT_DB

_WEIGHT_PER_TEST_BACK = 0.7
_SLOPE_SHRINKAGE_YEARS2 = 2.0  # keeps the slope of two tests a week apart near zero
_CHANGE_UNIT_DB = 3.0
_NEAR_DEG, _BUNDLE_DEG = 6.0, 15.0


@dataclass(frozen=True, slots=True, eq=False)
class ForecastInput:
    """One eye's tests, oldest first, and how far beyond the last of them to look."""

    db: Floats  # tests × points, off the blind spot
    years: Floats  # since the last test, so none is positive
    years_ahead: float
    age_years: float | None  # at the last test


def encode(questions: Sequence[ForecastInput], grid: Grid) -> tuple[Array, Array]:
    """Gives the points' features (cases × points × features) and the fields' (cases × features).

    A point's first feature is its recent level, which the network corrects.
    """
    counts = np.array([len(question.years) for question in questions])
    groups = [np.flatnonzero(counts == count) for count in np.unique(counts)]
    encoded = [_encode_alike([questions[place] for place in group.tolist()], grid) for group in groups]
    order = np.concatenate(groups).argsort()
    points, series = (np.concatenate(arrays)[order] for arrays in zip(*encoded, strict=True))
    return points, series


def _encode_alike(questions: Sequence[ForecastInput], grid: Grid) -> tuple[Array, Array]:
    """Encodes series that have the same number of tests."""
    db = np.array([question.db for question in questions], dtype=np.float32)
    years = np.array([question.years for question in questions], dtype=np.float32)
    weights = _WEIGHT_PER_TEST_BACK ** np.arange(db.shape[1], dtype=np.float32)[::-1]
    level, mean = weights @ db / weights.sum(), db.mean(axis=1)
    centred = years - years.mean(axis=1, keepdims=True)
    squares = (centred**2).sum(axis=1, keepdims=True) + _SLOPE_SHRINKAGE_YEARS2
    slope, spread = np.einsum("nt,ntp->np", centred, db) / squares, db.std(axis=1)
    last, median, highest = db[:, -1], np.median(db, axis=1), db.max(axis=1)
    own = [last, db[:, -2:][:, 0], db[:, 0], mean, median, db.min(axis=1), highest]
    changes = [slope, spread, *(values - level for values in own)]
    for kernel in _kernels(grid):
        changes += [level @ kernel - level, (last - level) @ kernel, slope @ kernel, spread @ kernel]
    changes += [level[:, upside_down_order(grid)] - level, highest @ _kernels(grid)[0] - level]
    changes.append(np.sqrt(np.maximum(level**2 @ _kernels(grid)[0] - (level @ _kernels(grid)[0]) ** 2, 0)))
    points = [(level - CENTRE_DB) / UNIT_DB, (db < 1).mean(axis=1), last < 1]
    points += [values / _CHANGE_UNIT_DB for values in changes]
    return np.stack(points, axis=2, dtype=np.float32), _whole_field(questions, db, years, level)


def _whole_field(questions: Sequence[ForecastInput], db: Array, years: Array, level: Array) -> Array:
    ms, level_ms = db.mean(axis=2), level.mean(axis=1)
    ahead = np.array([question.years_ahead for question in questions])
    ages = np.array([question.age_years for question in questions], dtype=float)
    features = [
        ~np.isnan(ages),
        np.nan_to_num(ages - 60) / 15,
        ahead / 3,
        np.log(ahead + 0.3),
        np.full(len(db), 2 / db.shape[1] - 1),
        np.log1p(-years[:, 0]),
        np.log1p(-years[:, -2:][:, 0]),
        (level_ms - CENTRE_DB) / UNIT_DB,
        (np.quantile(level, 0.85, axis=1) - CENTRE_DB) / UNIT_DB,
        level.std(axis=1) / _CHANGE_UNIT_DB - 1,
        ms[:, -1] - level_ms,
        ms.max(axis=1) - level_ms,
        ms.std(axis=1),
    ]
    return np.stack(features, axis=1).astype(np.float32)


@cache
def _kernels(grid: Grid) -> list[Array]:
    """Gives matrices that average over a point's neighbours, its bundle and its hemifield.

    None of them reaches across the horizontal midline.
    """
    xy_deg, angles_deg = grid.xy_deg[~grid.blind_spot], disc_angles_deg(grid)[~grid.blind_spot]
    apart_deg = np.linalg.norm(xy_deg[:, None] - xy_deg, axis=2)
    others = (xy_deg[:, None, 1] * xy_deg[:, 1] >= 0) & (apart_deg > 0)
    turn_deg = wrapped_deg(angles_deg[:, None] - angles_deg)
    shapes = (np.exp(-((apart_deg / _NEAR_DEG) ** 2) / 2), np.exp(-((turn_deg / _BUNDLE_DEG) ** 2) / 2), 1)
    return [(others * shape / (others * shape).sum(axis=0)).astype(np.float32) for shape in shapes]
