"""Puts the perimeter's own figures in the place of computed ones: the clinician has the printout at hand."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vfdesk.exams.analysed import AnalysedTest, Figure
from vfdesk.exams.field_test import DeviceFigures
from vfdesk.exams.wording import field_notes
from vfdesk.perimetry import indices
from vfdesk.perimetry.analysis import MIN_TESTED_SHARE, FieldAnalysis, global_deviations_db, restaged
from vfdesk.perimetry.grids import Floats, Scale, series_grid
from vfdesk.perimetry.hemifield import hemifield_named
from vfdesk.perimetry.norms import analysed_points, levels_percent
from vfdesk.perimetry.sectors import usual_regions

OWN_ANALYSIS = "The perimeter's own"

_NAMES = {
    Figure.MD: "MD",
    Figure.PSD: "PSD",
    Figure.VFI: "VFI",
    Figure.HEMIFIELD: "hemifield test",
    Figure.DEVIATIONS: "deviations",
    Figure.LEVELS: "levels",
}


def with_device_figures(computed: AnalysedTest, wanted: Collection[Figure] = tuple(Figure)) -> AnalysedTest:
    figures, ours = computed.test.device_figures, computed.analysis
    if not (figures and ours and (taken := tuple(f for f in _held(figures, ours) if f in wanted))):
        return computed
    mapped = _with_maps(ours, figures, Figure.LEVELS in taken) if Figure.DEVIATIONS in taken else ours
    analysis = restaged(_with_indices(mapped, figures, taken))
    norms, notes = computed.norms, [note for note in computed.notes if note not in field_notes(ours)]
    if Figure.DEVIATIONS in taken:  # what the normal values lack no longer shows
        norms, notes = OWN_ANALYSIS + (f". For the rest: {norms}" if ours.norms else ""), []
    origin = f"From the perimeter's file: {_listed(taken)}. All else is computed."
    shown = (origin, *notes, *field_notes(analysis))
    return replace(
        computed, analysis=analysis, norms=norms, notes=shown, from_device=taken, computed=computed
    )


def with_common_figures(series: Sequence[AnalysedTest]) -> list[AnalysedTest]:
    """Keeps only the perimeter's figures that all the tests have, or new norms could pass for a trend."""
    held = [set(test.from_device) for test in series if test.analysis]
    shared = set(Figure).intersection(*held)
    mixed = [figure for figure in Figure if figure not in shared and any(figure in each for each in held)]
    note = f"Computed throughout, since only some tests have the perimeter's own: {_listed(mixed)}."
    alike = [
        with_device_figures(test.computed, shared) if test.computed and mixed else test for test in series
    ]
    return [_on_series_grid(replace(test, notes=(note, *test.notes)) if mixed else test) for test in alike]


def _on_series_grid(analysed: AnalysedTest) -> AnalysedTest:
    """Keeps only the points that are analysed, and reduces a 24-2C to a 24-2."""
    test, analysis, grid = analysed.test, analysed.analysis, series_grid(analysed.test.grid)
    if analysis and Figure.DEVIATIONS in analysed.from_device:
        points = analysed_points(test.grid, test.scale)
        td_db, pd_db = np.where(points, (analysis.td_db, analysis.pd_db), np.nan)
        analysis = replace(analysis, td_db=td_db, pd_db=pd_db)
    if grid is not test.grid:
        analysis = analysis and analysis.on(grid)
        figures = test.device_figures and test.device_figures.at(test.grid.nearest(grid.xy_deg))
        field = analysis.field if analysis else None
        test = replace(test, grid=grid, field=field, normal_db=None, device_figures=figures)
    is_unchanged = analysis is analysed.analysis and test is analysed.test
    return analysed if is_unchanged else replace(analysed, test=test, analysis=analysis)


def _listed(figures: Sequence[Figure]) -> str:
    return ", ".join(_NAMES[figure] for figure in figures)


