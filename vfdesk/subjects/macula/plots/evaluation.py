"""How GCIPL norms do on a cohort: their clusters, and each cluster's ROC curve."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.exams.identity import Eye
from vfdesk.modelling.training.evaluation import Evaluation
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.plots.chart_axes import Axes, chart_area, round_ticks
from vfdesk.plots.colour_scale import ColourScale
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import cells, numbers, whole
from vfdesk.plots.palette import Palette, ink_on
from vfdesk.plots.panel import Panel, Plot
from vfdesk.plots.text import draw_centred, font, saved
from vfdesk.subjects.macula.training.scores import PointOutcomes, roc

_OUTWARD = ColourScale(((0, "#a84e00"), (0.35, "#f0a040"), (0.65, "#6aa9d8"), (1, "#1b5c9e")), ())
_SHARE = ColourScale(((0, "#ffffff"), (50, "#86b6dc"), (100, "#1b5c9e")), (0, 50, 100), "%")


@dataclass(frozen=True, slots=True)
class RocCurves:
    panel: Panel
    curves: dict[int, tuple[Floats, Floats, QColor]]  # by cluster: false and true positives in percent

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        axes = Axes(chart_area(self.panel.interior(rect)), 0, 100, 0, 100)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            axes.paint(painter, palette, round_ticks(0, 100, 5))
            painter.setPen(QPen(palette.muted, 1, Qt.PenStyle.DashLine))
            painter.drawLine(axes.at(0, 0), axes.at(100, 100))
            for place, (number, (mistaken, found, colour)) in enumerate(self.curves.items()):
                painter.setPen(QPen(colour, 1.6))
                painter.setBrush(colour)
                painter.drawPolyline([axes.at(0, 0), *axes.path(mistaken, found)])
                best = (found - mistaken).argmax()
                painter.drawEllipse(axes.at(mistaken[best], found[best]), 3, 3)
                key = axes.area.bottomRight() - QPointF(16 * (len(self.curves) - place), 12)
                painter.drawEllipse(key, 6.5, 6.5)
                draw_centred(painter, key, str(number), font(9, bold=True), ink_on(colour))


def macula_plots(evaluation: Evaluation, _metrics: object) -> dict[str, Plot]:
    """Plots the evaluation of the finest pattern of clusters."""
    cluster, um, percentile = (
        evaluation.answers[key][:, 0] for key in ("cluster", "corrected_um", "percentile")
    )
    outcomes, usual = PointOutcomes(evaluation.examples), np.sort(cluster, axis=0)[len(cluster) // 2]
    outward = max(cluster.max() - 1, 1)
    colours = _OUTWARD.colours((usual - 1) / outward)
    panel = Panel("Clusters of d′ 1", None, "Each point's usual one, drawn as OD")
    written = numbers([f"{number:.0f}" for number in usual], colours)
    plots: dict[str, Plot] = {
        "clusters": GridPlot(panel, MACULAR_GRID, Eye.RIGHT, (cells(colours),), (written,))
    }
    curves = {}
    for number in np.unique(cluster):
        chosen = (cluster == number) & (outcomes.defective | outcomes.intact)
        if 0 < outcomes.defective[chosen].sum() < chosen.sum():
            _, found, mistaken = roc(um[chosen], outcomes.defective[chosen])
            curves[int(number)] = (
                100 * mistaken,
                100 * found,
                QColor(*_OUTWARD.rgb((number - 1) / outward).tolist()),
            )
    if curves:
        panel = Panel(
            "ROC by cluster, %", None, "Sensitivity (up) against 1 − specificity", ("Dots: Youden",)
        )
        plots["roc"] = RocCurves(panel, curves)
    for name, title, right, among in (
        ("sensitivity", "Sensitivity at each point", percentile < 5, outcomes.defective),
        ("specificity", "Specificity at each point", percentile >= 5, outcomes.intact),
        ("healthy-specificity", "Healthy specificity at each point", percentile >= 5, outcomes.healthy),
    ):
        if among.any():
            with np.errstate(invalid="ignore"):
                plots[name] = _shares(title, 100 * (right & among).sum(axis=0) / among.sum(axis=0))
    return plots


def _shares(title: str, percent: Floats) -> GridPlot:
    colours, texts = _SHARE.colours(percent), whole(percent)
    panel = Panel(title, None, "5th percentile; both eyes, drawn as OD")
    return GridPlot(panel, MACULAR_GRID, Eye.RIGHT, (cells(colours),), (numbers(texts, colours),), _SHARE)
