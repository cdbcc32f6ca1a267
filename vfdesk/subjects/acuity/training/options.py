"""What a user may choose of an acuity network. Importing this loads no torch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from vfdesk.errors import RefusalError
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.training.recipe import IMAGENET, RANDOM, AcuityRecipe, Recipe
from vfdesk.phrases import phrase
from vfdesk.subjects.acuity.card import ACUITY_SIDES_PX, FRAME_FUSIONS, FUSIONS, TINY
from vfdesk.subjects.acuity.results import INPUTS

_LARGE_PX = 224


@dataclass(frozen=True, slots=True)
class AcuityOptions:
    inputs: tuple[str, ...] = ()
    fusion: str | None = None
    frame_fusion: str | None = None
    side_px: int | None = None

    @property
    def arguments(self) -> dict[str, object]:
        """As `vfdesk train` names them; None for a default."""
        return {
            "inputs": ",".join(self.inputs) or None,
            "fusion": self.fusion,
            "frame-fusion": self.frame_fusion,
            "side-px": self.side_px,
        }

    def applied_to(self, recipe: Recipe) -> Recipe:
        if not isinstance(recipe, AcuityRecipe):
            if given := [name for name, value in self.arguments.items() if value]:
                raise RefusalError(phrase("Only the task acuity takes --{}", given[0]), "Leave it out")
            return recipe
        recipe = replace(
            recipe,
            inputs=tuple(_one_of("input", name, INPUTS) for name in self.inputs),
            fusion=_one_of("fusion", self.fusion or recipe.fusion, FUSIONS),
            frame_fusion=_one_of("fusion of frames", self.frame_fusion or recipe.frame_fusion, FRAME_FUSIONS),
            side_px=self.side_px or ACUITY_SIDES_PX[recipe.backbone],
        )
        if recipe.backbone == TINY:  # it starts from nothing, so it must move faster
            return replace(recipe, batch_size=16, peak_rate=5e-3, encoder_peak_rate=5e-3)
        return replace(recipe, batch_size=4) if recipe.side_px >= _LARGE_PX else recipe


def suited_to_start(recipe: Recipe, start_from: Sequence[str], backbone: str | None) -> Recipe:
    """Unless a backbone is named, it is one that the starting weights fit."""
    if backbone == TINY and IMAGENET in start_from:
        raise RefusalError(
            phrase("The backbone {} has no ImageNet weights", TINY), "Leave one of the two out"
        )
    if backbone is not None:
        return recipe
    models = (find_bundle(name) for name in start_from if name not in (IMAGENET, RANDOM))
    fitting = [own for model in models if (own := model.card.architecture.backbone) in ACUITY_SIDES_PX]
    if fitting or IMAGENET in start_from:
        return replace(recipe, backbone=next(iter(fitting or ACUITY_SIDES_PX)))
    return recipe


def _one_of(what: str, name: str, choices: Collection[str]) -> str:
    if name.lower() not in choices:
        raise RefusalError(
            phrase("There is no {} named {}", what, name), phrase("Choose one of {}", ", ".join(choices))
        )
    return name.lower()
