"""How well a round was masked: a classifier tries to tell its estimates from its tests by their pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vfdesk.exams.grading.keys import MEASURED, Item, Record
from vfdesk.grading.clinic.same_look import smoothing_weights
from vfdesk.grading.clinic.statistics import Statistic
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.perimetry.grids import Flags, Floats, Grid

MIN_PATIENTS, MASKED_UNDER_AUC, TOO_FEW = 10, 0.65, "too few"
_FOLDS, _PENALTY = 10, 30.0
_SAME_TEXTURE = 0.6  # a correlation that two eyes' fine detail does not reach by chance


@dataclass(frozen=True, slots=True)
class MaskingCheck:
    """One model's estimates against the tests."""

    pictures: int
    patients: int
    auc: Statistic | None  # None with too few patients

    @property
    def verdict(self) -> str:
        if self.auc is None or self.auc.value is None:
            return TOO_FEW
        low, high = self.auc.interval or (self.auc.value, self.auc.value)
        if low >= MASKED_UNDER_AUC:
            return "not masked"
        # Far under chance is no sign of masking: the classifier has had too little to learn from.
        return "masked" if max(high, 1 - low) < MASKED_UNDER_AUC else "uncertain"


def check_masking(record: Record) -> list[MaskingCheck]:
    """One check for each model. A computed round shows no pictures, and has none."""
    if not record.round.seats:
        return []
    sources = range(1, len(record.provenance.models) + 1)
    return [check_pictures(record.items, source, record.round.protocol.grid) for source in sources]


def check_pictures(items: Sequence[Item], source: int, grid: Grid) -> MaskingCheck:
    """A pair is judged as a grader sees it: by how field A differs from field B."""
    estimated = {item.case for item in items if source in item.sources}
    items = [
        i for i in items if not i.is_repeat and i.case in estimated and {*i.sources} <= {MEASURED, source}
    ]
    patients = [item.case.patient_id for item in items]
    if len(set(patients)) < MIN_PATIENTS:
        return MaskingCheck(len(items), len(set(patients)), None)
    fields_db = np.array([field for item in items for field in item.picture], dtype=float)
    is_estimate = np.array([each == source for item in items for each in item.sources])
    # Patients are numbered as the items meet them, which is at random, and does not change with their IDs.
    numbers = {patient: n for n, patient in enumerate(dict.fromkeys(patients))}
    folds = np.array([numbers[item.case.patient_id] % _FOLDS for item in items for _ in item.sources])
    scores = _held_out_scores(fields_db, is_estimate, folds, grid)
    if len(items[0].sources) == 2:
        scores, is_estimate = scores[::2] - scores[1::2], is_estimate[::2]
    bootstrap = PatientBootstrap([str(numbers[patient]) for patient in patients])
    found = bootstrap.entry("auc", bootstrap.auc(scores, is_estimate))
    ends = found["auc_interval"]
    auc = Statistic(found["auc"], (ends[0], ends[1]) if ends and ends[0] < ends[1] else None)
    return MaskingCheck(len(items), len(numbers), auc)


def look_features(fields_db: Floats, grid: Grid) -> Floats:
    """For each field: its level and range, its floor and ceiling, and its roughness at several scales."""
    xy_deg = grid.xy_deg[~grid.blind_spot]
    neighbours = np.linalg.norm(xy_deg[:, None] - xy_deg, axis=2).argsort(axis=1, kind="stable")[:, 1:4]
    steps_db = abs(fields_db[:, :, None] - fields_db[:, neighbours]).reshape(len(fields_db), -1)
    layers_db = [fields_db, *(fields_db @ smoothing_weights(grid, s).T for s in (0.15, 0.3, 0.6))]
    spreads_db = [
        *(layer.std(axis=1) for layer in layers_db),
        *((fields_db - layer).std(axis=1) for layer in layers_db[1:]),
        *(steps_db.mean(axis=1), steps_db.max(axis=1), np.median(steps_db, axis=1)),
        abs(fields_db @ np.sign(xy_deg[:, 1])) / len(xy_deg),
    ]
    shares = [flags.mean(axis=1) for flags in (steps_db == 0, fields_db == 0, fields_db == fields_db.max())]
    levels_db = [fields_db.mean(axis=1), *np.percentile(fields_db, [0, 10, 50, 90, 100], axis=1)]
    return np.column_stack([*np.log(np.add(spreads_db, 0.25)), *shares, *levels_db])


def _held_out_scores(fields_db: Floats, is_estimate: Flags, folds: Floats, grid: Grid) -> Floats:
    """Ridge regression on the features, their squares and the shape, from the other folds' patients."""
    looks = _standardised(look_features(fields_db, grid))
    shapes = _standardised(fields_db - fields_db.mean(axis=1, keepdims=True))
    features = np.hstack([looks, _standardised(looks**2) / 2, shapes / 4])
    # An estimate has its lender's texture. Learning from one and scoring the other would flatter the round.
    detail = _standardised(fields_db - fields_db @ smoothing_weights(grid, 0.3).T)
    textures = _standardised(detail.T)
    twins = (textures.T @ textures > _SAME_TEXTURE * len(textures)) & (is_estimate[:, None] != is_estimate)
    scores = np.zeros(len(fields_db))
    for fold in np.unique(folds):
        held_out = folds == fold
        related = twins[held_out].any(axis=0)
        learn = ~(held_out | related | twins[related].any(axis=0))  # a lender, and all that it lent to
        if len(set(is_estimate[learn])) < 2:
            learn = ~held_out
        kinds = is_estimate[learn]
        weights = 0.5 / np.where(kinds, kinds.mean(), 1 - kinds.mean())
        centre = np.average(features[learn], axis=0, weights=weights)
        known = features[learn] - centre
        gram = known.T * weights @ known + _PENALTY * np.eye(len(centre))
        scores[held_out] = (features[held_out] - centre) @ np.linalg.solve(
            gram, known.T * weights @ (kinds - 0.5)
        )
    return scores


def _standardised(columns: Floats) -> Floats:
    return (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-6)
