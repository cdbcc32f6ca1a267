"""How well the disc is found and outlined."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import Photograph
from vfdesk.formats.photo import read_photograph
from vfdesk.imaging.cutout import Cutout, pixel_centres
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.disc_finding import FinderNetwork, sight_disc
from vfdesk.imaging.filters import Planes
from vfdesk.imaging.outlines import Outlines
from vfdesk.imaging.retina import Retina
from vfdesk.imaging.views import Fundus, View
from vfdesk.training.bootstrap import PatientBootstrap
from vfdesk.training.held_out import Answers
from vfdesk.training.photo_cohort import PhotoExample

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


def sighting_answer(example: PhotoExample, network: FinderNetwork) -> Answers:
    photo = example.photograph()
    truth, retina = stated_box(example, photo), Retina.of(photo.pixels)
    sighting, frame = sight_disc(retina, network), retina.frame
    typical_x = frame.centre_x + example.eye.x_sign * _TYPICAL_NASAL_OFFSET * frame.side
    places = np.array([(sighting.box.centre_x, sighting.box.centre_y), (typical_x, frame.centre_y)])
    miss_boxes, baseline_miss_boxes = (
        np.linalg.norm(places - (truth.centre_x, truth.centre_y), axis=1) / truth.side
    )
    left = sighting.left_eye_probability
    return {
        "miss_boxes": miss_boxes,
        "baseline_miss_boxes": baseline_miss_boxes,
        "side_ratio": np.array(sighting.box.side / truth.side),
        "disc_probability": np.array(sighting.disc_probability),
        "stated_eye_probability": np.array(left if example.eye is Eye.LEFT else 1 - left),
    }


def score_finder(examples: Sequence[PhotoExample], answers: Answers) -> dict[str, Any]:
    bootstrap = PatientBootstrap.of(examples)
    baseline_found = answers["baseline_miss_boxes"] <= _FOUND_WITHIN_BOXES
    return {
        **bootstrap.mean_entry("found_share", answers["miss_boxes"] <= _FOUND_WITHIN_BOXES),
        **bootstrap.mean_entry("miss_boxes", answers["miss_boxes"]),
        **bootstrap.mean_entry("side_error_share", np.abs(answers["side_ratio"] - 1)),
        **bootstrap.mean_entry("right_side_share", answers["stated_eye_probability"] > 0.5),
        "baseline": {
            "name": "the usual place of that eye's disc",
            **bootstrap.mean_entry("found_share", baseline_found),
            **bootstrap.mean_entry("miss_boxes", answers["baseline_miss_boxes"]),
        },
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
