"""Figures on one time axis, as both the window's charts and the report's draw them."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from vfdesk.exams.identity import VisitTime
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.trends import Trend
from vfdesk.phrases import phrase

# With this added, a date's place on the axis is its calendar year, to within a day.
_TO_CALENDAR_YEARS = 2020 - VisitTime(dt.date(2020, 1, 1)).axis_years


class Stroke(Enum):
    """A kind of line or mark on a chart. Each value is its text in the key."""

    MEASURED = ""
    NOT_COUNTED = "× not counted"
    TREND = "— trend"
    PROJECTION = "··· if it goes on"
    FORECAST = "– – forecast, ESTIMATE"
    TARGET = "– – target"


@dataclass(frozen=True, slots=True)
class TrackReading:
    when: VisitTime
    value: float
    counted: bool = True
    field_key: int | None = None  # the test that a click opens


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    name: str
    unit: str
    least_span: float  # a tighter scale would make noise look like a cliff
    readings: Sequence[TrackReading]
    lines: dict[Stroke, tuple[Floats, Floats]]  # axis years, and values
    remark: str = ""
    band: Floats | None = None  # the forecast's low and high values
    rises_with_loss: bool = False

    def strokes(self, dated: bool) -> dict[Stroke, tuple[Floats, Floats]]:
        """Every line and mark to draw, as places on the time axis and values."""
        found = dict(self.lines)
        for stroke, counted in ((Stroke.MEASURED, True), (Stroke.NOT_COUNTED, False)):
            if own := [
                (each.when.axis_years, each.value) for each in self.readings if each.counted is counted
            ]:
                found[stroke] = tuple(np.array(own).T)
        return {stroke: (on_axis(years, dated), values) for stroke, (years, values) in found.items()}

    @property
    def title(self) -> str:
        return phrase("{}, {}", self.name, self.unit)

    @property
    def key(self) -> list[Stroke]:
        drawn = self.strokes(dated=False)
        return [
            stroke for stroke in Stroke if stroke.value and stroke in drawn and stroke is not Stroke.TREND
        ]

    @property
    def value_range(self) -> tuple[float, float]:
        values = np.concatenate([values for _, values in self.strokes(dated=False).values()])
        span = max(1.3 * np.ptp(values), self.least_span)
        return (values.min() + values.max() - span) / 2, (values.min() + values.max() + span) / 2


@dataclass(frozen=True, slots=True, eq=False)
class Tracks:
    dated: bool  # else the axis counts years from the first visit
    tracks: Sequence[Track] = ()
    treatments: Sequence[tuple[VisitTime, str]] = ()

    @property
    def treatment_years(self) -> Floats:
        return on_axis(np.array([when.axis_years for when, _ in self.treatments]), self.dated)

    def year_ticks(self, low: float, high: float, most: int) -> list[tuple[float, str]]:
        step = next((each for each in (1, 2, 5, 10, 20) if (high - low) / each <= max(most, 1)), 50)
        years = range(int(np.ceil(low / step)) * step, int(np.floor(high)) + 1, step)
        return [(year, str(year) if self.dated else f"{year} y") for year in years]


def on_axis(axis_years: Floats, dated: bool) -> Floats:
    return axis_years + _TO_CALENDAR_YEARS * dated


def time_range(charts: Iterable[Tracks]) -> tuple[float, float]:
    """The axis range that holds all the charts. It spans over a year, so a year's label is in view."""
    years = [
        year
        for chart in charts
        for part in (
            chart.treatment_years,
            *(x for t in chart.tracks for x, _ in t.strokes(chart.dated).values()),
        )
        for year in part
    ] or [0.0]
    margin = max(0.04 * np.ptp(years), (1.2 - np.ptp(years)) / 2)
    return min(years) - margin, max(years) + margin


def trend_line(trend: Trend | None) -> dict[Stroke, tuple[Floats, Floats]]:
    if trend is None:
        return {}
    ends = np.array([trend.years.min(), trend.years.max()])
    return {Stroke.TREND: (ends, trend.line(ends)[0])}


@dataclass(frozen=True, slots=True, eq=False)
class Fan:
    axis_years: Floats
    values: Floats  # at the 5, 25, 50, 75 and 95% quantiles, each along the years
    discounts_loss: bool
