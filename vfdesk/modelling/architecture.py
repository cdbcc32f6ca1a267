"""What a card must say for its network to be built again. Importing this loads no torch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vfdesk.imaging.views import View

# The names that users choose from, and the ImageNet weights that timm has for each.
BACKBONES = {
    "convnext-atto": "convnext_atto.d2_in1k",
    "resnet-50": "resnet50.a1_in1k",
    "densenet-121": "densenet121.ra_in1k",
    "mobilenet-v3": "mobilenetv3_large_100.ra_in1k",
    "efficientnet-b2": "efficientnet_b2.ra_in1k",
    "linear": None,
}
TINY = "tiny"  # a subject's own small backbone, which has no ImageNet weights and trains in minutes on a CPU
HISTORY_SLOTS = 6  # for each item: known, its number, and up to four categories


@dataclass(frozen=True, slots=True)
class Architecture:
    kind: str  # the name of a `ModelKind`
    backbone: str = ""
    views: tuple[View, ...] = ()
    points: int = 0
    history_items: tuple[str, ...] = ()
    fusion: str = ""  # of an acuity network's inputs
    frame_fusion: str = ""  # of each of its scans' frames
    judges_glaucoma: bool = False  # each view also has a head for whether the eye has it

    def backbone_of(self, view: View) -> str:
        return view.backbone or self.backbone

    def view_like(self, view: View, backbone: str) -> View | None:
        """Finds an own view with that backbone to take starting weights from. One of equal span is best."""
        suitable = [own for own in self.views if self.backbone_of(own) == backbone]
        return min(suitable, key=lambda own: own.span_boxes != view.span_boxes, default=None)


def half_weights(rows: int) -> NDArray[np.float32]:
    """2 × rows: averages the upper and the lower half of a feature map, which share an odd middle row."""
    upper = np.clip(rows / 2 - np.arange(rows), 0, 1) / (rows / 2)
    return np.stack([upper, upper[::-1]]).astype(np.float32)
