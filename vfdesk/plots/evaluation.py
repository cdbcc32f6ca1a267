"""How a model's estimates agree with measured fields, and how its training goes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.exams.identity import Eye
from vfdesk.modelling.card import FieldCard
from vfdesk.modelling.training.evaluation import Evaluation
from vfdesk.perimetry.grids import Floats, Grid
from vfdesk.phrases import phrase
from vfdesk.plots.chart_axes import Axes, chart_area, round_ticks
from vfdesk.plots.colour_scale import ColourScale
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import cells, numbers, whole
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel, Plot
from vfdesk.plots.text import draw_line, font, saved, signed

_ERROR = ColourScale(((0, "#ffffff"), (4, "#f5c98a"), (8, "#a84e00")), (0, 4, 8))
Line = tuple[tuple[float, float], tuple[float, float], Qt.PenStyle]


@dataclass(frozen=True, slots=True)
class Scatter:
    panel: Panel
    xs: Floats
    ys: Floats
    limits: tuple[float, float, float, float]  # left, right, bottom, top
    lines: Sequence[Line]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        with saved(painter):
            axes = framed_axes(painter, rect, palette, self.panel, self.limits)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(palette.estimate, 0.5))
            for at in axes.path(self.xs, self.ys):
                painter.drawEllipse(at, 2.2, 2.2)
            for start, end, style in self.lines:
                painter.setPen(QPen(palette.text, 1.1, style))
                painter.drawLine(axes.at(*start), axes.at(*end))


@dataclass(frozen=True, slots=True)
class Curves:
    """Draws one line for each fold, against the epoch. The last is the one in progress."""

    panel: Panel
    curves: Mapping[str, Sequence[tuple[float, float]]]
    epochs: int

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        values = [value for curve in self.curves.values() for _, value in curve] or [0.0, 1.0]
        margin = max(0.1 * float(np.ptp(values)), 0.01 * max(values), 1e-3)
        limits = (0, max(self.epochs, 1), min(values) - margin, max(values) + margin)
        with saved(painter):
            axes = framed_axes(painter, rect, palette, self.panel, limits)
            for place, (name, curve) in enumerate(self.curves.items(), start=1):
                colour = palette.accent if place == len(self.curves) else faded(palette.muted, 0.7)
                points = [axes.at(*point) for point in curve]
                painter.setPen(QPen(colour, 1.6))
                painter.setBrush(colour)
                painter.drawPolyline(points)
                painter.drawEllipse(points[-1], 2, 2)
                if place == len(self.curves):
                    draw_line(
                        painter, axes.area.adjusted(8, 0, 0, 14 - axes.area.height()), name, font(10), colour
                    )


def framed_axes(
    painter: QPainter, rect: QRectF, palette: Palette, panel: Panel, limits: tuple[float, float, float, float]
) -> Axes:
    panel.paint(painter, rect, palette)
    axes = Axes(chart_area(panel.interior(rect)), *limits)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    most = min(int(axes.area.width() / 40), int(axes.right - axes.left))
    axes.paint(painter, palette, round_ticks(axes.left, axes.right, most))
    return axes


def marked_simulated(plot: Any) -> Plot:
    """Takes a plot that has a panel. Its title keeps the mark when the plot is copied or read out."""
    return replace(plot, panel=replace(plot.panel, title=phrase("SIMULATED · {}", plot.panel.title)))


def agreement_plots(evaluation: Evaluation, metrics: Mapping[str, Any]) -> dict[str, Plot]:
    """An evaluation's plots by name: the kind's own if it has any, or else those of a field."""
    card, kind = evaluation.bundle.card, evaluation.bundle.kind
    if kind.plots:
        return resolve_name(kind.plots)(evaluation, metrics)
    if not isinstance(card, FieldCard):
        return {}
    measured_db, estimated_db = evaluation.pairs().measured_ms_db, evaluation.answers["db"].mean(axis=1)
    top = float(np.ceil(max(30.0, measured_db.max(), estimated_db.max()) / 5) * 5)
    panel = Panel("Mean sensitivity, dB", None, "Estimated (up) against measured", ("The line is equality",))
    identity = ((0.0, 0.0), (top, top), Qt.PenStyle.SolidLine)
    return {
        "scatter": Scatter(panel, measured_db, estimated_db, (0, top, 0, top), [identity]),
        "bland-altman": bland_altman(measured_db, estimated_db, top, metrics),
        "error-map": _error_map(card.target.grid, metrics["pointwise_mae"]),
    }


def bland_altman(
    measured_db: Floats, estimated_db: Floats, top: float, metrics: Mapping[str, Any], unit: str = "dB"
) -> Scatter:
    gaps_db = estimated_db - measured_db
    bias, *limits = (metrics[key] for key in ("ms_bias", "ms_lower_limit", "ms_upper_limit"))
    limits = [limit for limit in limits if limit is not None]
    reach = 1.1 * max(5.0, float(np.abs([*gaps_db, *limits]).max()))
    lines: list[Line] = [((0, bias), (top, bias), Qt.PenStyle.SolidLine)]
    lines += [((0, limit), (top, limit), Qt.PenStyle.DashLine) for limit in limits]
    caption = f"Bias {signed(bias, 1)}" + (
        ", limits " + " to ".join(signed(x, 1) for x in limits) if limits else ""
    )
    panel = Panel(f"Bland-Altman, {unit}", None, "Estimated − measured, against their mean", (caption,))
    return Scatter(panel, (measured_db + estimated_db) / 2, gaps_db, (0, top, -reach, reach), lines)


def _error_map(grid: Grid, counted_mae_db: Sequence[float]) -> GridPlot:
    mae_db = np.full(len(grid), np.nan)
    mae_db[~grid.blind_spot] = counted_mae_db
    colours = _ERROR.colours(mae_db)
    texts = whole(mae_db)
    tips = tuple("" if np.isnan(db) else f"MAE {db:.1f} dB" for db in mae_db)
    panel = Panel("MAE at each point", None, "Both eyes, drawn as OD")
    return GridPlot(panel, grid, Eye.RIGHT, (cells(colours),), (numbers(texts, colours),), _ERROR, tips)
