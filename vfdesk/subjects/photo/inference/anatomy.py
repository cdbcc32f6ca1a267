"""Finds and outlines the disc, and refuses photographs in which it cannot be judged."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import Mend, MendableError, OtherEyeError, Photograph
from vfdesk.imaging import quality
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.disc_finding import Sighting, sight_disc, sight_inside
from vfdesk.imaging.orientation import left_eye_logit, upside_down_logit
from vfdesk.imaging.outlines import Outlines
from vfdesk.imaging.retina import Retina
from vfdesk.imaging.views import Fundus
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.backend import Array, Backend, open_backend
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import RELEASED, Serving
from vfdesk.perimetry.logistic import sigmoid
from vfdesk.phrases import phrase
from vfdesk.subjects.photo.card import FINDER, OUTLINES

SURE_OF_DISC = 0.5
SURE_OF_EYE_LOGIT = 1.0
# A picture that looks like the other eye needs less to be called upside down, as that would explain it.
SURE_UPSIDE_DOWN_LOGIT, _LIKELY_UPSIDE_DOWN_LOGIT = 3.0, 1.5

_EYE_UNCHECKED = "The picture does not show clearly which eye it is, so the eye was not checked."
_BOX_UNCHECKED = (
    "No optic disc was recognised in the box that was placed. The estimate holds only if it is there."
)


@dataclass(frozen=True, slots=True)
class FoundDisc:
    box: DiscBox
    eye: Eye | None  # what the picture shows, where that is clear


def outline_maps(backend: Backend, planes: Array) -> Array:
    """Gives each pixel's probability of lying in the disc, and of lying in the cup."""
    upright, turned = backend.run("outlines", np.stack([planes, planes[:, ::-1]]))
    return sigmoid((upright + turned[:, ::-1]) / 2)


@dataclass(frozen=True, slots=True)
class DiscFinder:
    backend: Backend
    architecture: Architecture

    def sight(self, retina: Retina) -> Sighting:
        return sight_disc(retina, partial(self.backend.run, "finder"))

    def sight_inside(self, retina: Retina, box: DiscBox) -> Sighting:
        return sight_inside(retina, box, partial(self.backend.run, "finder"))

    def orient(self, retina: Retina, sighting: Sighting) -> tuple[float, float]:
        """Gives the logits that the eye is a left eye, and that the picture is upside down."""
        if not self.architecture.views:  # a finder of 0.1.0, which goes by the framing
            left = np.clip(sighting.left_eye_probability, 1e-6, 1 - 1e-6)
            return float(np.log(left / (1 - left))), -np.inf
        left = left_eye_logit(Fundus(retina, sighting.box, is_left=False), self.backend.run)
        return left, upside_down_logit(Fundus(retina, sighting.box, is_left=left > 0), self.backend.run)


