"""A paper's comparison as plots: each row's figure with its interval, beside the paper's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.modelling.training.reproduction import Reproduction
from vfdesk.plots.chart_axes import Axes, round_ticks
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel, Plot
from vfdesk.plots.text import RIGHT, draw_centred, draw_line, font, saved, text_width

SizedPlots = dict[str, tuple[Plot, tuple[int, int]]]  # by file name, each with its width and height

_ROW_PX = 18


@dataclass(frozen=True, slots=True)
class IntervalRows:
    panel: Panel
    figures: Sequence[tuple[str, Mapping[str, Any]]]  # each row's name, and its entry in `Reproduction.rows`

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        marks = [x for _, f in self.figures for x in (f["value"], f["paper"], *(f["value_interval"] or ()))]
        low, high = (extreme(x for x in marks if x is not None) for extreme in (min, max))
        margin, room = 0.05 * (high - low) or 1.0, self.panel.interior(rect)
        names_px = max(text_width(name, font(11)) for name, _ in self.figures) + 4
        area = room.adjusted(names_px + 8, 6, -8, -18)
        axes = Axes(area, low - margin, high + margin, len(self.figures) - 0.5, -0.5)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for x, text in round_ticks(axes.left, axes.right, 8):
                painter.setPen(QPen(faded(palette.line, 0.7), 0.7))
                painter.drawLine(axes.at(x, axes.top), foot := axes.at(x, axes.bottom))
                draw_centred(painter, foot + QPointF(0, 9), text, font(10), palette.muted)
            for place, (name, figure) in enumerate(self.figures):
                label = QRectF(room.x(), axes.at(low, place).y() - 7, names_px, 14)
                draw_line(painter, label, name, font(11), palette.text, RIGHT)
                painter.setPen(QPen(palette.estimate, 1.6))
                painter.setBrush(palette.estimate)
                painter.drawPolyline([axes.at(x, place) for x in figure["value_interval"] or ()])
                painter.drawEllipse(axes.at(figure["value"], place), 2.6, 2.6)
                if figure["paper"] is not None:
                    painter.setPen(QPen(palette.text, 1.2))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawEllipse(axes.at(figure["paper"], place), 4.2, 4.2)


def data_caption(result: Reproduction) -> str:
    return f"{result.data.upper()} data: {len(result.examples)} examples of {result.patients} unseen patients"


def reproduction_plots(paper: str, result: Reproduction) -> SizedPlots:
    """The first measure of every row, and then whatever the subject draws of the paper's own figures."""
    comparison, (key, title) = result.comparison, next(iter(result.comparison.measures.items()))
    figures = [(row["name"], row["figures"][key]) for row in result.rows]
    legend = "Dot: here, with its 95% interval. Ring: the paper, on its own data"
    plot = IntervalRows(Panel(f"{paper}: {title}", None, data_caption(result), (legend,)), figures)
    own = resolve_name(comparison.plots)(result) if comparison.plots else {}
    return {paper: (plot, (520, 86 + _ROW_PX * len(figures))), **own}
