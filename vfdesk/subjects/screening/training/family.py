"""The family of the two tasks that read a screening test, and their option --variant."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.family import Family, PairedDifference
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.progress import Report
from vfdesk.modelling.training.request import TrainingRequest, one_of
from vfdesk.subjects.screening.card import OUTPUTS, VARIANTS, Outputs, ScreeningRecipe
from vfdesk.subjects.screening.inference.model import ScreeningModel
from vfdesk.subjects.screening.training.answers import BY_COUNT, look_up_answers, raw_answers
from vfdesk.subjects.screening.training.calibrate import calibrated
from vfdesk.subjects.screening.training.cohort import ScreeningExample, read_screening_cohort
from vfdesk.subjects.screening.training.scores import paired_screening, score_screening


class ScreeningFamily(Family[ScreeningExample]):
    @property
    def _outputs(self) -> Outputs:
        return OUTPUTS[self.kind.name]

    def read_cohort(
        self, path: Path, fields: Path | None, report: Report, limits: ReliabilityLimits
    ) -> Cohort:
        return read_screening_cohort(path, self.kind.name, limits)

    def live_answers(self, bundle: Bundle, device: str) -> Callable[[ScreeningExample], Answers]:
        model, outputs = ScreeningModel(bundle, device), self._outputs

        def answer(example: ScreeningExample) -> Answers:
            if refusal := model.age_refusal(example.independent.age_years):
                raise refusal
            answers = calibrated(
                raw_answers(model.uncalibrated, [example], outputs), model.entries.calibration, outputs
            )
            if outputs.maps:
                answers["archetypes"] = model.atlas.shares((example.real or example.own).seen[None])
            if model.look_up:
                answers |= look_up_answers(model.look_up, [example], outputs)
                answers[BY_COUNT] = model.by_count[None].astype(float)
            return {key: values[0] for key, values in answers.items()}

        return answer

    def score(self, examples: Sequence[ScreeningExample], answers: Answers) -> dict[str, Any]:
        return score_screening(examples, answers, self._outputs)

    def paired_difference(self) -> PairedDifference[ScreeningExample]:
        return partial(paired_screening, outputs=self._outputs)


def with_variant(request: TrainingRequest, recipe: ScreeningRecipe) -> ScreeningRecipe:
    return replace(
        recipe, variant=one_of("variant", request.options.get("variant", recipe.variant), VARIANTS)
    )