class Anatomy:
    def __init__(self, device: str = "auto", serving: Serving = RELEASED) -> None:
        self._device, self._serving = device, serving

    @cached_property
    def _finder(self) -> DiscFinder:
        bundle = self._serving.required(FINDER)
        return DiscFinder(open_backend(bundle, self._device), bundle.card.architecture)

    @cached_property
    def _outliner(self) -> tuple[Bundle, Backend]:
        bundle = self._serving.required(OUTLINES)
        return bundle, open_backend(bundle, self._device)

    def find_disc(self, photo: Photograph) -> FoundDisc:
        retina, sighting = self._sight(photo)
        _require_disc(sighting)
        left, upside_down = self._finder.orient(retina, sighting)
        if upside_down > SURE_UPSIDE_DOWN_LOGIT:
            raise _upside_down(left)
        return FoundDisc(sighting.box, _eye_of(left))

    def locate(self, photo: Photograph, eye: Eye, box: DiscBox | None = None) -> Fundus:
        """Finds the disc, and refuses a picture that is unfit or shows the other eye.

        `box` is a person's correction. It overrules the finder only where that sees no disc elsewhere.
        """
        retina, sighting = self._sight(photo, eye)
        if box is None:
            _require_disc(sighting)
        notes = [] if box is None or self._frames_disc(retina, box, sighting) else [_BOX_UNCHECKED]
        fundus = Fundus(retina, box or sighting.box, eye is Eye.LEFT)
        quality.check_disc(fundus)
        left, upside_down = self._finder.orient(retina, replace(sighting, box=fundus.box))
        seen = None if notes else _eye_of(left)
        if seen and upside_down > (SURE_UPSIDE_DOWN_LOGIT if seen is eye else _LIKELY_UPSIDE_DOWN_LOGIT):
            raise _upside_down(left, eye)
        if seen is eye.other:
            raise OtherEyeError(
                phrase(
                    "The photograph shows the other eye: it looks like {}, not {}", eye.other.label, eye.label
                ),
                "Correct the eye, or check that the picture is not mirrored or upside down",
            )
        return replace(fundus, notes=(*notes, *[_EYE_UNCHECKED] * (seen is None)))

    def outline(self, fundus: Fundus) -> Outlines:
        bundle, backend = self._outliner
        view = bundle.card.architecture.views[0]
        disc, cup = outline_maps(backend, fundus.prepared(view))
        return Outlines.from_masks(disc, cup, fundus.cutout(view))

    def _sight(self, photo: Photograph, eye: Eye | None = None) -> tuple[Retina, Sighting]:
        retina = Retina.of(photo.pixels)
        quality.check_picture(retina)
        if retina.may_be_a_pair:
            self._refuse_stereo_pair(photo, eye)
        return retina, self._finder.sight(retina)

    def _refuse_stereo_pair(self, photo: Photograph, eye: Eye | None) -> None:
        halves = (Mend.LEFT_HALF, Mend.RIGHT_HALF)
        try:
            retinas = [Retina.of(photo.mended(half).pixels) for half in halves]
        except RefusalError:  # one half is black
            return
        first, second = found = [self._finder.sight(retina) for retina in retinas]
        # One disc on the middle line would be seen in both halves, at their opposite edges.
        if (
            min(each.disc_probability for each in found) < SURE_OF_DISC
            or first.box.centre_x - second.box.centre_x > 0.8
        ):
            return
        eyes = {_eye_of(self._finder.orient(*each)[0]) for each in zip(retinas, found, strict=True)} - {None}
        if len(eyes) == 2:
            raise MendableError("The picture shows both eyes side by side", *halves)
        other = (
            phrase(", and of the other eye: it looks like {}", eye.other.label)
            if eye and eye.other in eyes
            else ""
        )
        raise MendableError(phrase("The picture is a stereo pair{}", other), *halves)

    def _frames_disc(self, retina: Retina, box: DiscBox, sighting: Sighting) -> bool:
        """Says whether a disc is recognised in the box. Refuses a box that misses a plainly visible disc."""
        found, is_plain = sighting.box, sighting.disc_probability >= SURE_OF_DISC
        apart = np.hypot(box.centre_x - found.centre_x, box.centre_y - found.centre_y) / found.side
        if is_plain and apart < 0.3 and 0.7 < box.side / found.side < 1.45:
            return True
        inside = self._finder.sight_inside(retina, box)
        apart = np.hypot(box.centre_x - inside.box.centre_x, box.centre_y - inside.box.centre_y) / box.side
        if inside.disc_probability >= 0.1 and apart <= 0.3 and 0.6 < box.side / inside.box.side < 1.6:
            return True
        if is_plain:
            raise RefusalError(
                "The box does not frame an optic disc",
                "Centre it on the disc, about two and a half disc widths wide, or reset it",
            )
        return False


def _require_disc(sighting: Sighting) -> None:
    if sighting.disc_probability < SURE_OF_DISC:
        raise RefusalError(
            "No optic disc was found: the picture is not a fundus photograph, or does not show the disc",
            phrase("{}. If you can see the disc, double-click it in the Fields tab", quality.WANTED),
        )


def _eye_of(left_logit: float) -> Eye | None:
    if abs(left_logit) < SURE_OF_EYE_LOGIT:
        return None
    return Eye.LEFT if left_logit > 0 else Eye.RIGHT


def _upside_down(left_logit: float, stated: Eye | None = None) -> MendableError:
    """Words the refusal of an upside-down picture. Turning it upright also swaps which eye it seems."""
    turned = Eye.RIGHT if left_logit > 0 else Eye.LEFT
    other = phrase(": turned upright, it would be {}", turned.label) if stated is turned.other else ""
    return MendableError(phrase("The picture looks upside down{}", other), Mend.TURN)
