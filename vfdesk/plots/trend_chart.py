"""One index over time: every visit, the line with its confidence band, and what happened when."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.exams.identity import VisitTime
from vfdesk.exams.series import FieldSeries, SeriesRole, SeriesVisit
from vfdesk.exams.series_wording import SeriesIndex, rate
from vfdesk.exams.tracks import Fan
from vfdesk.phrases import joined, phrase
from vfdesk.plots.chart_axes import Axes, Tick, chart_area, round_ticks
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import CENTRE, draw_centred, draw_line, font, saved, text_width

# A tighter scale would make a stable eye's noise look like a cliff.
_LEAST_SPAN = {"dB": 10.0, "%": 30.0}
_REACH_PX = 8
_FAN_KEY = "dashed: forecast, with 50% and 90% bands"
_MARK_KEY = {
    SeriesRole.BASELINE: "■ baseline",
    SeriesRole.LEFT_OUT: "× left out",
    SeriesRole.BEFORE_BASELINE: "○ before baseline",
}


@dataclass(frozen=True, eq=False)
class TrendChart:
    series: FieldSeries
    index: SeriesIndex
    fan: Fan | None = None

    @cached_property
    def panel(self) -> Panel:
        series, index = self.series, self.index
        subtitle = rate(index.trend, index.unit) if index.trend else "Too short a series for a rate"
        roles = {SeriesRole.LEFT_OUT if visit.left_out else visit.role for visit in series.visits}
        key = [text for role, text in _MARK_KEY.items() if role in roles]
        key += ["! unreliable"] * any(visit.analysed.reliability_flags for visit in series.visits)
        key += ["S new strategy"] * any(visit.strategy_changed for visit in series.visits)
        unit = phrase("{} (+ is loss)", index.unit) if index.rises_with_loss else index.unit
        lines = [key, [_FAN_KEY]] if self.fan and key[1:] else [key + [_FAN_KEY] * bool(self.fan)]
        captions = tuple("   ".join(line) for line in lines)
        return Panel(joined(", ", (index.name, unit)), series.eye, subtitle, captions)

    def visit_at(self, rect: QRectF, position: QPointF) -> SeriesVisit | None:
        near = [(QLineF(at, position).length(), visit) for visit, at in self.marks(rect)]
        distance, visit = min(near, key=lambda pair: pair[0], default=(np.inf, None))
        return visit if distance <= _REACH_PX else None

    def marks(self, rect: QRectF) -> list[tuple[SeriesVisit, QPointF]]:
        axes = self._axes(rect)
        pairs = zip(self.series.visits, self.index.values, strict=True)
        return [
            (visit, axes.at(visit.when.axis_years, value)) for visit, value in pairs if not np.isnan(value)
        ]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        axes = self._axes(rect)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            axes.paint(painter, palette, self._time_ticks(axes))
            self._paint_treatments(painter, axes, palette)
            if self.fan:
                with saved(painter):
                    paint_fan(painter, axes, palette, self.fan)
            with saved(painter):
                self._paint_line(painter, axes, palette)
            for visit, at in self.marks(rect):
                _paint_mark(painter, visit, at, palette)

    def _axes(self, rect: QRectF) -> Axes:
        events = [when for when, _ in self.series.treatments]
        years = [when.axis_years for when in (*(visit.when for visit in self.series.visits), *events)]
        values = self.index.values[~np.isnan(self.index.values)]
        if self.fan:
            years, values = [*years, *self.fan.axis_years], np.append(values, self.fan.values)
        margin_years = max(0.04 * np.ptp(years), (1 - np.ptp(years)) / 2)
        low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
        span = max(1.35 * (high - low), _LEAST_SPAN[self.index.unit])
        top = min((low + high + span) / 2, 102 if self.index.unit == "%" else np.inf)
        bottom = max(top - span, -2 if self.index.unit == "%" else -np.inf)
        ends = (top, bottom) if self.index.rises_with_loss else (bottom, top)
        area = chart_area(self.panel.interior(rect))
        return Axes(area, min(years) - margin_years, max(years) + margin_years, *ends)

    def _time_ticks(self, axes: Axes) -> list[Tick]:
        most = int(axes.area.width() / 48)
        if not self.series.dated:
            return [(years, f"{text} y") for years, text in round_ticks(axes.left, axes.right, most)]
        first = self.series.visits[0].when.date or dt.date.min
        shift = VisitTime(dt.date(first.year, 1, 1)).axis_years - first.year
        ticks = round_ticks(axes.left - shift, axes.right - shift, min(most, int(axes.right - axes.left) + 1))
        return [(year + shift, text) for year, text in ticks if year == round(year)]

    def _paint_line(self, painter: QPainter, axes: Axes, palette: Palette) -> None:
        if (trend := self.index.trend) is None:
            return
        years = np.linspace(trend.years.min(), trend.years.max(), 40)
        fitted, margin = trend.line(years)
        painter.setClipRect(axes.area)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(palette.accent, 0.17))
        painter.drawPolygon(axes.path(years, fitted + margin) + axes.path(years, fitted - margin)[::-1])
        painter.setPen(QPen(palette.accent, 1.8))
        painter.drawPolyline(axes.path(years, fitted))

    def _paint_treatments(self, painter: QPainter, axes: Axes, palette: Palette) -> None:
        """Marks treatments with the page's numbers, and a label where there is room before the next."""
        feet = [axes.at(when.axis_years, axes.bottom) for when, _ in self.series.treatments]
        ends = [foot.x() for foot in feet[1:]] + [axes.area.right() + 8]
        for place, (foot, end, (_, label)) in enumerate(
            zip(feet, ends, self.series.treatments, strict=False), 1
        ):
            painter.setPen(QPen(palette.warning, 1, Qt.PenStyle.DashLine))
            painter.drawLine(foot, QPointF(foot.x(), axes.area.top()))
            room = QRectF(foot.x() + 3, foot.y() - 14, max(end - foot.x() - 6, 14), 12)
            text = f"{place} {label}" if room.width() > 2 * text_width("00…", font(10)) else str(place)
            draw_line(painter, room, text, font(10), palette.warning)


