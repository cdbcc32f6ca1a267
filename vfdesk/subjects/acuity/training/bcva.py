"""The acuity paper's Table 2: each input, pair and all three, by each method of fusion."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.papers import Arm, Comparison, Figures
from vfdesk.subjects.acuity.card import ACUITY, AVERAGE
from vfdesk.subjects.acuity.training.cohort import AcuityExample, read_acuity_cohort
from vfdesk.subjects.acuity.training.scores import measured_letters

_MEDIAN, _ALL = "median acuity", "macula+disc+image"
# MAE and RMSE in letters. An arm is named for its inputs, and for its fusion unless that is the average.
_TABLE_2 = {
    "macula": (3.851, 7.844),
    "macula-concatenation": (5.343, 9.369),
    "macula-maximum": (4.413, 8.494),
    "macula-3d": (5.715, 15.557),
    "disc": (4.977, 10.026),
    "disc-concatenation": (6.212, 11.132),
    "disc-maximum": (6.060, 12.424),
    "disc-3d": (8.196, 26.501),
    "image": (3.795, 7.954),
    "macula+disc": (4.355, 7.981),
    "macula+disc-concatenation": (4.914, 9.946),
    "macula+image": (3.860, 7.569),
    "macula+image-concatenation": (4.114, 8.267),
    "disc+image": (4.614, 8.862),
    "disc+image-concatenation": (4.777, 9.191),
    _ALL: (2.865, 6.229),
    f"{_ALL}-concatenation": (3.663, 7.428),
}


def comparison(table: Path, _fields: Path | None) -> Comparison:
    return Comparison(
        cohort=read_acuity_cohort(table),
        arms={name: _arm(name) for name in _TABLE_2},
        measures={"mae": "MAE, letters", "rmse": "RMSE, letters"},
        score=_score,
        baselines=[_MEDIAN],
        against={name: _against(name) for name in _TABLE_2},
        published={name: {"mae": mae, "rmse": rmse} for name, (mae, rmse) in _TABLE_2.items()},
    )


def _arm(name: str) -> Arm:
    """One input's fusion is that of its frames. With several, the frames are averaged."""
    inputs, _, method = name.partition("-")
    option = "fusion" if "+" in inputs else "frame_fusion"
    return Arm(ACUITY, options={"inputs": inputs.replace("+", ","), option: method or AVERAGE})


def _against(name: str) -> str:
    """A fusion stands against the average, and a pair against all three, to show what the third adds."""
    inputs, _, method = name.partition("-")
    return inputs if method else _ALL if inputs.count("+") == 1 else _MEDIAN


def _score(
    arm: str, examples: Sequence[AcuityExample], answers: Answers, bootstrap: PatientBootstrap
) -> Figures:
    errors = {
        row: answers[key] - measured_letters(examples)
        for row, key in ((_MEDIAN, "baseline"), (arm, "letters"))
    }
    return {
        row: {"mae": bootstrap.means(abs(own)), "rmse": np.sqrt(bootstrap.means(own**2))}
        for row, own in errors.items()
    }
