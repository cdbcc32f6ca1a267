"""What training and evaluation ask of a kind of model, apart from its network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Generic

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.model_kind import ModelKind, kind_named
from vfdesk.modelling.training.cohort import Cohort, Ex, Example
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.progress import Report
from vfdesk.modelling.training.recipe import RANDOM, Recipe, TaskSpec

# Takes the examples, one model's answers to them, and another model's answers by example.
PairedDifference = Callable[[Sequence[Ex], Answers, Mapping[Example, Answers]], dict[str, Any]]


class Family(ABC, Generic[Ex]):
    """Serves the kinds of model that have the same cohort table and the same figures. It loads no torch."""

    def __init__(self, kind: ModelKind) -> None:
        self.kind = kind

    @abstractmethod
    def read_cohort(
        self, path: Path, fields: Path | None, report: Report, limits: ReliabilityLimits
    ) -> Cohort:
        """Reads a cohort table. `fields` is a field table with more tests of the same eyes."""

    def default_start(self, spec: TaskSpec, recipe: Recipe, examples: Sequence[Ex]) -> tuple[str, ...]:
        """What training starts from where the user names nothing."""
        return (RANDOM,)

    @abstractmethod
    def live_answers(self, bundle: Bundle, device: str) -> Callable[[Ex], Answers]:
        """Gives a function that runs the model as users do, and answers in the form of held-out answers."""

    def check_scorable(self, bundle: Bundle, example: Ex) -> None:
        """Refuses an example whose target is not what the bundle estimates."""

    @abstractmethod
    def score(self, examples: Sequence[Ex], answers: Answers) -> dict[str, Any]:
        """The model's figures, with a trivial predictor's figures and name under `baseline`."""

    def paired_difference(self) -> PairedDifference[Ex] | None:
        """How two models of a kind that estimates no field are compared. None sets them side by side."""
        return None


@cache
def family_of(kind_name: str) -> Family[Any]:
    kind = kind_named(kind_name)
    return resolve_name(kind.family)(kind)
