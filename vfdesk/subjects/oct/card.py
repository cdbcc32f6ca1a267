"""The kinds of model that estimate a field from OCT, their cards, and the inputs of their networks."""

from typing import Self

from pydantic import model_validator

from vfdesk.exams.scan import QUADRANTS
from vfdesk.imaging.views import View
from vfdesk.modelling.architecture import TINY
from vfdesk.modelling.calibration import Calibration
from vfdesk.modelling.card import CalibratedCard
from vfdesk.modelling.model_kind import FirstTraining, ModelKind
from vfdesk.modelling.training.recipe import MIN_TRAINING_PATIENTS, Recipe, TaskSpec
from vfdesk.modelling.validation import require
from vfdesk.subjects.photo.card import FIELD, PhotoCard

RNFL, POLICY, RING_POLICY = OCT_KINDS = ("rnfl", "policy", "ring-policy")
IMAGE, OCT = "image", "oct"  # the keys of a card's `sources`

RNFL_NUMBERS = 7  # the mean, four quadrants, the age, and whether the age is known
PHOTO_CUES = 3  # the photograph's novelty, and its contrast at two scales

# The paper's backbone at its own resolution, and one that trains in minutes on a CPU.
RING_SIDES_PX = {"efficientnet-b2": 260, TINY: 64}
INFRARED, BSCAN = "infrared", "bscan"

_SMALL_HEADS = Recipe(epochs=30, batch_size=32, peak_rate=1e-2, backbone="")


def ring_views(backbone: str) -> tuple[View, ...]:
    return tuple(View(name, RING_SIDES_PX[backbone], None) for name in (INFRARED, BSCAN))


class RnflCard(CalibratedCard, frozen=True):
    @model_validator(mode="after")
    def _has_rnfl_ranges(self) -> Self:
        require(self.input_ranges.keys() >= {f"rnfl_{name}" for name in ("mean", "years", *QUADRANTS)})
        return self


class PolicyCard(CalibratedCard, frozen=True):
    """The card of a model that chooses at each point between the fields from an image and from OCT."""

    sources: dict[str, Calibration]  # of each of the two sub-models on its own

    @model_validator(mode="after")
    def _sources_are_calibrated(self) -> Self:
        require(self.architecture.views, self.sources.keys() == {IMAGE, OCT})
        for calibration in self.sources.values():
            calibration.check(self.architecture.points)
        return self


class PhotoPolicyCard(PolicyCard, PhotoCard, RnflCard, frozen=True):
    """It holds all that its two sub-models need."""


KINDS = (
    ModelKind(
        name=RNFL,
        card=RnflCard,
        tasks={RNFL: TaskSpec("The field from RNFL quadrants", _SMALL_HEADS)},
        family="vfdesk.subjects.oct.training.family:RnflFamily",
        wording="vfdesk.subjects.oct.clinic.figures:WORDING",
        network="vfdesk.subjects.oct.network.rnfl_policy:rnfl_parts",
        training_task="vfdesk.subjects.oct.training.rnfl_task:RnflTask",
        library_cohort="vfdesk.subjects.oct.clinic.cohort:rnfl_cohort",
    ),
    ModelKind(
        name=POLICY,
        card=PhotoPolicyCard,
        tasks={
            POLICY: TaskSpec(
                "Chooses at each point between a photograph's field and the RNFL's", _SMALL_HEADS
            )
        },
        family="vfdesk.subjects.oct.training.family:PolicyFamily",
        wording="vfdesk.subjects.oct.clinic.figures:WORDING",
        network="vfdesk.subjects.oct.network.rnfl_policy:policy_parts",
        training_task="vfdesk.subjects.oct.training.policy_task:PolicyTask",
        builds_on=FIELD,
        library_cohort="vfdesk.subjects.oct.clinic.cohort:policy_cohort",
    ),
    ModelKind(
        name=RING_POLICY,
        card=PolicyCard,
        tasks={
            RING_POLICY: TaskSpec(
                "Chooses at each point between the fields from a ring scan's infrared disc and its B-scan",
                Recipe(
                    epochs=15,
                    batch_size=32,
                    peak_rate=5e-3,
                    encoder_peak_rate=5e-3,
                    backbone="efficientnet-b2",
                ),
            )
        },
        family="vfdesk.subjects.oct.training.family:RingFamily",
        wording="vfdesk.subjects.oct.clinic.figures:WORDING",
        network="vfdesk.subjects.oct.network.ring_policy:ring_policy_parts",
        training_task="vfdesk.subjects.oct.training.ring_task:RingTask",
        backbones=tuple(RING_SIDES_PX),
        library_cohort="vfdesk.subjects.oct.clinic.cohort:ring_cohort",
        first_training=FirstTraining("Ring scans with a field", MIN_TRAINING_PATIENTS),
    ),
)
