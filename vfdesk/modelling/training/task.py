"""The contract between a task and the trainer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic

import numpy as np
import torch
from torch import Tensor

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.model_kind import ModelKind
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.cohort import Ex
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.image_store import StoreFailedError
from vfdesk.modelling.training.progress import READING, Progress, Report
from vfdesk.modelling.training.recipe import Recipe, TaskSpec
from vfdesk.perimetry.grids import Indices
from vfdesk.phrases import phrase

MOST_ROWS_IN_MEMORY = 2048  # of an encoder's features, which take 36 kB a photograph for `ensemble`

Sources = dict[str, tuple[Bundle, str]]  # for a part: the bundle, and the part of it, to start from


@dataclass(frozen=True, slots=True)
class TrainingSetup:
    kind: ModelKind
    spec: TaskSpec
    recipe: Recipe
    device: str
    start: Sequence[Bundle]
    other_tests: Sequence[Reading[FieldTest]]


@dataclass(frozen=True, slots=True)
class Assessment:
    answers: Answers  # as users would have got them
    card_entries: dict[str, Any]
    limits: Sequence[str] = ()
    evidence: Evidence = Evidence.CLINICAL  # the most that the card may claim
    tables: dict[str, Answers] = field(default_factory=dict)  # further safetensors files of the bundle


@dataclass(frozen=True, slots=True)
class TrainingStage:
    """The recipe's epochs on one loss. Parts that it does not name stay as they are."""

    loss: Callable[[Network, Indices], Tensor]
    parts: Sequence[str] | None = None  # None names them all


class Task(ABC, Generic[Ex]):
    """Holds a cohort's inputs and targets. The trainer names examples by their place in `examples`."""

    def __init__(self, setup: TrainingSetup) -> None:
        self.setup, self.recipe, self.device = setup, setup.recipe, setup.device
        self.architecture = Architecture(setup.kind.name, setup.recipe.backbone, setup.spec.views)
        self.examples: list[Ex] = []

    def load(self, examples: Sequence[Ex], report: Report) -> list[Rejected]:
        rejected = []
        for done, example in enumerate(examples, start=1):
            try:
                self.take(example)
                self.examples.append(example)
            except StoreFailedError:
                raise
            except RefusalError as error:
                rejected.append(example.rejected(error))
            report(Progress(READING, done, len(examples)))
        return rejected

    @abstractmethod
    def take(self, example: Ex) -> None:
        """Prepares one example, or refuses it and keeps nothing of it. Images go in an `ImageStore`."""

    def complete_architecture(self) -> Architecture:
        """The architecture, with whatever only the loaded cohort can tell."""
        return self.architecture

    def sources(self) -> Sources:
        for bundle in self.setup.start:
            if bundle.card.architecture != self.architecture:
                raise unlike_network(bundle)
        return {part: (bundle, part) for bundle in self.setup.start for part in bundle.parts}

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        """Is called before the first step on those rows. The final model has no fold."""

    def epoch_rows(self, rows: Indices, epoch: int) -> Indices:
        """Which of the training rows that epoch, counted from 0, goes through."""
        return rows

    @abstractmethod
    def loss(self, network: Network, rows: Indices) -> Tensor: ...

    def stages(self) -> list[TrainingStage]:
        """Each network goes through all of them, in order."""
        return [TrainingStage(self.loss)]

    def finish(self, network: Network, rows: Indices) -> None:
        """Is called after the last step."""

    @abstractmethod
    def answer(self, network: Network, rows: Indices) -> Answers: ...

    @abstractmethod
    def error(self, rows: Indices, answers: Answers) -> float:
        """One number for the live curve."""

    def curve_error(self, network: Network, rows: Indices) -> float:
        return self.error(rows, self.answer(network, rows))

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        """Fits the calibration and the card's own entries on every fold's held-out answers."""
        return Assessment(answers, {"inputs": ["image"]})


def unlike_network(bundle: Bundle) -> RefusalError:
    return RefusalError(
        phrase("The model {} has another kind of network than the one to be trained", bundle.card.name),
        "Start from a model of the same task and backbone, or leave --start-from out",
    )


def sampled(rows: Indices) -> Indices:
    """Takes rows evenly through a cohort whose features would not all fit in memory."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS_IN_MEMORY)).round().astype(int)]


def in_batches(rows: Indices, size: int = 16) -> list[Indices]:
    return np.array_split(rows, -(-len(rows) // size))


def pinball(residuals: Tensor, level: float) -> Tensor:
    """The quantile loss, which is least where that share of the residuals is negative."""
    return torch.maximum(level * residuals, (level - 1) * residuals)


def huber(errors: Tensor) -> Tensor:
    return torch.nn.functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="none")
