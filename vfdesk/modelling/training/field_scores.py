"""Agreement between estimated and measured fields."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.modelling.calibration import CalibratedFields
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.calibrate import usual_side_db
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.field_pairs import FieldPairs
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.recipe import SEVERE_MS_DB
from vfdesk.perimetry.grids import Flags, Floats, Indices, hemifield_weights
from vfdesk.perimetry.logistic import sigmoid
from vfdesk.perimetry.severity import BANDS, band_of

BASELINE_NAME = "the training set's median field"
_CLEAR_SIDE_DB = 5.0


def score_fields(examples: Sequence[Example], answers: Answers) -> dict[str, Any]:
    pairs = FieldPairs.of(examples, answers)
    if not pairs.examples:
        return {"baseline": {"name": "chance"}}
    bootstrap, severe = pairs.bootstrap(), pairs.measured_ms_db < SEVERE_MS_DB
    return {
        **_agreement(pairs, "db", bootstrap),
        **_coverage(pairs, bootstrap),
        **_shape(pairs, bootstrap),
        **({"measured_examples": len(pairs.examples)} if len(pairs.examples) < len(examples) else {}),
        "baseline": {"name": BASELINE_NAME, **_agreement(pairs, "baseline_db", bootstrap)},
        "severe": group_scores(pairs.where(severe)) if severe.any() else None,
        "bands": _band_probabilities(pairs),
        "pointwise_mae": np.abs(pairs.errors_db()).mean(axis=0).round(2).tolist(),
        "groups": {
            name: scores_by_group(pairs, _members(pairs, label)) for name, label in _groupings(pairs).items()
        },
    }


def _agreement(pairs: FieldPairs, key: str, bootstrap: PatientBootstrap) -> dict[str, Any]:
    errors_db, measured, mean = pairs.errors_db(key), pairs.measured_ms_db, bootstrap.means
    estimated, gap = pairs.answers[key].mean(axis=1), errors_db.mean(axis=1)
    squared, count = mean((errors_db**2).mean(axis=1)), len(measured)
    measured_variance, gap_variance = mean(measured**2) - mean(measured) ** 2, mean(gap**2) - mean(gap) ** 2
    estimated_variance = mean(estimated**2) - mean(estimated) ** 2
    covariance = mean(measured * estimated) - mean(measured) * mean(estimated)
    with np.errstate(divide="ignore", invalid="ignore"):
        unbiased = np.divide(count, count - 1)
        # ICC(2,1), absolute agreement: its mean squares written with two raters' moments.
        between_raters = mean(gap) ** 2 - gap_variance * unbiased / count
        icc = (
            2 * covariance * unbiased / ((measured_variance + estimated_variance) * unbiased + between_raters)
        )
        spread = 1.96 * np.sqrt(np.maximum(gap_variance, 0) * unbiased)
        variances = np.where(estimated_variance > 1e-6, measured_variance * estimated_variance, np.nan)
        figures = {
            "mae": mean(pairs.mae_db(key)),
            "rmse": np.sqrt(squared),
            "r2": 1 - squared / (mean((pairs.measured_db**2).mean(axis=1)) - mean(measured) ** 2),
            "ms_mae": mean(np.abs(gap)),
            "ms_rmse": np.sqrt(mean(gap**2)),
            "ms_r2": 1 - mean(gap**2) / np.where(measured_variance > 1e-6, measured_variance, np.nan),
            "ms_pearson": covariance / np.sqrt(variances),
            "ms_icc": icc,
            "ms_bias": mean(gap),
            "ms_lower_limit": mean(gap) - spread,
            "ms_upper_limit": mean(gap) + spread,
        }
    return bootstrap.entries(figures)


def _coverage(pairs: FieldPairs, bootstrap: PatientBootstrap) -> dict[str, Any]:
    estimates = CalibratedFields(
        *(pairs.answers[key] for key in ("db", "low_db", "high_db", "ms_quantiles_db"))
    )
    (points, means), (ms_low, ms_high) = estimates.covers(pairs.measured_db), estimates.ms_interval_db
    return {
        **bootstrap.mean_entries({"coverage": points.mean(axis=1), "ms_coverage": means}),
        "interval_width": round(float((estimates.high_db - estimates.low_db).mean()), 2),
        "ms_interval_width": round(float((ms_high - ms_low).mean()), 2),
    }


def _shape(pairs: FieldPairs, bootstrap: PatientBootstrap) -> dict[str, Any]:
    """Figures that show whether a model tells where the loss lies, or only how much there is."""
    if "sides" not in pairs.answers:  # a forecast has the measured field's shape to start from
        return {}
    grid, mean, db = pairs.examples[0].complete_field().grid, bootstrap.means, pairs.answers["db"]
    estimated_db, measured_db = db @ hemifield_weights(grid), pairs.measured_db @ hemifield_weights(grid)
    # The field that it usually gives at that mean sensitivity.
    levels = np.vander(db.mean(axis=1) / 10, 3)
    template_mae = np.abs(levels @ np.linalg.lstsq(levels, db)[0] - pairs.measured_db).mean(axis=1)
    covariance = mean(estimated_db * measured_db) - mean(estimated_db) * mean(measured_db)
    with np.errstate(divide="ignore", invalid="ignore"):
        figures = {
            "template_mae": mean(template_mae),
            "mae_less_template": mean(pairs.mae_db() - template_mae),
        }
        figures["hemifield_slope"] = covariance / (mean(measured_db**2) - mean(measured_db) ** 2)
        for name, sign in (("superior", -1), ("inferior", 1)):
            clear = sign * measured_db > _CLEAR_SIDE_DB
            figures[f"{name}_found"] = mean(clear & (sign * estimated_db > 0)) / mean(clear)
    (share, sharpness), usual_db = pairs.answers["sides"].T, usual_side_db(grid)
    margin_db = share * (pairs.answers["high_db"] - pairs.answers["low_db"]).mean(axis=1)
    chance = sigmoid(-sharpness * (estimated_db - usual_db) / margin_db)
    figures["side_brier"] = mean((chance - (measured_db < usual_db)) ** 2)
    figures["hemifield_coverage"] = mean(np.abs(measured_db - estimated_db) <= margin_db)
    return bootstrap.entries(figures)


def _band_probabilities(pairs: FieldPairs) -> dict[str, Any]:
    """Whether the stated chance of lying under each cut-off comes true, in three ranges of that chance."""
    checks = {}
    for band in BANDS[pairs.examples[0].complete_field().scale][:-1]:
        stated = np.array(
            [np.interp(band.from_db, q, MS_QUANTILE_LEVELS) for q in pairs.answers["ms_quantiles_db"]]
        )
        happened = pairs.measured_ms_db < band.from_db
        checks[f"under {band.from_db:g} dB"] = {
            "brier": round(float(np.mean((stated - happened) ** 2)), 3),
            "baseline_brier": round(float(happened.var()), 3),
            "reliability": reliability(stated, happened, np.digitize(stated, [0.2, 0.6]), "examples"),
        }
    return checks


def reliability(stated: Floats, happened: Flags, ranges: Indices, counted: str) -> list[dict[str, float]]:
    """Counts the cases in each range of the stated chance, and how often the event came true there."""
    return [
        {
            counted: int(among.sum()),
            "stated": round(float(stated[among].mean()), 3),
            "observed": round(float(happened[among].mean()), 3),
        }
        for among in (ranges == place for place in np.unique(ranges))
    ]


def _groupings(pairs: FieldPairs) -> dict[str, Callable[[Example], str]]:
    groupings: dict[str, Callable[[Example], str]] = {
        "severity": _severity,
        "age": lambda example: _range(example.history.age_years, (40, 60), "years"),
        "sex": lambda example: example.history.sex.name.lower() if example.history.sex else "unknown",
        "camera": lambda example: example.camera or "unknown",
    }
    if any(example.years_ahead for example in pairs.examples):
        groupings["years ahead"] = lambda example: _range(example.years_ahead, (1, 2, 3), "years")
    return groupings


def _severity(example: Example) -> str:
    field = example.complete_field()
    return band_of(float(field.counted_db.mean()), field.scale).label


def _range(value: float | None, edges: tuple[int, ...], unit: str) -> str:
    if value is None:
        return "unknown"
    place = int(np.digitize(value, edges))
    return (
        f"{edges[-1]} {unit} or more"
        if place == len(edges)
        else f"{(0, *edges)[place]} to {edges[place]} {unit}"
    )


def _members(pairs: FieldPairs, label: Callable[[Example], str]) -> dict[str, Flags]:
    labels = np.array([label(example) for example in pairs.examples])
    return {str(name): labels == name for name in np.unique(labels)}


def scores_by_group(pairs: FieldPairs, members: dict[str, Flags]) -> dict[str, Any]:
    return {name: group_scores(pairs.where(chosen)) for name, chosen in members.items() if chosen.any()}


def group_scores(pairs: FieldPairs) -> dict[str, Any]:
    bootstrap = pairs.bootstrap()
    return {
        "patients": bootstrap.patients,
        "examples": len(pairs.examples),
        **bootstrap.mean_entry("mae", pairs.mae_db()),
        **bootstrap.mean_entry("ms_bias", pairs.errors_db().mean(axis=1)),
        **_coverage(pairs, bootstrap),
        "baseline_mae": round(float(np.abs(pairs.errors_db("baseline_db")).mean()), 3),
    }


def paired_difference(pairs: FieldPairs, other: FieldPairs) -> dict[str, Any]:
    """The first model's errors less the other's, on the same examples: below zero, the first is better."""
    own_db, other_db = pairs.mae_db(), other.mae_db()
    bootstrap, severe = pairs.bootstrap(), pairs.measured_ms_db < SEVERE_MS_DB
    biases = [round(float(p.errors_db()[severe].mean()), 3) if severe.any() else None for p in (pairs, other)]
    return {
        "patients": bootstrap.patients,
        "examples": len(own_db),
        "mae": round(float(own_db.mean()), 3),
        "other_mae": round(float(other_db.mean()), 3),
        **bootstrap.mean_entry("mae_difference", own_db - other_db),
        "severe_bias": biases[0],
        "other_severe_bias": biases[1],
    }
