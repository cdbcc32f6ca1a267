"""What a user asks the trainer for. Importing this loads no torch."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from vfdesk.edition import require_full_edition
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.model_kind import ModelKind, kind_of_task
from vfdesk.modelling.training.recipe import Recipe, TaskSpec
from vfdesk.phrases import phrase


def require_training() -> None:
    require_full_edition("Training a network")


def one_of(what: str, name: str, choices: Collection[str]) -> str:
    """Returns the name, or refuses it with a list of the choices."""
    if name not in choices:
        raise RefusalError(
            phrase("There is no {} named {}", what, name), phrase("Choose one of {}", ", ".join(choices))
        )
    return name


@dataclass(frozen=True, slots=True)
class TrainingRequest:
    task: str
    out: Path
    start_from: tuple[str, ...] = ()
    backbone: str | None = None
    epochs: int | None = None
    seed: int = 0
    device: str = "auto"
    name: str | None = None
    version: str | None = None
    evidence: Evidence = Evidence.CLINICAL
    credit: str = ""
    limits: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # those of the kind's own that were given

    @property
    def kind(self) -> ModelKind:
        return kind_of_task(self.task)

    @property
    def spec(self) -> TaskSpec:
        return self.kind.tasks[self.task]

    @property
    def recipe(self) -> Recipe:
        """The task's recipe with the user's choices. A choice that the task does not offer is refused."""
        kind, recipe = self.kind, replace(self.spec.recipe, seed=self.seed)
        if foreign := sorted(self.options.keys() - {option.name for option in kind.options}):
            raise RefusalError(
                phrase("The task {} does not take --{}", self.task, foreign[0].replace("_", "-")),
                "Leave it out",
            )
        if self.epochs is not None:
            recipe = replace(recipe, epochs=self.epochs)
        if self.backbone is not None:
            if not kind.backbones:
                raise RefusalError(
                    phrase("The task {} has no choice of backbone", self.task), "Leave --backbone out"
                )
            recipe = replace(recipe, backbone=one_of("backbone", self.backbone, kind.backbones))
        if self.backbone == "linear":
            # Thousands of raw pixels share the work of a few hundred features, so each must move less.
            recipe = replace(recipe, peak_rate=1e-4)
        return resolve_name(kind.adapt_recipe)(self, recipe) if kind.adapt_recipe else recipe
