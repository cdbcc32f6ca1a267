"""Acuity as a kind of model: the choices in its network, its card, and how letters become an interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from pydantic import BaseModel, model_validator

from vfdesk.exams.acuity import MOST_LETTERS
from vfdesk.modelling.architecture import TINY, Architecture
from vfdesk.modelling.card import Card
from vfdesk.modelling.model_kind import FirstTraining, ModelKind
from vfdesk.modelling.training.recipe import MIN_TRAINING_PATIENTS, Recipe, TaskSpec
from vfdesk.modelling.validation import are_knots, has_shape, require
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.acuity.declaration import DECLARATION
from vfdesk.subjects.acuity.results import PHOTO
from vfdesk.subjects.photo.card import FIELD

ACUITY = "acuity"

AVERAGE, CONCATENATION, MAXIMUM = FUSIONS = ("average", "concatenation", "maximum")
VOLUMETRIC = "3d"  # in place of a fusion of frames: the encoder's filters reach across them
FRAME_FUSIONS = (*FUSIONS, VOLUMETRIC)
FRAMES = 12  # B-scans of each scan
# Each backbone's usual side in pixels. The first is the default with ImageNet, and the second the paper's.
ACUITY_SIDES_PX = {"mobilenet-v3": 160, "resnet-50": 224, "convnext-atto": 160, "densenet-121": 224, TINY: 64}


def subsets_of(inputs: Sequence[str]) -> list[tuple[str, ...]]:
    """Every subset, in the order of the head's outputs: the single inputs first, and all of them last."""
    return [subset for size in range(1, len(inputs) + 1) for subset in combinations(inputs, size)]


def subset_key(subset: Sequence[str]) -> str:
    return "+".join(subset)


def frames_of(name: str) -> int:
    return 1 if name == PHOTO else FRAMES


def is_volume(architecture: Architecture, name: str) -> bool:
    return architecture.frame_fusion == VOLUMETRIC and name != PHOTO


class LetterInterval(BaseModel, frozen=True):
    """Errors are larger in poor vision, so the interval is a multiple of the usual error at that level."""

    knots_letters: list[float]
    usual_errors: list[float]
    low_multiple: float
    high_multiple: float

    def usual_error(self, letters: Floats) -> Floats:
        return np.interp(letters, self.knots_letters, self.usual_errors)

    def bounds(self, letters: Floats) -> tuple[Floats, Floats]:
        usual = self.usual_error(letters)
        low, high = letters + self.low_multiple * usual, letters + self.high_multiple * usual
        return np.clip(low, 0, letters), np.clip(high, letters, MOST_LETTERS)


class AcuityEntries(BaseModel, frozen=True):
    median_letters: float  # of the training set: the trivial baseline
    intervals: dict[str, LetterInterval]  # for each subset of the inputs that enough examples had
    refused_novelty: dict[str, float]  # by input

    def subset_for(self, given: set[str]) -> tuple[str, ...]:
        """The largest calibrated subset of those inputs. It is empty if there is none."""
        subsets = (tuple(key.split("+")) for key in self.intervals)
        return max((subset for subset in subsets if given.issuperset(subset)), key=len, default=())


class AcuityCard(Card, frozen=True):
    acuity: AcuityEntries

    @model_validator(mode="after")
    def _intervals_fit_their_knots(self) -> Self:
        for each in self.acuity.intervals.values():
            require(are_knots(each.knots_letters), has_shape(each.usual_errors, len(each.knots_letters)))
        return self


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


def _has_fitting_encoder(_spec: TaskSpec, other: Architecture) -> bool:
    return other.kind in (ACUITY, FIELD) and other.backbone in ACUITY_SIDES_PX


KINDS = (
    ModelKind(
        name=ACUITY,
        card=AcuityCard,
        tasks={
            ACUITY: TaskSpec(
                "Best-corrected acuity from macular OCT, disc OCT and a photograph, or any of them",
                AcuityRecipe(),
            )
        },
        family="vfdesk.subjects.acuity.training.family:AcuityFamily",
        wording="vfdesk.subjects.acuity.clinic.figures:WORDING",
        network="vfdesk.subjects.acuity.network:acuity_parts",
        training_task="vfdesk.subjects.acuity.training.task:AcuityTask",
        backbones=tuple(ACUITY_SIDES_PX),
        fits_start=_has_fitting_encoder,
        options=DECLARATION.training_options,
        adapt_recipe="vfdesk.subjects.acuity.training.options:with_options",
        form_rows="vfdesk.subjects.acuity.ui.training_options:option_rows",
        library_cohort="vfdesk.subjects.acuity.clinic.cohort:acuity_cohort",
        plots="vfdesk.subjects.acuity.plots.evaluation:acuity_plots",
        first_training=FirstTraining("Acuities with an image", MIN_TRAINING_PATIENTS),
    ),
)
