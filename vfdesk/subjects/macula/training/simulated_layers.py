"""A simulated eye's ganglion cell layers: planted rings that age alike, thinned by the eye's defects."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from vfdesk.imaging.thickness_map import Positions, bilinear
from vfdesk.modelling.simulator.eyes import SimulatedEye
from vfdesk.perimetry.displacement import cells_mm
from vfdesk.perimetry.grids import Floats, Grid, Scale
from vfdesk.perimetry.nerve_fibres import disc_angles_deg

# The planted clusters, by eccentricity in the field. No stimulus lies across an edge.
RING_EDGES_DEG = (2.3, 3.7, 6.45, 8.1, 11.0)
RING_UM = (95.0, 84.0, 72.0, 61.0, 51.0, 40.0)  # at age 50
RING_UM_PER_YEAR = (-0.22, -0.2, -0.17, -0.14, -0.11, -0.08)
_EDGE_WIDTH_DEG = 0.15
_PIT_RADIUS_MM = 0.42
_FLOOR_SHARE = 0.5  # what is left when every cell is lost
_LATTICE_DEG = np.arange(-14.5, 15)
_RAYS = np.exp(1j * np.radians(np.arange(0, 361, 5)))
_RAY_DEG = np.linspace(0, 14, 113)
_RAY_MM = np.linspace(0, 4, 161)


@dataclass(frozen=True, slots=True)
class SimulatedMacula:
    eye: SimulatedEye
    tilt_deg: float
    build: float  # its thickness as a share of the average
    waves: Floats  # of a smooth unevenness: each one's two frequencies and its phase

    def gcipl_um(self, offsets_mm: Positions, age_years: float, years: float) -> Floats:
        """The thickness at positions on the image, counted from the fovea."""
        retina_mm = offsets_mm.real * self.eye.side.x_sign - 1j * offsets_mm.imag
        direction, radius_mm = np.angle(retina_mm), np.abs(retina_mm)
        ray = (np.degrees(direction) - self.tilt_deg) % 360 / 5
        field_deg = bilinear(_served_deg(), ray, np.minimum(radius_mm, _RAY_MM[-1]) / _RAY_MM[1])
        ring_um = np.add(RING_UM, np.multiply(RING_UM_PER_YEAR, age_years - 50))
        passed = (1 + np.tanh((field_deg[..., None] - RING_EDGES_DEG) / _EDGE_WIDTH_DEG)) / 2
        uneven = sum(
            np.cos(across * retina_mm.real + up * retina_mm.imag + at) for across, up, at in self.waves
        )
        healthy_um = (ring_um[0] + passed @ np.diff(ring_um)) * (self.build + 0.016 * uneven)
        healthy_um *= 1 - 0.9 * np.exp(-((radius_mm / _PIT_RADIUS_MM) ** 2))
        x_deg, y_deg = field_deg * np.cos(direction), -field_deg * np.sin(direction)
        surviving = self.eye.surviving_share(_entries_deg() + self.eye.turn_deg, years)
        left = bilinear(surviving, y_deg - _LATTICE_DEG[0], x_deg - _LATTICE_DEG[0])
        return healthy_um * (_FLOOR_SHARE + (1 - _FLOOR_SHARE) * left)


def random_macula(eye: SimulatedEye, rng: Generator) -> SimulatedMacula:
    tilt_deg = float(np.clip(rng.normal(6.8, 3.3), -3, 16))
    return SimulatedMacula(eye, round(tilt_deg, 1), rng.normal(1, 0.06), rng.normal(0, (1.5, 1.5, 9), (8, 3)))


@cache
def _served_deg() -> Floats:
    """The eccentricity of the cones whose ganglion cells lie at each place, as rays × distances."""
    reached_mm = np.abs(cells_mm(_RAYS[:, None] * _RAY_DEG.astype(np.complex128), 0))
    return np.array([np.interp(_RAY_MM, np.maximum.accumulate(ray_mm), _RAY_DEG) for ray_mm in reached_mm])


@cache
def _entries_deg() -> Floats:
    """Where the fibres of each place in the field enter the disc, as y × x."""
    xy_deg = np.stack(np.meshgrid(_LATTICE_DEG, _LATTICE_DEG), axis=-1).reshape(-1, 2)
    lattice = Grid("lattice", xy_deg, np.zeros(len(xy_deg), dtype=bool), Scale.HUMPHREY)
    return disc_angles_deg(lattice).reshape(len(_LATTICE_DEG), -1)
