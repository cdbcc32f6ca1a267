"""Refuses photographs that cannot be judged, and says why."""

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.imaging.cutout import Cutout
from vfdesk.imaging.filters import blurred_within, eroded
from vfdesk.imaging.retina import Retina, lit
from vfdesk.imaging.views import Fundus
from vfdesk.phrases import phrase

MIN_FRAME_PX = 200
MIN_BOX_PX = 100
_MIN_HIGHLIGHT = 40
_MAX_WASHED_OUT_SHARE = 0.5
_MIN_WARM_SHARE = 0.5
_MIN_SHARPNESS, _MAX_SHARPNESS = 0.17, 0.55  # GRAPE's photographs lie between about 0.2 and 0.45
_MIN_DISC_LIT_SHARE = 0.9

_RETAKE = "Take the photograph again"
WANTED = "Use a colour photograph of the back of the eye that shows the optic disc"


def check_picture(retina: Retina) -> None:
    colours = np.ascontiguousarray(retina.lit_colours.T)  # NumPy is slow along a short last axis
    red, green, blue = colours
    if retina.frame.side * retina.image.width < MIN_FRAME_PX:
        raise RefusalError(
            phrase("The picture is under {} px wide", MIN_FRAME_PX), "Use the camera's full-size file"
        )
    if np.mean(colours.max(axis=0) >= _MIN_HIGHLIGHT) < 0.005:
        raise RefusalError("The picture is too dark", phrase("{} with more light or a wider pupil", _RETAKE))
    if np.mean(np.ptp(colours, axis=0) >= 6) < 0.1:
        raise RefusalError(
            "The picture is grey, not a colour fundus photograph (infrared and red-free ones are refused)",
            WANTED,
        )
    if np.mean((red > blue) & (red > 0.85 * green)) < _MIN_WARM_SHARE:
        raise RefusalError("The picture is not a fundus photograph: its colours are not a retina's", WANTED)
    if np.mean(green > 250) > _MAX_WASHED_OUT_SHARE:
        raise RefusalError(
            "The picture is washed out, or not a fundus photograph", phrase("{} with less light", _RETAKE)
        )


def check_disc(fundus: Fundus) -> None:
    if fundus.box.side * fundus.retina.image.width < MIN_BOX_PX:
        raise RefusalError(
            phrase("The disc's box is under {} px wide", MIN_BOX_PX), "Use the camera's full-size file"
        )
    if lit(fundus.round_disc(0.5).cut(fundus.retina.image, 32)).mean() < _MIN_DISC_LIT_SHARE:
        raise RefusalError(
            "The optic disc is cut off by the picture's edge",
            phrase("{} with the whole disc in view", _RETAKE),
        )
    fine_contrast = sharpness(fundus.retina, fundus.round_disc(1.0))
    if fine_contrast > _MAX_SHARPNESS:
        raise RefusalError(
            "The picture is too grainy, which the model mistakes for loss",
            phrase("{} with more light", _RETAKE),
        )
    if fine_contrast < _MIN_SHARPNESS:
        raise RefusalError(
            "The picture is too blurred to show the vessels at the disc", phrase("{}, in focus", _RETAKE)
        )


def sharpness(retina: Retina, region: Cutout) -> float:
    """Divides the contrast at a vessel's width by that at the rim's, so that exposure does not count."""
    pixels = region.cut(retina.image, 128)
    mask = eroded(lit(pixels), 2.0)
    green = pixels[..., 1].astype(np.float32)
    fine, middle, coarse = (blurred_within(green, mask, sigma_px) for sigma_px in (0.7, 1.5, 6.0))
    inner = eroded(mask > 0, 3.0)
    return float((np.abs(fine - middle) * inner).sum() / ((np.abs(middle - coarse) * inner).sum() + 1))
