"""A simulated eye's infrared image of the disc."""

from functools import cache

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Infrared
from vfdesk.imaging.filters import Planes, blurred
from vfdesk.imaging.ring_views import INFRARED_SPAN_RINGS
from vfdesk.modelling.simulator.eyes import SimulatedEye
from vfdesk.modelling.simulator.optics import RING_RADIUS_MM, arching_deg, detected, vessel_angles_deg
from vfdesk.perimetry.grids import Floats, Indices

SIDE_PX = 256
SIDE_MM = 2 * RING_RADIUS_MM * INFRARED_SPAN_RINGS
_MARGIN_PX = 4  # the operator centres the ring by eye, and misses by up to this
_DRAWN_PX = SIDE_PX + 2 * _MARGIN_PX
_MM_PER_PX = SIDE_MM / SIDE_PX
_ANGLES_DEG = np.arange(0, 360, 0.5)


@cache
def _geometry() -> tuple[Planes, Indices]:
    """Each pixel's distance from the centre of a right eye's disc, and its bundle in `_ANGLES_DEG`."""
    steps_mm = (np.arange(_DRAWN_PX) + 0.5 - _DRAWN_PX / 2) * _MM_PER_PX
    temporal_mm, superior_mm = np.meshgrid(-steps_mm, -steps_mm)
    radius_mm = np.hypot(temporal_mm, superior_mm)
    angle_deg = np.degrees(np.arctan2(superior_mm, temporal_mm))
    entry_deg = angle_deg - arching_deg(angle_deg, radius_mm)
    return radius_mm.astype(np.float32), (entry_deg * 2).round().astype(np.intp) % len(_ANGLES_DEG)


def infrared_image(eye: SimulatedEye, years: float, rng: Generator) -> Infrared:
    """Lost bundles show as dark wedges without striations, and as a notch in the rim."""
    light = _fundus(eye, years, rng) * _vessel_transmission(eye)
    left, top = rng.integers(0, 2 * _MARGIN_PX + 1, 2)
    light = blurred(light[top : top + SIDE_PX, left : left + SIDE_PX], rng.choice([0.7, 1.0, 1.4]))
    across, down = (np.linspace(-slope, slope, SIDE_PX, dtype=np.float32) for slope in rng.normal(0, 0.07, 2))
    pixels = detected(light * (rng.uniform(0.85, 1.1) + across + down[:, None]), 0.06, 0.02, rng)
    return Infrared(pixels if eye.side is Eye.RIGHT else pixels[:, ::-1], (_MM_PER_PX, _MM_PER_PX))


def _fundus(eye: SimulatedEye, years: float, rng: Generator) -> Planes:
    radius_mm, bundle = _geometry()

    def by_bundle(values: Floats) -> Planes:
        return values.astype(np.float32)[bundle]

    sheen = eye.rnfl_um(_ANGLES_DEG, years) / 150 * rng.normal(1, 0.11, len(_ANGLES_DEG))
    retina = 0.3 + 0.72 * by_bundle(sheen) / (0.8 + 0.4 * radius_mm)
    disc_mm = eye.disc_radius_mm * (1 - 0.04 * np.cos(np.radians(2 * _ANGLES_DEG)))
    rim_share = (1 - eye.cup_share) * (0.08 + 0.92 * eye.surviving_share(_ANGLES_DEG, years))
    in_disc = np.clip((by_bundle(disc_mm) - radius_mm) / 0.14 + 0.5, 0, 1)
    in_cup = np.clip((by_bundle(disc_mm * (1 - rim_share)) - radius_mm) / 0.14 + 0.5, 0, 1)
    return retina + in_disc * (0.2 + 0.45 * in_cup - retina)


def _vessel_transmission(eye: SimulatedEye) -> Planes:
    canvas = Image.new("L", (_DRAWN_PX, _DRAWN_PX), 255)
    radii_mm, pen = np.linspace(0.05, SIDE_MM * 0.75, 28), ImageDraw.Draw(canvas)
    places_mm = -radii_mm[:, None] * np.exp(1j * np.radians(vessel_angles_deg(eye, radii_mm)))
    # The trunks leave the disc on the nasal side of its centre.
    places_px = (places_mm + 0.2 * np.exp(-2 * radii_mm[:, None])) / _MM_PER_PX + (1 + 1j) * _DRAWN_PX / 2
    for course, width_mm in zip(places_px.T, eye.vessel_widths_mm, strict=True):
        corners = list(zip(course.real, course.imag, strict=True))
        pen.line(corners, fill=135, width=round(width_mm / _MM_PER_PX))
        pen.line(corners, fill=185)
    return np.asarray(canvas, dtype=np.float32) / np.float32(255)