def _held(figures: DeviceFigures, ours: FieldAnalysis) -> list[Figure]:
    """The figures that the file has.

    An Octopus's deviations come as normal values, which are used already.
    """
    mapped = ours.field.scale is Scale.HUMPHREY and _covers(figures.total_deviation_db, ours)
    held = {
        Figure.MD: figures.mean_deviation_db is not None,
        Figure.PSD: figures.psd_db is not None,
        Figure.VFI: figures.vfi_percent is not None,
        Figure.HEMIFIELD: hemifield_named(figures.hemifield) is not None,
        Figure.DEVIATIONS: mapped,
        Figure.LEVELS: mapped and _covers(figures.total_deviation_levels, ours),
    }
    return [figure for figure, is_held in held.items() if is_held]


def _covers(values: Floats | None, ours: FieldAnalysis) -> bool:
    points = analysed_points(ours.field.grid, ours.field.scale)
    return values is not None and np.isfinite(values[points]).mean() >= MIN_TESTED_SHARE


def _with_maps(ours: FieldAnalysis, figures: DeviceFigures, with_levels: bool) -> FieldAnalysis:
    """Takes the perimeter's maps. A pattern deviation that a Humphrey withheld is derived from the total."""
    field, norms, regions = ours.field, ours.norms, usual_regions(ours.field.grid)
    assert figures.total_deviation_db is not None
    td_db = np.where(field.grid.blind_spot, np.nan, figures.total_deviation_db)
    inner_db = np.where(analysed_points(field.grid, field.scale), td_db, np.nan)[None]
    if figures.pattern_deviation_db is not None and _covers(figures.pattern_deviation_db, ours):
        height_db = float(np.nanmean(td_db - figures.pattern_deviation_db))
        pd_db = np.where(field.grid.blind_spot, np.nan, figures.pattern_deviation_db)
    else:
        height_db = float(indices.general_height_db(inner_db)[0])
        pd_db = td_db - height_db
    region_td_db = regions.means(inner_db)[0]
    changes: dict[str, Any] = {"td_db": td_db, "pd_db": pd_db, "region_td_db": region_td_db}
    if norms:
        changes["td_levels"] = levels_percent(td_db, norms.td_limits_db)
        changes["pd_levels"] = levels_percent(pd_db, norms.pd_limits_db)
        changes["region_levels"] = levels_percent(region_td_db, norms.region_limits_db)
    else:
        md_db, spread_db = global_deviations_db(inner_db, inner_db, field.scale, None)
        changes |= {"md_db": float(md_db[0]), "spread_db": float(spread_db[0])}
    stated = {"td_levels": figures.total_deviation_levels, "pd_levels": figures.pattern_deviation_levels}
    for name, levels in stated.items():
        if with_levels and levels is not None and _covers(levels, ours):
            changes[name] = np.where(np.isnan(td_db), np.nan, levels)
    return replace(ours, general_height_db=height_db, **changes)


def _with_indices(ours: FieldAnalysis, figures: DeviceFigures, taken: Collection[Figure]) -> FieldAnalysis:
    """Takes the perimeter's indices. One that comes without its level is judged by our limits."""

    def judged(value_db: float, limits_db: Floats | None) -> float:
        return np.nan if limits_db is None else float(levels_percent(np.array([value_db]), limits_db)[0])

    norms = ours.norms
    changes: dict[str, Any] = {}
    if Figure.MD in taken and (md_db := figures.mean_deviation_db) is not None:
        level = figures.mean_deviation_level or judged(md_db, norms.md_limits_db if norms else None)
        changes |= {"md_db": md_db, "md_level": level}
    if Figure.PSD in taken and (psd_db := figures.psd_db) is not None:
        level = figures.psd_level or judged(-psd_db, -norms.spread_limits_db if norms else None)
        changes |= {"spread_db": psd_db, "spread_level": level}
    if Figure.VFI in taken:
        changes["vfi_percent"] = figures.vfi_percent
    if Figure.HEMIFIELD in taken:
        changes["hemifield"] = hemifield_named(figures.hemifield)
    return replace(ours, **changes)
