"""Scores the OCT models: a policy beside its sources, its occlusion peaks, and eyes with only an MD."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.exams.estimate_conversion import converted_offsets_db
from vfdesk.modelling.calibration import Deepening
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import GRID_24_2, GRID_G, Floats, Grid, Scale
from vfdesk.perimetry.nerve_fibres import disc_angles_deg, wrapped_deg
from vfdesk.perimetry.normal_values import g_normal_db
from vfdesk.perimetry.norms import shipped_norms
from vfdesk.perimetry.scale_conversion import crossing_weights
from vfdesk.subjects.oct.card import IMAGE, OCT
from vfdesk.subjects.oct.inference.sub_model_fields import Opinions
from vfdesk.subjects.oct.results import ANGLE_BINS
from vfdesk.subjects.oct.training.cohort import RnflExample
from vfdesk.subjects.oct.training.spoiled_sources import IMAGE_COPY, OCT_COPY

FUSED = "fused"
_FIGURES = ("image_mae", "oct_mae", "soft_mae", "hard_mae", "perfect_choice_mae", "choice")


def corrected_fields(opinions: Opinions, deepenings: Mapping[str, Deepening]) -> Answers:
    """Each source is corrected as it would be on its own."""
    sources = {"image_db": IMAGE, "oct_db": OCT, "soft_db": FUSED, "hard_db": FUSED}
    return {key: deepenings[source].apply(getattr(opinions, key)) for key, source in sources.items()}


def trial_figures(opinions: Opinions, measured_db: Floats, deepenings: Mapping[str, Deepening]) -> Floats:
    """One example's figures, as trials × `_FIGURES`."""
    errors_db = [np.abs(db - measured_db) for db in corrected_fields(opinions, deepenings).values()]
    return np.stack([*errors_db, np.minimum(*errors_db[:2]), opinions.choice]).mean(axis=2).T


def score_trials(examples: Sequence[Example], answers: Answers, names: Sequence[str]) -> dict[str, Any]:
    bootstrap = PatientBootstrap.of(examples)
    figures = {key: answers["trials"][:, :, place] for place, key in enumerate(_FIGURES)}
    scores = {}
    for trial, name in enumerate(names):
        own = {key: values[:, trial] for key, values in figures.items()}
        better = min(("image_mae", "oct_mae"), key=lambda key: figures[key][:, 0].mean())
        good = "oct_mae" if IMAGE_COPY[trial] else "image_mae" if OCT_COPY[trial] else better
        rise = bootstrap.means(own["soft_mae"]) / bootstrap.means(figures["soft_mae"][:, 0]) - 1
        scores[name] = {
            **bootstrap.mean_entries(own),
            **bootstrap.mean_entry("soft_less_good_source", own["soft_mae"] - own[good]),
            **bootstrap.entry("soft_rise", rise),
        }
    return {"trials": scores}


def score_peaks(peaks_deg: Floats, grid: Grid) -> dict[str, Any]:
    """The paper's structure-function map, and how far it lies from the average bundles' entries."""
    bins = (peaks_deg * ANGLE_BINS / 360).astype(int)
    shares = (bins[:, :, None] == np.arange(ANGLE_BINS)).mean(axis=0)
    away_deg = np.abs(wrapped_deg(peaks_deg - disc_angles_deg(grid)[~grid.blind_spot]))
    return {
        "peak_from_bundle_deg": round(float(np.median(away_deg)), 1),
        "peak_shares": shares.round(2).tolist(),
    }


def score_humphrey_md(examples: Sequence[RnflExample], answers: Answers) -> dict[str, Any]:
    """Scores the rows that have only an MD. A model of G fields is converted to 24-2, as for a user."""
    rows = [row for row, each in enumerate(examples) if each.field is None]
    if not rows or "normal_ms_db" not in answers:
        return {}
    measured_db = np.array([examples[row].humphrey_md_db for row in rows])
    md_db, low_db, high_db = np.array(
        [_humphrey_md_db({k: v[row] for k, v in answers.items()}) for row in rows]
    ).T
    figures = {
        "humphrey_md_mae": np.abs(md_db - measured_db),
        "humphrey_md_bias": md_db - measured_db,
        "humphrey_md_coverage": (low_db <= measured_db) & (measured_db <= high_db),
    }
    folds = np.array([examples[row].fold for row in rows])
    if len(set(folds)) > 1:
        quadrants_um = [examples[row].dated.rnfl.quadrants_um for row in rows]
        sit_um = np.array(
            [(each["superior"] + each["inferior"] + each["temporal"]) / 3 for each in quadrants_um]
        )
        nearest = (
            np.argsort(np.abs(sit_um - um) + 1e3 * (folds == fold))[:40]
            for um, fold in zip(sit_um, folds, strict=True)
        )
        figures["humphrey_md_curve_mae"] = np.abs(
            [np.median(measured_db[near]) for near in nearest] - measured_db
        )
    return PatientBootstrap.of(examples[row] for row in rows).mean_entries(figures)


def _humphrey_md_db(answer: Answers) -> Floats:
    """The estimated Humphrey MD, and the two ends of its 90% interval."""
    td_db, quantiles_db = answer["db"], answer["ms_quantiles_db"]
    offsets_db = quantiles_db - td_db.mean()
    if len(td_db) == len(GRID_G):
        offsets_db = converted_offsets_db(offsets_db, changes_perimeter=True)
        normal_db = g_normal_db(50)
        td_db = td_db - (normal_db - normal_db.mean() + answer["normal_ms_db"])
        norms = shipped_norms(GRID_24_2, Scale.HUMPHREY)
        assert norms
        weights = 1 / norms.sd_td_db[~GRID_24_2.blind_spot]
        md_db = np.average(crossing_weights(GRID_G, GRID_24_2)[0] @ td_db, weights=weights)
    else:
        md_db = td_db.mean() - answer["normal_ms_db"]
    return md_db + np.array([0, *np.interp([0.05, 0.95], MS_QUANTILE_LEVELS, offsets_db)])
