"""An acuity model's figures: the paper's, each beside the training set's median."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.subjects.acuity.card import subset_key, subsets_of
from vfdesk.subjects.acuity.results import INPUTS
from vfdesk.subjects.acuity.training.cohort import AcuityExample

UNIT = "letters"
_BANDS = {"30 letters or fewer": 30, "31 to 60 letters": 60, "over 60 letters": np.inf}


def measured_letters(examples: Sequence[AcuityExample]) -> Floats:
    return np.array([example.letters for example in examples])


def by_any_subset(inputs: Sequence[str], letters: Floats) -> Floats:
    """Spreads a model's own subsets, on the last axis, over all seven. Those that it lacks are NaN."""
    spread = np.full((*letters.shape[:-1], len(subsets_of(INPUTS))), np.nan)
    spread[..., [subsets_of(INPUTS).index(subset) for subset in subsets_of(inputs)]] = letters
    return spread


def score_acuity(examples: Sequence[AcuityExample], answers: Answers) -> dict[str, Any]:
    measured, patients = measured_letters(examples), np.array([example.patient for example in examples])
    boot = PatientBootstrap.of(examples)
    errors, baseline_errors = (answers[key] - measured for key in ("letters", "baseline"))
    covered = (answers["low"] <= measured) & (measured <= answers["high"])

    def group(members: Flags) -> dict[str, Any]:
        own = PatientBootstrap(patients[members].tolist())
        figures = {
            "mae": abs(errors),
            "baseline_mae": abs(baseline_errors),
            "bias": errors,
            "coverage": covered,
        }
        return {"patients": own.patients} | own.mean_entries({key: v[members] for key, v in figures.items()})

    bands = np.digitize(measured, list(_BANDS.values()), right=True)
    groups = {f"Measured: {name}": bands == place for place, name in enumerate(_BANDS)}
    diseases = np.array([example.disease for example in examples])
    groups |= {f"Disease: {name}": diseases == name for name in sorted(set(diseases) - {""})}
    own = {"mae_less_median": abs(errors) - abs(baseline_errors), "bias": errors, "coverage": covered}
    return {
        "unit": UNIT,
        **_accuracy(boot, errors, measured),
        **boot.mean_entries(own | {"interval_width": answers["high"] - answers["low"]}),
        "baseline": {
            "name": "the training set's median acuity",
            **_accuracy(boot, baseline_errors, measured),
        },
        "acuity_groups": {name: group(members) for name, members in groups.items() if members.any()},
        "subsets": _subset_scores(patients, answers["subsets"] - measured[:, None]),
    }


def paired_acuity(
    examples: Sequence[AcuityExample], answers: Answers, others: Mapping[Example, Answers]
) -> dict[str, Any]:
    shared = np.array([example in others for example in examples])
    both = [example for example in examples if example in others]
    measured, boot = measured_letters(both), PatientBootstrap.of(both)
    own = abs(answers["letters"][shared] - measured)
    theirs = abs(np.array([others[example]["letters"] for example in both]) - measured)
    figures = boot.mean_entries({"mae": own, "other_mae": theirs, "mae_difference": own - theirs})
    return {"unit": UNIT, "examples": len(both), "patients": boot.patients, "severe_bias": None, **figures}


def _accuracy(boot: PatientBootstrap, errors: Floats, measured: Floats) -> dict[str, Any]:
    mse, variance = boot.means(errors**2), boot.means(measured**2) - boot.means(measured) ** 2
    return (
        boot.mean_entries({"mae": abs(errors), "within_10": abs(errors) <= 10})
        | boot.entry("mse", mse)
        | boot.entry("rmse", np.sqrt(mse))
        | boot.entry("r2", 1 - mse / np.where(variance > 1e-6, variance, np.nan))
    )


def _subset_scores(patients: np.ndarray, errors: Floats) -> dict[str, Any]:
    """Scores each subset on the examples that have all inputs, so that they compare pair by pair."""
    places = np.flatnonzero(np.isfinite(errors).any(axis=0))
    complete = np.isfinite(errors[:, places]).all(axis=1)
    if len(places) < 2 or not complete.any():
        return {}
    boot, sizes = PatientBootstrap(patients[complete].tolist()), abs(errors[complete])
    return {
        subset_key(subsets_of(INPUTS)[place]): {"patients": boot.patients}
        | boot.mean_entries({"mae": sizes[:, place], "mae_less_all": sizes[:, place] - sizes[:, places[-1]]})
        for place in places
    }
