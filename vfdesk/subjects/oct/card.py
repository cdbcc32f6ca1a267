"""The inputs that the OCT networks and their callers agree on. Importing this loads no torch."""

from vfdesk.imaging.views import View

RNFL_NUMBERS = 7  # the mean, four quadrants, the age, and whether the age is known
PHOTO_CUES = 3  # the photograph's novelty, and its contrast at two scales

# The paper's backbone at its own resolution, and one that trains in minutes on a CPU.
RING_SIDES_PX = {"efficientnet-b2": 260, "tiny": 64}
INFRARED, BSCAN = "infrared", "bscan"


def ring_views(backbone: str) -> tuple[View, ...]:
    return tuple(View(name, RING_SIDES_PX[backbone], None) for name in (INFRARED, BSCAN))
