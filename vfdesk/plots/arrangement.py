"""Plots side by side and one above the other."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Plot

GAP = 6


@dataclass(frozen=True, slots=True)
class PlotRow:
    """Plots side by side. Each has its width, or None to share what the others leave."""

    parts: Sequence[tuple[Plot | None, float | None]]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        for plot, x, width in _spans(self.parts, rect.x(), rect.width()):
            plot.paint(painter, QRectF(x, rect.y(), width, rect.height()), palette)


@dataclass(frozen=True, slots=True)
class Column:
    """Plots one above the other. Each has its height, or None to share what the others leave."""

    parts: Sequence[tuple[Plot | None, float | None]]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        for plot, y, height in _spans(self.parts, rect.y(), rect.height()):
            plot.paint(painter, QRectF(rect.x(), y, rect.width(), height), palette)


def even_row(plots: Sequence[Plot]) -> PlotRow:
    return PlotRow([(plot, None) for plot in plots])


def _spans(
    parts: Sequence[tuple[Plot | None, float | None]], start: float, length: float
) -> list[tuple[Plot, float, float]]:
    """Places each plot. Sizes shrink alike if they do not fit, and None for a plot leaves a space."""
    length -= GAP * (len(parts) - 1)
    fixed = sum(size or 0 for _, size in parts)
    share = max(length - fixed, 0) / max(sum(size is None for _, size in parts), 1)
    spans = []
    for plot, wanted in parts:
        size = share if wanted is None else wanted * min(1, length / fixed)
        if plot is not None:
            spans.append((plot, start, size))
        start += size + GAP
    return spans
