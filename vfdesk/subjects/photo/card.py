"""The kinds of model that look at a fundus photograph, and their cards."""

from dataclasses import replace
from typing import Self

from pydantic import model_validator

from vfdesk.imaging.orientation import EYE_VIEW, UPRIGHT_VIEW
from vfdesk.imaging.outlines import OUTLINE_SPAN_BOXES
from vfdesk.imaging.views import View
from vfdesk.modelling.architecture import BACKBONES, Architecture
from vfdesk.modelling.calibration import GlaucomaCalibration
from vfdesk.modelling.card import CalibratedCard, Card
from vfdesk.modelling.model_kind import ModelKind
from vfdesk.modelling.training.recipe import Recipe, TaskSpec
from vfdesk.modelling.validation import has_shape, require

FIELD, HISTORY, FUTURE = PHOTO_KINDS = ("field", "history", "future")  # these estimate a field
FINDER, OUTLINES = "finder", "outlines"

# A disc-centred photograph holds the first three too, so one model serves every framing.
# None reaches half a box nasal of the disc, where the edge of some framings lies.
DISC = View("disc", 128, 1.05, temporal_shift_boxes=0.04, circular=True)
SURROUND = View("surround", 160, 1.25, temporal_shift_boxes=0.14, circular=True)
ARCADES = View("arcades", 160, 1.48, temporal_shift_boxes=0.26, flattened=True, circular=True)
_WHOLE = View("photo", 192, None, circular=True)
_CONTOURS = replace(DISC, name="contours", outlined=True)

_CONVNEXT = Recipe(epochs=16, encoder_peak_rate=4e-4)
_MOBILENET = Recipe(epochs=16, encoder_peak_rate=8e-4, backbone="mobilenet-v3")


class PhotoCard(CalibratedCard, frozen=True):
    """The card of any model that estimates a field from a photograph."""

    glaucoma: GlaucomaCalibration | None = None  # only if it learned from eyes with and without it

    @model_validator(mode="after")
    def _photo_entries_fit(self) -> Self:
        require(self.architecture.views)
        if found := self.glaucoma:
            require(self.architecture.judges_glaucoma, has_shape([found.slope, found.offset], 2))
            require(0 < found.prevalence < 1, 0 < found.threshold < 1)
        return self

    @property
    def history_items(self) -> list[str]:
        return [name for name in self.inputs if name in self.architecture.history_items]


class PhotoOnlyCard(PhotoCard, frozen=True):
    @property
    def duty(self) -> str:
        return "photograph"


class OutlinesCard(Card, frozen=True):
    @model_validator(mode="after")
    def _has_view(self) -> Self:
        require(self.architecture.views)
        return self


def _has_every_view(spec: TaskSpec, other: Architecture) -> bool:
    return other.kind == FIELD and all(
        other.view_like(view, view.backbone or other.backbone) for view in spec.views
    )


_FIELD = ModelKind(
    name=FIELD,
    card=PhotoOnlyCard,
    tasks={
        "disc": TaskSpec("The field from the disc crop", _CONVNEXT, (DISC,)),
        "photo": TaskSpec("The field from the whole photograph", _CONVNEXT, (_WHOLE,)),
        "surround": TaskSpec("The field from the disc and the retina next to it", _MOBILENET, (SURROUND,)),
        "arcades": TaskSpec("The field from the disc and the arcades round it", _MOBILENET, (ARCADES,)),
        "ensemble": TaskSpec(
            "The mean of three networks' fields, each from its own view of a photograph",
            views=(
                DISC,
                replace(SURROUND, backbone="mobilenet-v3"),
                replace(ARCADES, backbone="mobilenet-v3"),
            ),
        ),
        "disc-contours": TaskSpec(
            "The field from the disc crop with disc and cup outlined", _CONVNEXT, (_CONTOURS,)
        ),
    },
    family="vfdesk.subjects.photo.training.family:PhotoFamily",
    wording="vfdesk.subjects.photo.clinic.figures:FIELD_WORDING",
    network="vfdesk.subjects.photo.network.parts:field_parts",
    training_task="vfdesk.subjects.photo.training.field_task:FieldTask",
    backbones=tuple(BACKBONES),
    fits_start=_has_every_view,
    library_cohort="vfdesk.subjects.photo.clinic.cohort:photo_cohort",
    explanation_check="vfdesk.subjects.photo.training.faithfulness:check_explanations",
)
_ADDED_HEAD = replace(_FIELD, card=PhotoCard, builds_on=FIELD, backbones=(), fits_start=None)

KINDS = (
    _FIELD,
    replace(
        _ADDED_HEAD,
        name=HISTORY,
        tasks={
            HISTORY: TaskSpec("The field from a photograph and the history", Recipe(epochs=8, batch_size=32))
        },
        training_task="vfdesk.subjects.photo.training.context_task:HistoryTask",
    ),
    replace(
        _ADDED_HEAD,
        name=FUTURE,
        tasks={
            FUTURE: TaskSpec(
                "The field years after a photograph", Recipe(epochs=4, batch_size=32, peak_rate=2e-4)
            )
        },
        training_task="vfdesk.subjects.photo.training.context_task:FutureTask",
        looks_ahead=True,
    ),
    ModelKind(
        name=FINDER,
        card=Card,
        tasks={
            FINDER: TaskSpec(
                "Finds the disc, and tells which eye a photograph shows and whether it is upright",
                Recipe(epochs=18, peak_rate=5e-3, backbone=""),
                (EYE_VIEW, UPRIGHT_VIEW),
            )
        },
        family="vfdesk.subjects.photo.training.family:FinderFamily",
        wording="vfdesk.subjects.photo.clinic.figures:FINDER_WORDING",
        network="vfdesk.subjects.photo.network.parts:finder_parts",
        training_task="vfdesk.subjects.photo.training.finder_task:FinderTask",
    ),
    ModelKind(
        name=OUTLINES,
        card=OutlinesCard,
        tasks={
            OUTLINES: TaskSpec(
                "Outlines the disc and the cup",
                Recipe(epochs=24, peak_rate=6e-3, backbone=""),
                (View("outlines", 96, OUTLINE_SPAN_BOXES),),
            )
        },
        family="vfdesk.subjects.photo.training.family:OutlinesFamily",
        wording="vfdesk.subjects.photo.clinic.figures:OUTLINES_WORDING",
        network="vfdesk.subjects.photo.network.parts:outline_parts",
        training_task="vfdesk.subjects.photo.training.outlines_task:OutlinesTask",
    ),
)
