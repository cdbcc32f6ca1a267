"""Plots of a measured field, an estimate, their difference, and the binocular field."""

from dataclasses import replace
from enum import StrEnum

import numpy as np

from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.estimate import Evidence, FieldEstimate
from vfdesk.exams.estimate_wording import loss_text
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats, Grid
from vfdesk.phrases import phrase
from vfdesk.plots.colour_scale import DIFFERENCE, SENSITIVITY, ColourScale
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import cells, numbers, shading, whole
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import signed

_POOR_DB = 10.0  # the binocular field counts its points below this


class FieldStyle(StrEnum):
    NUMBERS = "numbers"
    GREYSCALE = "greyscale"
    VORONOI = "voronoi"


def kind_label(field: Field) -> str:
    return f"{field.scale.value} {field.grid.name}"


def field_plot(field: Field, eye: Eye, style: FieldStyle, panel: Panel) -> GridPlot:
    """Plots a measured field."""
    texts = [
        "" if np.isnan(db) else "<0" if unseen else f"{db:.0f}"
        for db, unseen in zip(field.db, field.not_seen, strict=True)
    ]
    tips = [
        "Not tested"
        if np.isnan(db)
        else "Measured: not seen"
        if unseen
        else phrase("Measured {:g} dB", round(db, 1))
        for db, unseen in zip(field.db, field.not_seen, strict=True)
    ]
    return _styled(panel, field.grid, eye, style, SENSITIVITY, field.db, texts, tips)


def estimate_plot(shown: FieldEstimate | AnalysedEstimate, eye: Eye, style: FieldStyle) -> GridPlot:
    """Makes its own panel, so that no caller can draw an estimate without its frame, interval and model."""
    estimate = shown.estimate if isinstance(shown, AnalysedEstimate) else shown
    field, (low_db, high_db) = estimate.field, estimate.ms_interval_db
    ahead = (
        phrase("{:.1f} years ahead", estimate.years_ahead) if estimate.years_ahead else "not a measurement"
    )
    if estimate.model.evidence is Evidence.SIMULATED:
        ahead = "SIMULATED"
    captions = (
        loss_text(shown)
        if isinstance(shown, AnalysedEstimate)
        else phrase("MS {:.1f} dB (90%: {:.1f} to {:.1f})", field.mean_sensitivity_db, low_db, high_db),
        phrase("Model “{}”, version {}", estimate.model.name, estimate.model.version),
    )
    panel = Panel(
        "Estimated field", eye, phrase("{} · {}", kind_label(field), ahead), captions, estimated=True
    )
    texts = whole(field.db)
    tips = [
        "Not estimated"
        if np.isnan(db)
        else phrase("Estimated {:.1f} dB\n90% interval: {:.1f} to {:.1f}", db, low, high)
        for db, low, high in zip(field.db, estimate.low_db, estimate.high_db, strict=True)
    ]
    return _styled(panel, field.grid, eye, style, SENSITIVITY, field.db, texts, tips)


def interval_plots(estimate: FieldEstimate, eye: Eye) -> list[GridPlot]:
    """Plots both ends of each point's 90% interval, for paper, where nothing can be hovered."""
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
    tips = [
        "" if np.isnan(db) else phrase("Estimated − measured: {} dB", signed(db, 1)) for db in difference_db
    ]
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


def binocular_plot(field: Field, style: FieldStyle) -> GridPlot:
    poor = phrase(
        "{} of {} points under {:g} dB", (field.db < _POOR_DB).sum(), np.isfinite(field.db).sum(), _POOR_DB
    )
    captions = (
        phrase("MS {:.1f} dB · {}", np.nanmean(field.db), poor),
        "The better eye at each place. Not a test, and not for judging fitness to drive",
    )
    panel = Panel("Binocular field", None, phrase("{} · as the patient sees it", kind_label(field)), captions)
    return replace(
        field_plot(field, Eye.RIGHT, style, panel), tips=(), marks_blind_spot=False, has_two_eyes=True
    )
