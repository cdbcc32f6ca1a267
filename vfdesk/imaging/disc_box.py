"""Where the optic disc is in a photograph."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class DiscBox:
    """A square round the disc, about 2.4 disc diameters (13°) wide, on the upright, unmirrored photograph.

    Every length is a fraction of the photograph's width, y too, so a box holds at any resolution.
    """

    centre_x: float
    centre_y: float
    side: float
