"""DeepISP's Table 2: learning from real answers (A1), from synthesised ones (A2), and from both (A3)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.papers import Arm, Comparison, Figures
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.screening import POINTS
from vfdesk.subjects.screening.card import OUTPUTS, SCREENING
from vfdesk.subjects.screening.training.answers import WRONG_SHARE
from vfdesk.subjects.screening.training.cohort import (
    ScreeningExample,
    read_screening_cohort,
    targets_of,
)

_COUNT = "count of missed points"
_VARIANTS = {"A1": "real", "A2": "synthesised", "A3": "both"}
_MEASURES = {
    "md_mae": "MAE of MD, dB",
    "psd_mae": "MAE of PSD, dB",
    "vfi_mae": "MAE of VFI, %",
    "hemifield_outside_auc": "AUC of the hemifield test",
}
_TABLE_2 = {
    "A1": (2.629, 2.267, 7.431, 0.902),
    "A2": (1.869, 1.918, 5.146, 0.920),
    "A3": (1.974, 2.037, 5.272, 0.909),
}
_PAPER_TESTS, _PAPER_PATIENTS = 187, 112
_STAND_IN = (
    "The cohort has no real screening answers. Those that stand in for them were synthesised from the eye's "
    f"neighbouring field, and {WRONG_SHARE:.0%} of them made wrong."
)


def comparison(table: Path, _fields: Path | None) -> Comparison:
    cohort = read_screening_cohort(table, SCREENING)
    examples = [each for each in cohort.examples if isinstance(each, ScreeningExample)]
    is_real = any(example.was_screened for example in examples)
    return Comparison(
        cohort=cohort if is_real else replace(cohort, examples=_with_stand_ins(examples)),
        arms={name: Arm(SCREENING, options={"variant": variant}) for name, variant in _VARIANTS.items()},
        measures=_MEASURES,
        score=_score,
        is_scored=lambda example: example.real is not None,
        baselines=[_COUNT],
        against={"A1": "A2", "A2": _COUNT, "A3": "A2"},
        published={name: dict(zip(_MEASURES, row, strict=True)) for name, row in _TABLE_2.items()},
        evidence=Evidence.CLINICAL if is_real else Evidence.DERIVED,
        limits=() if is_real else (_STAND_IN,),
    )


def _with_stand_ins(examples: Sequence[ScreeningExample]) -> list[ScreeningExample]:
    """As many tests and patients as the paper had real ones, or at most half of the patients."""
    rng = np.random.default_rng(0)
    shuffled = [examples[row] for row in rng.permutation(len(examples))]
    one_each = list({example.patient: example for example in shuffled}.values())
    chosen = one_each[: min(_PAPER_PATIENTS, len(one_each) // 2)]
    patients = {example.patient for example in chosen}
    further = [example for example in shuffled if example.patient in patients and example not in chosen]
    stand_ins = {
        example: replace(
            example.independent, seen=example.independent.seen ^ (rng.random(POINTS) < WRONG_SHARE)
        )
        for example in [*chosen, *further][:_PAPER_TESTS]
    }
    return [replace(example, real=stand_ins.get(example)) for example in examples]


def _score(
    arm: str, examples: Sequence[ScreeningExample], answers: Answers, bootstrap: PatientBootstrap
) -> Figures:
    names = OUTPUTS[SCREENING].names
    measured, outside = targets_of(examples, names), targets_of(examples, ["hemifield_outside"])[:, 0] > 0

    def figures(values: Floats, ranks: Floats) -> dict[str, Floats]:
        errors = zip(names, np.abs(values - measured).T, strict=True)
        auc = {"hemifield_outside_auc": bootstrap.auc(ranks, outside)}
        return {f"{name}_mae": bootstrap.means(own) for name, own in errors} | auc

    missed = np.array([example.independent.missed for example in examples], dtype=float)
    return {
        _COUNT: figures(answers["baseline_values"], missed),
        arm: figures(answers["values"], answers["chances"][:, 0]),
    }
