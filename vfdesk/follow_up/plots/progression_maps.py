"""Where in the field a series changes: slopes by point and by region, and change from baseline."""

import numpy as np
from PySide6.QtGui import QColor

from vfdesk.exams.identity import Eye
from vfdesk.exams.series import FieldSeries, SeriesVisit
from vfdesk.exams.wording import number, p_value
from vfdesk.perimetry.events import ChangeFromBaseline
from vfdesk.perimetry.grids import Grid
from vfdesk.perimetry.progression import Progression, has_retest_limits
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.perimetry.trends import Slopes
from vfdesk.phrases import joined, phrase
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import Symbol, cells, numbers, symbols
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.regions import region_plot
from vfdesk.plots.symbols import CHANGE_KEY, TRIANGLES, LegendKey, cross, dot, paper, swatch

# They differ in lightness as well as in hue, so they print in monochrome.
_SHADE_BY_P = ((0.01, QColor("#8f3f00")), (0.05, QColor("#f5b566")))
_UNSHADED = QColor("white")
_SLOPE_KEY = LegendKey([(swatch(colour), f"p<{p:.0%}") for p, colour in reversed(_SHADE_BY_P)])


def slope_maps(series: FieldSeries) -> list[Plot]:
    """Maps the slopes by point, then by region. They are negative with loss on either perimeter."""
    regions, found = usual_regions(series.grid), series.progression
    titles = ("Slope at each point", phrase("{} trends", regions.unit.capitalize()))
    if found is None or not found.enough_data:
        return [Message(Panel(title, series.eye), "Too short a series for a rate.") for title in titles]
    caption = phrase("{}, dB/year; − is loss", "Deviation" if found.age_corrected else "Sensitivity")
    texts, colours, tips = zip(*_entries(found.points), strict=True)
    layers = (cells(colours),), (numbers(texts, colours),)
    by_point = GridPlot(
        Panel(titles[0], series.eye, "", (caption,)), series.grid, series.eye, *layers, _SLOPE_KEY, tips
    )
    panel = Panel(titles[1] + (" (derived)" if regions.derived else ""), series.eye, "", (caption,))
    return [by_point, region_plot(panel, series.grid, series.eye, _entries(found.regions, 2), _SLOPE_KEY)]


def _entries(slopes: Slopes, digits: int = 1) -> list[tuple[str, QColor, str]]:
    """A line through fewer than three values has no p, and is not shown."""
    return [
        ("", _UNSHADED, "No slope: never seen, or too few values")
        if np.isnan(p)
        else (
            number(slope, digits, sign="+" if digits > 1 else "-"),
            next((colour for level, colour in _SHADE_BY_P if p < level), _UNSHADED),
            phrase("{}, {} for loss", number(slope, 2, " dB/year", "+"), p_value(p)),
        )
        for slope, p in zip(slopes.per_year, slopes.p_decline, strict=True)
    ]


def latest_change_map(series: FieldSeries) -> Plot | None:
    """Maps the latest test's change from baseline. None for a kind of field without retest limits."""
    if not has_retest_limits(series.grid, series.scale):
        return None
    counted = [visit for visit in series.visits if visit.counted]
    if not counted or counted[-1].change is None:
        return Message(Panel("Change from baseline", series.eye), _why_no_change(series.progression))
    caption = joined(" · ", filter(None, (str(counted[-1].when), change_flag(series, counted[-1]))))
    panel = Panel("Change from baseline", series.eye, "", (caption,))
    return change_map(counted[-1].change, series.grid, series.eye, panel, CHANGE_KEY)


def change_flag(series: FieldSeries, visit: SeriesVisit) -> str:
    """The visit's flag for change from baseline. Too short a series gets none."""
    enough = series.progression is not None and series.progression.enough_data
    return visit.change.alert if visit.change and enough else ""


def _why_no_change(found: Progression | None) -> str:
    if found is None or found.tests < 3:
        return "This needs two baseline tests and a later one."
    if not found.age_corrected:
        return "This needs the age at every test."
    return "Not judged: the baseline or the latest test has no usable pattern deviation."


def change_map(
    change: ChangeFromBaseline, grid: Grid, eye: Eye, panel: Panel, key: LegendKey | None = None
) -> GridPlot:
    drawers, tips = zip(*map(_changed_point, change.change_db, change.runs, change.out_of_range), strict=True)
    # The blind spot's own triangle would read as a point that has progressed.
    return GridPlot(panel, grid, eye, (paper,), (symbols(drawers),), key, tips, marks_blind_spot=False)


def _changed_point(change_db: float, run: int, out_of_range: bool) -> tuple[Symbol | None, str]:
    if np.isnan(change_db):
        return None, "Not analysed"
    if out_of_range:
        return cross, "Too damaged at baseline to show further loss"
    text = phrase("Pattern deviation {} from baseline", number(change_db, 1, " dB", "+"))
    if not run:
        return dot, text
    return TRIANGLES[min(run, 3) - 1], phrase("{}; tests in a row beyond the retest limit: {}", text, run)
