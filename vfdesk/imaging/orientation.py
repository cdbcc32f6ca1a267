"""Tells which eye a photograph shows, and whether it is upright, from the disc, vessels and macula."""

from collections.abc import Callable

import numpy as np

from vfdesk.imaging.filters import Planes
from vfdesk.imaging.views import Fundus, View

# Both are circles round the disc, so where the camera framed it tells nothing.
EYE_VIEW = View("eye", 80, 1.6, circular=True)
UPRIGHT_VIEW = View("upright", 80, 2.5, temporal_shift_boxes=0.55, circular=True)

# Takes a part's name, and n × RGB × side × side from 0 to 1. Gives n logits.
OrientationNetwork = Callable[[str, Planes], Planes]


def left_eye_logit(fundus: Fundus, network: OrientationNetwork) -> float:
    """Gives the logit of a left eye. Mirroring the picture negates it; flipping it changes nothing."""
    planes = _planes(fundus, EYE_VIEW)
    both_ways = np.stack([planes, planes[:, ::-1]])
    plain, mirrored = network(EYE_VIEW.name, np.concatenate([both_ways, both_ways[..., ::-1]])).reshape(2, 2)
    return float((plain - mirrored).mean() / 2) * (-1 if fundus.is_left else 1)


def upside_down_logit(fundus: Fundus, network: OrientationNetwork) -> float:
    """Gives the logit that the picture is upside down. An upright fovea lies below the disc.

    `fundus.is_left` must be the eye that the picture looks like.
    """
    planes = _planes(fundus, UPRIGHT_VIEW)
    plain, flipped = network(UPRIGHT_VIEW.name, np.stack([planes, planes[:, ::-1]])).ravel()
    return float(plain - flipped) / 2


def _planes(fundus: Fundus, view: View) -> Planes:
    pixels = fundus.cutout(view).cut(fundus.retina.image, view.side_px)
    return np.divide(pixels.transpose(2, 0, 1), 255, dtype=np.float32)
