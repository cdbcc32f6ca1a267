"""What an encoder sees of a photograph: always a right eye, at a fixed scale, free of the camera's colour."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from vfdesk.imaging.cutout import Cutout, Pixels
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.filters import Planes, blurred_within, shrunk
from vfdesk.imaging.outlines import Outlines, closed_curve
from vfdesk.imaging.retina import Retina, lit

_FRAME_SHARE = 0.94


@dataclass(frozen=True, slots=True)
class View:
    """Stored in each model's card, so that a bundle keeps the geometry that it was trained with."""

    name: str
    side_px: int
    span_boxes: float | None  # None takes the whole photograph
    temporal_shift_boxes: float = 0.0
    flattened: bool = False  # divided by its own blur, which brings out nerve fibre defects
    outlined: bool = False
    backbone: str = ""  # where it is not that of the network's other views

    @property
    def padded_px(self) -> int:
        """With a margin, in which training shifts and turns the view."""
        return self.side_px + 2 * (self.side_px // 8)

    def trimmed(self, padded: Planes) -> Planes:
        margin_px = self.side_px // 8
        return padded[..., margin_px:-margin_px, margin_px:-margin_px]


@dataclass(frozen=True, slots=True)
class Fundus:
    """A photograph whose disc is known."""

    retina: Retina
    box: DiscBox
    is_left: bool
    outlines: Outlines | None = None

    def round_disc(self, span_boxes: float, temporal_shift_boxes: float = 0.0) -> Cutout:
        shift = temporal_shift_boxes * self.box.side * (1 if self.is_left else -1)
        return Cutout(self.box.centre_x + shift, self.box.centre_y, span_boxes * self.box.side, self.is_left)

    def cutout(self, view: View) -> Cutout:
        if view.span_boxes is not None:
            return self.round_disc(view.span_boxes, view.temporal_shift_boxes)
        frame = self.retina.frame
        return Cutout(frame.centre_x, frame.centre_y, frame.side * _FRAME_SHARE, self.is_left)

    @property
    def is_wide(self) -> bool:
        """Whether this is a picture of about 45° that shows the macula's side of the disc."""
        frame = self.retina.frame
        nasal_offset = (self.box.centre_x - frame.centre_x) / frame.side * (-1 if self.is_left else 1)
        vertical_offset = abs(self.box.centre_y - frame.centre_y) / frame.side
        return 0.21 < self.box.side / frame.side < 0.37 and nasal_offset > -0.08 and vertical_offset < 0.2

    def covers(self, view: View) -> bool:
        return (view.span_boxes is not None and view.span_boxes < 1.5) or self.is_wide

    def with_margin(self, view: View) -> Planes:
        """3 × side × side, normalised, 0 outside the lit part."""
        cutout = self.cutout(view).scaled(view.padded_px / view.side_px)
        pixels = cutout.cut(self.retina.image, view.padded_px)
        planes = _flattened(pixels, view.side_px / 14) if view.flattened else standardised(pixels)
        if view.outlined:
            assert self.outlines is not None
            _draw_outlines(planes, self.outlines, cutout)
        return planes

    def prepared(self, view: View) -> Planes:
        return view.trimmed(self.with_margin(view))


def _planes_and_mask(pixels: Pixels) -> tuple[Planes, Planes]:
    return np.ascontiguousarray(pixels.transpose(2, 0, 1), dtype=np.float32), shrunk(lit(pixels))


def _lit_mean(planes: Planes, mask: Planes) -> Planes:
    return (planes * mask).sum(axis=(1, 2), keepdims=True) / (mask.sum() + np.float32(1))


def standardised(pixels: Pixels) -> Planes:
    planes, mask = _planes_and_mask(pixels)
    planes -= _lit_mean(planes, mask)
    return planes * mask / np.sqrt(_lit_mean(planes**2, mask) + np.float32(1))


def _flattened(pixels: Pixels, sigma_px: float) -> Planes:
    planes, mask = _planes_and_mask(pixels)
    # The offset keeps the noise of dark corners from being amplified.
    contrast = np.log((planes + 8) / (blurred_within(planes, mask, sigma_px) + 8)) * mask
    return np.clip(contrast / (1.5 * _lit_mean(np.abs(contrast), mask) + np.float32(1e-3)), -4, 4)


def _draw_outlines(planes: Planes, outlines: Outlines, cutout: Cutout) -> None:
    side_px, oversampling = planes.shape[1], 4
    for handles, colour in ((outlines.disc, (-3, 3, -3)), (outlines.cup, (-3, -3, 3))):
        canvas = Image.new("L", (side_px * oversampling,) * 2)
        corners = cutout.from_photo(closed_curve(handles)) * canvas.width
        ImageDraw.Draw(canvas).line([*map(tuple, corners), tuple(corners[0])], fill=255, width=oversampling)
        line = np.asarray(canvas.reduce(oversampling), dtype=np.float32) / 255
        planes += line * (np.array(colour, dtype=np.float32)[:, None, None] - planes)
