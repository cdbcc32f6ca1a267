"""What every task that estimates a measured field shares: its targets, and its calibration."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.card import FieldTarget
from vfdesk.modelling.training.calibrate import HeldOutFields, cross_calibrated, fit_calibration
from vfdesk.modelling.training.card_text import describe_data, healthy_eye_limits
from vfdesk.modelling.training.cohort import Ex, Example
from vfdesk.modelling.training.field_pairs import normal_ms_db
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.recipe import SEVERE_MS_DB
from vfdesk.modelling.training.task import Assessment, Task
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Flags, Floats, Indices
from vfdesk.phrases import phrase

_MEMORY_YEARS = 2.0


def time_averaged_targets(examples: Sequence[Example], other_tests: Sequence[Reading[FieldTest]]) -> Floats:
    """Each example's field averaged with that eye's other tests, weighted by their nearness in time."""
    series: dict[tuple[str, Eye | None], dict[VisitTime, Field]] = defaultdict(dict)
    for test in other_tests:
        if test.when and test.content.field:
            series[test.identity.patient_id.casefold(), test.eye][test.when] = test.content.field
    for example in examples:
        if example.when:
            series[example.patient, example.eye][example.when] = example.complete_field()
    return np.array([_time_averaged(example, series[example.patient, example.eye]) for example in examples])


def _time_averaged(example: Example, series: dict[VisitTime, Field]) -> Floats:
    own, now = example.complete_field(), example.when
    fields_db, weights = [own.counted_db], [1.0]
    for when, field in series.items():
        comparable = now is not None and when != now and (when.date is None) == (now.date is None)
        if now and comparable and field.same_kind(own) and np.isfinite(field.counted_db).all():
            fields_db.append(field.counted_db)
            weights.append(np.exp(-abs(when.axis_years - now.axis_years) / _MEMORY_YEARS))
    return np.average(fields_db, axis=0, weights=weights)


_MIN_PATIENTS_AT_LIMIT = 20


class MeasuredTask(Task[Ex]):
    """A task whose targets are measured fields. Its answers hold `raw_db` and `novelty`."""

    is_weak = False

    @property
    def first_field(self) -> Field:
        for example in self.examples:
            if example.field:
                return example.field
        raise RefusalError("No usable row has a field", "Give the pattern and a value for every point")

    @cached_property
    def has_field(self) -> Flags:
        return np.array([example.field is not None for example in self.examples])

    def _by_example(self, of_measured: Floats) -> Floats:
        """Gives every example a row, with NaN for those that have no field."""
        values = np.full((len(self.examples), of_measured.shape[1]), np.nan)
        values[self.has_field] = of_measured
        return values

    def build_on_photograph_model(self) -> Bundle:
        """Takes over the views and the backbone of the finished model that this task adds to."""
        kind, start = self.setup.kind, self.setup.start
        if len(start) != 1 or not kind.can_start_from(self.setup.spec, base := start[0].card.architecture):
            raise RefusalError(
                phrase("The task {} builds on one model of a photograph's field", kind.name),
                "Name it in --start-from",
            )
        self.architecture = replace(
            self.architecture, backbone=base.backbone, views=base.views, judges_glaucoma=base.judges_glaucoma
        )
        self.recipe = replace(self.recipe, backbone=base.backbone)
        return start[0]

    def check_field(self, example: Ex) -> None:
        field = example.complete_field()
        if any(other.field for other in self.examples) and not field.same_kind(first := self.first_field):
            raise RefusalError(
                phrase(
                    "Its field is {} {}, and the first is {} {}",
                    field.scale.value,
                    field.grid.name,
                    first.scale.value,
                    first.grid.name,
                ),
                "Train on one kind of field",
            )
        if example.years_ahead > 0 and not self.setup.kind.looks_ahead:
            raise RefusalError("Its field was measured years after its inputs", "Train the task future on it")

    def complete_architecture(self) -> Architecture:
        self.architecture = replace(self.architecture, points=len(self.first_field.counted_db))
        return self.architecture

    @cached_property
    def measured_db(self) -> Floats:
        return self._by_example(np.array([e.field.counted_db for e in self.examples if e.field]))

    @cached_property
    def measured_ms_db(self) -> Floats:
        return self.measured_db.mean(axis=1)

    @cached_property
    def targets_db(self) -> Tensor:
        return torch.tensor(self.training_targets_db(), dtype=torch.float32)

    def training_targets_db(self) -> Floats:
        return self._by_example(
            time_averaged_targets([e for e in self.examples if e.field], self.setup.other_tests)
        )

    @cached_property
    def normal_ms_db(self) -> float:
        """The normal mean sensitivity at the cohort's typical age. Estimates' deviations count from it."""
        ages_years = describe_data(self.examples, "").ages_years
        return normal_ms_db(self.first_field, ages_years and ages_years[1])

    def severity_weights(self, targets_db: Tensor) -> Tensor:
        """Severe eyes weigh more: missing their loss is the error that harms."""
        return torch.where(targets_db.mean(dim=1) < SEVERE_MS_DB, self.recipe.severe_weight, 1.0)

    def target(self, rows: Indices) -> FieldTarget:
        first = self.first_field
        median_db = np.nanmedian(self.measured_db[rows], axis=0).round(2).tolist()
        return FieldTarget(pattern=first.grid.name, scale=first.scale, median_db=median_db)

    def years_reached(self, years_of: Callable[[Ex], float]) -> float:
        """The most that twenty patients reach, or half of a small cohort, rounded down to a tenth."""
        most: dict[str, float] = defaultdict(float)
        for example in self.examples:
            most[example.patient] = max(most[example.patient], years_of(example))
        enough = min(_MIN_PATIENTS_AT_LIMIT, (len(most) + 1) // 2)
        return float(np.floor(sorted(most.values())[-enough] * 10) / 10)

    def error(self, rows: Indices, answers: Answers) -> float:
        return float(np.nanmean(np.abs(answers["raw_db"] - self.measured_db[rows])))

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        examples, everyone = [self.examples[row] for row in rows], np.arange(len(self.examples))
        folds = np.array([example.fold for example in examples])
        all_folds = np.array([example.fold for example in self.examples])
        years = np.array([example.years_ahead for example in examples])
        grid, novelty = self.first_field.grid, answers["novelty"]
        held_out = HeldOutFields(
            answers["raw_db"],
            self.measured_db[rows],
            years,
            novelty,
            grid,
            self.measured_ms_db[rows],
            self.is_weak,
        )
        medians_db = {fold: self.target(everyone[all_folds != fold]).median_db for fold in set(folds)}
        calibrated = cross_calibrated(held_out, folds) | {
            "baseline_db": np.array([medians_db[f] for f in folds]),
            "normal_ms_db": np.full(len(rows), self.normal_ms_db),
        }
        entries = {"target": self.target(everyone), "calibration": fit_calibration(held_out)}
        return Assessment(calibrated, entries | self.input_entries(), healthy_eye_limits(self.examples))

    @abstractmethod
    def input_entries(self) -> dict[str, Any]:
        """The card's `inputs`, with their ranges and categories."""
