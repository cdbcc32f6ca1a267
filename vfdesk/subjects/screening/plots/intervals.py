"""A model's estimates as intervals on fixed scales, each with the measured value where there is one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.exams.screening import Estimated, ScreeningEstimate
from vfdesk.exams.wording import number, percent, sentence
from vfdesk.phrases import phrase
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import RIGHT, draw_line, font, saved
from vfdesk.subjects.screening.results import CHANCES, QUANTITIES, estimate_facts, with_interval

_SCALES = {"md": (-32, 4), "psd": (0, 18), "vfi": (0, 100), "md_slope": (-4, 2), "vfi_slope": (-12, 6)}
_ROW_HEIGHT = 42
_MEASURED_WIDTH = 112


@dataclass(frozen=True, slots=True)
class IntervalBars:
    panel: Panel
    estimate: ScreeningEstimate
    measured: Mapping[str, float]
    outcomes: Mapping[str, str]  # in words: what was measured of each chance

    @property
    def text(self) -> str:
        """For screen readers."""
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
                self._paint_words(painter, line, palette, QUANTITIES[key][0], with_interval(key, estimated))
                self._paint_interval(painter, line.translated(0, 15), palette, key, estimated)
                line.translate(0, step)
            for key, chance in self.estimate.chances.items():
                self._paint_words(painter, line, palette, CHANCES[key], phrase("chance {}", percent(chance)))
                bar = self._track(painter, line.translated(0, 15), palette, self.outcomes.get(key, ""))
                painter.fillRect(
                    QRectF(bar.x(), bar.y(), bar.width() * chance, bar.height()), palette.estimate
                )
                line.translate(0, step)

    def _paint_words(self, painter: QPainter, line: QRectF, palette: Palette, name: str, value: str) -> None:
        draw_line(painter, line, name, font(11), palette.text)
        draw_line(painter, line, value, font(11, bold=True, italic=True), palette.estimate, RIGHT)

    def _track(self, painter: QPainter, line: QRectF, palette: Palette, measured: str) -> QRectF:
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
        bar = self._track(painter, line, palette, words)

        def at(value: float) -> QPointF:
            return QPointF(float(np.interp(value, _SCALES[key], (bar.left(), bar.right()))), bar.center().y())

        painter.setPen(QPen(faded(palette.estimate, 0.55), 7, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
        painter.drawLine(at(estimated.low), at(estimated.high))
        painter.setPen(QPen(palette.estimate, 1.6))
        painter.setBrush(palette.panel)
        painter.drawEllipse(at(estimated.value), 3.8, 3.8)
        if measured is not None:
            painter.setPen(QPen(palette.text, 2))
            painter.drawLine(at(measured) - QPointF(0, 7), at(measured) + QPointF(0, 7))
