"""Square pieces of a photograph, and the way from a piece's coordinates back to the photograph's."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
Points = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Cutout:
    """A square of a photograph, in fractions of its width. Its own coordinates run from 0 to 1, y down."""

    centre_x: float
    centre_y: float
    side: float
    mirrored: bool = False

    def scaled(self, factor: float) -> "Cutout":
        return Cutout(self.centre_x, self.centre_y, self.side * factor, self.mirrored)

    def to_photo(self, own: Points) -> Points:
        return (own - 0.5) * self._stretch + (self.centre_x, self.centre_y)

    def from_photo(self, photo: Points) -> Points:
        return (photo - (self.centre_x, self.centre_y)) / self._stretch + 0.5

    @property
    def _stretch(self) -> Points:
        return np.array([-self.side if self.mirrored else self.side, self.side])

    def cut(self, image: Image.Image, side_px: int) -> Pixels:
        """Gives the square's pixels, black where it passes the photograph's edge."""
        side = self.side * image.width
        left, top = self.centre_x * image.width - side / 2, self.centre_y * image.width - side / 2
        x0, y0 = math.floor(left), math.floor(top)
        whole = image.crop((x0, y0, math.ceil(left + side) + 1, math.ceil(top + side) + 1))
        box = (left - x0, top - y0, left - x0 + side, top - y0 + side)
        piece = np.asarray(whole.resize((side_px, side_px), Image.Resampling.BICUBIC, box, reducing_gap=2.0))
        return piece[:, ::-1] if self.mirrored else piece


def pixel_centres(side_px: int) -> Points:
    """Gives each pixel's centre in a cutout's own coordinates: side × side × (x, y)."""
    steps = (np.arange(side_px) + 0.5) / side_px
    return np.stack(np.meshgrid(steps, steps), axis=-1)
