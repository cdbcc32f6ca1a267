"""Event analysis: each follow-up against two baseline tests, judged by how much stable eyes vary."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

import numpy as np

from vfdesk.paths import RESOURCES
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.grids import Flags, Floats, Indices

RETEST_LIMITS_FILE = RESOURCES / "norms" / "retest-24-2.json"
BASELINE_TESTS = 2
ALERT_POINTS = 3
_BASELINE_KNOTS_DB = np.arange(-30.0, 3.0, 2.0)
_KNOT_REACH_DB = 1.5


class EventAlert(StrEnum):
    NONE = "no progression detected"
    POSSIBLE = "possible progression"
    LIKELY = "likely progression"


@dataclass(frozen=True, slots=True, eq=False)
class RetestLimits:
    """The change in pattern deviation that 5% of retests fall below, by the baseline pattern deviation."""

    source: str
    baseline_db: Floats
    change_db: Floats

    def at(self, baseline_db: Floats) -> Floats:
        return np.interp(baseline_db, self.baseline_db, self.change_db)


@dataclass(frozen=True, slots=True, eq=False)
class ChangeFromBaseline:
    """One follow-up against the baseline."""

    change_db: Floats
    runs: Indices  # in how many tests in a row, up to this one, each point has been beyond its limit
    out_of_range: Flags  # so damaged at baseline that no value could pass the limit
    alert: EventAlert


@cache
def shipped_retest_limits() -> RetestLimits:
    entries = json.loads(RETEST_LIMITS_FILE.read_bytes())
    return RetestLimits(entries["source"], np.array(entries["baseline_db"]), np.array(entries["change_db"]))


def derive_retest_limits(stable_series: Sequence[Sequence[FieldAnalysis]], source: str) -> RetestLimits:
    """Derives the limits, with every pair of an eye's tests as the baseline of each of its other tests."""
    baselines, changes = [], []
    for series in stable_series:
        pd_db = np.array([_floored_pd_db(test) for test in series if test.pattern_deviation_shown])
        for pair in itertools.combinations(range(len(pd_db)), BASELINE_TESTS):
            baseline_db = pd_db[list(pair)].mean(axis=0)
            change_db = np.delete(pd_db, pair, axis=0) - baseline_db
            baselines.append(np.broadcast_to(baseline_db, change_db.shape).ravel())
            changes.append(change_db.ravel())
    baseline_db, change_db = np.concatenate(baselines), np.concatenate(changes)
    limits = [np.percentile(change_db[abs(baseline_db - k) <= _KNOT_REACH_DB], 5) for k in _BASELINE_KNOTS_DB]
    return RetestLimits(source, _BASELINE_KNOTS_DB, np.array(limits))


def changes_from_baseline(
    series: Sequence[FieldAnalysis], limits: RetestLimits
) -> list[ChangeFromBaseline | None]:
    """Gives one entry for each test: None for a baseline, or without a usable pattern deviation."""
    baselines, changes = series[:BASELINE_TESTS], list[ChangeFromBaseline | None]([None] * len(series))
    if not all(test.pattern_deviation_shown for test in baselines) or len(series) <= BASELINE_TESTS:
        return changes
    baseline_db = np.mean([_floored_pd_db(test) for test in baselines], axis=0)
    limit_db = limits.at(baseline_db)
    out_of_range = np.mean([test.field.db for test in baselines], axis=0) + limit_db <= 0
    runs = np.zeros(len(baseline_db), dtype=np.intp)
    for place, test in enumerate(series[BASELINE_TESTS:], BASELINE_TESTS):
        if test.pattern_deviation_shown:
            change_db = _floored_pd_db(test) - baseline_db
            runs = np.where((change_db < limit_db) & ~out_of_range, runs + 1, 0)
            changes[place] = ChangeFromBaseline(change_db, runs, out_of_range, _alert(runs))
    return changes


def _floored_pd_db(test: FieldAnalysis) -> Floats:
    """Gives pattern deviation with not seen as 0 dB, as the retest series do not tell the two apart."""
    return test.pd_db + test.field.db - test.field.index_db


def _alert(runs: Indices) -> EventAlert:
    if (runs >= 3).sum() >= ALERT_POINTS:
        return EventAlert.LIKELY
    return EventAlert.POSSIBLE if (runs >= 2).sum() >= ALERT_POINTS else EventAlert.NONE
