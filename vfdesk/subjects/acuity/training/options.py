"""What a user may choose of an acuity network. Importing this loads no torch."""

from dataclasses import replace

from vfdesk.errors import RefusalError
from vfdesk.modelling.architecture import TINY
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.training.recipe import IMAGENET, RANDOM
from vfdesk.modelling.training.request import TrainingRequest, one_of
from vfdesk.phrases import phrase
from vfdesk.subjects.acuity.card import ACUITY_SIDES_PX, FRAME_FUSIONS, FUSIONS, AcuityRecipe
from vfdesk.subjects.acuity.results import INPUTS

_LARGE_PX = 224


def with_options(request: TrainingRequest, recipe: AcuityRecipe) -> AcuityRecipe:
    given, backbone = request.options, _backbone(request) or recipe.backbone
    inputs = given.get("inputs", "").lower().replace(",", " ").split()
    recipe = replace(
        recipe,
        backbone=backbone,
        inputs=tuple(one_of("input", name, INPUTS) for name in inputs),
        fusion=one_of("fusion", given.get("fusion", recipe.fusion).lower(), FUSIONS),
        frame_fusion=one_of(
            "fusion of frames", given.get("frame_fusion", recipe.frame_fusion).lower(), FRAME_FUSIONS
        ),
        side_px=given.get("side_px", ACUITY_SIDES_PX[backbone]),
    )
    if backbone == TINY:  # it starts from nothing, so it must move faster
        return replace(recipe, batch_size=16, peak_rate=5e-3, encoder_peak_rate=5e-3)
    return replace(recipe, batch_size=4) if recipe.side_px >= _LARGE_PX else recipe


def _backbone(request: TrainingRequest) -> str | None:
    """The backbone that is named, or else one that the starting weights fit."""
    from_imagenet = IMAGENET in request.start_from
    if request.backbone == TINY and from_imagenet:
        raise RefusalError(
            phrase("The backbone {} has no ImageNet weights", TINY), "Leave one of the two out"
        )
    if request.backbone is not None:
        return request.backbone
    models = (find_bundle(name) for name in request.start_from if name not in (IMAGENET, RANDOM))
    fitting = [own for model in models if (own := model.card.architecture.backbone) in ACUITY_SIDES_PX]
    return next(iter(fitting or ACUITY_SIDES_PX)) if fitting or from_imagenet else None
