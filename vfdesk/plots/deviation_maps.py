"""The maps of a single-field page, as Humphrey and Octopus printouts draw them."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.exams.identity import Eye
from vfdesk.exams.wording import level, number
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.grids import Floats, Grid
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.phrases import joined, phrase
from vfdesk.plots.chart_axes import Axes, chart_area
from vfdesk.plots.colour_scale import SENSITIVITY, ColourScale
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import numbers, symbols
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.regions import region_plot
from vfdesk.plots.symbols import PROBABILITY_KEY, PROBABILITY_SYMBOLS, dot, paper
from vfdesk.plots.text import saved


@dataclass(frozen=True, slots=True, eq=False)
class DefectCurve:
    panel: Panel
    defects_db: Floats  # best first
    band_db: Floats | None  # the 5th and the 95th percentile at each rank

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        count = max(len(self.defects_db), 2)
        worst_db, best_db = max(25.0, self.defects_db[-1] + 1), min(-7.0, self.defects_db[0] - 1)
        axes = Axes(chart_area(self.panel.interior(rect)), 1, count, worst_db, best_db)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            axes.paint(painter, palette, [(1, "1"), ((1 + count) / 2, "Rank"), (count, str(count))])
            if self.band_db is not None:
                ranks = np.linspace(1, count, self.band_db.shape[1])
                painter.setPen(QPen(palette.muted, 0.6, Qt.PenStyle.DashLine))
                painter.setBrush(faded(palette.muted, 0.18))
                painter.drawPolygon(
                    axes.path(ranks, self.band_db[0]) + axes.path(ranks, self.band_db[1])[::-1]
                )
            estimated = self.panel.estimated
            style = Qt.PenStyle.DashLine if estimated else Qt.PenStyle.SolidLine
            painter.setPen(QPen(palette.estimate if estimated else palette.text, 1.8, style))
            painter.drawPolyline(axes.path(range(1, count + 1), self.defects_db))


_DEFECT = ColourScale(((0, "#ffffff"), (5, "#d4d4d4"), (12, "#808080"), (25, "#000000")), (0, 10, 20))
_NOTABLE_DEFECT_DB = 5
_NO_PATTERN = "Not shown: with a mean loss of over 20 dB, local loss cannot be told from general loss."


def probability_plot(
    panel: Panel, grid: Grid, eye: Eye, levels: Floats, tips: tuple[str, ...], key: bool = True
) -> GridPlot:
    layer = symbols([None if np.isnan(rare) else PROBABILITY_SYMBOLS.get(rare, dot) for rare in levels])
    return GridPlot(panel, grid, eye, (paper,), (layer,), PROBABILITY_KEY if key else None, tips)


@dataclass(frozen=True, slots=True)
class DeviationMaps:
    analysis: FieldAnalysis
    eye: Eye
    estimated: bool = False
    subtitle: str = ""

    def total(self, title: str) -> Plot:
        return self._numbers(title, self.analysis.td_db, self.analysis.td_levels)

    def pattern(self, title: str) -> Plot:
        return self._withheld(title) or self._numbers(title, self.analysis.pd_db, self.analysis.pd_levels)

    def total_probability(self, title: str, key: bool = True) -> Plot:
        return self._probabilities(title, self.analysis.td_db, self.analysis.td_levels, key)

    def pattern_probability(self, title: str, key: bool = True) -> Plot:
        analysis = self.analysis
        return self._withheld(title) or self._probabilities(title, analysis.pd_db, analysis.pd_levels, key)

    def comparisons(self, title: str) -> Plot:
        return self._defects(title, self.analysis.td_db)

    def corrected_comparisons(self, title: str) -> Plot:
        return self._withheld(title) or self._defects(title, self.analysis.pd_db)

    def defect_curve(self, title: str, captioned: bool = True) -> Plot:
        norms = self.analysis.norms
        caption = "Grey: 5th to 95th percentile of normal" if norms else "No normal band without norms"
        panel = self._panel(title, caption if captioned else "")
        return DefectCurve(panel, self.analysis.defect_curve_db, norms.defect_band_db if norms else None)

    def regions(self, title: str, captioned: bool = True) -> Plot:
        """Maps each region's mean defect or, without normal values, its mean sensitivity."""
        analysis, grid = self.analysis, self.analysis.field.grid
        corrected = analysis.has_deviations
        what = "mean defect" if corrected else "MS"
        values_db = -analysis.region_td_db if corrected else analysis.region_ms_db
        colours = (_DEFECT if corrected else SENSITIVITY).colours(values_db)
        entries = [
            (
                number(db, 1) + ("*" if rare <= 5 else ""),
                colour or QColor("white"),
                f"{what} {number(db, 1, ' dB') or 'unknown'}  {level(rare)}".strip(),
            )
            for db, colour, rare in zip(values_db, colours, analysis.region_levels, strict=True)
        ]
        parts = ["Mean defect, dB" if corrected else "MS, dB", "* p < 5%" if analysis.norms else ""]
        parts.append("derived map" if usual_regions(grid).derived else "")
        panel = self._panel(title, joined(" · ", filter(None, parts)) if captioned else "")
        return region_plot(panel, grid, self.eye, entries)

    def _panel(self, title: str, caption: str = "") -> Panel:
        return Panel(title, self.eye, self.subtitle, (caption,) if caption else (), self.estimated)

    def _withheld(self, title: str) -> Message | None:
        if self.analysis.pattern_deviation_shown:
            return None
        reason = _NO_PATTERN if self.analysis.too_advanced_for_pattern else "Too few points were tested."
        return Message(self._panel(title), reason)

    def _tips(self, values_db: Floats, levels: Floats) -> tuple[str, ...]:
        prefix = "Estimated deviation" if self.estimated else "Deviation"
        return tuple(
            "Not analysed" if np.isnan(db) else f"{prefix} {number(db, 1, ' dB', '+')}  {level(rare)}".strip()
            for db, rare in zip(values_db, levels, strict=True)
        )

    def _numbers(self, title: str, values_db: Floats, levels: Floats) -> GridPlot:
        layer = numbers([number(db, 0) for db in values_db], italic=self.estimated)
        tips = self._tips(values_db, levels)
        return GridPlot(self._panel(title), self.analysis.field.grid, self.eye, (), (layer,), None, tips)

    def _probabilities(self, title: str, values_db: Floats, levels: Floats, key: bool) -> GridPlot:
        grid, tips = self.analysis.field.grid, self._tips(values_db, levels)
        return probability_plot(self._panel(title), grid, self.eye, levels, tips, key)

    def _defects(self, title: str, deviations_db: Floats) -> GridPlot:
        texts = ["+" if -db < _NOTABLE_DEFECT_DB else number(-db, 0) for db in deviations_db]
        prefix = "Estimated defect" if self.estimated else "Defect"
        tips = tuple(
            "Not analysed" if np.isnan(db) else f"{prefix} {number(-db, 1, ' dB')}" for db in deviations_db
        )
        panel = self._panel(title, phrase("Defects in dB; + is under {} dB", _NOTABLE_DEFECT_DB))
        layer = numbers(texts, italic=self.estimated)
        return GridPlot(panel, self.analysis.field.grid, self.eye, (), (layer,), None, tips)
