"""The family of the task `acuity`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.architecture import TINY
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.family import Family, PairedDifference
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.progress import Report
from vfdesk.modelling.training.recipe import IMAGENET, RANDOM, Recipe, TaskSpec
from vfdesk.subjects.acuity.inference.model import AcuityModel
from vfdesk.subjects.acuity.training.cohort import AcuityExample, read_acuity_cohort
from vfdesk.subjects.acuity.training.scores import by_any_subset, paired_acuity, score_acuity


class AcuityFamily(Family[AcuityExample]):
    def read_cohort(
        self, path: Path, fields: Path | None, report: Report, limits: ReliabilityLimits
    ) -> Cohort:
        return read_acuity_cohort(path)

    def default_start(
        self, spec: TaskSpec, recipe: Recipe, examples: Sequence[AcuityExample]
    ) -> tuple[str, ...]:
        return (RANDOM if recipe.backbone == TINY else IMAGENET,)

    def live_answers(self, bundle: Bundle, device: str) -> Callable[[AcuityExample], Answers]:
        model = AcuityModel(bundle, device)

        def answer(example: AcuityExample) -> Answers:
            encoded = model.encode_all(example.files, example.eye)
            estimate = model.estimate(encoded, example.files)
            values = {"letters": estimate.letters, "low": estimate.low, "high": estimate.high}
            return {key: np.array(value) for key, value in values.items()} | {
                "baseline": np.array(model.entries.median_letters),
                "subsets": by_any_subset(model.forward.inputs, model.letters(encoded)),
            }

        return answer

    def score(self, examples: Sequence[AcuityExample], answers: Answers) -> dict[str, Any]:
        return score_acuity(examples, answers)

    def paired_difference(self) -> PairedDifference[AcuityExample]:
        return paired_acuity
