"""`rnfl`: a field from RNFL quadrants. `policy` trains the same sub-model as its first stage."""

from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from vfdesk.errors import RefusalError
from vfdesk.exams.scan import RNFL_INPUTS
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.card import OCT_DEVICE
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training.field_task import MeasuredTask
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.task import Assessment, huber
from vfdesk.perimetry.grids import Floats, Indices
from vfdesk.subjects.oct.inference.rnfl_model import (
    RNFL_YEARS,
    UM_PER_UNIT,
    rnfl_field_db,
    rnfl_numbers,
    thicknesses_um,
)
from vfdesk.subjects.oct.network.rnfl_policy import RNFL_MEMBERS, RnflHead
from vfdesk.subjects.oct.training.cohort import PolicyExample, RnflExample

_JITTER_UM = 4.0  # about what two scans, or two devices, differ by
_MD_ONLY_WEIGHT = 8.0  # such an eye has one row, where one with fields has several
_SAME_VISIT_YEARS = 0.25

WithRnfl = TypeVar("WithRnfl", RnflExample, PolicyExample)


class RnflTask(MeasuredTask[WithRnfl]):
    """The network is monotone: a thinner quadrant never gives a better point."""

    is_weak = True

    def take(self, example: WithRnfl) -> None:
        if example.field or example.humphrey_md_db is None:
            self.check_field(example)
        example.dated.rnfl.check_consistent()

    @cached_property
    def numbers(self) -> Tensor:
        rows = [rnfl_numbers(thicknesses_um(e.dated.rnfl), None) for e in self.examples]
        return torch.from_numpy(np.stack(rows))

    @cached_property
    def measured_ms_db(self) -> Floats:
        md_db = np.array([example.humphrey_md_db for example in self.examples], dtype=float)
        return np.where(self.has_field, self.measured_db.mean(axis=1), md_db + self.normal_ms_db)

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        head = network["rnfl"]
        assert isinstance(head, RnflHead)
        if "rnfl" not in self.sources():
            head.median_db.copy_(torch.tensor(self.target(rows).median_db))
            head.spread_over_thicknesses()
        patients = sorted({self.examples[row].patient for row in rows})
        members = {patient: rank % RNFL_MEMBERS for rank, patient in enumerate(patients)}
        # For each example, the member that never learns from its patient.
        self.held_out_member = torch.tensor([members.get(example.patient, 0) for example in self.examples])

    def loss(self, network: Network, rows: Indices) -> Tensor:
        self.finish(network, rows)
        numbers, jitter = self.numbers[rows], torch.randn(len(rows), 4) * _JITTER_UM / UM_PER_UNIT
        numbers[:, :5] += torch.cat([jitter.mean(dim=1, keepdim=True), jitter], dim=1)
        fields_db = network["rnfl"](numbers.to(self.device))
        targets_db, has_field = self.targets_db[rows].nan_to_num(), torch.from_numpy(self.has_field[rows])
        by_point = huber(fields_db - targets_db[:, None].to(self.device)).mean(dim=2)
        ms_db = torch.from_numpy(self.measured_ms_db[rows])
        by_md = huber(fields_db.mean(dim=2) - ms_db[:, None].to(fields_db))
        errors = torch.where(has_field[:, None].to(self.device), by_point, by_md)
        weights = torch.where(has_field, self.severity_weights(targets_db), _MD_ONLY_WEIGHT)
        learns = torch.arange(RNFL_MEMBERS) != self.held_out_member[rows, None]
        return (errors * (learns * weights[:, None]).to(self.device)).mean()

    def finish(self, network: Network, rows: Indices) -> None:
        head = network["rnfl"]
        assert isinstance(head, RnflHead)
        head.make_monotone()

    def complete_architecture(self) -> Architecture:
        if not self.has_field.all() and np.isnan(self.normal_ms_db):
            raise RefusalError(
                "A row with only an MD needs normal values for the cohort's kind of field, and ages",
                "Give the ages, or leave such rows out",
            )
        return super().complete_architecture()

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
        # No layer is too thin for a monotone network. One thicker than any it saw may be swollen.
        ranges = dict.fromkeys(RNFL_INPUTS, (0.0, -(-values_um.max() // 10) * 10))
        devices = sorted({example.dated.rnfl.device for example in self.examples} - {""})
        return {
            "inputs": list(ranges),
            "input_ranges": ranges | {RNFL_YEARS: (0.0, self._oldest_years())},
            "input_categories": {OCT_DEVICE: devices},
        }

    def _oldest_years(self) -> float:
        return max(_SAME_VISIT_YEARS, self.years_reached(lambda example: example.dated.years_old))
