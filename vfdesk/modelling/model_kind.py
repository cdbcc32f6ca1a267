"""The one definition of a kind of model. Each subject lists its own as `KINDS` in its `card` module."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module

from vfdesk.declarations import SUBJECTS, Option
from vfdesk.errors import RefusalError
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.card import Card, FieldCard
from vfdesk.modelling.training.recipe import TaskSpec
from vfdesk.phrases import phrase


@dataclass(frozen=True, slots=True)
class FirstTraining:
    """What a clinic needs to train a kind whose released model serves only simulated patients."""

    records: str
    patients: int


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class ModelKind:
    """Code is named as `module:name`, so that opening a model imports neither torch nor Qt."""

    name: str  # a card's `architecture.kind`
    card: type[Card]  # also gives each model's duty
    tasks: Mapping[str, TaskSpec]  # by the name that `vfdesk train` takes
    family: str  # a `Family`, which reads cohort tables, and scores and compares models
    wording: str  # a `FigureWording`

    network: str = ""  # takes an `Architecture` and whether to fetch ImageNet weights; gives the `Parts`
    training_task: str = ""  # a `Task`, which the one trainer runs
    builder: str = ""  # for a kind without a network: a function that takes the place of `trainer.train`
    backbones: Sequence[str] = ()  # those that a user may choose from
    builds_on: str = ""  # the kind of finished model that this one adds a head to
    fits_start: Callable[[TaskSpec, Architecture], bool] | None = (
        None  # replaces the rule of `can_start_from`
    )

    options: Sequence[Option] = ()  # its own options of `vfdesk train`
    adapt_recipe: str = ""  # takes a `TrainingRequest` and its `Recipe`; gives the recipe with those options
    form_rows: str = ""  # gives an `OptionRow` for each of those options that the training form has

    library_cohort: str = ""  # takes the library, a `Pairing` and a `Report`; gives a `Cohort`
    looks_ahead: bool = False  # its inputs are paired with fields that were measured years later
    plots: str = ""  # takes an `Evaluation` and its metrics; gives plots by name. Fields have theirs already
    explanation_check: str = ""  # takes a bundle, examples, the device and a `Report`; gives its figures
    first_training: FirstTraining | None = None

    @property
    def has_network(self) -> bool:
        return bool(self.network)

    @property
    def estimates_field(self) -> bool:
        return issubclass(self.card, FieldCard)

    def can_start_from(self, spec: TaskSpec, other: Architecture) -> bool:
        """Whether training that task can start from the weights of a model with that architecture."""
        if self.fits_start:
            return self.fits_start(spec, other)
        return self.has_network and other.kind == (self.builds_on or self.name)


def model_kinds() -> Iterator[ModelKind]:
    """Imports each subject's `card` only when it is reached, so that a search stops early."""
    for subject in SUBJECTS:
        yield from import_module(f"vfdesk.subjects.{subject}.card").KINDS


def find_kind(name: str) -> ModelKind | None:
    return next((kind for kind in model_kinds() if kind.name == name), None)


def kind_named(name: str) -> ModelKind:
    if (kind := find_kind(name)) is None:
        raise RefusalError(phrase("This vfdesk has no kind of model named {}", name), "Upgrade vfdesk")
    return kind


def task_names() -> list[str]:
    return [task for kind in model_kinds() for task in kind.tasks]


def kind_of_task(task: str) -> ModelKind:
    for kind in model_kinds():
        if task in kind.tasks:
            return kind
    raise RefusalError(
        phrase("There is no task named {}", task), phrase("Choose one of {}", ", ".join(task_names()))
    )
