"""What a user asks the trainer for. Importing this loads no torch."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from vfdesk.edition import require_full_edition
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.training.recipe import TASKS, VARIANTS, Recipe, ScreeningRecipe, TaskSpec
from vfdesk.phrases import phrase
from vfdesk.subjects.acuity.training.options import AcuityOptions, suited_to_start


def require_training() -> None:
    require_full_edition("Training a network")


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
    variant: str | None = None
    acuity: AcuityOptions = field(default_factory=AcuityOptions)

    @property
    def spec(self) -> TaskSpec:
        if self.task not in TASKS:
            raise RefusalError(
                phrase("There is no task named {}", self.task), phrase("Choose one of {}", ", ".join(TASKS))
            )
        return TASKS[self.task]

    @property
    def recipe(self) -> Recipe:
        recipe = self._common_recipe()
        if self.spec.kind == "acuity":
            recipe = suited_to_start(recipe, self.start_from, self.backbone)
        return self.acuity.applied_to(recipe)

    def _common_recipe(self) -> Recipe:
        recipe = replace(self.spec.recipe, seed=self.seed)
        if self.epochs is not None:
            recipe = replace(recipe, epochs=self.epochs)
        if self.variant is not None:
            if not isinstance(recipe, ScreeningRecipe) or self.variant not in VARIANTS:
                raise RefusalError(
                    phrase("The task {} has no variant named {}", self.task, self.variant),
                    phrase(
                        "Leave --variant out or, for a screening task, choose one of {}", ", ".join(VARIANTS)
                    ),
                )
            recipe = replace(recipe, variant=self.variant)
        if self.backbone is None:
            return recipe
        if not self.spec.backbones:
            raise RefusalError(
                phrase("The task {} has no choice of backbone", self.task), "Leave --backbone out"
            )
        if self.backbone not in self.spec.backbones:
            raise RefusalError(
                phrase("There is no backbone named {}", self.backbone),
                phrase("Choose one of {}", ", ".join(self.spec.backbones)),
            )
        # Thousands of raw pixels share the work of a few hundred features, so each must move less.
        return replace(
            recipe, backbone=self.backbone, peak_rate=1e-4 if self.backbone == "linear" else recipe.peak_rate
        )
