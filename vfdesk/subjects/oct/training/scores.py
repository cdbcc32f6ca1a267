"""A policy beside its two sources on the same eyes, as given and with either source spoilt."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vfdesk.modelling.calibration import Deepening
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.bundles import disc_angles_deg, wrapped_deg
from vfdesk.perimetry.grids import Floats, Grid
from vfdesk.subjects.oct.card import IMAGE, OCT
from vfdesk.subjects.oct.inference.sub_model_fields import Opinions
from vfdesk.subjects.oct.results import ANGLE_BINS
from vfdesk.subjects.oct.training.spoiled_sources import IMAGE_COPY, OCT_COPY

FUSED = "fused"
_FIGURES = ("image_mae", "oct_mae", "soft_mae", "hard_mae", "perfect_choice_mae", "choice")


def trial_figures(opinions: Opinions, measured_db: Floats, deepenings: Mapping[str, Deepening]) -> Floats:
    """One example's figures, as trials × `_FIGURES`. Each source is corrected as it would be on its own."""
    raw_db = (opinions.image_db, opinions.oct_db, opinions.soft_db, opinions.hard_db)
    errors_db = [
        np.abs(deepenings[name].apply(db) - measured_db)
        for name, db in zip((IMAGE, OCT, FUSED, FUSED), raw_db, strict=True)
    ]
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
