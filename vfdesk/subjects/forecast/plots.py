"""The plots of a forecast: its field, its map of likely loss, and its row of the progression page."""

from dataclasses import replace

import numpy as np

from vfdesk.exams.identity import Eye
from vfdesk.exams.wording import percent
from vfdesk.phrases import joined, phrase
from vfdesk.plots.colour_scale import ColourScale
from vfdesk.plots.facts import Facts
from vfdesk.plots.fields import FieldStyle, estimate_plot, kind_label
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import cells, numbers
from vfdesk.plots.panel import Panel, Plot
from vfdesk.subjects.forecast.results import LOSS_DB, Forecast, Outlook, outlook_facts, years_text

_CHANCE = ColourScale(((0, "#ffffff"), (25, "#f5b566"), (60, "#8f3f00")), (0, 20, 40, 60), "%")


def forecast_plot(forecast: Forecast, eye: Eye, style: FieldStyle) -> GridPlot:
    plot = estimate_plot(forecast.estimate, eye, style)
    model = forecast.estimate.model
    panel = replace(
        plot.panel,
        title="Forecast",
        subtitle=_when(forecast),
        captions=(
            plot.panel.captions[0],
            joined(" · ", (kind_label(forecast.estimate.field), f"“{model.name}” {model.version}")),
        ),
    )
    return replace(plot, panel=panel)


def _when(forecast: Forecast) -> str:
    return phrase("{} after test of {}", years_text(forecast.estimate.years_ahead), forecast.last.when)


def loss_map(forecast: Forecast, eye: Eye) -> GridPlot:
    last_db = forecast.last.field.db
    chances = np.where(last_db >= LOSS_DB, forecast.loss_probability, np.nan)
    texts, tips = [], []
    for chance, db, counted in zip(chances, last_db, ~np.isnan(forecast.loss_probability), strict=True):
        if not np.isnan(chance):
            texts.append(f"{max(100 * chance, 1):.0f}")
            tips.append(
                phrase(
                    "Last measured {:.0f} dB\nChance of {:.0f} or less: {}", db, db - LOSS_DB, percent(chance)
                )
            )
        else:
            texts.append("×" * counted.item())
            tips.append(phrase("Last measured under {:g} dB", LOSS_DB) if counted else "Not estimated")
    captions = (
        phrase("% chance of losing {:g} dB or more", LOSS_DB),
        phrase("{:.0f} of {} points expected", *forecast.expected_losses) + "; × too low" * ("×" in texts),
    )
    panel = Panel(phrase("Risk of −{:g} dB", LOSS_DB), eye, _when(forecast), captions, estimated=True)
    colours, grid = _CHANCE.colours(100 * chances), forecast.estimate.field.grid
    layers = (cells(colours),), (numbers(texts, colours, italic=True),)
    return GridPlot(panel, grid, eye, *layers, _CHANCE, tuple(tips))


def forecast_row(outlook: Outlook, eye: Eye) -> tuple[Plot, ...]:
    forecast = outlook.main
    return (
        forecast_plot(forecast, eye, FieldStyle.VORONOI),
        loss_map(forecast, eye),
        Facts(Panel("The forecast", eye, estimated=True), outlook_facts(outlook)),
    )
