"""Class activation maps of every point, from the encoder pass that made the estimate."""

from collections.abc import Sequence

import numpy as np

from vfdesk.exams.explanation import Explanation, Maps, Method
from vfdesk.imaging.cutout import Cutout, pixel_centres
from vfdesk.imaging.views import Fundus, View
from vfdesk.modelling.architecture import half_weights
from vfdesk.subjects.photo.inference.estimator import EncodedPhoto
from vfdesk.subjects.photo.inference.field_model import EncodedView, FieldModel

CANVAS_PX = 128
_DISC_AREA_BOXES = np.pi * (0.5 / 2.4) ** 2
_STEP = 0.05  # of the central difference that stands in for a backward pass through the head
_SPREAD_CELLS = 0.5


def canvas_of(fundus: Fundus, model: FieldModel) -> Cutout:
    """Gives the smallest square of the photograph that holds all that the model sees."""
    cutouts = [fundus.cutout(view) for view in model.views]
    corners = np.concatenate([cutout.to_photo(np.array([(0.0, 0.0), (1.0, 1.0)])) for cutout in cutouts])
    x, y = (corners.min(axis=0) + corners.max(axis=0)) / 2
    return Cutout(float(x), float(y), float(np.ptp(corners, axis=0).max()))


def heatmaps(examined: EncodedPhoto, model: FieldModel | None = None) -> Explanation:
    model = model or examined.image_model
    return spread_shares(examined, model, [cell_shares_db(model, one) for one in examined.encoded(model)])


def spread_shares(examined: EncodedPhoto, model: FieldModel, shares_db: Sequence[Maps]) -> Explanation:
    """Turns the shares of each view's cells into maps over the photograph."""
    fundus, canvas = examined.fundus, canvas_of(examined.fundus, model)
    views = zip(model.views, shares_db, strict=True)
    mean_db = np.mean([_view_maps(own_db, fundus, view, canvas) for view, own_db in views], axis=0)
    maps_db = np.nan_to_num(model.on_grid(mean_db), copy=False)
    return Explanation(
        Method.HEATMAP, maps_db, canvas, model.target.grid, examined.eye, fundus.box, model.bundle.stamp
    )


def cell_shares_db(model: FieldModel, encoded: EncodedView) -> Maps:
    """Gives gradient times activation, points × rows × columns, by nudging each cell's features."""
    upright, turned = encoded.cells[:, 0]
    channels, rows, columns = upright.shape
    # The second pass saw the view upside down, so a place in the picture is the opposite row of its cells.
    features = np.stack([upright, turned[:, ::-1]]).transpose(0, 2, 3, 1)
    weights = np.stack([half_weights(rows), half_weights(rows)[:, ::-1]]).transpose(0, 2, 1) / columns
    nudges = (weights[:, :, None, :, None] * features[:, :, :, None, :]).reshape(
        2, rows * columns, 2, channels
    )
    more, less = (
        model.forward.view_field(encoded.view.name, encoded.halves + np.float32(sign * _STEP) * nudges)
        for sign in (1, -1)
    )
    return ((more - less) / (2 * _STEP)).T.reshape(-1, rows, columns).astype(np.float32)


def _view_maps(shares_db: Maps, fundus: Fundus, view: View, canvas: Cutout) -> Maps:
    """Spreads each cell's share as a Gaussian, so that views of different scale add up by area."""
    cutout = fundus.cutout(view)
    places = cutout.from_photo(canvas.to_photo(pixel_centres(CANVAS_PX)))
    down, across = (
        _densities(places[:, 0, 1], shares_db.shape[1]),
        _densities(places[0, :, 0], shares_db.shape[2]),
    )
    disc_areas = _DISC_AREA_BOXES * (fundus.box.side / cutout.side) ** 2
    return down @ (np.float32(-disc_areas) * shares_db) @ across.T


def _densities(places: np.ndarray, cells: int) -> Maps:
    offsets = (places[:, None] * cells - np.arange(cells) - 0.5) / _SPREAD_CELLS
    return (np.exp(-0.5 * np.minimum(offsets**2, 50)) * cells / (_SPREAD_CELLS * np.sqrt(2 * np.pi))).astype(
        np.float32
    )
