"""The family of the two tasks that read a screening test."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vfdesk.modelling.architecture import Kind
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.family import Family, Setup
from vfdesk.modelling.training.held_out import Answers
from vfdesk.subjects.screening.card import OUTPUTS
from vfdesk.subjects.screening.inference.model import ScreeningModel
from vfdesk.subjects.screening.training.answers import raw_answers
from vfdesk.subjects.screening.training.calibrate import calibrated
from vfdesk.subjects.screening.training.cohort import ScreeningExample, read_screening_cohort
from vfdesk.subjects.screening.training.scores import score_screening

if TYPE_CHECKING:
    from vfdesk.modelling.training.task import Task


class Screening(Family[ScreeningExample]):
    def __init__(self, kind: Kind) -> None:
        self._kind, self._outputs = kind, OUTPUTS[kind]

    def read_cohort(self, path: Path, fields: Path | None) -> Cohort:
        return read_screening_cohort(path, self._kind)

    def task(self, setup: Setup) -> "Task[ScreeningExample]":
        from vfdesk.subjects.screening.training.task import ScreeningTask

        return ScreeningTask(setup)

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
            return {key: values[0] for key, values in answers.items()} | {
                "baseline_values": np.array(model.entries.medians),
                "baseline_chances": np.array(model.entries.shares),
            }

        return answer

    def score(self, examples: Sequence[ScreeningExample], answers: Answers) -> dict[str, Any]:
        return score_screening(examples, answers, self._outputs)
