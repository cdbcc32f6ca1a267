"""The contract between a family of tasks and everything that trains or scores them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.reading import Reading
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Cohort, Example
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.recipe import RANDOM, Recipe, TaskSpec

if TYPE_CHECKING:
    from vfdesk.modelling.training.task import Task

Ex = TypeVar("Ex", bound=Example)


@dataclass(frozen=True, slots=True)
class Setup:
    spec: TaskSpec
    recipe: Recipe
    device: str
    start: Sequence[Bundle]
    other_tests: Sequence[Reading[FieldTest]]


class Family(ABC, Generic[Ex]):
    """Tasks with the same cohort table and the same figures. Only `task` may load torch."""

    @abstractmethod
    def read_cohort(self, path: Path, fields: Path | None) -> Cohort: ...

    def default_start(self, spec: TaskSpec, recipe: Recipe, examples: Sequence[Ex]) -> tuple[str, ...]:
        return (RANDOM,)

    @abstractmethod
    def task(self, setup: Setup) -> "Task[Ex]": ...

    @abstractmethod
    def live_answers(self, bundle: Bundle, device: str) -> Callable[[Ex], Answers]:
        """By the path that users take, in the form of the bundle's held-out answers."""

    def check_scorable(self, bundle: Bundle, example: Ex) -> None:
        """Refuses an example whose target is not what the bundle estimates."""

    @abstractmethod
    def score(self, examples: Sequence[Ex], answers: Answers) -> dict[str, Any]:
        """With a trivial predictor's figures and name under `baseline`."""
