"""What an encoder sees of a photograph: always a right eye, at a fixed scale, free of the camera's colour."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from vfdesk.imaging.cutout import Cutout, Pixels, pixel_centres
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.filters import Planes, blurred_within, eroded
from vfdesk.imaging.outlines import Outlines, closed_curve
from vfdesk.imaging.retina import Retina, lit

_FRAME_SHARE = 0.94
_OUTLINE_COLOURS = np.array([(-3, 3, -3), (-3, -3, 3)], dtype=np.float32)  # disc, cup


@dataclass(frozen=True, slots=True)
class View:
    """How one input is cut from a photograph. It is stored in the card, so a bundle keeps its geometry."""

    name: str
    side_px: int
    span_boxes: float | None  # None takes the whole photograph
    temporal_shift_boxes: float = 0.0
    flattened: bool = False  # divided by its own blur, which brings out nerve fibre defects
    outlined: bool = False
    backbone: str = ""  # where it is not that of the network's other views
    circular: bool = False  # without its corners, where the photograph's edge would give the framing away

    @property
    def padded_px(self) -> int:
        """The side with a margin added, within which training shifts and turns the view."""
        return self.side_px + 2 * (self.side_px // 8)

    def trimmed(self, padded: Planes) -> Planes:
        margin_px = self.side_px // 8
        return padded[..., margin_px:-margin_px, margin_px:-margin_px]

    def normalised(self, colours: Planes, mask: Planes, lines: Pixels | None = None) -> Planes:
        """Removes the camera's colour: 3 × side × side, 0 outside the mask.

        `lines` are the outlines, as `Fundus.outline_lines` draws them.
        """
        if self.circular:
            mask = mask * _circle(len(mask))
        planes = (
            _flattened(colours, mask, self.side_px / 14) if self.flattened else _standardised(colours, mask)
        )
        if lines is not None:
            for channel, colour in enumerate(_OUTLINE_COLOURS):
                planes += lines[..., channel] / np.float32(255) * (colour[:, None, None] - planes)
        return planes


@dataclass(frozen=True, slots=True)
class Fundus:
    """A photograph whose disc is known."""

    retina: Retina
    box: DiscBox
    is_left: bool
    outlines: Outlines | None = None
    notes: tuple[str, ...] = ()  # what could not be checked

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
        return self._normalised(view, view.padded_px)

    def prepared(self, view: View) -> Planes:
        # A square view is normalised together with its margin, as its model was trained that way.
        return self._normalised(view, view.side_px) if view.circular else view.trimmed(self.with_margin(view))

    def outline_lines(self, cutout: Cutout, side_px: int, width_px: float = 1.0) -> Pixels:
        """Draws the disc's edge in a picture's first channel, and the cup's in its second."""
        assert self.outlines is not None
        oversampling, lines = 4, np.zeros((side_px, side_px, 3), np.uint8)
        for channel, handles in enumerate((self.outlines.disc, self.outlines.cup)):
            canvas = Image.new("L", (side_px * oversampling,) * 2)
            corners = [*map(tuple, cutout.from_photo(closed_curve(handles)) * canvas.width)]
            ImageDraw.Draw(canvas).line(
                [*corners, corners[0]], fill=255, width=round(width_px * oversampling)
            )
            lines[..., channel] = np.asarray(canvas.reduce(oversampling))
        return lines

    def _normalised(self, view: View, side_px: int) -> Planes:
        cutout = self.cutout(view).scaled(side_px / view.side_px)
        lines = self.outline_lines(cutout, side_px) if view.outlined else None
        return view.normalised(*planes_and_mask(cutout.cut(self.retina.image, side_px)), lines)


def planes_and_mask(pixels: Pixels) -> tuple[Planes, Planes]:
    return np.ascontiguousarray(pixels.transpose(2, 0, 1), dtype=np.float32), eroded(lit(pixels))


def standardised(pixels: Pixels) -> Planes:
    return _standardised(*planes_and_mask(pixels))


@cache
def _circle(side_px: int) -> Planes:
    """Gives a round mask that fades out over a few pixels, so that a small shift changes little."""
    radii = np.linalg.norm(pixel_centres(side_px) - 0.5, axis=-1)
    return np.clip((0.52 - radii) / 0.03, 0, 1).astype(np.float32)


def _lit_mean(planes: Planes, mask: Planes) -> Planes:
    return (planes * mask).sum(axis=(1, 2), keepdims=True) / (mask.sum() + np.float32(1))


def _standardised(colours: Planes, mask: Planes) -> Planes:
    centred = colours - _lit_mean(colours, mask)
    return centred * mask / np.sqrt(_lit_mean(centred**2, mask) + np.float32(1))


def _flattened(colours: Planes, mask: Planes, sigma_px: float) -> Planes:
    # The offset keeps the noise of dark corners from being amplified.
    contrast = np.log((colours + 8) / (blurred_within(colours, mask, sigma_px) + 8)) * mask
    return np.clip(contrast / (1.5 * _lit_mean(np.abs(contrast), mask) + np.float32(1e-3)), -4, 4)
