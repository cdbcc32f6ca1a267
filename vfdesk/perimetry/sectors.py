"""Groups of locations that share nerve fibre bundles, and a comparison of unlike fields by them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from vfdesk.perimetry.bundles import disc_angles_deg
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_24_2, GRID_30_2, GRID_G, Floats, Grid, Indices

NO_REGION = -1


@dataclass(frozen=True, slots=True)
class Region:
    name: str  # of the part of the field
    disc_name: str  # of the part of the disc that serves it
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
    if grid not in (GRID_24_2, GRID_30_2):
        note = (
            f"Sectors on {grid.name} are derived from average nerve fibre paths; the published map is 24-2."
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
    return octopus_clusters() if grid is GRID_G else sectors(grid)


# A healthy field's sectors lie within about 6 dB of its best one, as sensitivity falls with eccentricity.
_WORDS_BY_GAP_DB = ((12.0, "far below its best"), (6.0, "below its best"), (0.0, "near its best"))


@dataclass(frozen=True, slots=True)
class Standing:
    """A sector beside the other sectors of the same field."""

    rank: int  # 1 is the least sensitive; equal sectors share a rank
    words: str


@dataclass(frozen=True, slots=True)
class SectorRow:
    sector: Region
    first: Standing
    second: Standing


@dataclass(frozen=True, slots=True)
class SectorComparison:
    rows: tuple[SectorRow, ...]
    summary: str
    note: str


def compare_by_sector(first: Field, second: Field) -> SectorComparison:
    """Compares fields of any two kinds. No decibel of one is ever set against a decibel of the other."""
    reach_deg = min(_eccentricity_deg(field.grid).max() for field in (first, second))
    means_db = np.array([_sector_means_db(field, reach_deg) for field in (first, second)])
    shared = np.flatnonzero(~np.isnan(means_db).any(axis=0))
    standings = (_standings(field_means_db[shared]) for field_means_db in means_db)
    rows = tuple(SectorRow(SECTORS[i], a, b) for i, a, b in zip(shared, *standings, strict=True))
    note = "Each field is ranked within itself (1 is its weakest sector), as their decibels do not compare."
    derived = {sectors(field.grid).note for field in (first, second) if sectors(field.grid).derived}
    return SectorComparison(rows, _summary(rows), " ".join([note, *sorted(derived)]))


def _eccentricity_deg(grid: Grid) -> Floats:
    return np.hypot(*grid.xy_deg.T)


def _sector_means_db(field: Field, reach_deg: float) -> Floats:
    """Only the area that both patterns cover, so that a 10-2 is not compared with the periphery."""
    within = _eccentricity_deg(field.grid) <= reach_deg + 3
    return sectors(field.grid).means(np.where(within, field.db, np.nan))


def _standings(means_db: Floats) -> list[Standing]:
    means_db = means_db.round(1)
    return [
        Standing(
            1 + int((means_db < mean_db).sum()),
            next(words for gap_db, words in _WORDS_BY_GAP_DB if means_db.max() - mean_db >= gap_db),
        )
        for mean_db in means_db
    ]


def _summary(rows: tuple[SectorRow, ...]) -> str:
    if not rows:
        return "The two fields have no tested sector in common."
    unremarkable = _WORDS_BY_GAP_DB[-1][1]
    first = [r.sector.name.lower() for r in rows if r.first.rank == 1 and r.first.words != unremarkable]
    second = [r.sector.name.lower() for r in rows if r.second.rank == 1 and r.second.words != unremarkable]
    if not first and not second:
        return "No sector stands out in either field. Loss that is even across a field does not show here."
    if both := [name for name in first if name in second]:
        return f"Both fields are weakest in the {both[0]} sector."
    if first and second:
        return f"The fields disagree: one is weakest in the {first[0]} sector, the other in the {second[0]}."
    return f"One field is weakest in the {(first or second)[0]} sector; in the other, no sector stands out."
