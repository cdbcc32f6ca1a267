"""Two fields of any kinds side by side, each ranked by sector within itself."""

from dataclasses import dataclass

import numpy as np

from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats, Grid
from vfdesk.perimetry.sectors import SECTORS, Region, sectors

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
