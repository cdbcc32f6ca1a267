"""Colours for values. Scales are fixed, so that two plots can be compared by eye."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QLinearGradient, QPainter

from vfdesk.perimetry.grids import Floats
from vfdesk.plots.palette import Palette
from vfdesk.plots.text import CENTRE, draw_line, font

LEGEND_WIDTH = 34  # of an upright legend
LEGEND_HEIGHT = 24  # of a flat one
_BAR = 7


@dataclass(frozen=True, slots=True)
class ColourScale:
    stops: tuple[tuple[float, str], ...]  # rising values and their colours; values beyond take the last
    ticks: tuple[float, ...]
    unit: str = "dB"

    def rgb(self, values: Floats) -> NDArray[np.uint8]:
        levels = [level for level, _ in self.stops]
        colours = [QColor(name) for _, name in self.stops]
        channels = zip(*((c.red(), c.green(), c.blue()) for c in colours), strict=True)
        known = np.nan_to_num(values)
        return (
            np.stack([np.interp(known, levels, channel) for channel in channels], -1).round().astype(np.uint8)
        )

    def colours(self, values: Floats) -> list[QColor | None]:
        """Gives each value's colour, and None for NaN."""
        pairs = zip(values, self.rgb(values).tolist(), strict=True)
        return [None if np.isnan(value) else QColor(*rgb) for value, rgb in pairs]

    def paint_legend(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        """Draws the legend upright or flat, to suit the rectangle."""
        upright = rect.height() > rect.width()
        if upright:
            bar = QRectF(rect.x() + 3, rect.y() + 18, _BAR, rect.height() - 24)
            start, end, unit = bar.bottomLeft(), bar.topLeft(), QRectF(rect.x(), rect.y(), rect.width(), 12)
        else:
            bar = QRectF(rect.x() + 12, rect.y() + 4, rect.width() - 42, _BAR)
            start, end, unit = bar.topLeft(), bar.topRight(), QRectF(bar.right() + 8, rect.y() + 1, 24, 12)
        lowest, span = self.stops[0][0], self.stops[-1][0] - self.stops[0][0]
        gradient = QLinearGradient(start, end)
        for level, name in self.stops:
            gradient.setColorAt((level - lowest) / span, QColor(name))
        painter.setPen(palette.line)
        painter.setBrush(gradient)
        painter.drawRect(bar)
        draw_line(painter, unit, self.unit, font(9), palette.muted)
        for tick in self.ticks:
            at = start + (end - start) * ((tick - lowest) / span)
            box = (
                QRectF(bar.right(), at.y() - 6, 24, 12)
                if upright
                else QRectF(at.x() - 15, at.y() + 8, 30, 12)
            )
            draw_line(painter, box, self.tick_text(tick), font(9), palette.muted, CENTRE)

    def tick_text(self, tick: float) -> str:
        """A heatmap's scale may end at a fraction of a decibel."""
        return f"{tick:+g}".replace("-", "−") if tick and self.stops[0][0] < 0 else f"{tick:g}"


# Dark is loss in either theme, as on a printout.
SENSITIVITY = ColourScale(
    ((0, "#000000"), (15, "#7d7d7d"), (27, "#e2e2e2"), (35, "#ffffff")), (0, 10, 20, 30)
)
# Orange against blue stays apart for every common kind of colour blindness.
DIFFERENCE = ColourScale(
    ((-15, "#1b5c9e"), (-7, "#86b6dc"), (0, "#f7f7f7"), (7, "#f5b566"), (15, "#a84e00")), (-15, 0, 15)
)
