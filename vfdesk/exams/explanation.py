"""Where in a photograph each point of an estimate comes from."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from vfdesk.exams.estimate import ModelStamp
from vfdesk.exams.identity import Eye
from vfdesk.imaging.cutout import Cutout, Points, pixel_centres
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.perimetry.grids import Grid, Indices

Maps = NDArray[np.float32]


class Method(StrEnum):
    HEATMAP = "heatmap"
    OCCLUSION = "occlusion"


@dataclass(frozen=True, slots=True, eq=False)
class Explanation:
    """One map for each point of an estimate, in dB.

    A value is positive where that part of the photograph pulls the point's estimate down. For occlusion it is
    how far the point rises when a square there is hidden. For a heatmap it is the share of the estimate that
    an area the size of the disc would have.
    """

    method: Method
    maps_db: Maps  # points × side × side over `canvas`, unmirrored; 0 for the blind spot
    canvas: Cutout
    grid: Grid
    eye: Eye
    box: DiscBox
    model: ModelStamp

    @property
    def top_db(self) -> float:
        """The end of the one colour scale that all of its maps share, rounded up to two digits."""
        largest = max(float(np.abs(self.maps_db).max()), 0.1)
        unit = 10 ** np.floor(np.log10(largest) - 1)
        return float(np.ceil(largest / unit) * unit)

    def mean_map(self, points: Indices) -> Maps:
        return self.maps_db[points].mean(axis=0)

    def peak(self, map_db: Maps) -> Points:
        """Where the influence is strongest, in either direction, in the photograph's coordinates."""
        return self.canvas.to_photo(pixel_centres(len(map_db)).reshape(-1, 2)[np.abs(map_db).argmax()])

    def peak_angle_deg(self, map_db: Maps) -> float:
        """The peak's angle round the disc, the same in either eye: 0 temporal, 90 superior, 180 nasal."""
        x, y = self.peak(map_db)
        temporal, superior = (self.box.centre_x - x) * self.eye.x_sign, self.box.centre_y - y
        return float(np.degrees(np.arctan2(superior, temporal)) % 360)
