"""Turns the finder network's maps into a disc box."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vfdesk.imaging.cutout import Cutout, pixel_centres
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.filters import Planes
from vfdesk.imaging.retina import Retina

FINDER_SIDE_PX = 128
_CLOSE_UP_BOXES = 2.2
_NARROW_GAIN = 0.18

# For each cell: the logit of a disc here, the offset to its centre (x, y), the log of the box's side, and
# the logit of a left eye. Takes n × RGB × side × side from 0 to 1.
FinderNetwork = Callable[[Planes], Planes]


@dataclass(frozen=True, slots=True)
class Sighting:
    box: DiscBox
    disc_probability: float
    left_eye_probability: float


def sight_disc(retina: Retina, network: FinderNetwork) -> Sighting:
    """Finds the disc. The whole picture gives the scale and the eye; a close-up refines the centre.

    The disc's probability is the lower of the two, so the close-up must confirm it.
    """
    far = _look(retina, retina.frame, network)
    near = sight_inside(retina, far.box, network)
    return Sighting(
        DiscBox(near.box.centre_x, near.box.centre_y, far.box.side * _framing_gain(far.box, retina.frame)),
        min(far.disc_probability, near.disc_probability),
        far.left_eye_probability,
    )


def _framing_gain(box: DiscBox, frame: Cutout) -> float:
    """Corrects the box, which the network draws a sixth too small in a narrow, disc-centred picture."""
    off_centre = np.hypot(box.centre_x - frame.centre_x, box.centre_y - frame.centre_y) / frame.side
    narrow = np.interp(box.side / frame.side, [0.3, 0.37], [0, 1]) * np.interp(
        off_centre, [0.06, 0.12], [1, 0]
    )
    return float(1 + _NARROW_GAIN * narrow)


def sight_inside(retina: Retina, box: DiscBox, network: FinderNetwork) -> Sighting:
    """Looks for the disc in a close-up of the box."""
    side = min(box.side * _CLOSE_UP_BOXES, retina.frame.side)
    return _look(retina, Cutout(box.centre_x, box.centre_y, side), network)


def _look(retina: Retina, cutout: Cutout, network: FinderNetwork) -> Sighting:
    planes = cutout.cut(retina.image, FINDER_SIDE_PX).transpose(2, 0, 1).astype(np.float32) / 255
    plain, mirrored = network(np.stack([planes, planes[..., ::-1]]))
    # Averaging with the mirror image makes the answer the same for both eyes.
    maps = (plain + mirrored[..., ::-1] * np.array([1, -1, 1, 1, -1])[:, None, None]) / 2
    logit, dx, dy, log_side, left_logit = maps.reshape(5, -1)
    cells = pixel_centres(maps.shape[-1]).reshape(-1, 2)
    best = logit.argmax()
    weights = _sigmoid(logit) * (np.linalg.norm(cells - cells[best], axis=1) < 0.1)
    weights /= weights.sum()
    x, y = cutout.to_photo(weights @ (cells + np.stack([dx, dy], axis=1)))
    box = DiscBox(float(x), float(y), float(np.exp(weights @ log_side) * cutout.side))
    return Sighting(box, float(_sigmoid(logit[best])), float(_sigmoid(weights @ left_logit)))


def _sigmoid(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(logit, -30, 30)))
