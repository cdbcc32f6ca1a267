"""The tasks and their default recipes. Importing this loads no torch."""

from dataclasses import dataclass, replace

from vfdesk.imaging.orientation import EYE_VIEW, UPRIGHT_VIEW
from vfdesk.imaging.outlines import OUTLINE_SPAN_BOXES
from vfdesk.imaging.views import View
from vfdesk.modelling.architecture import BACKBONES, Architecture, Kind
from vfdesk.subjects.acuity.card import ACUITY_SIDES_PX, AVERAGE, TINY
from vfdesk.subjects.oct.card import RING_SIDES_PX

# An eye under this mean sensitivity counts as severe in training, calibration and evaluation.
SEVERE_MS_DB = 15.0
MIN_TRAINING_PATIENTS = 10

IMAGENET, RANDOM = "imagenet", "random"  # what a run can start from, besides a model

# A disc-centred photograph holds the first three too, so one model serves every framing.
# None reaches half a box nasal of the disc, where the edge of some framings lies.
DISC = View("disc", 128, 1.05, temporal_shift_boxes=0.04, circular=True)
SURROUND = View("surround", 160, 1.25, temporal_shift_boxes=0.14, circular=True)
ARCADES = View("arcades", 160, 1.48, temporal_shift_boxes=0.26, flattened=True, circular=True)
PHOTO = View("photo", 192, None, circular=True)
CONTOURS = replace(DISC, name="contours", outlined=True)
OUTLINES = View("outlines", 96, OUTLINE_SPAN_BOXES)


@dataclass(frozen=True, slots=True)
class Recipe:
    epochs: int = 12
    batch_size: int = 16
    peak_rate: float = 1e-3
    encoder_peak_rate: float = 3e-4
    weight_decay: float = 0.05
    severe_weight: float = 3.0
    backbone: str = "convnext-atto"
    seed: int = 0


# Whose answers a screening model learns from.
VARIANTS = ("synthesised", "real", "both")


@dataclass(frozen=True, slots=True)
class ScreeningRecipe(Recipe):
    batch_size: int = 128
    peak_rate: float = 6e-3
    backbone: str = ""
    variant: str = VARIANTS[0]
    neighbour_share: float = 0.2  # of synthesised answers that come from the eye's neighbouring test
    most_wrong_share: float = 0.1


@dataclass(frozen=True, slots=True)
class AcuityRecipe(Recipe):
    epochs: int = 15
    batch_size: int = 8  # eyes, of up to 25 images each
    encoder_peak_rate: float = 7e-4
    backbone: str = TINY  # it needs no download, and only minutes of a CPU
    inputs: tuple[str, ...] = ()  # none: all that the cohort has
    fusion: str = AVERAGE
    frame_fusion: str = AVERAGE
    side_px: int = 0  # the request fills in the backbone's own


@dataclass(frozen=True, slots=True)
class TaskSpec:
    summary: str
    kind: Kind
    views: tuple[View, ...] = ()  # none: those of the model that it starts from
    recipe: Recipe = Recipe()

    @property
    def has_network(self) -> bool:
        return self.kind != "gcipl"

    @property
    def adds_a_head(self) -> bool:
        return self.kind in ("history", "future", "policy")

    @property
    def backbones(self) -> list[str]:
        """To choose from; none for a task that has no choice."""
        choices = {"field": [*BACKBONES], "ring-policy": [*RING_SIDES_PX], "acuity": [*ACUITY_SIDES_PX]}
        return choices.get(self.kind, [])

    def can_start_from(self, other: Architecture) -> bool:
        if self.kind == "acuity":
            return other.kind in ("acuity", "field") and other.backbone in self.backbones
        if self.kind != "field":
            return self.has_network and other.kind == ("field" if self.adds_a_head else self.kind)
        return other.kind == "field" and all(
            other.view_like(view, view.backbone or other.backbone) for view in self.views
        )


_CONVNEXT = Recipe(epochs=16, encoder_peak_rate=4e-4)
_MOBILENET = Recipe(epochs=16, encoder_peak_rate=8e-4, backbone="mobilenet-v3")
_SMALL_HEADS = Recipe(epochs=30, batch_size=32, peak_rate=1e-2, backbone="")

TASKS = {
    "disc": TaskSpec("The field from the disc crop", "field", (DISC,), _CONVNEXT),
    "photo": TaskSpec("The field from the whole photograph", "field", (PHOTO,), _CONVNEXT),
    "surround": TaskSpec(
        "The field from the disc and the retina next to it",
        "field",
        (SURROUND,),
        _MOBILENET,
    ),
    "arcades": TaskSpec(
        "The field from the disc and the arcades round it",
        "field",
        (ARCADES,),
        _MOBILENET,
    ),
    "ensemble": TaskSpec(
        "The mean of three networks' fields, each from its own view of a photograph",
        "field",
        (DISC, replace(SURROUND, backbone="mobilenet-v3"), replace(ARCADES, backbone="mobilenet-v3")),
    ),
    "disc-contours": TaskSpec(
        "The field from the disc crop with disc and cup outlined", "field", (CONTOURS,)
    ),
    "history": TaskSpec(
        "The field from a photograph and the history", "history", recipe=Recipe(epochs=8, batch_size=32)
    ),
    "future": TaskSpec(
        "The field years after a photograph", "future", recipe=Recipe(epochs=4, batch_size=32, peak_rate=2e-4)
    ),
    "forecast": TaskSpec(
        "The field years after the last test, from the eye's measured fields",
        "forecast",
        recipe=Recipe(epochs=12, batch_size=16, peak_rate=8e-3, weight_decay=1.0, backbone=""),
    ),
    "screening": TaskSpec(
        "The full field's indices and maps from a screening test",
        "screening",
        recipe=ScreeningRecipe(epochs=20),
    ),
    "screening-progression": TaskSpec(
        "How fast the field has been changing, from a screening test",
        "screening-progression",
        recipe=ScreeningRecipe(epochs=12, neighbour_share=0.5),
    ),
    "rnfl": TaskSpec("The field from RNFL quadrants", "rnfl", recipe=_SMALL_HEADS),
    "policy": TaskSpec(
        "Chooses at each point between a photograph's field and the RNFL's", "policy", recipe=_SMALL_HEADS
    ),
    "ring-policy": TaskSpec(
        "Chooses at each point between the fields from a ring scan's infrared disc and its B-scan",
        "ring-policy",
        recipe=Recipe(
            epochs=15, batch_size=32, peak_rate=5e-3, encoder_peak_rate=5e-3, backbone="efficientnet-b2"
        ),
    ),
    "gcipl": TaskSpec(
        "Norms of the macular ganglion cell layers, from healthy eyes", "gcipl", recipe=Recipe(backbone="")
    ),
    "acuity": TaskSpec(
        "Best-corrected acuity from macular OCT, disc OCT and a photograph, or any of them",
        "acuity",
        recipe=AcuityRecipe(),
    ),
    "finder": TaskSpec(
        "Finds the disc, and tells which eye a photograph shows and whether it is upright",
        "finder",
        (EYE_VIEW, UPRIGHT_VIEW),
        Recipe(epochs=18, peak_rate=5e-3, backbone=""),
    ),
    "outlines": TaskSpec(
        "Outlines the disc and the cup",
        "outlines",
        (OUTLINES,),
        Recipe(epochs=24, peak_rate=6e-3, backbone=""),
    ),
}
