"""A policy's choice at each point, and the fields that it chose between."""

from dataclasses import replace

import numpy as np

from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.identity import Eye
from vfdesk.phrases import phrase
from vfdesk.plots.colour_scale import ColourScale
from vfdesk.plots.fields import FieldStyle, estimate_plot
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import cells, numbers, whole
from vfdesk.plots.panel import Panel
from vfdesk.subjects.oct.results import Fusion

# Brown against teal, so that it is not taken for the orange and blue of a difference in dB.
CHOICE = ColourScale(
    ((0, "#8c510a"), (25, "#dfc27d"), (50, "#f5f5f5"), (75, "#80cdc1"), (100, "#01665e")), (0, 50, 100), "%"
)


def choice_plot(fusion: Fusion, eye: Eye) -> GridPlot:
    percents, grid = 100 * fusion.choice, fusion.soft.field.grid
    colours, preferred = CHOICE.colours(percents), int(np.sum(percents > 50))
    captions = (
        phrase("Prefers the {} at {} of {} points", fusion.oct_name, preferred, np.isfinite(percents).sum()),
        phrase("0 is all {}, 100 all {}", fusion.image_name, fusion.oct_name),
    )
    panel = Panel(
        "Policy's choice", eye, phrase("Weight of the {}", fusion.oct_name), captions, estimated=True
    )
    texts = whole(percents)
    tips = tuple(
        ""
        if np.isnan(percent)
        else phrase(
            "{:.0f}% {} ({:.1f} dB)\n{:.0f}% {} ({:.1f} dB)",
            100 - percent,
            fusion.image_name,
            image_db,
            percent,
            fusion.oct_name,
            oct_db,
        )
        for percent, image_db, oct_db in zip(
            percents, fusion.image.field.db, fusion.oct.field.db, strict=True
        )
    )
    return GridPlot(
        panel, grid, eye, (cells(colours),), (numbers(texts, colours, italic=True),), CHOICE, tips
    )


def source_plots(fusion: Fusion, eye: Eye, style: FieldStyle) -> list[GridPlot]:
    sources = ((fusion.image, fusion.image_name), (fusion.oct, fusion.oct_name))
    return [
        _titled(estimate, phrase("{} alone", name[0].upper() + name[1:]), eye, style)
        for estimate, name in sources
    ]


def fused_plot(fusion: Fusion, hard: bool, eye: Eye, style: FieldStyle) -> GridPlot:
    estimate, title = (fusion.hard, "Fused, hard") if hard else (fusion.soft, "Fused, soft")
    return _titled(estimate, title, eye, style)


def _titled(estimate: FieldEstimate, title: str, eye: Eye, style: FieldStyle) -> GridPlot:
    plot = estimate_plot(estimate, eye, style)
    return replace(plot, panel=replace(plot.panel, title=title))
