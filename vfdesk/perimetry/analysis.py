"""The single-field analysis, computed for many fields of one kind at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import repeat
from typing import Any

import numpy as np

from vfdesk.perimetry import indices
from vfdesk.perimetry.field import NOT_SEEN_DB, Field
from vfdesk.perimetry.grids import GRID_24_2, Flags, Floats, Grid, Scale
from vfdesk.perimetry.hemifield import Hemifield, hemifield_test
from vfdesk.perimetry.norms import Norms, analysed_grid, analysed_points, laid_out_on, levels_percent
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.perimetry.staging import Stage, hpa_stages, octopus_stages

# With fewer of its points tested, a field's indices would speak for an area that nobody measured.
MIN_TESTED_SHARE = 0.9


@dataclass(frozen=True, slots=True, eq=False)
class FieldAnalysis:
    """One field's indices and maps. NaN or None marks what the normal values at hand cannot give.

    Levels are probabilities, as `norms.levels_percent` gives them.
    """

    field: Field
    norms: Norms | None  # None without limits: no normal values, or only a device's
    untested_points: int
    ms_db: float
    md_db: float  # negative with loss on either scale
    md_level: float
    spread_db: float  # PSD, or sLV on the Octopus scale
    spread_level: float
    vfi_percent: float
    general_height_db: float
    td_db: Floats
    td_levels: Floats
    pd_db: Floats
    pd_levels: Floats
    region_ms_db: Floats  # by `sectors.usual_regions`
    region_td_db: Floats
    region_levels: Floats
    hemifield: Hemifield | None
    stage: Stage | None

    @property
    def has_deviations(self) -> bool:
        return not np.isnan(self.td_db).all()

    @property
    def has_band(self) -> bool:
        """Whether a band of MS stands in for missing normal values. Bands exist only for size III."""
        return bool(np.isnan(self.md_db) and not self.has_deviations and not np.isnan(self.ms_db)) and (
            self.field.grid.stimulus_size == "III"
        )

    @property
    def tested_enough(self) -> bool:
        points = analysed_points(self.field.grid, self.field.scale).sum()
        return bool(points - self.untested_points >= MIN_TESTED_SHARE * points)

    @property
    def mean_defect_db(self) -> float:
        """The Octopus's index, positive with loss."""
        return -self.md_db

    @property
    def too_advanced_for_pattern(self) -> bool:
        return self.md_db < indices.PATTERN_DEVIATION_FLOOR_DB

    @property
    def pattern_deviation_shown(self) -> bool:
        return self.md_db >= indices.PATTERN_DEVIATION_FLOOR_DB

    @property
    def defect_curve_db(self) -> Floats:
        """The defects in rank order, best first."""
        return np.sort(-self.td_db[~np.isnan(self.td_db)])

    def on(self, inner: Grid) -> "FieldAnalysis":
        """Restricts the analysis to a smaller grid, which must have all the analysed points."""
        places = self.field.grid.nearest(inner.xy_deg)
        maps = {name: getattr(self, name)[places] for name in ("td_db", "td_levels", "pd_db", "pd_levels")}
        norms = self.norms and laid_out_on(self.norms, inner)
        return replace(self, field=self.field.on(inner), norms=norms, **maps)


def analyse_with_norms(batch: Sequence[Field], ages_years: Floats, norms: Norms) -> list[FieldAnalysis]:
    grid, scale = batch[0].grid, batch[0].scale
    if not norms.fits(analysed_grid(grid, scale), scale):
        raise ValueError(f"{norms.name} does not apply to a {scale.value} {grid.name} field")
    norms = laid_out_on(norms, grid)
    return _analyse(batch, norms.normal_db(ages_years), norms)


def analyse_with_normal_values(batch: Sequence[Field], normal_db: Floats) -> list[FieldAnalysis]:
    """Analyses by a device's normal values. They have no limits, so nothing gets a probability."""
    return _analyse(batch, normal_db, None)


def analyse_without_norms(batch: Sequence[Field]) -> list[FieldAnalysis]:
    return _analyse(batch, np.full(len(batch[0].grid), np.nan), None)


