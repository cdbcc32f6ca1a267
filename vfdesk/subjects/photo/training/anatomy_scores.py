"""How well the disc is found and outlined."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from vfdesk.errors import RefusalError
from vfdesk.exams.photograph import Photograph
from vfdesk.formats.photo import read_photograph
from vfdesk.imaging.cutout import Cutout, Pixels, pixel_centres
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.filters import Planes
from vfdesk.imaging.outlines import Outlines
from vfdesk.imaging.retina import Retina
from vfdesk.imaging.views import Fundus, View
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.held_out import Answers
from vfdesk.subjects.photo.inference.anatomy import (
    SURE_OF_DISC,
    SURE_OF_EYE_LOGIT,
    SURE_UPSIDE_DOWN_LOGIT,
    DiscFinder,
)
from vfdesk.subjects.photo.training.cohort import PhotoExample

_FOUND_WITHIN_BOXES = 0.25
_TYPICAL_NASAL_OFFSET = 0.26  # of the lit frame, in a macula-centred 45° photograph
_TYPICAL_RADII = (0.26, 0.17)  # of disc and cup, in the outline network's view


def stated_box(example: PhotoExample, photo: Photograph) -> DiscBox:
    box = example.box(photo)
    if box is None:
        raise RefusalError("It has no disc box", "Fill in disc_left, disc_top and disc_side, in pixels")
    return box


def stated_masks(example: PhotoExample, fundus: Fundus, view: View) -> Planes:
    """Disc and cup in the padded view. The file is black outside, grey on the rim and white in the cup."""
    if example.outline is None:
        raise RefusalError("It has no mask", "Name one in the column outline")
    grey = read_photograph(example.outline).content.pixels[..., 0]
    masks = np.stack([grey > 64, grey > 192, grey > 192], axis=2).astype(np.uint8) * 255
    cut = (
        fundus.cutout(view).scaled(view.padded_px / view.side_px).cut(Image.fromarray(masks), view.padded_px)
    )
    if cut[..., 0].max() < 128:
        raise RefusalError(
            "Its mask shows no disc inside the box", "Check that the mask belongs to the photograph"
        )
    return (cut.transpose(2, 0, 1)[:2] / 255).astype(np.float32)


def sighting_answer(example: PhotoExample, finder: DiscFinder) -> Answers:
    photo = example.photograph()
    truth, retina = stated_box(example, photo), Retina.of(photo.pixels)
    sighting, frame = finder.sight(retina), retina.frame
    typical_x = frame.centre_x + example.eye.x_sign * _TYPICAL_NASAL_OFFSET * frame.side
    places = np.array([(sighting.box.centre_x, sighting.box.centre_y), (typical_x, frame.centre_y)])
    miss_boxes, baseline_miss_boxes = (
        np.linalg.norm(places - (truth.centre_x, truth.centre_y), axis=1) / truth.side
    )
    left_logit, upside_down_logit = finder.orient(retina, sighting)
    narrow = Retina.of(disc_centred(retina, truth))
    narrow_sighting = finder.sight(narrow)
    narrow_left_logit, narrow_upside_down_logit = finder.orient(narrow, narrow_sighting)
    return {
        "miss_boxes": miss_boxes,
        "baseline_miss_boxes": baseline_miss_boxes,
        "side_ratio": np.array(sighting.box.side / truth.side),
        "disc_probability": np.array(sighting.disc_probability),
        # Each of the photograph, then of its disc-centred part.
        "stated_eye_logit": -example.eye.x_sign * np.array([left_logit, narrow_left_logit]),
        "upside_down_logit": np.array([upside_down_logit, narrow_upside_down_logit]).clip(-30, 30),
    }


def disc_centred(retina: Retina, box: DiscBox) -> Pixels:
    """The largest lit circle round the disc, up to 30° wide: it is framed alike for both eyes."""
    off_centre = np.hypot(box.centre_x - retina.frame.centre_x, box.centre_y - retina.frame.centre_y)
    side = float(np.clip(retina.frame.side - 2 * off_centre, 1.4 * box.side, 2.3 * box.side))
    side_px = round(side * retina.image.width)
    inside = np.linalg.norm(pixel_centres(side_px) - 0.5, axis=2, keepdims=True) < 0.5
    return Cutout(box.centre_x, box.centre_y, side).cut(retina.image, side_px) * inside


def score_finder(examples: Sequence[PhotoExample], answers: Answers) -> dict[str, Any]:
    bootstrap = PatientBootstrap.of(examples)
    baseline_found = answers["baseline_miss_boxes"] <= _FOUND_WITHIN_BOXES
    return {
        **bootstrap.mean_entries(_refusals(answers)),
        **bootstrap.mean_entry("found_share", answers["miss_boxes"] <= _FOUND_WITHIN_BOXES),
        **bootstrap.mean_entry("miss_boxes", answers["miss_boxes"]),
        **bootstrap.mean_entry("side_error_share", np.abs(answers["side_ratio"] - 1)),
        "baseline": {
            "name": "the usual place of that eye's disc",
            **bootstrap.mean_entry("found_share", baseline_found),
            **bootstrap.mean_entry("miss_boxes", answers["baseline_miss_boxes"]),
        },
    }


def _refusals(answers: Answers) -> dict[str, Any]:
    shares = {"no_disc_share": answers["disc_probability"] < SURE_OF_DISC}
    if "stated_eye_logit" not in answers:  # the held-out answers of 0.1.0
        return shares | {"right_side_share": answers["stated_eye_probability"] > 0.5}
    for prefix, logits in zip(("", "centred_"), answers["stated_eye_logit"].T, strict=True):
        shares[f"{prefix}eye_unchecked_share"] = np.abs(logits) < SURE_OF_EYE_LOGIT
        shares[f"{prefix}other_eye_share"] = logits <= -SURE_OF_EYE_LOGIT
    return shares | {
        "right_side_share": answers["stated_eye_logit"][:, 0] > 0,
        "upside_down_share": answers["upside_down_logit"][:, 0] > SURE_UPSIDE_DOWN_LOGIT,
    }


def overlap_answer(found: Planes, stated: Planes) -> Answers:
    """`found` has half the resolution of `stated`."""
    side = found.shape[-1]
    stated = stated.reshape(2, side, 2, side, 2).mean(axis=(2, 4))
    radii = np.linalg.norm(pixel_centres(side) - 0.5, axis=2)
    typical = np.array([radii < radius for radius in _TYPICAL_RADII], dtype=np.float32)
    return {
        "dice": _dice(found, stated),
        "baseline_dice": _dice(typical, stated),
        "cup_to_disc": np.array([_cup_to_disc(masks) for masks in (stated, found, typical)]),
    }


def _dice(first: Planes, second: Planes) -> Any:
    one, other = first > 0.5, second > 0.5
    return (2 * (one & other).sum(axis=(1, 2)) + 1) / (one.sum(axis=(1, 2)) + other.sum(axis=(1, 2)) + 1)


def _cup_to_disc(masks: Planes) -> float:
    if masks[0].max() < 0.5:
        return 0.0
    return Outlines.from_masks(masks[0], masks[1], Cutout(0.5, 0.5, 1.0)).vertical_cup_to_disc


def score_outlines(examples: Sequence[PhotoExample], answers: Answers) -> dict[str, Any]:
    bootstrap = PatientBootstrap.of(examples)
    stated, found, typical = answers["cup_to_disc"].T

    def entries(dice: Any, cup_to_disc: Any) -> dict[str, Any]:
        return {
            **bootstrap.mean_entry("disc_dice", dice[:, 0]),
            **bootstrap.mean_entry("cup_dice", dice[:, 1]),
            **bootstrap.mean_entry("cup_to_disc_mae", np.abs(cup_to_disc - stated)),
        }

    baseline = {"name": "two fixed circles", **entries(answers["baseline_dice"], typical)}
    return entries(answers["dice"], found) | {"baseline": baseline}
