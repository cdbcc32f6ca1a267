"""`rnfl`: a field from RNFL quadrants and age. `policy` trains the same sub-model as its first stage."""

from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vfdesk.inference.card import OCT_DEVICE
from vfdesk.inference.policy.rnfl_model import (
    RNFL_INPUTS,
    RNFL_YEARS,
    UM_PER_UNIT,
    rnfl_field_db,
    rnfl_numbers,
    thicknesses_um,
)
from vfdesk.inference.torch_backend import TorchBackend
from vfdesk.networks.network import Network
from vfdesk.networks.rnfl_policy import RNFL_MEMBERS, RnflHead
from vfdesk.perimetry.grids import Indices
from vfdesk.training.augment import chance
from vfdesk.training.held_out import Answers
from vfdesk.training.policy.examples import PolicyExample, RnflExample
from vfdesk.training.tasks.base import Assessment
from vfdesk.training.tasks.measured import MeasuredTask

_JITTER_UM = 4.0  # about what two scans, or two devices, differ by
_HIDDEN_AGE_SHARE = 0.25
_SAME_VISIT_YEARS = 0.25

WithRnfl = TypeVar("WithRnfl", RnflExample, PolicyExample)


class RnflTask(MeasuredTask[WithRnfl]):
    def take(self, example: WithRnfl) -> None:
        self.check_field(example)
        example.dated.rnfl.check_consistent()

    @cached_property
    def numbers(self) -> Tensor:
        rows = [rnfl_numbers(thicknesses_um(e.dated.rnfl), e.history.age_years) for e in self.examples]
        return torch.from_numpy(np.stack(rows))

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        head = network["rnfl"]
        assert isinstance(head, RnflHead)
        if "rnfl" not in self.sources():
            head.median_db.copy_(torch.tensor(self.target(rows).median_db))
        patients = sorted({self.examples[row].patient for row in rows})
        members = {patient: rank % RNFL_MEMBERS for rank, patient in enumerate(patients)}
        # For each example, the member that never learns from its patient.
        self.stranger = torch.tensor([members.get(example.patient, 0) for example in self.examples])

    def loss(self, network: Network, rows: Indices) -> Tensor:
        numbers, jitter = self.with_ages_hidden(rows), torch.randn(len(rows), 4) * _JITTER_UM / UM_PER_UNIT
        numbers[:, :5] += torch.cat([jitter.mean(dim=1, keepdim=True), jitter], dim=1)
        fields_db = network["rnfl"](numbers.to(self.device))
        targets_db = self.targets_db[rows, None].to(self.device).expand_as(fields_db)
        errors = functional.smooth_l1_loss(fields_db, targets_db, reduction="none").mean(dim=2)
        learns = torch.arange(RNFL_MEMBERS) != self.stranger[rows, None]
        return (errors * (learns * self.severity_weights(rows)[:, None]).to(self.device)).mean()

    def with_ages_hidden(self, rows: Indices) -> Tensor:
        """So that it can do without an age that is missing or out of its range."""
        numbers = self.numbers[rows]
        numbers[chance(len(rows), _HIDDEN_AGE_SHARE), 5:] = 0
        return numbers

    def answer(self, network: Network, rows: Indices) -> Answers:
        raw_db = rnfl_field_db(TorchBackend(network), self.numbers[rows].numpy())
        return {"raw_db": raw_db, "novelty": np.ones(len(rows))}

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        assessment: Assessment = super().assess(rows, answers)
        oldest_years = self._oldest_years()
        limits = [*assessment.limits, "Four quadrants cannot place a defect, or show a small one."]
        if oldest_years > _SAME_VISIT_YEARS:
            limits.append(
                "It learned from RNFL values paired with fields of the same and of later visits, and does "
                f"not know their age. They miss any later loss, and are unused past {oldest_years:g} years."
            )
        return replace(assessment, limits=limits)

    def input_entries(self) -> dict[str, Any]:
        values_um = np.array([thicknesses_um(example.dated.rnfl) for example in self.examples])
        # Out to the next ten, as a new eye often passes a few hundred others by a micrometre or two.
        ends_um = zip(values_um.min(axis=0) // 10 * 10, -(-values_um.max(axis=0) // 10) * 10, strict=True)
        ranges = dict(zip(RNFL_INPUTS, ends_um, strict=True))
        if ages := [age for example in self.examples if (age := example.history.age_years) is not None]:
            ranges["age"] = (min(ages), max(ages))
        devices = sorted({example.dated.rnfl.device for example in self.examples} - {""})
        return {
            "inputs": list(ranges),
            "input_ranges": ranges | {RNFL_YEARS: (0.0, self._oldest_years())},
            "input_categories": {OCT_DEVICE: devices},
        }

    def _oldest_years(self) -> float:
        return max(_SAME_VISIT_YEARS, self.years_reached(lambda example: example.dated.years_old))
