"""Finds and outlines the disc, and refuses photographs in which it cannot be judged."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import Photograph
from vfdesk.imaging import quality
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.disc_finding import Sighting, sight_disc, sight_inside
from vfdesk.imaging.outlines import Outlines
from vfdesk.imaging.retina import Retina
from vfdesk.imaging.views import Fundus
from vfdesk.inference.backend import Array, Backend, open_backend
from vfdesk.inference.bundle import Bundle
from vfdesk.inference.serving import RELEASED, Serving

# The least that a photograph may be reduced to when it is decoded.
PHOTO_SIDE_PX = 960

_SURE_OF_DISC = 0.5
_SURE_OF_EYE = 0.9


class OtherEyeError(RefusalError):
    """A mix-up of the eyes, which puts the visit's other inputs in doubt too."""


@dataclass(frozen=True, slots=True)
class FoundDisc:
    box: DiscBox
    eye: Eye | None  # what the picture shows, where that is clear


def outline_maps(backend: Backend, planes: Array) -> Array:
    """Each pixel's probability of lying in the disc, and in the cup."""
    upright, turned = backend.run("outlines", np.stack([planes, planes[:, ::-1]]))
    return 0.5 + 0.5 * np.tanh((upright + turned[:, ::-1]) / 4)


class Anatomy:
    def __init__(self, device: str = "auto", serving: Serving = RELEASED) -> None:
        self._device, self._serving = device, serving

    @cached_property
    def _finder(self) -> Backend:
        return open_backend(self._serving.required("finder"), self._device)

    @cached_property
    def _outliner(self) -> tuple[Bundle, Backend]:
        bundle = self._serving.required("outlines")
        return bundle, open_backend(bundle, self._device)

    def find_disc(self, photo: Photograph) -> FoundDisc:
        _, sighting = self._sight(photo)
        _require_disc(sighting)
        return FoundDisc(sighting.box, _eye_seen(sighting))

    def locate(self, photo: Photograph, eye: Eye, box: DiscBox | None = None) -> Fundus:
        """`box` is a person's correction. It moves the crop, and switches no check off."""
        retina, sighting = self._sight(photo)
        if box is None:
            _require_disc(sighting)
        else:
            self._check_box(retina, box, sighting)
        fundus = Fundus(retina, box or sighting.box, eye is Eye.LEFT)
        quality.check_disc(fundus)
        if _eye_seen(sighting) is eye.other:
            raise OtherEyeError(
                f"The photograph shows the other eye: it looks like {eye.other.label}, not {eye.label}",
                "Correct the eye, or check that the picture has not been mirrored",
            )
        return fundus

    def outline(self, fundus: Fundus) -> Outlines:
        bundle, backend = self._outliner
        view = bundle.card.architecture.views[0]
        disc, cup = outline_maps(backend, fundus.prepared(view))
        return Outlines.from_masks(disc, cup, fundus.cutout(view))

    def _sight(self, photo: Photograph) -> tuple[Retina, Sighting]:
        retina = Retina.of(photo.pixels)
        quality.check_picture(retina)
        return retina, sight_disc(retina, partial(self._finder.run, "finder"))

    def _check_box(self, retina: Retina, box: DiscBox, sighting: Sighting) -> None:
        found = sighting.box
        apart = np.hypot(box.centre_x - found.centre_x, box.centre_y - found.centre_y) / found.side
        if sighting.disc_probability >= _SURE_OF_DISC and apart < 0.3 and 0.7 < box.side / found.side < 1.45:
            return
        inside = sight_inside(retina, box, partial(self._finder.run, "finder"))
        apart = np.hypot(box.centre_x - inside.box.centre_x, box.centre_y - inside.box.centre_y) / box.side
        if inside.disc_probability < 0.1 or apart > 0.3 or not 0.6 < box.side / inside.box.side < 1.6:
            raise RefusalError(
                "The box does not frame an optic disc",
                "Centre it on the disc, about two and a half disc widths wide, or reset it",
            )


def _require_disc(sighting: Sighting) -> None:
    if sighting.disc_probability < _SURE_OF_DISC:
        raise RefusalError(
            "No optic disc was found: the picture is not a fundus photograph, or does not show the disc",
            quality.WANTED,
        )


def _eye_seen(sighting: Sighting) -> Eye | None:
    left = sighting.left_eye_probability
    if sighting.disc_probability < _SURE_OF_DISC or max(left, 1 - left) < _SURE_OF_EYE:
        return None
    return Eye.LEFT if left > 0.5 else Eye.RIGHT
