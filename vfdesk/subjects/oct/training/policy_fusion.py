"""The comparison of Kihara et al.: a policy beside the two sources that it chooses between."""

from collections.abc import Sequence
from pathlib import Path

from vfdesk.formats.table import read_table
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.field_pairs import FieldPairs
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.papers import Arm, Comparison, Figures
from vfdesk.subjects.oct.card import POLICY, RING_POLICY
from vfdesk.subjects.oct.training.cohort import read_policy_cohort, read_ring_cohort

_MEDIAN, _PHOTOGRAPH, _HARD = "median field", "photograph", "hard policy"
# Each row's key in the held-out answers. The paper's policy is the hard one.
FIELDS = {"image alone": "image_db", "OCT alone": "oct_db", _HARD: "hard_db"}
_ROWS = {_MEDIAN: "baseline_db", **FIELDS, "soft policy": "db"}


def comparison(table: Path, fields: Path | None) -> Comparison:
    """Takes ring scans, as the paper did, or else photographs with RNFL values."""
    has_photographs = "image" in read_table(table, expect=("patient", "eye", "image")).positions
    return Comparison(
        cohort=(read_policy_cohort if has_photographs else read_ring_cohort)(table, fields),
        arms={_PHOTOGRAPH: Arm("disc"), POLICY: Arm(POLICY, builds_on=_PHOTOGRAPH)}
        if has_photographs
        else {POLICY: Arm(RING_POLICY)},
        measures={"mae": "Pointwise MAE, dB"},
        score=_score,
        baselines=[_MEDIAN],
        against=dict.fromkeys(_ROWS.keys() - {_MEDIAN}, "image alone")
        | {"image alone": _MEDIAN, _HARD: "OCT alone"},
        published={row: {"mae": db} for row, db in zip(FIELDS, (3.62, 3.19, 3.13), strict=True)},
        plots="vfdesk.subjects.oct.plots.policy_fusion:figure_3",
    )


def _score(arm: str, examples: Sequence[Example], answers: Answers, bootstrap: PatientBootstrap) -> Figures:
    pairs, rows = FieldPairs.of(examples, answers), _ROWS if arm == POLICY else {_MEDIAN: _ROWS[_MEDIAN]}
    return {row: {"mae": bootstrap.means(pairs.mae_db(key))} for row, key in rows.items()}
