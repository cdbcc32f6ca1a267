"""Maps how the estimate changes when a square of the photograph is hidden."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vfdesk.exams.explanation import Explanation, Method
from vfdesk.imaging.cutout import Cutout, Points
from vfdesk.imaging.filters import Planes
from vfdesk.imaging.views import Fundus
from vfdesk.modelling.backend import Array
from vfdesk.perimetry.grids import Floats, Indices
from vfdesk.subjects.photo.inference.estimator import EncodedPhoto
from vfdesk.subjects.photo.inference.field_model import EncodedView, FieldModel, halves_of
from vfdesk.subjects.photo.inference.forward import healthy_lift_db, pooled
from vfdesk.subjects.photo.inference.heatmaps import CANVAS_PX, canvas_of

_STEPS_A_MASK = 4  # masks lie on a lattice with this many steps to a mask's side
_SMALL_LATTICE = 16  # with no more masks across, as over the disc alone, one in four is tried
_BATCH = 4
# How alike the changes under two masks are: a Gaussian of their distance, and a share that is each one's own.
_ALIKE_STEPS, _OWN_SHARE = 2.2, 0.15


@dataclass(frozen=True, slots=True)
class _Survey:
    """One view, upright or turned, with the lattice of masks and those of them that are really tried."""

    encoded: EncodedView
    turned: bool
    down: Planes  # for each row of masks, the rows of the view's pixels that they hide
    across: Planes
    hidden_px: Planes  # the lit pixels under each mask
    tried: Indices


def occlusion(examined: EncodedPhoto, progress: Callable[[int, int], None] = lambda *_: None) -> Explanation:
    """Maps the effect of a mask that moves by a quarter of its side. `progress` may raise to cancel.

    One mask in eight is tried, and the rest are interpolated. The field is a mean over the views and the two
    ways up, so each of those is surveyed alone, and only where a mask reaches it.
    """
    model, fundus = examined.image_model, examined.fundus
    canvas = canvas_of(fundus, model)
    side = canvas.side / (4 if canvas.side < 1.2 * fundus.box.side else 7)  # about half a disc's width
    count = round((canvas.side / side - 1) * _STEPS_A_MASK) + 1
    offsets = np.linspace(-0.5, 0.5, count)[:, None] * (canvas.side - side) * (examined.eye.x_sign, 1)
    centres, encoded = np.add(offsets, (canvas.centre_x, canvas.centre_y)), examined.encoded(model)
    surveys = [_survey(fundus, one, turned, centres, side) for one in encoded for turned in (False, True)]
    done, total = 0, sum(len(survey.tried) for survey in surveys)
    plain_db = model.forward.image_field(halves_of(encoded))
    raw_db = np.repeat(plain_db, count**2, axis=0)
    is_lifted, logit_changes = model.card.architecture.judges_glaucoma, np.zeros(count**2)
    for survey in surveys:
        halves = np.repeat(survey.encoded.halves, len(survey.tried) + 1, axis=1)
        for start in range(0, len(survey.tried), _BATCH):
            progress(done + start, total)
            found = _hidden_halves(model, survey, survey.tried[start : start + _BATCH])
            halves[int(survey.turned), 1 + start : 1 + start + _BATCH] = found
        done += len(survey.tried)
        fields_db = model.forward.view_field(survey.encoded.view.name, halves)
        raw_db += _interpolated(survey, fields_db[1:] - fields_db[0]) / len(encoded)
        if is_lifted:
            logits = model.forward.view_logit(survey.encoded.view.name, halves)[:, None]
            logit_changes += _interpolated(survey, logits[1:] - logits[0])[:, 0] / len(encoded)
    if is_lifted:
        plain_logit = model.forward.glaucoma_logit(halves_of(encoded))
        raw_db += healthy_lift_db(plain_logit + logit_changes) - healthy_lift_db(plain_logit)
    changes_db = model.calibration.deepening.apply(raw_db) - model.calibration.deepening.apply(plain_db)
    across, down = (_mean_over(bands) for bands in _bands(centres, side, canvas, CANVAS_PX))
    mean_db = down @ changes_db.T.reshape(-1, count, count).astype(np.float32) @ across.T
    maps_db, stamp = np.nan_to_num(model.on_grid(mean_db)), model.bundle.stamp
    return Explanation(Method.OCCLUSION, maps_db, canvas, model.target.grid, examined.eye, fundus.box, stamp)


def _survey(fundus: Fundus, encoded: EncodedView, turned: bool, centres: Points, side: float) -> _Survey:
    across, down = _bands(centres, side, fundus.cutout(encoded.view), encoded.view.side_px)
    hidden_px = (down @ encoded.planes.any(axis=0) @ across.T).ravel()
    # Like the black squares of a chessboard. The turned view takes other masks, so their errors differ.
    rows, columns = np.indices((len(centres),) * 2).reshape(2, -1) - turned
    apart = _STEPS_A_MASK if len(centres) > _SMALL_LATTICE else 2
    chosen = (rows % 2 == 0) & ((rows - columns) % apart == 0)
    return _Survey(encoded, turned, down, across, hidden_px, np.flatnonzero(chosen & (hidden_px > 0)))


def _hidden_halves(model: FieldModel, survey: _Survey, masks: Indices) -> Array:
    rows, columns = np.divmod(masks, len(survey.down))
    # Zero is the view's mean colour.
    planes = survey.encoded.planes * (
        1 - survey.down[rows, None, :, None] * survey.across[columns, None, None]
    )
    part = f"encoder-{survey.encoded.view.name}"
    return pooled(model.forward.backend.run(part, planes[:, :, ::-1] if survey.turned else planes))


def _interpolated(survey: _Survey, changes_db: Floats) -> Floats:
    """Infers all masks' changes from those tried, by kriging. Variance grows with the hidden area."""
    count, tried = len(survey.down), survey.tried
    along = np.exp(-0.5 * (np.subtract.outer(np.arange(count), np.arange(count)) / _ALIKE_STEPS) ** 2)
    rows, columns = np.divmod(tried, count)
    alike = (1 - _OWN_SHARE) * (along[:, None, rows] * along[None, :, columns]).reshape(count**2, len(tried))
    alike[tried, np.arange(len(tried))] = 1
    spread = np.sqrt(survey.hidden_px)[:, None]
    return spread * (alike @ np.linalg.solve(alike[tried], changes_db / spread[tried]))


