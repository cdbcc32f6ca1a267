"""Why a screening test gives its estimates: flipped points, archetypes, and its place in a cohort."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.exams.screening import Archetype, ScreenedVisit, ScreeningExplanation
from vfdesk.exams.wording import number
from vfdesk.phrases import phrase
from vfdesk.plots.chart_axes import Axes
from vfdesk.plots.colour_scale import LEGEND_WIDTH, ColourScale
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel, Plot
from vfdesk.plots.screening_points import MISSED_SHARE, values_plot
from vfdesk.plots.text import saved
from vfdesk.subjects.screening.inference.atlas import EVEN_SHARE
from vfdesk.subjects.screening.results import QUANTITIES

ARCHETYPE_NOTE = (
    "This eye as a mixture of seven archetypes; ▲ marks a share above 1/7. Under each: how MD changed "
    "afterwards, in dB a year, in the cohort's eyes with such a share, and the difference from the others "
    "(95% interval, not corrected for seven comparisons). These are group averages, not this eye's forecast."
)


def _rising(top: float, unit: str) -> ColourScale:
    return ColourScale(((0, "#ffffff"), (top / 2, "#f5b566"), (top, "#8a3d00")), (0, top / 2, top), unit)


_FLIP_SCALES = {"md": _rising(2, "dB"), "md_slope": _rising(0.1, "dB/y")}
_IMPORTANCE = _rising(10, "%")
_COHORT_MD = ColourScale(((-25, "#8a3d00"), (-12, "#f0a040"), (-5, "#b9c2cc"), (0, "#6aa5d8")), (-24, -12, 0))


@dataclass(frozen=True, slots=True)
class CohortMap:
    panel: Panel
    explanation: ScreeningExplanation

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room, xy = self.panel.interior(rect), self.explanation.cohort_xy
        (left, bottom), (right, top) = xy.min(axis=0) - 1, xy.max(axis=0) + 1
        axes = Axes(room.adjusted(6, 8, -LEGEND_WIDTH - 6, -6), left, right, bottom, top)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for at, rgb in zip(
                axes.path(*xy.T), _COHORT_MD.rgb(self.explanation.cohort_md_db).tolist(), strict=True
            ):
                painter.setBrush(QColor(*rgb))
                painter.drawEllipse(at, 1.8, 1.8)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (QPen(palette.panel, 5), QPen(palette.text, 2.2)):
                painter.setPen(pen)
                painter.drawEllipse(axes.at(*self.explanation.own_xy), 7, 7)
            room.setLeft(room.right() - LEGEND_WIDTH)
            _COHORT_MD.paint_legend(painter, room, palette)


def _source(visit: ScreenedVisit, key: str, counted: str) -> str:
    by_count = visit.screened.present.by_count | visit.screened.past.by_count
    return phrase("By the count: {}", counted) if key in by_count else "By the network"


def flip_plot(visit: ScreenedVisit, key: str) -> Plot:
    unit, name = QUANTITIES[key][2], "MD" if key == "md" else "Past slope"
    source = _source(visit, key, "a miss weighs the same anywhere")
    panel = Panel(name, visit.eye, "Change if one answer were flipped", (source,), True)
    changes = visit.explanation.flip_changes[key]
    texts = [number(change, 2, unit, "+") for change in changes]
    tips = [
        phrase("Had it been missed: {}", change) if seen else phrase("Had it been seen: {}", change)
        for seen, change in zip(visit.screened.test.seen, texts, strict=True)
    ]
    return values_plot(panel, visit.eye, np.abs(changes), _FLIP_SCALES[key], tips)


def importance_plot(visit: ScreenedVisit) -> Plot:
    shares = visit.explanation.slope_importance_percent
    panel = Panel(
        "Importance in the cohort",
        visit.eye,
        "For the past MD slope, by flipping",
        (_source(visit, "md_slope", "only who misses a point matters"),),
    )
    return values_plot(
        panel, visit.eye, shares, _IMPORTANCE, [phrase("{:.1f}% of the total", each) for each in shares]
    )


def cohort_plot(visit: ScreenedVisit) -> Plot:
    count = len(visit.explanation.cohort_xy)
    panel = Panel("Among the cohort (t-SNE)", visit.eye, phrase("MD of {} tests; ring: this eye", count))
    return CohortMap(panel, visit.explanation)


def archetype_plots(visit: ScreenedVisit) -> list[Plot]:
    plots: list[Plot] = []
    pairs = zip(visit.explanation.archetypes, visit.screened.archetype_shares, strict=True)
    for place, (archetype, share) in enumerate(pairs, start=1):
        title = phrase("No. {}: {:.0%}", place, share) + (" ▲" if share > EVEN_SHARE else "")
        panel = Panel(title, visit.eye, archetype.name.capitalize(), _decline(archetype))
        tips = [phrase("{}: {:.0%} missed", archetype.name.capitalize(), each) for each in archetype.missed]
        plots.append(values_plot(panel, visit.eye, archetype.missed, MISSED_SHARE, tips, legend=False))
    return plots


def _decline(archetype: Archetype) -> tuple[str, ...]:
    difference = archetype.later_difference
    if difference is None:
        return "Later MD: not known", "Too few were followed", ""
    value, low, high = (number(db, 2, sign="+") for db in (difference.value, difference.low, difference.high))
    return (
        phrase("Later MD {}", number(archetype.later_md_slope, 2, sign="+")),
        phrase("Difference {}", value),
        phrase("({} to {})", low, high),
    )
