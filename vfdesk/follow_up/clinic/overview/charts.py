"""An eye's MD, RNFL, IOP and treatments on one time axis."""

from collections.abc import Sequence

import numpy as np

from vfdesk.clinic.summary import EyeSummary
from vfdesk.exams.identity import VisitTime
from vfdesk.exams.series import FieldSeries
from vfdesk.exams.series_wording import series_indices
from vfdesk.exams.tracks import Stroke, Track, TrackReading, Tracks, trend_line
from vfdesk.follow_up.clinic.overview.eyes import EyeOverview
from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.trends import fit_trend
from vfdesk.subjects.forecast.results import fan_of

_AHEAD_YEARS = 3.0
_DEEPEST_DB = 33.0  # about the loss of a field in which nothing is seen


def overview_tracks(eyes: Sequence[EyeOverview]) -> list[Tracks]:
    """Gives each eye's chart. Dates and years since the first visit cannot share an axis, so dates win."""
    times = [when for each in eyes for when in _times(each.summary)]
    dated = any(when.date for when in times)
    return [_tracks(each, dated) for each in eyes]


def _times(summary: EyeSummary) -> list[VisitTime]:
    fields = summary.main_series.visits if summary.main_series else ()
    return [*(v.when for v in fields), *(p.when for p in summary.pressures), *(r.when for r in summary.rnfl)]


def _tracks(overview: EyeOverview, dated: bool) -> Tracks:
    def suits(when: VisitTime) -> bool:
        return (when.date is not None) is dated

    summary, series = overview.summary, overview.summary.main_series
    tracks = [_field_track(overview, series)] if series and series.dated is dated else []
    rnfl = [TrackReading(each.when, each.rnfl.mean_um) for each in summary.rnfl if suits(each.when)]
    tracks.append(Track("RNFL", "µm", 30, rnfl, trend_line(summary.rnfl_rate)))
    pressures = [TrackReading(each.when, each.mmhg) for each in summary.pressures if suits(each.when)]
    targets, lines = [each for each in summary.targets if suits(each.since)], {}
    if targets and pressures:
        starts = [each.since.axis_years for each in targets]
        end = max(pressures[-1].when.axis_years, starts[-1] + 0.25)
        years = np.repeat([*starts, end], 2)[1:-1]
        lines[Stroke.TARGET] = years, np.repeat([each.mmhg for each in targets], 2)
    tracks.append(Track("IOP", "mmHg", 14, pressures, lines))
    treatments = [(each.when, each.label) for each in summary.treatments if suits(each.when)]
    return Tracks(dated, [track for track in tracks if track.readings], treatments)


def _field_track(overview: EyeOverview, series: FieldSeries) -> Track:
    index, band, remark = series_indices(series)[0], None, ""
    readings = [
        TrackReading(visit.when, float(value), visit.counted, visit.key)
        for visit, value in zip(series.visits, index.values, strict=True)
        if not np.isnan(value)
    ]
    if not readings:  # exports of the perimeter's indices alone
        stated = [(v, v.analysed.test.device_figures) for v in series.visits]
        readings = [
            TrackReading(visit.when, db, not visit.left_out, visit.key)
            for visit, figures in stated
            if figures and (db := figures.mean_deviation_db) is not None
        ]
        return Track("MD" + " (− is loss)" * (series.scale is Scale.OCTOPUS), "dB", 10, readings, {})
    lines = trend_line(index.trend)
    counted = np.array([(each.when.axis_years, each.value) for each in readings if each.counted])
    if overview.summary.is_worsening and (trend := index.trend or fit_trend(*counted.reshape(-1, 2).T)):
        years = trend.years.max() + np.linspace(0, _AHEAD_YEARS, 13)
        lines[Stroke.PROJECTION] = years, trend.line(years)[0].clip(-_DEEPEST_DB, _DEEPEST_DB)
    if overview.outlook:
        fan = fan_of(series, index, overview.outlook)
        near = fan.axis_years <= fan.axis_years[0] + _AHEAD_YEARS
        lines[Stroke.FORECAST] = fan.axis_years[near], fan.values[2, near]
        band = fan.values[[0, -1]][:, near]
        remark = "the forecast may be too hopeful" * fan.discounts_loss
    return Track(index.name, index.unit, 10, readings, lines, remark, band, index.rises_with_loss)
