"""What the encoders see of a ring scan: two grey squares, the disc always as a right eye's."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vfdesk.imaging.cutout import Cutout, Pixels
from vfdesk.imaging.filters import Planes

INFRARED_SPAN_RINGS = 1.25
_LEAST_CONTRAST = 0.01
_LEAST_NEIGHBOUR_CORRELATION = 0.5


def disc_cutout(width_px: int, height_px: int, ring_px: NDArray[np.float64] | None) -> Cutout:
    """Gives the square round the ring's (x, y) points or, without them, the largest central square."""
    if ring_px is None:
        return Cutout(0.5, height_px / width_px / 2, min(1.0, height_px / width_px))
    x, y = ring_px.mean(axis=0) / width_px
    return Cutout(float(x), float(y), float(np.ptp(ring_px, axis=0).max()) / width_px * INFRARED_SPAN_RINGS)


def grey_planes(pixels: Pixels, side_px: int) -> Planes:
    """Resizes a grey picture to 1 × side × side, with values from 0 to 1."""
    square = Image.fromarray(pixels).resize((side_px, side_px), Image.Resampling.BILINEAR)
    return np.asarray(square, dtype=np.float32)[None] / np.float32(255)


def shows_structure(planes: Planes) -> bool:
    """Is false for a blank picture and for noise, either of which a network takes for an average eye."""
    centred = planes - planes.mean()
    variance = float((centred**2).mean())
    alike = float((centred[..., 1:] * centred[..., :-1]).mean())
    return variance > _LEAST_CONTRAST**2 and alike > _LEAST_NEIGHBOUR_CORRELATION * variance


def look_swapped(infrared: Planes, bscan: Planes) -> bool:
    """Detects swapped images: most of a B-scan's contrast lies between its rows, and little of a disc's."""
    layering = [planes.mean(axis=-1).var() / (planes.var() + 1e-6) for planes in (infrared, bscan)]
    return bool(layering[0] > max(0.35, 2 * layering[1]))
