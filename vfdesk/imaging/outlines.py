"""The edges of the optic disc and its cup."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vfdesk.errors import RefusalError
from vfdesk.imaging.cutout import Cutout, Points, pixel_centres

HANDLES = 12
OUTLINE_SPAN_BOXES = 0.8  # the piece of the disc box that the outline network sees
_CURVE_POINTS = 96


@dataclass(frozen=True, slots=True, eq=False)
class Outlines:
    """Handles of two closed curves, each n × (x, y) in fractions of the photograph's width."""

    disc: Points
    cup: Points

    @classmethod
    def from_masks(cls, disc: NDArray[np.floating], cup: NDArray[np.floating], cutout: Cutout) -> Self:
        """Fits the outlines to square maps of each pixel's probability."""
        if disc.max() < 0.5:
            raise RefusalError("The disc's edge cannot be made out", "Centre the box on the disc")
        return cls(cutout.to_photo(_handles(disc)), cutout.to_photo(_handles(np.minimum(cup, disc))))

    @property
    def vertical_cup_to_disc(self) -> float:
        return min(1.0, float(np.ptp(closed_curve(self.cup)[:, 1]) / np.ptp(closed_curve(self.disc)[:, 1])))

    def check(self) -> None:
        disc = closed_curve(self.disc)
        centre = disc.mean(axis=0)
        to_edge, to_cup = (np.array([1, 1j]) @ (points - centre).T for points in (disc, self.cup))
        reach = np.interp(np.angle(to_cup), np.angle(to_edge), np.abs(to_edge), period=2 * np.pi)
        if (np.abs(to_cup) > 1.1 * reach).any():
            raise RefusalError("The cup would reach outside the disc", "Move the disc's edge first")

    def to_json(self) -> dict[str, list[list[float]]]:
        return {"disc": self.disc.tolist(), "cup": self.cup.tolist()}

    @classmethod
    def from_json(cls, stored: dict[str, list[list[float]]]) -> Self:
        return cls(np.array(stored["disc"]), np.array(stored["cup"]))


def closed_curve(handles: Points) -> Points:
    """Draws a Catmull-Rom spline through every handle. Moving one changes only its neighbourhood."""
    t = np.linspace(0, 1, _CURVE_POINTS // len(handles), endpoint=False)[None, :, None]
    before, start, end, after = (np.roll(handles, shift, axis=0)[:, None] for shift in (1, 0, -1, -2))
    curve = start + 0.5 * t * (
        end
        - before
        + t * (2 * before - 5 * start + 4 * end - after + t * (3 * (start - end) + after - before))
    )
    return curve.reshape(-1, 2)


def _handles(probability: NDArray[np.floating]) -> Points:
    """Places handles round a mask. Each radius gives a wedge the area that the mask has there."""
    weight = np.clip((probability / max(float(probability.max()), 1e-6) - 0.5) * 4 + 0.5, 0, 1).ravel() + 1e-9
    places = pixel_centres(len(probability)).reshape(-1, 2)
    centre = weight @ places / weight.sum()
    dx, dy = (places - centre).T
    angles = np.arange(HANDLES) * 2 * np.pi / HANDLES
    apart = np.abs(np.angle(np.exp(1j * (np.arctan2(dy, dx) - angles[:, None]))))
    areas = np.clip(1 - apart * HANDLES / (2 * np.pi), 0, None) @ weight / weight.size
    radii = np.sqrt(areas * HANDLES / np.pi)
    return centre + radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
