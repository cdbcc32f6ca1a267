"""What the encoders see of a ring scan: two grey squares, the disc always as a right eye's."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vfdesk.imaging.cutout import Cutout, Pixels
from vfdesk.imaging.filters import Planes

INFRARED_SPAN_RINGS = 1.25


def disc_cutout(width_px: int, height_px: int, ring_px: NDArray[np.float64] | None) -> Cutout:
    """Round the ring, whose points are (x, y). Without them, the largest central square."""
    if ring_px is None:
        return Cutout(0.5, height_px / width_px / 2, min(1.0, height_px / width_px))
    x, y = ring_px.mean(axis=0) / width_px
    return Cutout(float(x), float(y), float(np.ptp(ring_px, axis=0).max()) / width_px * INFRARED_SPAN_RINGS)


def grey_planes(pixels: Pixels, side_px: int) -> Planes:
    """1 × side × side, from 0 to 1."""
    square = Image.fromarray(pixels).resize((side_px, side_px), Image.Resampling.BILINEAR)
    return np.asarray(square, dtype=np.float32)[None] / 255
