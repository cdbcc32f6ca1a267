"""Where the nerve fibres of each field location enter the optic disc.

The average bundle paths of Jansonius et al. (Vision Research 49:2157, 2009), with the temporal
extension that the visualFields package uses. Single eyes differ from the average by tens of degrees.
"""

from functools import cache

import numpy as np

from vfdesk.perimetry.grids import Floats, Grid

_DISC_X_DEG, _DISC_Y_DEG = 15.0, 2.0  # on the retina
_DISC_RADIUS_DEG, _REACH_DEG = 4.0, 45.0


def wrapped_deg(angle_deg: Floats) -> Floats:
    """Brings an angle into −180 to 180, so that a difference goes the short way round."""
    return (angle_deg + 180) % 360 - 180


def _path_deg(entry_deg: Floats, radius_deg: Floats) -> Floats:
    """A bundle's polar angle at a distance from the disc. The model counts from nasal, superior positive."""
    upper = np.tanh((entry_deg - 121) / 14)
    lower = np.tanh((-entry_deg - 90) / 25)
    bend = np.select(
        [entry_deg >= 60, entry_deg <= -60],
        [np.exp(-1.9 - 3.9 * upper), -np.exp(0.7 - 1.5 * lower)],
        0.00083 * entry_deg**2 + 0.02 * entry_deg - 2.65,
    )
    power = np.where(entry_deg >= 0, 1.9 + 1.4 * upper, 1.0 + 0.5 * lower)
    return entry_deg + bend * np.maximum(radius_deg - _DISC_RADIUS_DEG, 0) ** power


def bundle_angles_deg(disc_deg: Floats, radius_deg: Floats) -> Floats:
    """Where bundles lie at a distance from the disc's centre. Both angles are 0 temporal, 90 superior."""
    return 180 - _path_deg(180 - disc_deg % 360, radius_deg)


def trajectory_deg(disc_deg: float) -> Floats:
    """One bundle's course through the field, in right-eye form, from the disc to the raphe."""
    radii_deg = np.linspace(_DISC_RADIUS_DEG, _REACH_DEG, 200)
    path_deg = _path_deg(np.array(180 - disc_deg % 360), radii_deg)
    before_raphe = np.logical_and.accumulate(np.abs(path_deg) <= 180)
    offsets = (radii_deg * np.exp(1j * np.radians(path_deg)))[before_raphe]
    x = offsets.real + _DISC_X_DEG
    return np.column_stack([x, -offsets.imag - _DISC_Y_DEG * (np.maximum(x, 0) / _DISC_X_DEG) ** 2])


@cache
def disc_angles_deg(grid: Grid) -> Floats:
    """Degrees round the disc for each location: 0 temporal, 90 superior. NaN at the blind spot."""
    x, retina_y = grid.xy_deg[:, :1], -grid.xy_deg[:, 1:]
    dx = x - _DISC_X_DEG
    dy = retina_y - _DISC_Y_DEG * (np.maximum(x, 0) / _DISC_X_DEG) ** 2
    entries_deg = np.linspace(-180, 180, 1441)
    miss_deg = _path_deg(entries_deg, np.hypot(dx, dy)) - np.degrees(np.arctan2(dy, dx))
    angles = (180 - entries_deg[np.abs(miss_deg).argmin(axis=1)]) % 360
    angles[grid.blind_spot] = np.nan
    angles.flags.writeable = False
    return angles
