"""Where the ganglion cells of a stimulus lie: outward of the cones that they serve (Drasdo).

A place on the retina is a complex number from the fovea: its real part nasal, its imaginary part superior.
"""

import json
from functools import cache

import numpy as np
from numpy.typing import NDArray

from vfdesk.paths import RESOURCES
from vfdesk.perimetry.grids import Floats

Places = NDArray[np.complex128]

TABLE_FILE = RESOURCES / "grids" / "displacement.json"
MERIDIANS_DEG = np.arange(0, 361, 3.0)  # from the line to the disc, through superior
ECCENTRICITIES_DEG = np.arange(0, 14.1, 0.25)
STIMULUS_RADIUS_DEG = 0.43 / 2  # Goldmann III


@cache
def _table() -> tuple[Floats, Floats]:
    entries = json.loads(TABLE_FILE.read_bytes())
    return np.array(entries["cones_mm"]), np.array(entries["shifts_um"]) / 1000


def on_retina_deg(field_xy_deg: Floats) -> Places:
    """Maps right-eye field locations to the retina, where temporal becomes nasal and upper lower."""
    return field_xy_deg[..., 0] - 1j * field_xy_deg[..., 1]


def cells_mm(cones_deg: Places, tilt_deg: float) -> Places:
    """Gives where the ganglion cells lie, in an eye whose disc is `tilt_deg` above the fovea's horizontal.

    The table of shifts turns with the eye's anatomy.
    """
    cones_mm, shifts_mm = _table()
    eccentricity_deg, direction = np.abs(cones_deg), np.angle(cones_deg)
    row, across = _cell((np.degrees(direction) - tilt_deg) % 360, MERIDIANS_DEG)
    column, out = _cell(eccentricity_deg, ECCENTRICITIES_DEG)
    near, far = (shifts_mm[r, column] * (1 - out) + shifts_mm[r, column + 1] * out for r in (row, row + 1))
    radius_mm = np.interp(eccentricity_deg, ECCENTRICITIES_DEG, cones_mm) + near * (1 - across) + far * across
    return radius_mm * np.exp(1j * direction)


def _cell(values: Floats, steps: Floats) -> tuple[NDArray[np.intp], Floats]:
    place = np.minimum(values / steps[1], len(steps) - 1 - 1e-9)
    return place.astype(np.intp), place % 1


def stimulus_outlines_deg(centres_deg: Places) -> Places:
    """Gives 24 places on the edge of each stimulus."""
    return centres_deg[:, None] + STIMULUS_RADIUS_DEG * np.exp(2j * np.pi * np.arange(24) / 24)


def stimulus_areas_deg(centres_deg: Places) -> Places:
    """Gives 96 places that fill each stimulus evenly, as the seeds of a sunflower do."""
    seeds = np.arange(48) + 0.5
    spiral = np.sqrt(seeds / len(seeds)) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * seeds)
    # Half are mirrored, so that no side of a stimulus counts for more than another.
    return centres_deg[:, None] + STIMULUS_RADIUS_DEG * np.concatenate([spiral, -spiral])