def _paint_mark(painter: QPainter, visit: SeriesVisit, at: QPointF, palette: Palette) -> None:
    box = QRectF(at.x() - 3, at.y() - 3, 6, 6)
    painter.setPen(QPen(palette.text if visit.counted else palette.muted, 1.2))
    painter.setBrush(palette.text if visit.counted else palette.panel)
    if visit.left_out:
        painter.drawLines(
            [QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())]
        )
    elif visit.role is SeriesRole.BASELINE:
        painter.drawRect(box)
    else:
        painter.drawEllipse(at, 2.6, 2.6)
    remark = "!" * bool(visit.analysed.reliability_flags) + "S" * visit.strategy_changed
    draw_centred(painter, at + QPointF(0, -11), remark, font(11, bold=True), palette.warning)


def paint_fan(painter: QPainter, axes: Axes, palette: Palette, fan: Fan) -> None:
    """Draws a forecast dashed, labelled and behind a divider, so it reads as an estimate in monochrome."""
    lowest, low, median, high, highest = (axes.path(fan.axis_years, values) for values in fan.values)
    ahead = QRectF(QPointF(median[0].x(), axes.area.top()), axes.area.bottomRight())
    painter.setClipRect(axes.area)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(palette.estimate, 0.16))
    painter.drawPolygon(lowest + highest[::-1])
    painter.drawPolygon(low + high[::-1])
    painter.setPen(QPen(palette.estimate, 0.9, Qt.PenStyle.DotLine))
    for line in (lowest, highest, [ahead.topLeft(), ahead.bottomLeft()]):
        painter.drawPolyline(line)
    painter.setPen(QPen(palette.estimate, 1.6, Qt.PenStyle.DashLine))
    painter.drawPolyline(median)
    ahead.setHeight(12)
    draw_line(painter, ahead, "ESTIMATE", font(9, bold=True), palette.estimate, CENTRE)
    if fan.discounts_loss:
        ahead.translate(0, 11)
        draw_line(painter, ahead, "may be too hopeful", font(9, bold=True), palette.warning, CENTRE)
