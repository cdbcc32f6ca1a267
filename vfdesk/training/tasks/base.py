"""The contract between a task and the trainer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected
from vfdesk.networks.architecture import Architecture
from vfdesk.networks.network import Network
from vfdesk.perimetry.grids import Indices
from vfdesk.training.cohort import Example
from vfdesk.training.held_out import Answers
from vfdesk.training.progress import Progress, Report
from vfdesk.training.recipe import Recipe


@dataclass(frozen=True, slots=True)
class Assessment:
    answers: Answers  # as users would have got them
    card_entries: dict[str, Any]


class Task(ABC):
    """Holds a cohort's inputs and targets. The trainer names examples by their place in `examples`."""

    def __init__(self, architecture: Architecture, recipe: Recipe, device: str) -> None:
        self.architecture, self.recipe, self.device = architecture, recipe, device
        self.examples: list[Example] = []

    def load(self, examples: Sequence[Example], report: Report) -> list[Rejected]:
        rejected = []
        for done, example in enumerate(examples, start=1):
            try:
                self.take(example)
                self.examples.append(example)
            except RefusalError as error:
                rejected.append(example.rejected(error))
            report(Progress("Reading photographs", done, len(examples)))
        return rejected

    @abstractmethod
    def take(self, example: Example) -> None:
        """Prepares one example, or refuses it and keeps nothing of it."""

    def complete_architecture(self) -> Architecture:
        """With whatever only the loaded cohort can tell."""
        return self.architecture

    def begin(self, network: Network, rows: Indices, inherited: set[str]) -> None:  # noqa: B027
        """Before the first step. `inherited` names the parts that came from another model."""

    @abstractmethod
    def loss(self, network: Network, rows: Indices) -> Tensor: ...

    def finish(self, network: Network, rows: Indices) -> None:  # noqa: B027
        """After the last step."""

    @abstractmethod
    def answer(self, network: Network, rows: Indices) -> Answers: ...

    @abstractmethod
    def error(self, rows: Indices, answers: Answers) -> float:
        """One number for the live curve."""

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        """From every fold's held-out answers."""
        return Assessment(answers, {"inputs": ["image"]})


def in_batches(rows: Indices, size: int = 16) -> list[Indices]:
    return np.array_split(rows, -(-len(rows) // size))
