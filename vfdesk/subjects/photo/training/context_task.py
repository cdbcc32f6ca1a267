"""MEDL and LEDL: heads that correct a finished image model's field, given the history or the years ahead."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vfdesk.errors import RefusalError
from vfdesk.exams.history import ITEM_LABELS, MEASUREMENTS
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.backend import Array
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.augment import chance
from vfdesk.modelling.training.image_store import ImageStore
from vfdesk.modelling.training.task import MOST_ROWS_IN_MEMORY, TrainingSetup, in_batches
from vfdesk.perimetry.grids import Floats, Indices
from vfdesk.phrases import phrase
from vfdesk.subjects.photo.inference.forward import Halves
from vfdesk.subjects.photo.inference.history_input import HistoryInput, known_values
from vfdesk.subjects.photo.training.field_task import FieldTask

_MIN_PATIENTS_PER_ANSWER = 5
_HIDDEN_ITEM_SHARE = 0.3


class _ContextTask(FieldTask):
    """The image model stays as it is, so its features are worked out once for each fold."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        self.build_on_photograph_model()

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        kind = self.architecture.kind
        if set(network) - {kind} - set(self.sources()):
            raise RefusalError(
                "The model to start from estimates another kind of field than the cohort holds",
                phrase(
                    "Train the task ensemble or disc on this cohort first, and start {} from that model", kind
                ),
            )
        for name, part in network.items():
            part.requires_grad_(name == kind)
        forward, image_db = self.forward(network), []
        self._halves, self._tokens = ImageStore(), forward.tokens  # the store is by view and row
        for batch in in_batches(np.arange(len(self.examples)), MOST_ROWS_IN_MEMORY):
            image_db.append(forward.image_field(halves := super().halves(network, batch)))
            for view, place in product(halves, range(len(batch))):
                self._halves[view, batch[place]] = halves[view][:, place]
        self._image_db = torch.tensor(np.concatenate(image_db), dtype=torch.float32)

    def halves(self, network: Network, rows: Indices) -> Halves:
        return {
            view.name: self._halves.stack((view.name, row) for row in rows).swapaxes(0, 1)
            for view in self.architecture.views
        }

    def loss(self, network: Network, rows: Indices) -> Tensor:
        turned = chance(len(rows), 0.5)
        both_ways = torch.from_numpy(self._tokens(self.halves(network, rows)))
        tokens = both_ways[turned.long(), torch.arange(len(rows))].to(self.device)
        correction_db = network[self.architecture.kind](tokens, self.training_context(rows).to(self.device))
        image_db, targets_db = (self.oriented(db[rows], turned) for db in (self._image_db, self.targets_db))
        return self.field_loss(image_db.to(self.device) + correction_db, targets_db, rows)

    def training_context(self, rows: Indices) -> Tensor:
        return torch.tensor(self.context(rows))

    def finish(self, network: Network, rows: Indices) -> None:
        return


class HistoryTask(_ContextTask):
    def complete_architecture(self) -> Architecture:
        if not self._input.ranges and not self._input.categories:
            raise RefusalError(
                phrase(
                    "No history item has two answers that {} patients each have given",
                    _MIN_PATIENTS_PER_ANSWER,
                ),
                "Add columns such as age, sex and iop",
            )
        self.architecture = replace(self.architecture, history_items=tuple(ITEM_LABELS))
        return super().complete_architecture()

    @cached_property
    def _input(self) -> HistoryInput:
        """Encodes only the items that enough patients answered. Every other item stays unused."""
        patients: dict[str, dict[Any, set[str]]] = defaultdict(lambda: defaultdict(set))
        for example in self.examples:
            for key, value in known_values(example.history).items():
                patients[key][value].add(example.patient)
        ranges, categories = {}, {}
        for key, by_value in patients.items():
            common = sorted(value for value, who in by_value.items() if len(who) >= _MIN_PATIENTS_PER_ANSWER)
            answered = len(set().union(*by_value.values()))
            if key not in MEASUREMENTS and len(common) > 1:
                categories[key] = common
            elif key in MEASUREMENTS and len(by_value) > 1 and answered >= 2 * _MIN_PATIENTS_PER_ANSWER:
                ranges[key] = (min(by_value), max(by_value))
        return HistoryInput(tuple(ITEM_LABELS), ranges, categories)

    def context(self, rows: Indices) -> Array:
        return np.stack([self._input.encode(self.examples[row].history) for row in rows])

    def training_context(self, rows: Indices) -> Tensor:
        """Items are hidden at random, as a form is seldom complete."""
        tokens = super().training_context(rows)
        return tokens * (torch.rand(*tokens.shape[:2], 1) > _HIDDEN_ITEM_SHARE)

    def input_entries(self) -> dict[str, Any]:
        ranges, categories = self._input.ranges, self._input.categories
        used = [key for key in ITEM_LABELS if key in ranges or key in categories]
        inputs = [*super().input_entries()["inputs"], *used]
        return {"inputs": inputs, "input_ranges": ranges, "input_categories": categories}


class FutureTask(_ContextTask):
    def complete_architecture(self) -> Architecture:
        if self._horizon_years == 0:
            raise RefusalError(
                "Too few patients have a field that was measured after their photograph",
                "Give each pair's interval in a column named years",
            )
        return super().complete_architecture()

    @cached_property
    def _horizon_years(self) -> float:
        return self.years_reached(lambda example: example.years_ahead)

    def training_targets_db(self) -> Floats:
        # Averaging over time would erase the very change that is to be learned.
        return self.measured_db

    def context(self, rows: Indices) -> Array:
        return np.array([[self.examples[row].years_ahead] for row in rows], dtype=np.float32)

    def input_entries(self) -> dict[str, Any]:
        inputs = [*super().input_entries()["inputs"], "years"]
        return {"inputs": inputs, "input_ranges": {"years": (0.0, self._horizon_years)}}
