"""Times heatmaps and occlusion maps against the textbook way of making them in eager torch."""

from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from vfdesk.console.timing import TimedPair, best_times_s, prepare_torch
from vfdesk.estimates.cli.benchmark_photograph import sample_cases
from vfdesk.exams.explanation import Maps
from vfdesk.perimetry.grids import Floats

if TYPE_CHECKING:
    from vfdesk.subjects.photo.inference.estimator import EncodedPhoto

# The dense masks lie on a picture of all that the model sees, of the size that the paper's network takes.
_PICTURE_PX, _MASK_PX, _STRIDE_PX = 224, 32, 8
_FIDELITY = "correlation with the baseline's map, averaged over the points"


def benchmark_heatmaps(model: str | None = None, rounds: int = 2) -> TimedPair:
    """Both start from the located photograph, so each pays for its crops and its forward pass."""
    from vfdesk.subjects.photo.inference.heatmaps import heatmaps

    quick, eager = _examined_twice(model)
    found: dict[str, Any] = {}
    ours_s, baseline_s, heads_only_s = best_times_s(
        lambda: found.update(ours=heatmaps(_unencoded(quick)).maps_db),
        lambda: found.update(plain=_grad_cams(eager)),
        lambda: _grad_cams(eager, heads_only=True),
        rounds=rounds,
    )
    fits = correlations(found["ours"], found["plain"])
    details = {
        "worst_point_fidelity": fits.min(),
        "baseline_through_heads_only_s": heads_only_s,
        "fidelity_to_whole_map_weights": correlations(
            found["ours"], _grad_cams(eager, heads_only=True, averaged=(-2, -1))
        ).mean(),
    }
    what = f"{len(fits)} heatmaps of {quick.image_model.card.name}, beside a Grad-CAM backward pass for each"
    return TimedPair(what, ours_s, baseline_s, fits.mean(), _FIDELITY, details)


def benchmark_occlusion(model: str | None = None, rounds: int = 1) -> TimedPair:
    from vfdesk.subjects.photo.inference.occlusion import occlusion

    quick, eager = _examined_twice(model)
    found: dict[str, Any] = {}
    ours_s, baseline_s = best_times_s(
        lambda: found.update(ours=occlusion(quick).maps_db),
        lambda: found.update(plain=dense_occlusion(eager)),
        rounds=rounds,
    )
    fits = correlations(found["ours"], found["plain"])
    what = (
        f"{len(fits)} occlusion maps of {quick.image_model.card.name}, beside a full eager pass for each "
        f"mask of {_MASK_PX} px at a stride of {_STRIDE_PX} on {_PICTURE_PX} px"
    )
    return TimedPair(what, ours_s, baseline_s, fits.mean(), _FIDELITY, {"worst_point_fidelity": fits.min()})


def _examined_twice(model: str | None) -> tuple["EncodedPhoto", "EncodedPhoto"]:
    """Examines the sample photograph with ONNX Runtime, and with eager torch."""
    prepare_torch()
    from vfdesk.estimates.clinic.cases import examine_case
    from vfdesk.modelling.backend import EAGER_CPU
    from vfdesk.subjects.oct.inference.estimator import Estimator

    with sample_cases(1) as (case,):
        return examine_case(Estimator(model, "cpu"), case), examine_case(Estimator(model, EAGER_CPU), case)


def _unencoded(examined: "EncodedPhoto") -> "EncodedPhoto":
    fresh = copy(examined)
    fresh.encodings = {}
    return fresh


def correlations(ours: Maps, plain: Maps) -> Floats:
    return np.array(
        [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(ours, plain, strict=True) if b.any()]
    )


def _grad_cams(eager: "EncodedPhoto", *, heads_only: bool = False, averaged: tuple[int, ...] = (-1,)) -> Maps:
    """Grad-CAM weighs a channel by its mean gradient where the head pools it: here that is row by row."""
    from vfdesk.modelling.network.eager_baselines import grad_cam_terms
    from vfdesk.modelling.torch_backend import TorchBackend
    from vfdesk.perimetry.grids import upside_down_order
    from vfdesk.subjects.photo.inference.heatmaps import spread_shares

    model = eager.image_model
    backend = model.forward.backend
    assert isinstance(backend, TorchBackend)
    planes = {view.name: eager.fundus.prepared(view) for view in model.views}
    order = upside_down_order(model.target.grid)
    features, gradients = grad_cam_terms(backend.network, planes, order, heads_only=heads_only)
    cams = (
        (gradients[view].mean(axis=averaged, keepdims=True) * features[view]).sum(axis=2) for view in planes
    )
    return spread_shares(eager, model, [len(planes) * (cam[:, 0] + cam[:, 1, ::-1]) for cam in cams]).maps_db


def dense_occlusion(examined: "EncodedPhoto", picture_px: int = _PICTURE_PX) -> Maps:
    """Each pixel takes the mean change under the masks that cover it."""
    from vfdesk.imaging.cutout import Cutout
    from vfdesk.subjects.photo.inference.forward import pooled
    from vfdesk.subjects.photo.inference.heatmaps import CANVAS_PX, canvas_of
    from vfdesk.subjects.photo.inference.occlusion import mask_pixels

    model, fundus = examined.image_model, examined.fundus
    canvas = canvas_of(fundus, model)

    def field_db(mask: Cutout) -> Floats:
        halves = {}
        for one in examined.encoded(model):
            planes = one.planes * (1 - mask_pixels(mask, fundus.cutout(one.view), one.view.side_px))
            halves[one.view.name] = pooled(model.forward.cells(one.view.name, planes[None]))
        return model.calibration.deepening.apply(model.forward.image_field(halves))[0]

    steps = np.arange(_MASK_PX / 2, picture_px - _MASK_PX / 2 + 1, _STRIDE_PX) / picture_px
    centres = canvas.to_photo(np.stack(np.meshgrid(steps, steps), axis=-1)).reshape(-1, 2)
    masks = [Cutout(x, y, canvas.side * _MASK_PX / picture_px) for x, y in centres]
    changes_db = np.array([field_db(mask) for mask in masks]) - field_db(Cutout(0, 0, 0))
    covers = np.array([mask_pixels(mask, canvas, CANVAS_PX).ravel() for mask in masks])
    maps_db = (changes_db.T.astype(np.float32) @ covers / covers.sum(axis=0)).reshape(
        -1, CANVAS_PX, CANVAS_PX
    )
    return np.nan_to_num(model.on_grid(maps_db)).astype(np.float32)
