"""Whether a photograph's estimate improves a forecast, on both models' held-out estimates.

python -m vfdesk.subjects.forecast.training.photo_check FORECAST_MODEL FIELD_TABLE PHOTO_MODEL PHOTO_COHORT
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.modelling.bundle import Bundle, find_bundle
from vfdesk.modelling.training.evaluation import evaluate
from vfdesk.modelling.training.field_pairs import Pairs
from vfdesk.modelling.training.field_scores import paired_difference
from vfdesk.modelling.training.held_out import HeldOut
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.forecast.training.cohort import FollowUpExample, read_follow_ups
from vfdesk.subjects.photo.training.cohort import read_photo_cohort

_WEIGHTS = np.arange(0, 0.41, 0.02)


def blend_with_photographs(pairs: Pairs, photo_db: Floats) -> dict[str, Any]:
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
    return paired_difference(Pairs.of(pairs.examples, {"db": blended_db}), pairs) | {"weights": chosen}


def _latest_estimates(
    examples: Sequence[FollowUpExample], model: Bundle, cohort: Path
) -> list[Floats | None]:
    """Of the eye's latest photograph that is no later than the last test that the forecast had."""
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


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure whether a photograph improves a forecast.")
    for name in ("forecast_model", "field_table", "photo_model", "photo_cohort"):
        parser.add_argument(name)
    given = parser.parse_args()
    try:
        follow_ups = read_follow_ups(Path(given.field_table)).examples
        evaluation = evaluate(find_bundle(given.forecast_model), follow_ups, cross_validation=True)
        found = _latest_estimates(
            evaluation.examples, find_bundle(given.photo_model), Path(given.photo_cohort)
        )
    except RefusalError as refusal:
        parser.exit(1, f"{refusal}\n")
    if not (photo_db := [db for db in found if db is not None]):
        parser.exit(1, "No follow-up has an earlier photograph with a held-out estimate.\n")
    pairs = evaluation.pairs().where(np.array([db is not None for db in found]))
    print(json.dumps(blend_with_photographs(pairs, np.array(photo_db))))


if __name__ == "__main__":
    main()
