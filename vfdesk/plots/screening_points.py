"""Plots of answers and values at the 28 screening points."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.screening import ScreeningTest
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.screening import SCREENING_GRID
from vfdesk.phrases import phrase
from vfdesk.plots.colour_scale import ColourScale
from vfdesk.plots.grid_layout import GridLayout
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import Layer, Symbol
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.symbols import LegendKey
from vfdesk.plots.text import draw_centred, font

# At these sizes the closest two points just touch.
_DISC_RADII = {True: 0.052, False: 0.032}  # as shares of the plot's radius, by whether it is spread
_INK, _PAPER, _EDGE = QColor("black"), QColor("white"), QColor("#707070")
MISSED_SHARE = ColourScale(((0, "#ffffff"), (1, "#000000")), (0, 1), "")


def _ground(painter: QPainter, layout: GridLayout, palette: Palette) -> None:
    """Paints the background white in either theme, so that dark is always loss."""
    painter.setPen(QPen(palette.line, 0.8))
    painter.setBrush(_PAPER)
    painter.drawEllipse(layout.rect.center(), layout.radius, layout.radius)


def _discs(colours: Sequence[QColor | None]) -> Layer:
    """Draws a disc at each point, or a question mark for None: a point that has no answer yet."""

    def paint(painter: QPainter, layout: GridLayout, _palette: Palette) -> None:
        radius = _DISC_RADII[layout.spread] * layout.radius
        for at, colour in zip(layout.positions(), colours, strict=True):
            if colour is None:
                draw_centred(painter, at, "?", font(1.7 * radius, bold=True), _EDGE)
            else:
                painter.setPen(QPen(_EDGE, min(1.2, radius / 5)))
                painter.setBrush(colour)
                painter.drawEllipse(at, radius, radius)

    return paint


def _key_disc(colour: QColor) -> Symbol:
    def draw(painter: QPainter, box: QRectF, _palette: Palette) -> None:
        painter.setPen(_EDGE)
        painter.setBrush(colour)
        painter.drawEllipse(box)

    return draw


_ANSWER_KEY = LegendKey([(_key_disc(_PAPER), "seen"), (_key_disc(_INK), "missed")])


def answers_plot(panel: Panel, eye: Eye, seen: Sequence[bool | None]) -> GridPlot:
    colours = [None if each is None else _PAPER if each else _INK for each in seen]
    tips = tuple("No answer yet" if each is None else "Seen" if each else "Missed" for each in seen)
    return GridPlot(
        panel, SCREENING_GRID, eye, (_ground,), (_discs(colours),), _ANSWER_KEY, tips, marks_blind_spot=False
    )


def stored_answers_plot(test: ScreeningTest, eye: Eye, when: VisitTime, left_out: bool) -> GridPlot:
    title = "SYNTHESISED screening" if test.synthesised else "Screening test"
    tested = phrase("{}, LEFT OUT", when) if left_out else when
    subtitle = phrase("{} · {} of {} missed", tested, test.missed, len(test.seen))
    return answers_plot(Panel(title, eye, subtitle), eye, test.seen.tolist())


def values_plot(
    panel: Panel, eye: Eye, values: Floats, scale: ColourScale, tips: Sequence[str], legend: bool = True
) -> GridPlot:
    layer, key = _discs(scale.colours(np.asarray(values))), scale if legend else None
    return GridPlot(
        panel, SCREENING_GRID, eye, (_ground,), (layer,), key, tuple(tips), marks_blind_spot=False
    )
