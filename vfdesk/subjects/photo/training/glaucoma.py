"""The chance of glaucoma: its calibration and threshold, and its figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vfdesk.modelling.calibration import GlaucomaCalibration
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.field_pairs import estimated_md_db, measured_md_db
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.severity import STAGE_LOSS_DB
from vfdesk.subjects.photo.training.cohort import PhotoExample

PREVALENCE = 0.5  # about that among a glaucoma clinic's referrals
_SENSITIVITY_GOAL = 0.95

NORMAL_FIELDS_ASSUMED = (
    "Its eyes without glaucoma had no field test: a normal field is an assumption for them. A low chance of "
    "glaucoma does not rule it out."
)


def fit_glaucoma(examples: Sequence[PhotoExample], logits: Floats) -> GlaucomaCalibration:
    """Fits with each patient counted once. The threshold keeps 95% of the photographs with glaucoma."""
    from scipy.optimize import minimize

    labels = _labels(examples)
    counts = Counter(example.patient for example in examples)
    weights = np.array([1 / counts[example.patient] for example in examples])
    for label, share in ((1, PREVALENCE), (0, 1 - PREVALENCE)):
        weights[labels == label] *= share / max(weights[labels == label].sum(), 1e-9)
    known = ~np.isnan(labels)

    def loss(line: Floats) -> float:
        wrong = np.logaddexp(0, (1 - 2 * labels[known]) * (line[0] * logits[known] + line[1]))
        return float(weights[known] @ wrong + 1e-3 * line @ line)

    slope, offset = minimize(loss, [1.0, 0.0]).x.round(3).tolist()
    fitted = GlaucomaCalibration(slope=slope, offset=offset, prevalence=PREVALENCE, threshold=0.5)
    lowest = np.quantile(np.append(fitted.probabilities(logits[labels == 1]), 1), 1 - _SENSITIVITY_GOAL)
    return fitted.model_copy(update={"threshold": round(min(0.5, float(lowest)), 3)})


def cross_calibrated_glaucoma(
    examples: Sequence[PhotoExample], logits: Floats, folds: NDArray[np.str_]
) -> Floats:
    """Each example's probability and threshold, as the other folds set them."""
    result = np.zeros((len(examples), 2))
    for own in (folds == fold for fold in np.unique(folds)):
        fitted = fit_glaucoma([examples[row] for row in np.flatnonzero(~own).tolist()], logits[~own])
        result[own, 0], result[own, 1] = fitted.probabilities(logits[own]), fitted.threshold
    return result


def score_glaucoma(examples: Sequence[PhotoExample], answers: Answers) -> dict[str, Any]:
    """The AUCs come from cameras that have eyes of both kinds, as the camera would give the others away."""
    if "glaucoma" not in answers:
        return {}
    labels, (probability, threshold) = _labels(examples), answers["glaucoma"].T
    flagged, bootstrap = probability >= threshold, PatientBootstrap.of(examples)
    loss_db = -np.array([measured_md_db(example) for example in examples])
    stages = np.where(np.isnan(loss_db), -1, np.digitize(loss_db, STAGE_LOSS_DB))
    groups = {"sensitivity": stages >= 0, "unmeasured_sensitivity": stages < 0}
    groups |= {f"{name}_sensitivity": stages == n for n, name in enumerate(("mild", "moderate", "severe"))}
    figures = {name: _share(bootstrap, flagged, among & (labels == 1)) for name, among in groups.items()}
    figures["specificity"] = _share(bootstrap, ~flagged, labels == 0)
    cameras = np.array([example.camera for example in examples])
    mixed = np.isin(cameras, np.intersect1d(cameras[labels == 0], cameras[labels == 1])) & ~np.isnan(labels)
    if mixed.any():
        md_db, wrong = estimated_md_db(answers), (probability - np.nan_to_num(labels)) ** 2
        figures["glaucoma_auc"] = bootstrap.auc(probability, labels == 1, mixed)
        figures["md_auc"] = bootstrap.auc(-md_db, labels == 1, mixed)
        by_label = [_share(bootstrap, wrong, mixed & (labels == label)) for label in (1, 0)]
        figures["glaucoma_brier"] = PREVALENCE * by_label[0] + (1 - PREVALENCE) * by_label[1]
        figures["healthy_md"] = np.median(md_db[labels == 0], keepdims=True)
    return bootstrap.entries({name: values for name, values in figures.items() if np.isfinite(values[0])})


def _labels(examples: Sequence[PhotoExample]) -> Floats:
    """Whether each example has glaucoma: 1, 0, or NaN where it is not known."""
    return np.array([example.has_glaucoma for example in examples], dtype=float)


def _share(bootstrap: PatientBootstrap, values: Flags | Floats, among: Flags) -> Floats:
    with np.errstate(invalid="ignore"):
        return bootstrap.means(values * among) / bootstrap.means(among)
