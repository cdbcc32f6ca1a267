"""The lit part of a fundus photograph."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vfdesk.errors import RefusalError
from vfdesk.imaging.cutout import Cutout, Pixels

LIT_LEVEL = 14
_WHITE_LEVEL = 240
_THUMBNAIL_PX = 256
_PAIR_ASPECT = 1.25


def lit(pixels: Pixels) -> NDArray[np.bool_]:
    """Marks the pixels that are brighter than the black surround."""
    return np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2]) > LIT_LEVEL


@dataclass(frozen=True, slots=True)
class Retina:
    image: Image.Image
    frame: Cutout  # the smallest square round the lit part
    lit_colours: Pixels  # a sample of the lit pixels, n × RGB
    may_be_a_pair: bool = False  # the lit part is much wider than it is high

    @classmethod
    def of(cls, pixels: Pixels) -> Self:
        image = Image.fromarray(_without_white_surround(pixels))
        step = max(1, min(image.size) // _THUMBNAIL_PX)
        thumbnail = np.asarray(image.reduce(step))
        mask = lit(thumbnail)
        if mask.mean() < 0.1:
            raise RefusalError("The picture is black, or nearly so", "Take it again with more light")
        (left, right), (top, bottom) = _extent(mask.sum(axis=0)), _extent(mask.sum(axis=1))
        unit = step / image.width
        frame = Cutout(
            (left + right) / 2 * unit, (top + bottom) / 2 * unit, max(right - left, bottom - top) * unit
        )
        return cls(image, frame, thumbnail[mask], right - left > _PAIR_ASPECT * (bottom - top))


def _extent(counts: NDArray[np.int_]) -> tuple[int, int]:
    # Lettering and the camera's notch light too little of a row or column to count.
    wide = np.flatnonzero(counts > 0.2 * counts.max())
    return int(wide[0]), int(wide[-1]) + 1


def _without_white_surround(pixels: Pixels) -> Pixels:
    """Blackens the white that some viewers export on. Only white joined to a side goes: a cup is white."""
    if pixels[[0, 0, -1, -1], [0, -1, 0, -1]].min() < _WHITE_LEVEL:
        return pixels
    white = pixels.min(axis=2) >= _WHITE_LEVEL
    surround = (
        np.logical_and.accumulate(white, axis=1) | np.logical_and.accumulate(white[:, ::-1], axis=1)[:, ::-1]
    )
    return pixels if surround.all() else np.where(surround[..., None], np.uint8(0), pixels)
