"""What the estimate does when a square of the photograph is hidden."""

from collections.abc import Callable, Sequence

import numpy as np

from vfdesk.exams.explanation import Explanation, Method
from vfdesk.imaging.cutout import Cutout
from vfdesk.imaging.filters import Planes, blurred
from vfdesk.inference.backend import Array
from vfdesk.inference.estimator import Examined
from vfdesk.inference.field_model import EncodedView
from vfdesk.inference.forward import pooled
from vfdesk.inference.heatmaps import CANVAS_PX, canvas_of
from vfdesk.perimetry.grids import Floats

MASK_SIDE_BOXES = 0.28  # two thirds of a disc's width
_NEAR_DISC_BOXES = 0.6
_BATCH = 4


def occlusion(examined: Examined, progress: Callable[[int, int], None] = lambda *_: None) -> Explanation:
    """`progress` may raise to cancel."""
    model, fundus = examined.image_model, examined.fundus
    canvas, masks = canvas_of(fundus, model), _masks(examined)
    changes_db = []
    for start in range(0, len(masks), _BATCH):
        progress(start, len(masks))
        changes_db.append(masked_changes_db(examined, masks[start : start + _BATCH]))
    covers = np.array([cover(mask, canvas, CANVAS_PX) for mask in masks])
    maps_db = mean_maps_db(np.concatenate(changes_db), covers, masks[0].side / canvas.side * CANVAS_PX)
    maps_db = np.nan_to_num(model.on_grid(maps_db.astype(np.float32)))
    stamp = model.bundle.stamp
    return Explanation(Method.OCCLUSION, maps_db, canvas, model.target.grid, examined.eye, fundus.box, stamp)


def mean_maps_db(changes_db: Floats, covers: Planes, mask_px: float) -> Floats:
    """points × rows × columns. Each pixel takes the mean of the masks over it, with their edges softened."""
    weights = blurred(covers, mask_px / 6).reshape(len(covers), -1)
    return (changes_db.T @ weights / np.maximum(weights.sum(axis=0), 1)).reshape(-1, *covers.shape[1:])


def masked_changes_db(examined: Examined, masks: Sequence[Cutout]) -> Floats:
    """masks × points: the estimate with each mask in every view at once, less the estimate without."""
    model = examined.image_model
    halves = {
        encoded.view.name: _masked_halves(examined, encoded, masks) for encoded in examined.encoded(model)
    }
    fields_db = model.calibration.deepening.apply(model.forward.image_field(halves))
    return fields_db[1:] - fields_db[0]


def _masked_halves(examined: Examined, encoded: EncodedView, masks: Sequence[Cutout]) -> Array:
    """The unmasked case first. A view that a mask misses is not encoded again."""
    view = encoded.view
    covers = np.array([cover(mask, examined.fundus.cutout(view), view.side_px) for mask in masks])
    touched = np.flatnonzero(covers.any(axis=(1, 2)))
    halves = np.repeat(encoded.halves, len(masks) + 1, axis=1)
    if touched.size:
        # Zero is the view's mean colour.
        planes = encoded.planes * (1 - covers[touched, None])
        halves[:, touched + 1] = pooled(examined.image_model.forward.cells(view.name, planes))
    return halves


def cover(mask: Cutout, cutout: Cutout, side_px: int) -> Planes:
    diagonal = cutout.to_photo((np.arange(side_px)[:, None] + 0.5) / side_px)
    across, down = np.abs(diagonal - (mask.centre_x, mask.centre_y)).T
    return np.outer(down < mask.side / 2, across < mask.side / 2).astype(np.float32)


def _masks(examined: Examined) -> list[Cutout]:
    """Overlapping by half round the disc, which matters most, and edge to edge elsewhere."""
    fundus, model = examined.fundus, examined.image_model
    box, frame, side = fundus.box, fundus.retina.frame, MASK_SIDE_BOXES * fundus.box.side
    cutouts = [fundus.cutout(view) for view in model.views]
    reach = int(canvas_of(fundus, model).side / side * 2)
    masks = []
    for row in range(-reach, reach + 1):
        for column in range(-reach, reach + 1):
            x, y = box.centre_x + column * side / 2, box.centre_y + row * side / 2
            near = max(abs(row), abs(column)) * side / 2 < _NEAR_DISC_BOXES * box.side
            seen = any(max(abs(x - c.centre_x), abs(y - c.centre_y)) < c.side / 2 for c in cutouts)
            lit = np.hypot(x - frame.centre_x, y - frame.centre_y) < (frame.side + side) / 2
            if seen and (near or (lit and row % 2 == column % 2 == 0)):
                masks.append(Cutout(x, y, side))
    return masks