def _analyse(batch: Sequence[Field], normal_db: Floats, norms: Norms | None) -> list[FieldAnalysis]:
    grid, scale = batch[0].grid, batch[0].scale
    if not all(batch[0].same_kind(field) for field in batch):
        raise ValueError("fields of different kinds are never analysed together")
    points, regions = analysed_points(grid, scale), usual_regions(grid)
    not_seen = np.array([field.not_seen for field in batch])
    values_db = np.where(not_seen, NOT_SEEN_DB[scale], np.array([field.db for field in batch]))
    values_db[:, ~points] = np.nan
    td_db = values_db - normal_db
    enough = (~np.isnan(td_db)).sum(axis=1) >= MIN_TESTED_SHARE * points.sum()
    whole_td_db = np.where(enough[:, None], td_db, np.nan)
    height_db = indices.general_height_db(whole_td_db)
    pd_db = td_db - height_db[:, None]
    md_db, spread_db = global_deviations_db(whole_td_db, pd_db, scale, norms)
    columns: dict[str, Any] = {
        "field": batch,
        "norms": repeat(norms),
        "untested_points": np.isnan(values_db[:, points]).sum(axis=1),
        "ms_db": indices.weighted_mean(values_db),
        "md_db": md_db,
        "spread_db": spread_db,
        "general_height_db": height_db,
        "td_db": td_db,
        "pd_db": pd_db,
        "region_ms_db": regions.means(values_db),
        "region_td_db": regions.means(td_db),
        "vfi_percent": repeat(np.nan),
        "hemifield": repeat(None),
        "stage": octopus_stages(-md_db) if scale is Scale.OCTOPUS else repeat(None),
    }
    columns |= _levels(columns, norms)
    if norms and scale is Scale.HUMPHREY:
        columns |= _humphrey_columns(columns, whole_td_db, normal_db, not_seen, norms)
    return _rows(columns)


def global_deviations_db(
    td_db: Floats, pd_db: Floats, scale: Scale, norms: Norms | None
) -> tuple[Floats, Floats]:
    """Gives mean deviation and spread. A Humphrey weighs steadier points more, an Octopus all alike."""
    if norms and scale is Scale.HUMPHREY:
        md_db = indices.weighted_mean(td_db, 1 / norms.sd_td_db)
        return md_db, indices.weighted_sd(pd_db, 1 / norms.sd_pd_db)
    return indices.weighted_mean(td_db), indices.weighted_sd(td_db)


def _levels(columns: dict[str, Any], norms: Norms | None) -> dict[str, Floats]:
    def judged(values: Floats, limits: Callable[[Norms], Floats]) -> Floats:
        return levels_percent(values, limits(norms)) if norms else np.full_like(values, np.nan)

    return {
        "td_levels": judged(columns["td_db"], lambda n: n.td_limits_db),
        "pd_levels": judged(columns["pd_db"], lambda n: n.pd_limits_db),
        "md_level": judged(columns["md_db"], lambda n: n.md_limits_db),
        "spread_level": judged(-columns["spread_db"], lambda n: -n.spread_limits_db),
        "region_levels": judged(columns["region_td_db"], lambda n: n.region_limits_db),
    }


def _humphrey_columns(
    columns: dict[str, Any], td_db: Floats, normal_db: Floats, not_seen: Flags, norms: Norms
) -> dict[str, Any]:
    pd_db, md_db = columns["pd_db"], columns["md_db"]
    vfi_percent = indices.visual_field_index(td_db, pd_db, md_db, normal_db, not_seen, norms)
    if analysed_grid(norms.grid, norms.scale) is not GRID_24_2:
        return {"vfi_percent": vfi_percent}
    hemifield = hemifield_test(pd_db, columns["general_height_db"], norms)
    stages = _hpa_stages(columns["field"], md_db, columns["pd_levels"], columns["spread_level"], hemifield)
    return {"vfi_percent": vfi_percent, "hemifield": hemifield, "stage": stages}


def _hpa_stages(
    batch: Sequence[Field],
    md_db: Floats,
    pd_levels: Floats,
    spread_levels: Floats,
    hemifield: Sequence[Hemifield | None],
) -> list[Stage | None]:
    abnormal = np.array([result is Hemifield.OUTSIDE for result in hemifield]) | (spread_levels <= 5)
    places = batch[0].grid.nearest(GRID_24_2.xy_deg)
    values_db = np.array([field.db for field in batch])[:, places]
    return hpa_stages(GRID_24_2, values_db, md_db, pd_levels[:, places], abnormal)


def restaged(analysis: FieldAnalysis) -> FieldAnalysis:
    """Works out the stage again, after some of an analysis's figures were replaced."""
    field, md_db, levels = analysis.field, np.array([analysis.md_db]), analysis.pd_levels
    if field.scale is Scale.OCTOPUS:
        return replace(analysis, stage=octopus_stages(-md_db)[0])
    if analysed_grid(field.grid, field.scale) is not GRID_24_2 or np.isnan(levels).all():
        return analysis
    spread_level = np.array([analysis.spread_level])
    [stage] = _hpa_stages([field], md_db, levels[None], spread_level, [analysis.hemifield])
    return replace(analysis, stage=stage)


def _rows(columns: dict[str, Any]) -> list[FieldAnalysis]:
    ordered = [columns[item.name] for item in fields(FieldAnalysis)]
    plain = [c.tolist() if isinstance(c, np.ndarray) and c.ndim == 1 else c for c in ordered]
    return list(map(FieldAnalysis, *plain))
