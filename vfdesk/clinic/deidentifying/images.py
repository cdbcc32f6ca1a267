"""A photograph without its surround, where cameras write the patient's name and the date."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import ConvexHull

from vfdesk.exams.photograph import Photograph
from vfdesk.imaging.retina import Retina, lit

_SIDE_PX = 256
_THINNEST_PX = 25  # of that side: a line of lettering, even on a label, is thinner, and no retina is


def without_surround(photo: Photograph) -> Photograph:
    kept = np.asarray(_lit_hull(Retina.of(photo.pixels).image))
    return replace(photo, pixels=photo.pixels * kept[..., None], camera="", camera_date=None)


def retina_alone(image: Image.Image) -> Image.Image:
    """Blackens the surround of a `Retina`'s image."""
    return Image.fromarray(np.asarray(image) * np.asarray(_lit_hull(image))[..., None])


def _lit_hull(image: Image.Image) -> Image.Image:
    """Masks the convex hull of the lit part, which includes shadows and any writing on the retina."""
    step = max(1, min(image.size) // _SIDE_PX)
    is_lit = lit(np.asarray(image.reduce(step)))
    reach = max(1, round(min(is_lit.shape) * _THINNEST_PX / _SIDE_PX))
    parts, count = ndimage.label(ndimage.maximum_filter(ndimage.minimum_filter(is_lit, reach), reach))
    kept = Image.new("L", image.size)
    if count:
        retina = parts == np.bincount(parts[parts > 0]).argmax()
        rows, columns = np.nonzero(retina & ~ndimage.binary_erosion(retina))
        corners = np.concatenate([np.column_stack([columns, rows]) + c for c in np.ndindex(2, 2)]) * step
        ImageDraw.Draw(kept).polygon(corners[ConvexHull(corners).vertices].ravel().tolist(), fill=1)
    return kept