def _mean_over(bands: Planes) -> Planes:
    """Gives weights, pixels × masks along one axis, that average the softened masks over each pixel."""
    pixels = np.arange(bands.shape[1])
    sigma_px = bands[0].sum() / _STEPS_A_MASK / 2
    weights = np.exp(-0.5 * np.minimum((np.subtract.outer(pixels, pixels) / sigma_px) ** 2, 50)) @ bands.T
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def masked_changes_db(examined: EncodedPhoto, masks: Sequence[Cutout]) -> Floats:
    """Gives how the estimate changes with each mask in every view at once: masks × points."""
    model = examined.image_model
    halves = {
        encoded.view.name: _masked_halves(examined, encoded, masks) for encoded in examined.encoded(model)
    }
    fields_db = model.calibration.deepening.apply(model.forward.image_field(halves))
    return fields_db[1:] - fields_db[0]


def _masked_halves(examined: EncodedPhoto, encoded: EncodedView, masks: Sequence[Cutout]) -> Array:
    """Gives a view's features unmasked, then under each mask. A mask that misses it costs no encoding."""
    view = encoded.view
    covers = np.array([mask_pixels(mask, examined.fundus.cutout(view), view.side_px) for mask in masks])
    touched = np.flatnonzero(covers.any(axis=(1, 2)))
    halves = np.repeat(encoded.halves, len(masks) + 1, axis=1)
    if touched.size:
        planes = encoded.planes * (1 - covers[touched, None])
        halves[:, touched + 1] = pooled(examined.image_model.forward.cells(view.name, planes))
    return halves


def mask_pixels(mask: Cutout, cutout: Cutout, side_px: int) -> Planes:
    across, down = _bands(np.array([(mask.centre_x, mask.centre_y)]), mask.side, cutout, side_px)
    return np.outer(down, across)


def _bands(centres: Points, side: float, cutout: Cutout, side_px: int) -> Planes:
    """Marks with 1 the cutout's columns and rows that each mask reaches: (across, down) × masks × pixels."""
    diagonal = cutout.to_photo((np.arange(side_px)[:, None] + 0.5) / side_px)
    return (np.abs(diagonal.T[:, None] - centres.T[:, :, None]) < side / 2).astype(np.float32)
