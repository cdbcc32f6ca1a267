"""Estimated fields beside the measured ones that they are scored on."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate, Sides
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.card import FieldCard, FieldTarget
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.normal_values import shipped_normal_db
from vfdesk.phrases import phrase


@dataclass(frozen=True, slots=True)
class FieldPairs:
    """Estimates beside what was measured, one row for each example, off the blind spot."""

    examples: Sequence[Example]
    answers: Answers
    measured_db: Floats

    @classmethod
    def of(cls, examples: Sequence[Example], answers: Answers) -> Self:
        """Pairs the examples that have a field, and not only a diagnosis or an MD."""
        rows = [row for row, example in enumerate(examples) if example.field]
        measured_db = np.array([examples[row].complete_field().counted_db for row in rows])
        return cls(
            [examples[row] for row in rows], {key: each[rows] for key, each in answers.items()}, measured_db
        )

    def where(self, chosen: Flags) -> "FieldPairs":
        examples = [example for example, keep in zip(self.examples, chosen, strict=True) if keep]
        return FieldPairs(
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
    target = bundle.card_as(FieldCard).target
    field = example.complete_field()
    if (field.grid, field.scale) != (target.grid, target.scale):
        raise RefusalError(
            phrase(
                "Its field is {} {}, and {} estimates {} {}, which cannot be subtracted from it",
                field.scale.value,
                field.grid.name,
                bundle.card.name,
                target.scale.value,
                target.pattern,
            ),
            "Fine-tune a model on this kind of field",
        )


def estimate_answer(estimate: FieldEstimate, target: FieldTarget) -> Answers:
    counted, chance = ~target.grid.blind_spot, estimate.glaucoma
    return {
        "db": estimate.field.db[counted],
        "low_db": estimate.low_db[counted],
        "high_db": estimate.high_db[counted],
        "ms_quantiles_db": estimate.ms_quantiles_db,
        "baseline_db": np.array(target.median_db),
        "sides": np.array(astuple(estimate.sides or Sides())),
        "normal_ms_db": np.array(normal_ms_db(target, estimate.normal_age_years)),
    } | ({"glaucoma": np.array([chance.probability, chance.threshold])} if chance else {})


def answered_estimate(answer: Answers, bundle: Bundle) -> FieldEstimate:
    """The estimate that a held-out answer stands for."""
    target = bundle.card_as(FieldCard).target
    db, low_db, high_db = (target.grid.with_blind_spot(answer[key]) for key in ("db", "low_db", "high_db"))
    return FieldEstimate(
        Field.from_values(target.grid, db, target.scale),
        *(low_db, high_db, answer["ms_quantiles_db"], bundle.stamp, tuple(bundle.card.inputs)),
        normal_age_years=bundle.card.typical_age_years,
        sides=Sides(*answer["sides"].tolist()) if "sides" in answer else Sides(),
    )


def normal_ms_db(of: FieldTarget | Field, age_years: float | None) -> float:
    """The normal mean sensitivity at that age. It is NaN without normal values."""
    normal_db = None if age_years is None else shipped_normal_db(of.grid, of.scale, age_years)
    return np.nan if normal_db is None else float(np.nanmean(normal_db))


def estimated_md_db(answers: Answers) -> Floats:
    return answers["db"].mean(axis=1) - answers.get("normal_ms_db", np.nan)


def measured_md_db(example: Example) -> float:
    field = example.field
    return field.counted_db.mean() - normal_ms_db(field, example.history.age_years) if field else np.nan
