"""The choices in an acuity network, and how its letters become an interval."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from pydantic import BaseModel

from vfdesk.exams.acuity import MOST_LETTERS
from vfdesk.modelling.architecture import Architecture
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.acuity.results import PHOTO

AVERAGE, CONCATENATION, MAXIMUM = FUSIONS = ("average", "concatenation", "maximum")
VOLUMETRIC = "3d"  # in place of a fusion of frames: the encoder's filters reach across them
FRAME_FUSIONS = (*FUSIONS, VOLUMETRIC)
FRAMES = 12  # B-scans of each scan
TINY = "tiny"
# Each backbone's usual side in pixels. The first is the default with ImageNet, and the second the paper's.
ACUITY_SIDES_PX = {"mobilenet-v3": 160, "resnet-50": 224, "convnext-atto": 160, "densenet-121": 224, TINY: 64}


def subsets_of(inputs: Sequence[str]) -> list[tuple[str, ...]]:
    """In the order of the head's outputs: the single inputs first, and all of them last."""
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
        """The largest that is calibrated; empty if there is none."""
        subsets = (tuple(key.split("+")) for key in self.intervals)
        return max((subset for subset in subsets if given.issuperset(subset)), key=len, default=())
