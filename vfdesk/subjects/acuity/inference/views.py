"""Prepares what the acuity encoders see: B-scans cut to the retina's depth, or a photograph's lit square."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vfdesk.imaging.cutout import Pixels
from vfdesk.imaging.filters import Planes
from vfdesk.imaging.retina import Retina
from vfdesk.imaging.ring_views import grey_planes, shows_structure
from vfdesk.imaging.views import standardised
from vfdesk.subjects.acuity.card import FRAMES

_DEPTH_SHARE = 0.6
_SHARE_ABOVE = 0.62  # the brightest layer is the deepest, and a swollen retina rises far above it
_LEAST_LAYERING = 1.25
_ALIKE_ENDS, _SHADOW_DEPTH, _FEWEST_SHADOWS = 0.9, 0.15, 6


def chosen_frames(count: int) -> NDArray[np.intp]:
    """Picks at most twelve evenly spread frames. They include the middle one, which crosses the fovea."""
    if count <= FRAMES:
        return np.arange(count)
    return count // 2 + ((np.arange(FRAMES) - FRAMES // 2) * count / FRAMES).astype(np.intp)


def repeated_frames(count: int, places: int) -> NDArray[np.intp]:
    """Stretches `count` frames over `places` by repeating them, and gives each place's frame number."""
    return np.arange(places) * count // places


def bscan_views(bscans: Pixels, width_px: int, height_px: int) -> Pixels:
    """Cuts each B-scan to its brightest depths, which hold the retina: frames × height × width × 1."""
    views = []
    for bscan in bscans:
        depth_px = max(1, round(len(bscan) * _DEPTH_SHARE))
        rows = bscan.mean(axis=1)
        weights = (rows - rows.min()) ** 3 + 1e-6
        centre_px = np.average(np.arange(len(rows)), weights=weights)
        top_px = int(np.clip(centre_px - _SHARE_ABOVE * depth_px, 0, len(rows) - depth_px))
        band = Image.fromarray(bscan[top_px : top_px + depth_px])
        views.append(np.asarray(band.resize((width_px, height_px), Image.Resampling.BILINEAR)))
    return np.stack(views)[..., None]


def photo_view(retina: Retina, side_px: int) -> Pixels:
    """Cuts out the photograph's lit square: 1 × side × side × RGB."""
    return retina.frame.cut(retina.image, side_px)[None]


def view_planes(views: Pixels) -> Planes:
    """Removes the device's brightness and contrast, and gives frames × channels × side × side."""
    if views.shape[-1] == 3:
        return standardised(views[0])[None]
    planes = views.transpose(0, 3, 1, 2).astype(np.float32)
    return (planes - planes.mean()) / (planes.std() + 1)


def looks_like_bscan(grey: Pixels) -> bool:
    """Layers change far more with depth than along the scan. A fundus, a blank and noise do not."""
    planes = grey_planes(grey, 48)
    down, across = (float(np.abs(np.diff(planes, axis=axis)).mean()) for axis in (1, 2))
    return shows_structure(planes) and down > _LEAST_LAYERING * across


def looks_like_ring(grey: Pixels) -> bool:
    """A ring round the disc ends where it began, and every large vessel casts its shadow across it."""
    from scipy.ndimage import median_filter

    small = np.asarray(Image.fromarray(grey).resize((256, 96), Image.Resampling.BOX), float)
    ends = small[:, :3].mean(axis=1), small[:, -3:].mean(axis=1)
    if min(end.std() for end in ends) < 1 or np.corrcoef(ends)[0, 1] < _ALIKE_ENDS:
        return False
    light = np.maximum(small - np.median(small), 0).sum(axis=0)
    shaded = light < (1 - _SHADOW_DEPTH) * median_filter(light, 21, mode="nearest")
    return bool(np.sum(shaded[1:] & ~shaded[:-1]) >= _FEWEST_SHADOWS)
