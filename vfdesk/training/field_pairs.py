"""Estimated fields beside the measured ones that they are scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.inference.bundle import Bundle
from vfdesk.inference.card import FieldTarget
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.training.bootstrap import PatientBootstrap
from vfdesk.training.cohort import Example
from vfdesk.training.held_out import Answers


@dataclass(frozen=True, slots=True)
class Pairs:
    """Estimates beside what was measured, one row for each example, off the blind spot."""

    examples: Sequence[Example]
    answers: Answers
    measured_db: Floats

    @classmethod
    def of(cls, examples: Sequence[Example], answers: Answers) -> Self:
        return cls(examples, answers, np.array([example.complete_field().counted_db for example in examples]))

    def where(self, chosen: Flags) -> "Pairs":
        examples = [example for example, keep in zip(self.examples, chosen, strict=True) if keep]
        return Pairs(
            examples, {key: values[chosen] for key, values in self.answers.items()}, self.measured_db[chosen]
        )

    @property
    def measured_ms_db(self) -> Floats:
        return self.measured_db.mean(axis=1)

    def errors_db(self, key: str = "db") -> Floats:
        return self.answers[key] - self.measured_db

    def mae_db(self, key: str = "db") -> Floats:
        return np.abs(self.errors_db(key)).mean(axis=1)

    def bootstrap(self) -> PatientBootstrap:
        return PatientBootstrap.of(self.examples)


def check_target(bundle: Bundle, example: Example) -> None:
    target = bundle.card.target
    assert target is not None
    field = example.complete_field()
    if (field.grid, field.scale) != (target.grid, target.scale):
        raise RefusalError(
            f"Its field is {field.scale.value} {field.grid.name}, and {bundle.card.name} estimates "
            f"{target.scale.value} {target.pattern}, which cannot be subtracted from it",
            "Fine-tune a model on this kind of field",
        )


def estimate_answer(estimate: FieldEstimate, target: FieldTarget) -> Answers:
    counted = ~target.grid.blind_spot
    return {
        "db": estimate.field.db[counted],
        "low_db": estimate.low_db[counted],
        "high_db": estimate.high_db[counted],
        "ms_quantiles_db": estimate.ms_quantiles_db,
        "baseline_db": np.array(target.median_db),
    }
