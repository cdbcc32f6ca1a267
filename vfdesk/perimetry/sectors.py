"""Groups of locations that share nerve fibre bundles."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from vfdesk.perimetry.grids import GRID_24_2, GRID_30_2, GRID_G, Floats, Grid, Indices, series_grid
from vfdesk.perimetry.nerve_fibres import disc_angles_deg
from vfdesk.phrases import phrase

NO_REGION = -1


@dataclass(frozen=True, slots=True)
class Region:
    name: str  # names the part of the field
    disc_name: str  # names the part of the disc that serves it
    disc_from_deg: float  # anticlockwise in a right eye: 0 temporal, 90 superior
    disc_to_deg: float


@dataclass(frozen=True, slots=True, eq=False)
class RegionMap:
    unit: str  # what one of them is called
    regions: tuple[Region, ...]
    membership: Indices  # each location's place in `regions`, or NO_REGION
    derived: bool
    note: str  # where the membership comes from: shown wherever the regions are

    def means(self, values: Floats) -> Floats:
        """Averages the last axis by region, skipping NaN. A region without values gets NaN."""
        members = (self.membership[:, None] == np.arange(len(self.regions))).astype(float)
        counts = ~np.isnan(values) @ members
        return np.nan_to_num(values) @ members / np.where(counts > 0, counts, np.nan)


# Garway-Heath et al., Ophthalmology 107:1809 (2000).
SECTORS = (
    Region("Superior peripheral", "inferonasal", 230.5, 270.5),
    Region("Superior arcuate", "inferotemporal", 270.5, 310.5),
    Region("Central", "temporal", 310.5, 40.5),
    Region("Inferior arcuate", "superotemporal", 40.5, 80.5),
    Region("Inferior peripheral", "superonasal", 80.5, 120.5),
    Region("Temporal", "nasal", 120.5, 230.5),
)
# Their map, row by row of the 24-2, counting sectors from 1; 0 is the blind spot.
_SECTORS_24_2 = "1111 122211 22222216 222233306 544433306 54444456 554455 5555"

CLUSTERS = (
    Region("Superior central", "temporal, below", 326, 360),
    Region("Superior paracentral", "inferotemporal, towards the fovea", 298, 326),
    Region("Superior arcuate", "inferotemporal", 270, 298),
    Region("Superior peripheral", "inferior", 250, 270),
    Region("Superior temporal", "inferonasal", 180, 250),
    Region("Inferior central", "temporal, above", 0, 30),
    Region("Inferior paracentral", "superotemporal, towards the fovea", 30, 63),
    Region("Inferior arcuate", "superotemporal", 63, 79),
    Region("Inferior peripheral", "superior", 79, 100),
    Region("Inferior temporal", "superonasal", 100, 180),
)


def _by_disc_angle(grid: Grid, regions: tuple[Region, ...]) -> Indices:
    membership = np.full(len(grid), NO_REGION)
    for place, region in enumerate(regions):
        width_deg = (region.disc_to_deg - region.disc_from_deg) % 360
        membership[(disc_angles_deg(grid) - region.disc_from_deg) % 360 < width_deg] = place
    return membership


@cache
def sectors(grid: Grid) -> RegionMap:
    """The six Garway-Heath sectors. A 30-2's outer ring belongs to none, and a 10-2 reaches only three."""
    if series_grid(grid.size_iii) not in (GRID_24_2, GRID_30_2):
        note = phrase(
            "Sectors on {} are derived from average nerve fibre paths; the published map is 24-2.",
            grid.pattern,
        )
        return RegionMap("sector", SECTORS, _by_disc_angle(grid, SECTORS), True, note)
    membership = np.full(len(grid), NO_REGION)
    membership[grid.nearest(GRID_24_2.xy_deg)] = [int(c) - 1 for c in _SECTORS_24_2 if c != " "]
    return RegionMap(
        "sector", SECTORS, membership, False, "Sectors as published by Garway-Heath et al. (2000)."
    )


@cache
def octopus_clusters() -> RegionMap:
    """Ten clusters of the G pattern, five in each hemifield. The foveal point belongs to none."""
    membership = _by_disc_angle(GRID_G, CLUSTERS)
    membership[GRID_G.xy_deg[:, 1] == 0] = NO_REGION
    note = "Clusters are derived from average nerve fibre paths, and may differ from the perimeter's own."
    return RegionMap("cluster", CLUSTERS, membership, True, note)


def usual_regions(grid: Grid) -> RegionMap:
    """What readers of this pattern's printouts expect: clusters on G, else sectors."""
    return octopus_clusters() if grid.size_iii is GRID_G else sectors(grid)
