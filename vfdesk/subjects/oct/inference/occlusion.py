"""Maps how the field of each of a policy's two sub-models changes when a part of its input is hidden."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import DatedRnfl, Pixels, Scan
from vfdesk.imaging.cutout import Cutout
from vfdesk.imaging.filters import Planes, blurred
from vfdesk.modelling.backend import Array
from vfdesk.perimetry.grids import Floats
from vfdesk.progress import Progress
from vfdesk.subjects.oct.card import BSCAN, INFRARED
from vfdesk.subjects.oct.inference.photo_policy import PhotoPolicy
from vfdesk.subjects.oct.inference.ring_model import RingModel, disc_picture
from vfdesk.subjects.oct.inference.rnfl_model import RnflModel, rnfl_field_db, rnfl_numbers, thicknesses_um
from vfdesk.subjects.oct.results import ANGLE_BINS, Occlusions, SourceMaps
from vfdesk.subjects.photo.inference.estimator import EncodedPhoto
from vfdesk.subjects.photo.inference.field_model import CalibratedModel
from vfdesk.subjects.photo.inference.occlusion import occlusion

_PICTURE_PX = 256
_MASK_SHARE, _MASKS_ACROSS = 1 / 7, 13  # each overlaps the next by half
_DISC_SPAN_BOXES = 1.5
_MIDDLING_UM = {"temporal": 60, "superior": 100, "nasal": 60, "inferior": 100}
_TALLEST_UM = 180
# Which quadrant each column of a strip shows: the temporal one wraps round its ends.
_QUADRANT_BY_COLUMN = np.roll(np.repeat(np.arange(4), 32), -16)


def ring_occlusions(model: RingModel, scan: Scan, eye: Eye, progress: Progress) -> Occlusions:
    infrared, bscan = model.planes(scan, eye)
    total = 2 * _MASKS_ACROSS
    infrared_db = _image_maps_db(model, INFRARED, infrared, lambda row: progress(row, total))
    bscan_db = _image_maps_db(model, BSCAN, bscan, lambda row: progress(_MASKS_ACROSS + row, total))
    shares = np.array(model.card.metrics["peak_shares"]).reshape(-1, ANGLE_BINS)
    return Occlusions(
        SourceMaps("Infrared disc", _rgb(disc_picture(scan)), infrared_db[..., :: eye.x_sign], False),
        SourceMaps("B-scan", _rgb(scan.bscans[0]), bscan_db, True),
        model.on_grid(model.forward.peaks_deg(bscan)),
        "B-scan",
        model.on_grid(shares),
    )


def _image_maps_db(model: RingModel, view: str, planes: Array, progress: Callable[[int], None]) -> Array:
    """Slides a mask over one image. As in the paper, the mask has the image's mean grey."""
    forward, side_px = model.forward, planes.shape[-1]
    starts = np.linspace(0, 1 - _MASK_SHARE, _MASKS_ACROSS)[:, None]
    places = (np.arange(side_px) + 0.5) / side_px
    bands = (starts <= places) & (places < starts + _MASK_SHARE)
    covers = bands[:, None, :, None] & bands[None, :, None, :]
    fields_db = []
    for row, masks in enumerate(covers):
        progress(row)
        hidden = np.where(masks[:, None], planes.mean(), planes)
        fields_db.append(forward.field_db(view, forward.cells(view, hidden)))
    changes_db = np.concatenate(fields_db) - forward.field_db(view, forward.cells(view, planes[None]))
    covers = covers.reshape(-1, side_px, side_px).astype(np.float32)
    return _on_grid(model, _mean_maps_db(changes_db, covers, _MASK_SHARE * side_px))


def _mean_maps_db(changes_db: Floats, covers: Planes, mask_px: float) -> Floats:
    """Gives each pixel the mean change of the softened masks over it: points × rows × columns."""
    weights = blurred(covers, mask_px / 6).reshape(len(covers), -1)
    return (changes_db.T @ weights / np.maximum(weights.sum(axis=0), 1)).reshape(-1, *covers.shape[1:])


def photo_occlusions(
    policy: PhotoPolicy, examined: EncodedPhoto, rnfl: DatedRnfl, history: History, progress: Progress
) -> Occlusions:
    explanation = occlusion(examined.seen_by(policy.photo), progress)
    canvas, box, side_px = explanation.canvas, explanation.box, explanation.maps_db.shape[-1]
    span_px = min(side_px, round(_DISC_SPAN_BOXES * box.side / canvas.side * side_px))
    centre_px = canvas.from_photo(np.array([box.centre_x, box.centre_y])) * side_px
    left, top = np.clip(centre_px - span_px / 2, 0, side_px - span_px).round().astype(int)
    x, y = canvas.to_photo((np.array([left, top]) + span_px / 2) / side_px)
    picture = Cutout(x, y, canvas.side * span_px / side_px).cut(examined.fundus.retina.image, _PICTURE_PX)
    maps_db = explanation.maps_db[:, top : top + span_px, left : left + span_px]
    peaks_deg = np.array([explanation.peak_angle_deg(map_db) for map_db in explanation.maps_db])
    return Occlusions(
        SourceMaps("Photograph", picture, maps_db, False),
        _quadrant_maps(policy.rnfl, rnfl, history),
        np.where(explanation.grid.blind_spot, np.nan, peaks_deg),
        "photograph",
        None,
    )


def _quadrant_maps(model: RnflModel, rnfl: DatedRnfl, history: History) -> SourceMaps:
    """Hides each quadrant in turn, by giving it a middling thickness."""
    values_um = np.tile(thicknesses_um(rnfl.rnfl), (5, 1))
    for place, name in enumerate(rnfl.rnfl.quadrants_um, start=1):
        change_um = _MIDDLING_UM[name] - values_um[0, place]
        values_um[place, [0, place]] += (change_um / 4, change_um)
    numbers = np.stack([rnfl_numbers(each_um, model.usable_age(history)) for each_um in values_um])
    fields_db = model.calibration.deepening.apply(rnfl_field_db(model.backend, numbers))
    heights_um = np.linspace(_TALLEST_UM, 0, len(_QUADRANT_BY_COLUMN))[:, None]
    is_gap = np.roll(_QUADRANT_BY_COLUMN, 2) != _QUADRANT_BY_COLUMN
    bars = (heights_um < values_um[0, 1:][_QUADRANT_BY_COLUMN]) & ~is_gap
    maps_db = (fields_db[1:] - fields_db[0]).T[:, None, _QUADRANT_BY_COLUMN] * bars
    picture = _rgb(np.where(bars, 190, 25).astype(np.uint8))
    return SourceMaps("RNFL quadrants, as bars", picture, _on_grid(model, maps_db), True)


def _on_grid(model: CalibratedModel, maps_db: Floats) -> Array:
    return np.nan_to_num(model.on_grid(maps_db)).astype(np.float32)


def _rgb(pixels: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((_PICTURE_PX, _PICTURE_PX)).convert("RGB"))
