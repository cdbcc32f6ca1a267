"""A measured field, an estimate, and their difference."""

from enum import StrEnum

import numpy as np

from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.estimate import Evidence, FieldEstimate
from vfdesk.exams.estimate_wording import loss_text
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats, Grid
from vfdesk.plots.colour_scale import DIFFERENCE, SENSITIVITY, ColourScale
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import cells, numbers, shading, whole
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import signed


class FieldStyle(StrEnum):
    NUMBERS = "numbers"
    GREYSCALE = "greyscale"
    VORONOI = "voronoi"


def kind_label(field: Field) -> str:
    return f"{field.scale.value} {field.grid.name}"


def field_plot(field: Field, eye: Eye, style: FieldStyle, panel: Panel) -> GridPlot:
    """A measured field."""
    texts = [
        "" if np.isnan(db) else "<0" if unseen else f"{db:.0f}"
        for db, unseen in zip(field.db, field.not_seen, strict=True)
    ]
    tips = [
        "Not tested" if np.isnan(db) else "Measured: not seen" if unseen else f"Measured {round(db, 1):g} dB"
        for db, unseen in zip(field.db, field.not_seen, strict=True)
    ]
    return _styled(panel, field.grid, eye, style, SENSITIVITY, field.db, texts, tips)


def estimate_plot(shown: FieldEstimate | AnalysedEstimate, eye: Eye, style: FieldStyle) -> GridPlot:
    """Makes its own panel, so that no caller can draw an estimate without its frame, interval and model."""
    estimate = shown.estimate if isinstance(shown, AnalysedEstimate) else shown
    field, (low_db, high_db) = estimate.field, estimate.ms_interval_db
    ahead = f"{estimate.years_ahead:.1f} years ahead" if estimate.years_ahead else "not a measurement"
    if estimate.model.evidence is Evidence.SIMULATED:
        ahead = "SIMULATED"
    captions = (
        loss_text(shown)
        if isinstance(shown, AnalysedEstimate)
        else f"MS {field.mean_sensitivity_db:.1f} dB (90%: {low_db:.1f} to {high_db:.1f})",
        f"Model “{estimate.model.name}”, version {estimate.model.version}",
    )
    panel = Panel("Estimated field", eye, f"{kind_label(field)} · {ahead}", captions, estimated=True)
    texts = whole(field.db)
    tips = [
        "Not estimated" if np.isnan(db) else f"Estimated {db:.1f} dB\n90% interval: {low:.1f} to {high:.1f}"
        for db, low, high in zip(field.db, estimate.low_db, estimate.high_db, strict=True)
    ]
    return _styled(panel, field.grid, eye, style, SENSITIVITY, field.db, texts, tips)


def interval_plots(estimate: FieldEstimate, eye: Eye) -> list[GridPlot]:
    """Both ends of each point's 90% interval, for paper, where nothing can be hovered."""
    plots = []
    for title, values in (("Low end", estimate.low_db), ("High end", estimate.high_db)):
        panel = Panel(title, eye, "of each point's 90% interval", estimated=True)
        texts = whole(values)
        plots.append(
            _styled(panel, estimate.field.grid, eye, FieldStyle.VORONOI, SENSITIVITY, values, texts, [])
        )
    return plots


def difference_plot(difference_db: Floats, grid: Grid, eye: Eye, style: FieldStyle, panel: Panel) -> GridPlot:
    texts = ["" if np.isnan(db) else signed(db).removeprefix("+") for db in difference_db]
    tips = ["" if np.isnan(db) else f"Estimated − measured: {signed(db, 1)} dB" for db in difference_db]
    return _styled(panel, grid, eye, style, DIFFERENCE, difference_db, texts, tips)


def _styled(
    panel: Panel,
    grid: Grid,
    eye: Eye,
    style: FieldStyle,
    scale: ColourScale,
    values: Floats,
    texts: list[str],
    tips: list[str],
) -> GridPlot:
    if style is FieldStyle.GREYSCALE:
        return GridPlot(panel, grid, eye, (shading(values, scale),), (), scale, tuple(tips), spread=False)
    if style is FieldStyle.NUMBERS:
        return GridPlot(panel, grid, eye, (), (numbers(texts, italic=panel.estimated),), None, tuple(tips))
    colours = scale.colours(values)
    above = (numbers(texts, colours, italic=panel.estimated),)
    return GridPlot(panel, grid, eye, (cells(colours),), above, scale, tuple(tips))
