"""The family of the task `acuity`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.family import Family, Setup
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.recipe import IMAGENET, RANDOM, Recipe, TaskSpec
from vfdesk.subjects.acuity.card import TINY
from vfdesk.subjects.acuity.inference.model import AcuityModel
from vfdesk.subjects.acuity.training.cohort import AcuityExample, read_acuity_cohort
from vfdesk.subjects.acuity.training.scores import by_any_subset, score_acuity

if TYPE_CHECKING:
    from vfdesk.modelling.training.task import Task


class Acuities(Family[AcuityExample]):
    def read_cohort(self, path: Path, fields: Path | None) -> Cohort:
        return read_acuity_cohort(path)

    def default_start(
        self, spec: TaskSpec, recipe: Recipe, examples: Sequence[AcuityExample]
    ) -> tuple[str, ...]:
        return (RANDOM if recipe.backbone == TINY else IMAGENET,)

    def task(self, setup: Setup) -> "Task[AcuityExample]":
        from vfdesk.subjects.acuity.training.task import AcuityTask

        return AcuityTask(setup)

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
