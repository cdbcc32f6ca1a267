"""Whether a photograph's estimate improves a forecast, on both models' held-out estimates."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.evaluation import evaluate
from vfdesk.modelling.training.field_pairs import FieldPairs
from vfdesk.modelling.training.field_scores import paired_difference
from vfdesk.modelling.training.held_out import HeldOut
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase
from vfdesk.subjects.forecast.card import ForecastCard
from vfdesk.subjects.forecast.training.cohort import FollowUpExample, read_follow_ups
from vfdesk.subjects.photo.card import PhotoCard
from vfdesk.subjects.photo.training.cohort import read_photo_cohort

_WEIGHTS = np.arange(0, 0.41, 0.02)


def blend_with_photographs(pairs: FieldPairs, photo_db: Floats) -> dict[str, Any]:
    """The photograph's mean level and its pattern each get a weight, chosen for a fold on the others."""
    forecast_db, folds = pairs.answers["db"], np.array([example.fold for example in pairs.examples])
    level_db = (photo_db - forecast_db).mean(axis=1, keepdims=True)
    pattern_db = photo_db - forecast_db - level_db

    def blend(weights: tuple[float, float]) -> Floats:
        return np.maximum(forecast_db + weights[0] * level_db + weights[1] * pattern_db, 0)

    candidates = list(product(_WEIGHTS.round(2).tolist(), repeat=2))
    errors_db = np.array([np.abs(blend(one) - pairs.measured_db).mean(axis=1) for one in candidates])
    blended_db, chosen = forecast_db.copy(), {}
    for fold in np.unique(folds).tolist():
        chosen[fold] = candidates[errors_db[:, folds != fold].mean(axis=1).argmin()]
        blended_db[folds == fold] = blend(chosen[fold])[folds == fold]
    return paired_difference(FieldPairs.of(pairs.examples, {"db": blended_db}), pairs) | {"weights": chosen}


def _latest_estimates(
    examples: Sequence[FollowUpExample], model: Bundle, cohort: Path
) -> list[Floats | None]:
    """For each follow-up, the estimate from the eye's latest photograph up to its last known test."""
    held_out = HeldOut(model)
    by_eye: dict[object, dict[float, Floats]] = defaultdict(dict)
    for photo in read_photo_cohort(cohort).examples:
        if photo.when and (answer := held_out.answer(photo)):
            by_eye[photo.patient, photo.eye][photo.when.axis_years] = answer["db"]
    found = []
    for example in examples:
        own = by_eye[example.patient, example.eye]
        known = [years for years in own if years <= example.earlier[-1].when.axis_years]
        found.append(own[max(known)] if known else None)
    return found


def check_photographs(
    forecaster: Bundle, field_table: Path, estimator: Bundle, cohort: Path
) -> dict[str, Any]:
    """The paired difference between forecasts blended with a photograph's estimate, and plain ones."""
    own, other = forecaster.card, estimator.card
    if not (isinstance(own, ForecastCard) and isinstance(other, PhotoCard)):
        raise RefusalError(
            "The check takes a forecast model, and then a model of photographs", "Choose from `vfdesk models`"
        )
    if (own.target.pattern, own.target.scale) != (other.target.pattern, other.target.scale):
        raise RefusalError(phrase("{} estimates another kind of field", other.name), "Compare like with like")
    evaluation = evaluate(forecaster, read_follow_ups(field_table).examples, cross_validation=True)
    found = _latest_estimates(evaluation.examples, estimator, cohort)
    pairs = evaluation.pairs().where(np.array([db is not None for db in found]))
    if len({example.fold for example in pairs.examples}) < 2:
        raise RefusalError(
            "Fewer than two folds have a follow-up with an earlier photograph and its held-out estimate",
            "Give the tables that the two models were trained on, with their fold column",
        )
    return blend_with_photographs(pairs, np.array([db for db in found if db is not None]))
