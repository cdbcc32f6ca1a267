"""What the progression page and the overview hold. The window and the report each arrange it."""

from dataclasses import dataclass, replace
from typing import ClassVar

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.exams import wording
from vfdesk.exams.series import FieldSeries, SeriesRole, SeriesVisit
from vfdesk.exams.series_wording import progression_facts, series_indices
from vfdesk.follow_up.plots.progression_maps import change_flag, change_map, latest_change_map, slope_maps
from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.progression import has_retest_limits
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.phrases import joined, phrase
from vfdesk.plots.colour_scale import SENSITIVITY
from vfdesk.plots.deviation_maps import DeviationMaps
from vfdesk.plots.facts import Facts
from vfdesk.plots.fields import FieldStyle, field_plot
from vfdesk.plots.grid_plot import Legend
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.symbols import CHANGE_KEY, PROBABILITY_KEY
from vfdesk.plots.text import saved
from vfdesk.plots.trend_chart import TrendChart
from vfdesk.subjects.forecast.plots import forecast_row
from vfdesk.subjects.forecast.results import Outlook, fan_of

_CHANGE_CAVEAT = (
    "Triangles mark pattern deviation beyond the 5% retest limit, by tests in a row. "
    "Weekly retests vary less than tests years apart, so confirm a flag with a further test."
)


@dataclass(frozen=True, slots=True)
class ProgressionPage:
    summary: Facts
    charts: tuple[TrendChart, ...]
    maps: tuple[Plot, ...]
    forecast: tuple[Plot, ...]
    notes: Facts


def progression_page(series: FieldSeries, outlook: Outlook | str = "") -> ProgressionPage:
    """Gathers the page's parts. Text in place of an outlook is the reason that there is none."""
    facts = {name: _unbroken_brackets(text) for name, text in progression_facts(series)}
    summary = Facts(Panel(series.label, series.eye), facts, 98, ("Trend", "From baseline"))
    charts = tuple(TrendChart(series, index) for index in series_indices(series))
    change = latest_change_map(series)
    maps = (*slope_maps(series), *([change] if change else []))
    if isinstance(outlook, str):
        return ProgressionPage(summary, charts, maps, (), _notes(series, outlook))
    charts = (replace(charts[0], fan=fan_of(series, charts[0].index, outlook)), *charts[1:])
    return ProgressionPage(summary, charts, maps, forecast_row(outlook, series.eye), _notes(series))


def _unbroken_brackets(text: str) -> str:
    before, bracket, inside = text.partition("(")
    return before + bracket + inside.replace(" ", "\N{NO-BREAK SPACE}")


def _notes(series: FieldSeries, without_forecast: str = "") -> Facts:
    treatments = (
        phrase("{}. {}: {}", place, when, label) for place, (when, label) in enumerate(series.treatments, 1)
    )
    notes = [*series.notes, *[_CHANGE_CAVEAT] * any(visit.change for visit in series.visits)]
    if series.progression and series.progression.enough_data:
        notes.append("One point in twenty is shaded by chance alone; PoPLR allows for that.")
    entries = {
        "Treatments": joined("; ", treatments),
        "No forecast": without_forecast,
        "Norms": joined("; ", series.norms) or "None",
        "Notes": joined(" ", [*notes, usual_regions(series.grid).note]),
    }
    return Facts(Panel("Basis"), {name: text for name, text in entries.items() if text})


@dataclass(frozen=True, slots=True)
class OverviewKey:
    """One key for all of a series' small maps, which have no room for legends of their own."""

    HEIGHT: ClassVar[int] = 28
    series: FieldSeries

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        visits = self.series.visits
        legends: list[Legend] = [SENSITIVITY]
        if self.series.scale is Scale.HUMPHREY and any(visit.analysed.norms for visit in visits):
            legends.append(PROBABILITY_KEY)
        if any(visit.change for visit in visits):
            legends.append(CHANGE_KEY)
        with saved(painter):
            for place, legend in enumerate(reversed(legends), 1):
                legend.paint_legend(
                    painter, QRectF(rect.right() - 180 * place, rect.y(), 170, rect.height()), palette
                )


def overview_row(series: FieldSeries, visit: SeriesVisit) -> tuple[Facts, list[Plot]]:
    """A visit's facts, and its small maps."""
    analysis, eye = visit.analysed.analysis, series.eye
    name_width = 76 if series.scale is Scale.OCTOPUS else 64  # "Mean defect" is the longest name
    facts = Facts(
        Panel(str(visit.when), eye), dict(_visit_facts(series, visit)), name_width, ("Status", "Unreliable")
    )
    if analysis is None:
        return facts, [Message(Panel("Summary only", eye), "These are the perimeter's own figures.")]
    maps = DeviationMaps(analysis, eye)
    greyscale = field_plot(analysis.field, eye, FieldStyle.GREYSCALE, Panel("Greyscale", eye))
    plots: list[Plot] = [replace(greyscale, legend=None)]
    regions = f"{usual_regions(series.grid).unit.capitalize()}s"
    if not analysis.has_deviations:
        values = field_plot(analysis.field, eye, FieldStyle.NUMBERS, Panel("Values, dB", eye))
        return facts, [*plots, values, maps.regions(phrase("{}, MS", regions), captioned=False)]
    if series.scale is Scale.OCTOPUS:
        curve = maps.defect_curve("Defect curve", captioned=False)
        return facts, [*plots, curve, maps.regions(phrase("{}, defect", regions), captioned=False)]
    plots += [
        maps.total_probability("Total dev.", key=False),
        maps.pattern_probability("Patt. dev.", key=False),
    ]
    if visit.change:
        plots.append(change_map(visit.change, series.grid, eye, Panel("Change", eye)))
    elif has_retest_limits(series.grid, series.scale):
        text = "Not judged" if visit.role is SeriesRole.FOLLOW_UP else visit.role.value.capitalize()
        plots.append(Message(Panel("Change", eye), text))
    return facts, plots


def _visit_facts(series: FieldSeries, visit: SeriesVisit) -> wording.Facts:
    analysed = visit.analysed
    indices = wording.index_facts(analysed.analysis) if analysed.analysis else wording.device_facts(analysed)
    shown = [
        (name.removesuffix(" test"), text) for name, text in indices if name != "MS" or len(indices) == 1
    ]
    status = change_flag(series, visit) or ("" if visit.role is SeriesRole.FOLLOW_UP else visit.role.value)
    return wording.known(
        [
            *shown,
            ("Strategy", analysed.test.strategy + (" (changed)" if visit.strategy_changed else "")),
            ("Unreliable", joined(", ", analysed.reliability_flags)),
            ("Status", status),
        ]
    )
