"""What a screening test says of the field, beside what the perimeter measured."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.exams.screening import FAST_VFI_PER_YEAR, SLOPE_RULE, Estimated, ScreenedVisit, ScreeningEstimate
from vfdesk.exams.wording import level, number, percent, sentence
from vfdesk.perimetry.grids import GRID_24_2, Floats
from vfdesk.perimetry.hemifield import Hemifield
from vfdesk.perimetry.progression import FAST_DB_PER_YEAR
from vfdesk.phrases import joined, phrase
from vfdesk.plots.deviation_maps import DeviationMaps, probability_plot
from vfdesk.plots.facts import Facts
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.screening_points import stored_answers_plot
from vfdesk.plots.text import RIGHT, draw_line, font, saved
from vfdesk.subjects.screening.results import (
    CHANCES,
    QUANTITIES,
    answerer,
    estimate_facts,
    where_in_full,
    where_loss_lies,
    with_interval,
)

_SCALES = {"md": (-32, 4), "psd": (0, 18), "vfi": (0, 100), "md_slope": (-4, 2), "vfi_slope": (-12, 6)}
_ROW_HEIGHT = 42
_MEASURED_WIDTH = 96
_ANSWERER_WIDTH = 62


@dataclass(frozen=True, slots=True)
class IntervalBars:
    """A model's estimates as intervals on fixed scales, each with the measured value if there is one."""

    panel: Panel
    estimate: ScreeningEstimate
    measured: Mapping[str, float]
    outcomes: Mapping[str, str]  # in words: what was measured of each chance

    @property
    def text(self) -> str:
        """What a screen reader says."""
        return sentence(estimate_facts(self.estimate))

    @property
    def rows(self) -> int:
        return len(self.estimate.values) + len(self.estimate.chances)

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = self.panel.interior(rect).adjusted(0, 4, 0, 0)
        line = QRectF(room.x(), room.y(), room.width(), 16)
        step = min(_ROW_HEIGHT, room.height() / self.rows)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for key, estimated in self.estimate.values.items():
                self._paint_words(
                    painter, line, palette, QUANTITIES[key][0], with_interval(self.estimate, key)
                )
                self._paint_interval(painter, line.translated(0, 15), palette, key, estimated)
                line.translate(0, step)
            for key, chance in self.estimate.chances.items():
                self._paint_words(painter, line, palette, CHANCES[key], phrase("chance {}", percent(chance)))
                bar = self._track(painter, line.translated(0, 15), palette, key, self.outcomes.get(key, ""))
                painter.fillRect(
                    QRectF(bar.x(), bar.y(), bar.width() * chance, bar.height()), palette.estimate
                )
                line.translate(0, step)

    def _paint_words(self, painter: QPainter, line: QRectF, palette: Palette, name: str, value: str) -> None:
        draw_line(painter, line, name, font(11), palette.text)
        draw_line(painter, line, value, font(11, bold=True, italic=True), palette.estimate, RIGHT)

    def _track(self, painter: QPainter, line: QRectF, palette: Palette, key: str, measured: str) -> QRectF:
        draw_line(
            painter, line, phrase("by {}", answerer(key in self.estimate.by_count)), font(10), palette.muted
        )
        line = line.adjusted(_ANSWERER_WIDTH, 0, 0, 0)
        draw_line(painter, line, measured, font(10), palette.text, RIGHT)
        kept_free = _MEASURED_WIDTH if self.measured else 0
        bar = QRectF(line.x(), line.center().y() - 2.5, line.width() - kept_free, 5)
        painter.fillRect(bar, faded(palette.line, 0.6))
        return bar

    def _paint_interval(
        self, painter: QPainter, line: QRectF, palette: Palette, key: str, estimated: Estimated
    ) -> None:
        measured = self.measured.get(key)
        words = "" if measured is None else phrase("measured {}", number(measured, QUANTITIES[key][1]))
        bar = self._track(painter, line, palette, key, words)

        def at(value: float) -> QPointF:
            return QPointF(float(np.interp(value, _SCALES[key], (bar.left(), bar.right()))), bar.center().y())

        painter.setPen(QPen(faded(palette.estimate, 0.55), 7, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
        painter.drawLine(at(estimated.low), at(estimated.high))
        if not self.estimate.beyond_range:
            painter.setPen(QPen(palette.estimate, 1.6))
            painter.setBrush(palette.panel)
            painter.drawEllipse(at(estimated.value), 3.8, 3.8)
        if measured is not None:
            painter.setPen(QPen(palette.text, 2))
            painter.drawLine(at(measured) - QPointF(0, 7), at(measured) + QPointF(0, 7))


_TITLES = ("Total deviation", "Pattern deviation")
_NO_FIELD = "This eye has no Humphrey 24-2 to set beside the estimate."
_NO_PATTERN = "Not shown: where the loss may be over 20 dB, local loss cannot be told from general loss."
_BY_COUNT = "Of missed points: the network was no better."


@dataclass(frozen=True, slots=True)
class ScreeningPlots:
    visit: ScreenedVisit

    @property
    def source(self) -> str:
        synthesised = self.visit.screened.test.synthesised
        return "From SYNTHESISED answers" if synthesised else "From the screening test"

    def answers(self) -> Plot:
        visit = self.visit
        return stored_answers_plot(visit.screened.test, visit.eye, visit.when, visit.left_out)

    def estimated_maps(self) -> list[Plot]:
        present = self.visit.screened.present
        return [
            self._estimated_map(_TITLES[0], "td", present.td_levels, where_loss_lies(present)),
            self._estimated_map(_TITLES[1], "pd", present.pd_levels, "With general loss taken off"),
        ]

    def _estimated_map(self, title: str, key: str, levels: Floats | None, caption: str) -> Plot:
        if levels is None:
            return Message(Panel(title, self.visit.eye, self.source, estimated=True), _NO_PATTERN)
        by = (
            "By count, and the misses nearby" if key in self.visit.screened.present.by_count else "By network"
        )
        panel = Panel(title, self.visit.eye, self.source, (caption, by), True)
        tips = tuple(
            "Not analysed" if np.isnan(rare) else phrase("Estimated: {}", level(rare) or "normal")
            for rare in levels
        )
        return probability_plot(panel, GRID_24_2, self.visit.eye, levels, tips)

    def measured_maps(self) -> list[Plot]:
        measured, eye = self.visit.measured, self.visit.eye
        if measured is None:
            return [Message(Panel(title, eye, "Measured"), _NO_FIELD) for title in _TITLES]
        maps = DeviationMaps(
            measured.analysis, eye, subtitle=phrase("Measured {}, {}", measured.when, measured.distance)
        )
        return [maps.total_probability(_TITLES[0]), maps.pattern_probability(_TITLES[1])]

    def present(self) -> Plot:
        values, outcomes, caption = {}, {}, "90% intervals"
        if measured := self.visit.measured:
            analysis, caption = measured.analysis, phrase("90% intervals · tick: measured {}", measured.when)
            values = {"md": analysis.md_db, "psd": analysis.spread_db, "vfi": analysis.vfi_percent}
            outcomes = {"hemifield_outside": _was(analysis.hemifield is Hemifield.OUTSIDE)}
        depth = ("The test cannot measure such depth",) * self.visit.screened.present.beyond_range
        panel = Panel("The full field", self.visit.eye, self.source, (*depth, caption), True)
        return IntervalBars(panel, self.visit.screened.present, values, outcomes)

    def past(self) -> Plot:
        past, slopes = self.visit.screened.past, self.visit.measured.slopes if self.visit.measured else {}
        caption = "90% intervals · tick: measured slope" if slopes else "90% intervals"
        subtitle = "Up to this test. It is not a forecast."
        panel = Panel("How it has been changing", self.visit.eye, subtitle, (caption,), True)
        limits = {"md": FAST_DB_PER_YEAR, "vfi": FAST_VFI_PER_YEAR} if slopes else {}
        outcomes = {f"{key}_fast": _was(slopes[f"{key}_slope"] < limit) for key, limit in limits.items()}
        return IntervalBars(panel, past, slopes, outcomes)

    def notes(self, with_quadrants: bool = False) -> Facts:
        screened = self.visit.screened
        facts = {
            "Where": where_in_full(screened.present) if with_quadrants else "",
            "Note": joined(" ", screened.notes),
            "By count": _BY_COUNT if screened.present.by_count or screened.past.by_count else "",
            "Models": joined("; ", map(_model, (screened.present, screened.past))),
            "Inputs": phrase("28 answers, and an age of {}", int(screened.test.age_years or 0)),
            "Slopes": SLOPE_RULE,
        }
        return Facts(
            Panel("About these estimates"), {k: text for k, text in facts.items() if text}, 54, ("Where",)
        )


def _was(happened: bool) -> str:
    return "measured: yes" if happened else "measured: no"


def _model(estimate: ScreeningEstimate) -> str:
    return f"{estimate.model.name} {estimate.model.version} ({estimate.model.evidence.value})"
