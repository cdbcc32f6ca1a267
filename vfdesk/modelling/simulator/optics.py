"""What the infrared image and the ring scan share: their geometry, the vessels, and the detector."""

import numpy as np
from numpy.random import Generator

from vfdesk.exams.scan import Pixels
from vfdesk.imaging.filters import Planes
from vfdesk.modelling.simulator.eyes import SimulatedEye
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.nerve_fibres import bundle_angles_deg

RING_RADIUS_MM = 1.75
_MM_PER_DEG = 0.29


def arching_deg(disc_deg: Floats, radius_mm: Floats | float) -> Floats:
    """How far the bundle that leaves the disc there has turned, at that distance from its centre."""
    return bundle_angles_deg(disc_deg, np.asarray(radius_mm) / _MM_PER_DEG) - disc_deg % 360


def vessel_angles_deg(eye: SimulatedEye, radii_mm: Floats) -> Floats:
    """The vessels' angles, as radii × vessels. They arch towards the fovea as bundles do, and meander."""
    radii_mm, sine = radii_mm[:, None], np.sin(np.radians(eye.vessels_deg))
    meander_deg = 3 * np.sin(3.1 * radii_mm + 4 * eye.vessel_bends) + 3 * eye.vessel_bends * radii_mm
    return eye.vessels_deg + meander_deg - 9 * sine * (radii_mm - RING_RADIUS_MM)


def detected(light: Planes, speckle: float, floor: float, rng: Generator) -> Pixels:
    """Turns light into pixels, with speckle that grows with the signal and a floor of detector noise."""
    grain, noise = rng.standard_normal((2, *light.shape), dtype=np.float32)
    return (255 * np.clip(light * (1 + speckle * grain) + floor * np.abs(noise), 0, 1)).astype(np.uint8)
