"""What healthy eyes measure: normal values by age, and the limits that few of them pass."""

import json
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from vfdesk.paths import RESOURCES
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import (
    GRID_10_2,
    GRID_24_2,
    GRID_30_2,
    GRIDS,
    Flags,
    Floats,
    Grid,
    Scale,
    series_grid,
)
from vfdesk.phrases import phrase

# Percent of healthy tests that are worse than a limit. Every table of limits has one row for each.
LEVELS_PERCENT = (0.5, 1.0, 2.0, 5.0)
NORMAL_LEVEL = 100.0

# Ageing is near enough a straight line to extend it some way among adults, but not to children.
ADULT_YEARS = 18.0
EXTENSION_YEARS = 25.0


def _pending() -> Floats:
    return np.array([])


@dataclass(frozen=True, slots=True, eq=False)
class Norms:
    """Normal values and limits. A pointwise array's last axis is the grid's; NaN means no figure."""

    name: str
    source: str
    grid: Grid
    scale: Scale
    people: int
    youngest_years: float
    oldest_years: float
    intercept_db: Floats
    slope_db_per_year: Floats
    sd_td_db: Floats
    sd_pd_db: Floats
    td_limits_db: Floats
    pd_limits_db: Floats
    # Limits of the whole field. They depend on the figures above: see `with_whole_field_limits`.
    md_limits_db: Floats = field(default_factory=_pending)
    spread_limits_db: Floats = field(default_factory=_pending)  # of PSD, or sLV on the Octopus scale
    height_range_db: Floats = field(default_factory=_pending)  # the general height at 0.5% and 99.5%
    region_limits_db: Floats = field(default_factory=_pending)  # of each usual region's mean deviation
    defect_band_db: Floats = field(default_factory=_pending)  # the defect at each rank, at 5% and 95%
    hemifield_limits: Floats | None = None  # see `hemifield.derive_limits`
    vfi_limits_db: Floats | None = None  # of TD and PD, where VFI does not go by those at 5%

    @property
    def description(self) -> str:
        ages = phrase("aged {:.0f} to {:.0f}", self.youngest_years, self.oldest_years)
        return phrase("{} ({}; {} people {})", self.name, self.source, self.people, ages)

    def normal_db(self, ages_years: Floats) -> Floats:
        return self.intercept_db + ages_years[:, None] * self.slope_db_per_year

    def fits(self, grid: Grid, scale: Scale) -> bool:
        return self.grid is grid and self.scale is scale

    def covers(self, age_years: float) -> bool:
        return self.youngest_years <= age_years < self.oldest_years + 1

    def extends_to(self, age_years: float) -> bool:
        lowest_years = min(self.youngest_years, max(ADULT_YEARS, self.youngest_years - EXTENSION_YEARS))
        return lowest_years <= age_years <= self.oldest_years + EXTENSION_YEARS

    def to_json(self) -> dict[str, Any]:
        entries = {item.name: _plain(getattr(self, item.name)) for item in fields(self)}
        return entries | {"grid": self.grid.name, "scale": self.scale.value}

    @classmethod
    def from_json(cls, entries: dict[str, Any]) -> Self:
        typed: dict[str, Any] = {"grid": GRIDS[entries["grid"]], "scale": Scale(entries["scale"])}
        typed |= {key: np.array(value, float) for key, value in entries.items() if isinstance(value, list)}
        return cls(**(entries | typed))


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), np.array(None), value.round(7)).tolist()
    return value


def analysed_grid(grid: Grid, scale: Scale) -> Grid:
    """Gives the grid of the analysis: a Humphrey 30-2, and a 24-2C, is analysed on its 24-2 points."""
    return GRID_24_2 if grid is GRID_30_2 and scale is Scale.HUMPHREY else series_grid(grid)


def analysed_field(whole: Field) -> Field:
    return whole.on(analysed_grid(whole.grid, whole.scale))


@cache
def analysed_points(grid: Grid, scale: Scale) -> Flags:
    inner = analysed_grid(grid, scale)
    return np.isin(np.arange(len(grid)), grid.nearest(inner.xy_deg[~inner.blind_spot]))


_POINTWISE = ("intercept_db", "slope_db_per_year", "sd_td_db", "sd_pd_db", "td_limits_db", "pd_limits_db")


def laid_out_on(norms: Norms, grid: Grid) -> Norms:
    """Moves norms to a grid that contains theirs, or lies within it. Further points get no figures."""
    places = norms.grid.nearest(grid.xy_deg)
    shared = (norms.grid.xy_deg[places] == grid.xy_deg).all(axis=1)
    spread: dict[str, Any] = {
        name: np.where(shared, values[..., places], np.nan)
        for name in (*_POINTWISE, "vfi_limits_db")
        if (values := getattr(norms, name)) is not None
    }
    return replace(norms, grid=grid, **spread)


def shipped_norms_file(grid: Grid) -> Path:
    return RESOURCES / "norms" / f"humphrey-{grid.name}.json"


@cache
def shipped_norms(grid: Grid, scale: Scale) -> Norms | None:
    if scale is not Scale.HUMPHREY or grid not in (GRID_24_2, GRID_10_2):
        return None
    return Norms.from_json(json.loads(shipped_norms_file(grid).read_bytes()))


def levels_percent(values: Floats, limits: Floats) -> Floats:
    """The rarest level whose limit a value falls below, else NORMAL_LEVEL. NaN stays NaN."""
    levels = np.where(np.isnan(values + limits[-1]), np.nan, NORMAL_LEVEL)
    for level, limit in zip(LEVELS_PERCENT[::-1], limits[::-1], strict=True):
        levels[values < limit] = level
    return levels
