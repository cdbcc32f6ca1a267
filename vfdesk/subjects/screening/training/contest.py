"""Sets a network against the look-up, on the same held-out tests, and decides which answers."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Flags, Floats, Indices
from vfdesk.perimetry.indices import PATTERN_DEVIATION_FLOOR_DB
from vfdesk.subjects.screening.card import Outputs
from vfdesk.subjects.screening.training.answers import BASELINE, look_up_answers
from vfdesk.subjects.screening.training.cohort import ScreeningExample, judged_rows, targets_of
from vfdesk.subjects.screening.training.fit_look_up import fit_look_up, splits

DIFFERENCE_DIGITS = 4
ADVANCED_MD_DB = -12.0


def held_out_look_up(examples: Sequence[ScreeningExample], folds: Indices, outputs: Outputs) -> Answers:
    """Each fold's answers from a look-up that was fitted on the other folds."""
    judged, found = judged_rows(examples), dict[str, Any]()
    for rows, own in splits(folds):
        look_up = fit_look_up(list(compress(examples, rows & judged)), outputs)
        for key, values in look_up_answers(look_up, list(compress(examples, own)), outputs).items():
            found.setdefault(key, np.zeros((len(examples), *values.shape[1:])))[own] = values
    return found


def mapped_rows(examples: Sequence[ScreeningExample], name: str) -> Flags:
    """The fields that have this map: one with great loss has no pattern deviation."""
    return (targets_of(examples, ["md"])[:, 0] >= PATTERN_DEVIATION_FLOOR_DB) | (name == "td")


def deciding_errors(
    examples: Sequence[ScreeningExample], answers: Answers, outputs: Outputs, prefix: str
) -> dict[str, Floats]:
    """For each of `outputs.answered`, by its figure's key, the error that its kind of answer minimises.

    It is NaN for a test that does not count.
    """
    gaps = np.abs(answers[f"{prefix}values"] - targets_of(examples, outputs.names))
    squares = (answers[f"{prefix}chances"] - targets_of(examples, outputs.chances)) ** 2
    errors = {f"{name}_mae": each for name, each in zip(outputs.names, gaps.T, strict=True)}
    errors |= {f"{name}_brier": each for name, each in zip(outputs.chances, squares.T, strict=True)}
    for place, name in enumerate(outputs.maps):
        levels = np.abs(answers[f"{prefix}classes"] - np.array([example.classes for example in examples]))
        errors[f"{name}_level_error"] = np.where(
            mapped_rows(examples, name), levels[:, place].mean(axis=1), np.nan
        )
    return errors


def answered_by_count(examples: Sequence[ScreeningExample], answers: Answers, outputs: Outputs) -> Flags:
    """The network answers only where the 95% interval of its error less the look-up's lies below zero.

    Making advanced loss look mild does most harm. So for MD it is enough to do that significantly less, if
    the error is no higher.
    """
    judged = judged_rows(examples)
    examples = list(compress(examples, judged))
    # In half precision, as they are stored, so that the card's intervals show this very decision.
    answers = {key: values[judged].astype(np.float16).astype(float) for key, values in answers.items()}
    own, counted = (deciding_errors(examples, answers, outputs, prefix) for prefix in ("", BASELINE))
    resampling, by_count = PatientBootstrap.of(examples), []
    for key, errors in own.items():
        differences = errors - counted[key]
        wins = _is_below_zero(resampling, differences)
        if key == "md_mae" and not wins and differences.mean() <= 0:
            advanced = targets_of(examples, ["md"])[:, 0] < ADVANCED_MD_DB
            milder_db = (answers["values"] - answers[f"{BASELINE}values"])[:, 0]
            wins = _is_below_zero(resampling, np.where(advanced, milder_db, np.nan))
        by_count.append(not wins)
    return np.array(by_count)


def _is_below_zero(resampling: PatientBootstrap, differences: Floats) -> bool:
    interval = resampling.entry("mean", known_means(resampling, differences), DIFFERENCE_DIGITS)
    return interval["mean_interval"] is not None and interval["mean_interval"][1] < 0


def known_means(resampling: PatientBootstrap, values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return resampling.means(np.nan_to_num(values)) / resampling.means(~np.isnan(values))
