"""A forecast's figures: those of any estimated field, and those that show whether it sees worsening."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.stats import rankdata

from vfdesk.modelling.training.field_pairs import FieldPairs
from vfdesk.modelling.training.field_scores import group_scores, reliability, score_fields, scores_by_group
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.forecast.card import CalibratedForecasts
from vfdesk.subjects.forecast.results import LOSS_DB, PastTest
from vfdesk.subjects.forecast.training.calibrate import lost
from vfdesk.subjects.forecast.training.cohort import FollowUpExample

WORSENED_DB = 3.0  # the fall in mean sensitivity since the last test
FAR_YEARS = 3.0
_CHANCE_EDGES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)


def last_fields(examples: Sequence[FollowUpExample]) -> Floats:
    return np.array([example.earlier[-1].counted_db for example in examples])


def answers_of(
    examples: Sequence[FollowUpExample], near: CalibratedForecasts, far: CalibratedForecasts
) -> Answers:
    """Keeps only the errors of the forecasts from afar: their fields would double a bundle's size."""
    measured_db = FieldPairs.of(examples, {}).measured_db
    points, means = far.covers(measured_db)
    return asdict(near) | {
        "far_mae": np.abs(far.db - measured_db).mean(axis=1),
        "far_coverage": points.mean(axis=1),
        "far_ms_coverage": means.astype(np.float64),
    }


def score_forecasts(examples: Sequence[FollowUpExample], answers: Answers) -> dict[str, Any]:
    last_db = last_fields(examples)
    mean_db = np.array([_mean_field(example.earlier) for example in examples])
    pairs = FieldPairs.of(examples, answers | {"baseline_db": mean_db, "last_db": last_db})
    scores = score_fields(examples, pairs.answers)
    worsened = pairs.errors_db("last_db").mean(axis=1) > WORSENED_DB
    counts = np.array([len(example.earlier) for example in examples])
    del scores["groups"]["camera"]
    scores["groups"] |= {
        "course": scores_by_group(
            pairs, {f"fell by over {WORSENED_DB:g} dB": worsened, "did not": ~worsened}
        ),
        "earlier tests": scores_by_group(
            pairs, {"1": counts == 1, "2": counts == 2, "3 or more": counts > 2}
        ),
    }
    scores["baseline"]["name"] = "the mean of the earlier fields"
    far = np.array([example.from_afar()[1] >= FAR_YEARS for example in examples])
    sections = [_gains(pairs), _loss(pairs)]
    sections += [_worsened(pairs.where(worsened))] if worsened.any() else []
    sections += [_far(pairs.where(far))] if far.any() else []
    for own, baseline in sections:
        scores |= own
        scores["baseline"] |= baseline
    return scores


_Section = tuple[dict[str, Any], dict[str, Any]]  # the model's figures, and the baseline's


def _mean_field(tests: Sequence[PastTest]) -> Floats:
    return np.mean([test.counted_db for test in tests], axis=0)


def _gains(pairs: FieldPairs) -> _Section:
    entry = pairs.bootstrap().mean_entry
    return {
        **entry("last_field_mae", pairs.mae_db("last_db")),
        **entry("mae_less_last_field", pairs.mae_db() - pairs.mae_db("last_db")),
        **entry("mae_less_mean_field", pairs.mae_db() - pairs.mae_db("baseline_db")),
    }, {}


def _worsened(pairs: FieldPairs) -> _Section:
    entry, group = pairs.bootstrap().mean_entry, group_scores(pairs)
    kept = ("examples", "mae", "ms_bias", "coverage", "ms_coverage")
    own = {f"worsened_{key}": value for key, value in group.items() if key.removesuffix("_interval") in kept}
    return own | entry("worsened_last_field_mae", pairs.mae_db("last_db")), {
        "worsened_mae": group["baseline_mae"],
        **entry("worsened_ms_bias", pairs.errors_db("baseline_db").mean(axis=1)),
    }


def _far(pairs: FieldPairs) -> _Section:
    entry = pairs.bootstrap().mean_entry
    own: dict[str, Any] = {"far_examples": len(pairs.examples)}
    for key in ("far_mae", "far_coverage", "far_ms_coverage"):
        own |= entry(key, pairs.answers[key])
    mean_db = np.array(
        [_mean_field(e.from_afar()[0]) for e in pairs.examples if isinstance(e, FollowUpExample)]
    )
    return own, entry("far_mae", np.abs(mean_db - pairs.measured_db).mean(axis=1))


def _loss(pairs: FieldPairs) -> _Section:
    """Scores the chance of loss at points that had that much to lose. The baseline is a single chance."""
    can_lose = pairs.answers["last_db"] >= LOSS_DB
    stated = pairs.answers["loss_probability"][can_lose]
    happened = lost(pairs.answers["last_db"], pairs.measured_db)[can_lose]
    if not 0 < (losses := int(happened.sum())) < len(happened):
        return {}, {}
    ranges = np.digitize(stated, _CHANCE_EDGES)
    auc = (rankdata(stated)[happened].mean() - (losses + 1) / 2) / (len(happened) - losses)
    gap = np.abs(np.bincount(ranges, stated - happened)).sum() / len(stated)
    return {
        "loss_brier": round(float(np.mean((stated - happened) ** 2)), 4),
        "loss_auc": round(float(auc), 3),
        "loss_calibration_error": round(float(gap), 4),
        "loss_reliability": reliability(stated, happened, ranges, "points"),
    }, {"loss_brier": round(float(happened.var()), 4), "loss_auc": 0.5}
