"""The family of the task `gcipl`. It has no network: `norms_bundle` takes the trainer's place."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.family import Family, PairedDifference
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.progress import Report
from vfdesk.subjects.macula.inference.model import check_applies, open_norms
from vfdesk.subjects.macula.results.norms import MacularNorms
from vfdesk.subjects.macula.training.cohort import MacularExample, read_macular_cohort
from vfdesk.subjects.macula.training.scores import paired_maculae, score_maculae


def answer_of(norms: MacularNorms, example: MacularExample) -> Answers:
    """How the norms judge one eye. The first three arrays are patterns × points."""
    judged = [pattern.judge(example.um, example.age_years, example.tilt_deg) for pattern in norms.patterns]
    return {
        "cluster": np.array([one.cluster for one in judged], dtype=float),
        "corrected_um": np.array([one.corrected_um for one in judged]),
        "percentile": np.array([one.percentile for one in judged]),
        "pointwise": norms.pointwise_percentile(example.um),
        "pooled": norms.pooled_percentile(example.um),
    }


def check_known_outcome(example: MacularExample) -> None:
    if not example.healthy and np.isnan(example.defects + example.um).all():
        raise RefusalError(
            "The eye is not known to be healthy, and no central point has a pattern deviation "
            "in two reliable Humphrey tests",
            "Give the diagnosis normal for both eyes, or two 10-2 fields and two 24-2 or 30-2",
        )


class NormsFamily(Family[MacularExample]):
    def read_cohort(
        self, path: Path, fields: Path | None, report: Report, limits: ReliabilityLimits
    ) -> Cohort:
        return read_macular_cohort(path, report)

    def live_answers(self, bundle: Bundle, device: str) -> Callable[[MacularExample], Answers]:
        norms = open_norms(bundle)
        return lambda example: answer_of(norms, example)

    def check_scorable(self, bundle: Bundle, example: MacularExample) -> None:
        check_applies(bundle.card, example.simulated, example.device, example.age_years, example.tilt_deg)
        check_known_outcome(example)

    def score(self, examples: Sequence[MacularExample], answers: Answers) -> dict[str, Any]:
        return score_maculae(examples, answers)

    def paired_difference(self) -> PairedDifference[MacularExample]:
        return paired_maculae
