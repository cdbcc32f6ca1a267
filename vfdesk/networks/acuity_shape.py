"""The choices in an acuity network. Importing this loads no torch."""

from collections.abc import Sequence
from itertools import combinations

from vfdesk.exams.acuity.estimate import PHOTO
from vfdesk.imaging.acuity_views import FRAMES
from vfdesk.networks.architecture import Architecture

AVERAGE, CONCATENATION, MAXIMUM = FUSIONS = ("average", "concatenation", "maximum")
VOLUMETRIC = "3d"  # in place of a fusion of frames: the encoder's filters reach across them
FRAME_FUSIONS = (*FUSIONS, VOLUMETRIC)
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
