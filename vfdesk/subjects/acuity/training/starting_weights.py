"""Which of another model's parts an acuity network can start from."""

from collections.abc import Sequence

from vfdesk.errors import RefusalError
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.task import Sources
from vfdesk.phrases import phrase
from vfdesk.subjects.acuity.card import is_volume
from vfdesk.subjects.photo.card import FIELD


def acuity_sources(own: Architecture, bundles: Sequence[Bundle]) -> Sources:
    """Takes all of a model with the same architecture, or else the encoders of any model that fit."""
    sources: Sources = {}
    for bundle in bundles:
        other = bundle.card.architecture
        if other == own:
            sources |= {part: (bundle, part) for part in bundle.parts}
            continue
        found = {
            f"encoder-{view.name}": (bundle, f"encoder-{like.name}")
            for view in own.views
            for like in reversed(other.views)
            if (other.kind == FIELD or (other.kind == own.kind and like.name == view.name))
            and other.backbone_of(like) == own.backbone
            and is_volume(other, like.name) == is_volume(own, view.name)
        }
        if not found:
            raise RefusalError(
                phrase("The model {} has no encoder that fits this network", bundle.card.name),
                "Give its backbone too, or start from imagenet or random",
            )
        sources |= found
    return sources
