"""The comparisons of the MLEDL paper: its inputs, its backbones, and its Table 4 with stages by rule."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.field_pairs import FieldPairs, measured_md_db
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.papers import Arm, Comparison, Figures
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.severity import STAGE_LOSS_DB
from vfdesk.subjects.photo.card import HISTORY
from vfdesk.subjects.photo.training.cohort import PhotoExample, read_photo_cohort

CROP, WITH_HISTORY, _MEDIAN = "crop", "crop-history", "median field"
_STAGES = ("mild", "moderate", "severe")

_ARMS = {
    "whole": Arm("photo"),
    CROP: Arm("disc"),
    "crop-outlines": Arm("disc-contours"),
    WITH_HISTORY: Arm(HISTORY, builds_on=CROP),
    # The released `disc-contours` is `disc` and three more epochs. These two show which part helps.
    "crop-then-crop": Arm("disc", builds_on=CROP, epochs=3),
    "crop-then-outlines": Arm("disc-contours", builds_on=CROP, epochs=3),
    **{name: Arm("disc", name) for name in ("resnet-50", "densenet-121", "mobilenet-v3", "linear")},
}
_MEASURES = {
    "mae": "Pointwise MAE, dB",
    "rmse": "Pointwise RMSE, dB",
    "ms_rmse": "RMSE of mean sensitivity, dB",
    "stage_accuracy": "Share with the right stage",
    **{f"{stage}_accuracy": f"… of the {stage} fields" for stage in _STAGES},
}
# All of the paper's inputs go through a ResNet-50.
_OF_CROP = {"mae": 3.903, "rmse": 5.353, "ms_rmse": 3.328}
_PUBLISHED = {
    "whole": {"mae": 4.131, "rmse": 5.724, "ms_rmse": 3.561},
    CROP: _OF_CROP | {"stage_accuracy": 0.82, "moderate_accuracy": 0.53},
    "crop-outlines": {"mae": 3.980, "rmse": 5.496, "ms_rmse": 3.481},
    WITH_HISTORY: {
        "mae": 3.575,
        "rmse": 4.984,
        "ms_rmse": 2.847,
        "stage_accuracy": 0.83,
        "moderate_accuracy": 0.56,
    },
    "resnet-50": _OF_CROP,
    "densenet-121": {"rmse": 5.749, "ms_rmse": 3.563},
    "mobilenet-v3": {"rmse": 5.887, "ms_rmse": 3.866},
    "linear": {"rmse": 8.053, "ms_rmse": 5.724},
}


def comparison(table: Path, fields: Path | None) -> Comparison:
    cohort = read_photo_cohort(table, fields)
    return Comparison(
        # The paper has no rows with only a diagnosis.
        cohort=replace(cohort, examples=[example for example in cohort.examples if example.field]),
        arms=_ARMS,
        measures=_MEASURES,
        score=_score,
        baselines=[_MEDIAN],
        against=dict.fromkeys(_ARMS, CROP) | {CROP: _MEDIAN, "crop-then-outlines": "crop-then-crop"},
        published=_PUBLISHED,
        plots="vfdesk.subjects.photo.plots:mledl_plots",
        needs_start=True,
    )


def _score(
    arm: str, examples: Sequence[PhotoExample], answers: Answers, bootstrap: PatientBootstrap
) -> Figures:
    pairs, md_db = FieldPairs.of(examples, answers), np.array([measured_md_db(each) for each in examples])
    return {
        row: field_figures(pairs.errors_db(key), md_db, bootstrap)
        for row, key in ((_MEDIAN, "baseline_db"), (arm, "db"))
    }


def field_figures(errors_db: Floats, md_db: Floats, bootstrap: PatientBootstrap) -> dict[str, Floats]:
    """Both fields of a pair are staged by mean loss from the same normal values. That takes the age."""
    mean, gaps_db, staged = bootstrap.means, errors_db.mean(axis=1), np.isfinite(md_db)
    measured, estimated = np.digitize([-md_db, -md_db - gaps_db], STAGE_LOSS_DB)
    groups = {"stage": staged} | {name: staged & (measured == place) for place, name in enumerate(_STAGES)}
    with np.errstate(invalid="ignore"):
        right = {
            f"{name}_accuracy": mean(among & (estimated == measured)) / mean(among)
            for name, among in groups.items()
        }
    return {
        "mae": mean(np.abs(errors_db).mean(axis=1)),
        "rmse": np.sqrt(mean((errors_db**2).mean(axis=1))),
        "ms_rmse": np.sqrt(mean(gaps_db**2)),
    } | right
