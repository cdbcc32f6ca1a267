"""A view as another camera, framing or disc finder might have given it, so that none of them is learned."""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image

from vfdesk.imaging.cutout import Pixels
from vfdesk.imaging.filters import Planes, blurred
from vfdesk.imaging.views import Fundus, View, planes_and_mask

_MARGIN = 1.3
_OVERSAMPLING = 1.5


def surroundings(fundus: Fundus, view: View) -> Pixels:
    """The view with room to move in: one picture, and a second of its outlines if it has them."""
    cutout, side_px = fundus.cutout(view).scaled(_MARGIN), round(view.side_px * _MARGIN * _OVERSAMPLING)
    lines = [fundus.outline_lines(cutout, side_px, _OVERSAMPLING)] if view.outlined else []
    return np.stack([cutout.cut(fundus.retina.image, side_px), *lines])


def varied_view(source: Pixels, view: View, random: Generator) -> Planes:
    """`source` is from `surroundings`."""
    picture, *lines = map(Image.fromarray, source)
    if random.random() < 0.25:
        picture = resaved(picture, int(random.integers(50, 95)))
    placement = _placement(picture.width, view.side_px, random)
    pixels, *drawn = (
        np.asarray(
            one.transform((view.side_px,) * 2, Image.Transform.AFFINE, placement, Image.Resampling.BILINEAR)
        )
        for one in (picture, *lines)
    )
    colours, mask = planes_and_mask(pixels)
    steps = np.linspace(-1, 1, view.side_px, dtype=np.float32)
    x, y = steps[None], steps[:, None]
    # Edges of the photograph: the nasal one of a macula-centred framing, and any other.
    for angle in (random.normal(0, 0.2), random.uniform(0, 2 * np.pi)):
        if random.random() < 0.4:
            mask = mask * (x * np.cos(angle) + y * np.sin(angle) < random.uniform(0.55, 1))
    if view.span_boxes and random.random() < 0.2:  # a narrow camera's, round the disc
        radii_boxes = np.hypot(x * view.span_boxes / 2 - view.temporal_shift_boxes, y * view.span_boxes / 2)
        mask = mask * (radii_boxes < random.uniform(0.6, 1.1))
    across, down, outward = random.normal(0, 0.1, 3).tolist()
    colours = _recoloured(colours * np.exp(across * x + down * y + outward * (x**2 + y**2)), random)
    return view.normalised(np.clip(_refocused(colours, random), 0, 255), mask, *drawn)


def resaved(picture: Image.Image, quality: int) -> Image.Image:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(buffer)


def _placement(source_px: int, side_px: int, random: Generator) -> tuple[float, ...]:
    """The affine map from the view's pixels to the source's."""
    scale, turn_rad = _OVERSAMPLING * np.exp(random.uniform(-0.14, 0.14)), random.uniform(-0.17, 0.17)
    cos, sin = scale * np.cos(turn_rad), scale * np.sin(turn_rad)
    x, y = source_px * (0.5 + random.uniform(-0.03, 0.03, 2))
    return cos, -sin, x - (cos - sin) * side_px / 2, sin, cos, y - (sin + cos) * side_px / 2


def _recoloured(colours: Planes, random: Generator) -> Planes:
    """Gives another tone curve, saturation, balance and exposure."""
    gammas = np.exp(random.normal(0, 0.2) + random.normal(0, 0.1, (3, 1, 1))).astype(np.float32)
    means = colours.mean(axis=(1, 2), keepdims=True) + 1
    toned = means * ((colours + 1) / means) ** gammas
    saturation = random.uniform(0.65, 1.25)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3 + random.normal(0, 0.03, (3, 3))
    gains = np.exp(random.normal(-0.1, 0.2) + random.normal(0, 0.1, (3, 1)))
    return np.tensordot((gains * mixing).astype(np.float32), toned, 1)


def _refocused(colours: Planes, random: Generator) -> Planes:
    """Softens or sharpens the picture, and adds grain."""
    if random.random() < 0.7:
        detail = colours - blurred(colours, float(random.choice([0.7, 1.0, 1.5])))
        colours = colours + random.uniform(-1, 1) * detail
    if random.random() < 0.4:
        colours = colours + random.uniform(0, 2) * random.standard_normal(colours.shape, np.float32)
    return colours
