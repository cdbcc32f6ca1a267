"""Ways of spoiling one source, under which a policy learns and is scored. The first trial spoils none."""

import hashlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from vfdesk.imaging.filters import Planes, blurred
from vfdesk.imaging.retina import lit
from vfdesk.imaging.views import Fundus
from vfdesk.perimetry.grids import Floats

CLEAN = "both as given"
_USUAL_SHAPE = np.array([0.85, 1.16, 0.86, 1.13])  # of the four quadrants, as shares of their mean


def generator_for(key: str) -> Generator:
    """The same example is spoilt in the same way in every run."""
    return np.random.default_rng(list(hashlib.sha256(key.encode()).digest()[:8]))


def _noisy(image: Image.Image, _fundus: Fundus, rng: Generator) -> Image.Image:
    pixels = np.asarray(image)
    # Noise is stated for 1280 px, as a finer picture would average the same noise away.
    spread = rng.uniform(20, 70) * image.width / 1280
    noise = rng.standard_normal(pixels.shape, dtype=np.float32) * spread * lit(pixels)[..., None]
    return Image.fromarray(np.clip(pixels + noise, 0, 255).astype(np.uint8))


def _blurry(image: Image.Image, fundus: Fundus, rng: Generator) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0.012, 0.04) * fundus.box.side * image.width))


def _covered(image: Image.Image, fundus: Fundus, rng: Generator) -> Image.Image:
    """A shadow or a reflex, about as large as the disc and over most of it."""
    box, covered = fundus.box, image.copy()
    centre = (np.array([box.centre_x, box.centre_y]) + rng.uniform(-0.12, 0.12, 2) * box.side) * image.width
    reach = rng.uniform(0.2, 0.4, 2) * box.side * image.width
    colour = np.clip(np.median(fundus.retina.lit_colours, axis=0) * rng.uniform(0, 1.8), 0, 255)
    pen = ImageDraw.Draw(covered)
    draw = pen.ellipse if rng.random() < 0.5 else pen.rectangle
    draw((*(centre - reach), *(centre + reach)), tuple(colour.astype(int)))
    return covered


_PHOTO_TRIALS = {"photograph: noise": _noisy, "photograph: blur": _blurry, "photograph: occlusion": _covered}
_SPOILT_WIDTH_PX = 640  # more than any view needs, and a quarter of the work


def spoilt_photographs(fundus: Fundus, rng: Generator) -> list[Fundus]:
    """The copies keep the disc's box, so one that would be refused as unfit is still scored."""
    image = fundus.retina.image
    image = image.reduce(max(1, image.width // _SPOILT_WIDTH_PX))
    spoilt = (spoil(image, fundus, rng) for spoil in _PHOTO_TRIALS.values())
    return [replace(fundus, retina=replace(fundus.retina, image=each)) for each in spoilt]


# Each takes and gives the quadrants: temporal, superior, nasal, inferior.
RNFL_TRIALS: dict[str, Callable[[Floats, Generator], Floats]] = {
    "RNFL: noise": lambda um, rng: um + rng.normal(0, rng.uniform(10, 30), 4),
    "RNFL: opposite quadrants swapped": lambda um, _: np.roll(um, 2),
    "RNFL: wrong values": lambda _, rng: rng.uniform(48, 112) * _USUAL_SHAPE * rng.normal(1, 0.13, 4),
}
POLICY_TRIALS = (CLEAN, *_PHOTO_TRIALS, *RNFL_TRIALS)


def spoilt_rnfl_um(values_um: Floats, trial: str, rng: Generator) -> Floats:
    """The mean follows its quadrants, or it would give the fault away."""
    quadrants_um = np.clip(RNFL_TRIALS[trial](values_um[1:], rng), 30, 180)
    return np.array([quadrants_um.mean(), *quadrants_um])


def with_noise(planes: Planes, spread: float, rng: Generator) -> Planes:
    return np.clip(planes + np.float32(spread) * rng.standard_normal(planes.shape, dtype=np.float32), 0, 1)


def with_lost_signal(planes: Planes, share: float, rng: Generator) -> Planes:
    """A band of columns goes dark, as in a blink or behind the pupil's edge."""
    columns = planes.shape[-1]
    lost = (np.arange(columns) - rng.integers(columns)) % columns < share * columns
    return np.where(lost, with_noise(0.1 * planes, 0.02, rng), planes)


def spoilt_at_random(planes: Planes, rng: Generator) -> Planes:
    """Adds noise, lost signal or blur to an image, for the ring policy's training."""
    kind = rng.random()
    if kind < 0.5:
        return with_noise(planes, rng.uniform(0.05, 1.2), rng)
    if kind < 0.85:
        return with_lost_signal(planes, rng.uniform(0.1, 1.1), rng)
    return blurred(planes, int(rng.integers(1, 5)) * planes.shape[-1] / 64)


_IMAGE_TRIALS: dict[str, Callable[[Planes, Generator], Planes]] = {
    "light noise": lambda planes, rng: with_noise(planes, 0.3, rng),
    "heavy noise": lambda planes, rng: with_noise(planes, 1.0, rng),
    "a third lost": lambda planes, rng: with_lost_signal(planes, 1 / 3, rng),
}
RING_TRIALS = (CLEAN, *(f"{image}: {trial}" for image in ("infrared", "B-scan") for trial in _IMAGE_TRIALS))


def spoilt_images(planes: Planes, rng: Generator) -> Planes:
    """One image as it is, then under each of its trials."""
    return np.stack([planes, *(spoil(planes, rng) for spoil in _IMAGE_TRIALS.values())])


# In each trial, which copy of the image and which of the OCT is used. Both policies have three of each.
IMAGE_COPY, OCT_COPY = [0, 1, 2, 3, 0, 0, 0], [0, 0, 0, 0, 1, 2, 3]
