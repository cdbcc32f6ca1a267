"""Each eye at a glance: how bad, how fast, and what needs attention. No model runs."""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from vfdesk.clinic import care
from vfdesk.clinic.alerts.care import overdue_alerts, pressure_alerts, rnfl_alerts
from vfdesk.clinic.chart_follow_up import series_in_chart
from vfdesk.clinic.comparison import ComparedTest
from vfdesk.exams.alerts import AlertCode, EyeAlert
from vfdesk.exams.history import Diagnosis
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.series import FieldSeries, SeriesVisit
from vfdesk.exams.verdict import Verdict
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredRnfl, Treatment, time_order
from vfdesk.perimetry.grids import GRID_10_2
from vfdesk.perimetry.progression import MIN_TESTS, spans_enough
from vfdesk.perimetry.staging import Stage
from vfdesk.perimetry.trends import Trend, fit_trend

Measured = TypeVar("Measured")

_CURRENT_YEARS = 2.0  # a series that ended this long before the eye's last test has been given up


@dataclass(frozen=True, slots=True, eq=False)
class EyeSummary:
    """One eye at a glance. Sequences are oldest first, and MD and its rates are negative with loss."""

    eye: Eye
    series: tuple[FieldSeries, ...]  # the main one first: the current one that is not a 10-2
    pressures: tuple[care.Pressure, ...]
    targets: tuple[care.Target, ...]  # each holds until the next
    rnfl: tuple[StoredRnfl, ...]  # by the latest device, one for each visit
    rnfl_rate: Trend | None  # of the mean, in µm a year with ageing
    treatments: tuple[Treatment, ...]
    current_drops: tuple[str, ...]
    diagnosis: Diagnosis | None
    next_review: dt.date | None  # the patient's, so the same in both eyes
    alerts: tuple[EyeAlert, ...]  # one for each code, the most urgent first. Overdue is in both eyes
    verdict: Verdict | None  # on the last test that has an image near it; `with_verdict` adds it

    @property
    def main_series(self) -> FieldSeries | None:
        return self.series[0] if self.series else None

    @property
    def latest_field(self) -> SeriesVisit | None:
        """The main series' last test that is not left out. Its `analysed` holds the test and the analysis."""
        return _latest(self.main_series) if self.main_series else None

    @property
    def md_db(self) -> float | None:
        """The latest field's MD. For a test without points, it is the perimeter's own."""
        if self.latest_field is None:
            return None
        analysed = self.latest_field.analysed
        analysis, figures = analysed.analysis, analysed.test.device_figures
        if analysis and not math.isnan(analysis.md_db):
            return analysis.md_db
        return figures.mean_deviation_db if figures else None

    @property
    def stage(self) -> Stage | None:
        analysis = self.latest_field.analysed.analysis if self.latest_field else None
        return analysis.stage if analysis else None

    @property
    def md_rate(self) -> Trend | None:
        """The main series' trend, or None until there are five tests over two years."""
        return self.main_series.md_rate if self.main_series else None

    @property
    def recent_md_rate(self) -> Trend | None:
        """The trend of the last five tests, or as many as span two years. It may be `md_rate` itself."""
        return self.main_series.recent_md if self.main_series else None

    @property
    def iop(self) -> care.Pressure | None:
        return self.pressures[-1] if self.pressures else None

    @property
    def target_iop_mmhg(self) -> float | None:
        return self.targets[-1].mmhg if self.targets else None

    @property
    def is_worsening(self) -> bool:
        found = self.main_series.progression if self.main_series else None
        confirmed = any(alert.code is AlertCode.CONFIRMED_LOSS for alert in self.alerts)
        return confirmed or bool(found and (found.course or "").startswith("worsening"))

    @property
    def has_records(self) -> bool:
        return bool(self.series or self.pressures or self.targets or self.rnfl or self.treatments)


def summarise(library: Library, chart: Chart, today: dt.date | None) -> dict[Eye, EyeSummary]:
    """Summarises OD, then OS, with or without records. Give no `today` for a chart with moved dates."""
    every_series = series_in_chart(library, chart)
    return {eye: _as_of(today, chart, _measured(chart, eye, every_series)) for eye in Eye}


def _measured(chart: Chart, eye: Eye, every_series: Sequence[FieldSeries]) -> EyeSummary:
    """The part of a summary that depends neither on the day nor on any estimate."""
    series = _main_first([each for each in every_series if each.eye is eye])
    pressures, targets, rnfl = care.pressures(chart, eye), care.targets(chart, eye), rnfl_series(chart, eye)
    thinning = rnfl_rate(rnfl)
    alerts = [alert for each in _current(series) for alert in each.alerts]
    alerts += [*pressure_alerts(pressures, targets), *rnfl_alerts(rnfl, thinning)]
    return EyeSummary(
        eye,
        tuple(series),
        pressures,
        targets,
        rnfl,
        thinning,
        tuple(each for each in chart.treatments if each.eye is eye),
        care.current_drops(chart, eye),
        care.diagnosis(chart, eye),
        care.next_review(chart),
        _one_of_each(chart, eye, alerts),
        verdict=None,
    )


def with_verdict(chart: Chart, summary: EyeSummary, compared: ComparedTest, source_key: int) -> EyeSummary:
    """Adds the verdict on a test, against the estimate from that examination, and its alert."""
    verdict = compared.verdict
    alert = EyeAlert(AlertCode.STRUCTURE_MISMATCH, verdict.sentence, f"{compared.field.key} {source_key}")
    alerts = [alert] * verdict.disagrees
    return _with_alerts(chart, replace(summary, verdict=verdict), AlertCode.STRUCTURE_MISMATCH, alerts)


def _as_of(today: dt.date | None, chart: Chart, summary: EyeSummary) -> EyeSummary:
    """Raises or drops the overdue alert, which is all of a summary that depends on the day."""
    overdue = overdue_alerts(summary.next_review, care.last_seen(chart), today) if today else ()
    return _with_alerts(chart, summary, AlertCode.OVERDUE, overdue)


def _with_alerts(chart: Chart, summary: EyeSummary, code: AlertCode, new: Iterable[EyeAlert]) -> EyeSummary:
    others = [alert for alert in summary.alerts if alert.code is not code]
    return replace(summary, alerts=_one_of_each(chart, summary.eye, [*others, *new]))


def rnfl_series(chart: Chart, eye: Eye) -> tuple[StoredRnfl, ...]:
    own = [each for each in chart.rnfl if each.eye is eye and not each.left_out]
    return by_latest_device([(each.when, each.rnfl.device, each) for each in own])


def by_latest_device(measured: Sequence[tuple[VisitTime, str, Measured]]) -> tuple[Measured, ...]:
    """Devices differ by several µm, so only the latest one's measurements are followed, one a visit."""
    by_sort: dict[tuple[str, bool], dict[VisitTime, Measured]] = {}
    latest: dict[VisitTime, Measured] = {}
    for when, device, each in measured:
        latest = by_sort.setdefault((device.casefold(), when.date is None), {})
        latest[when] = each
    return tuple(latest.values())


def rnfl_rate(series: Sequence[StoredRnfl]) -> Trend | None:
    return thickness_trend([each.when for each in series], [each.rnfl.mean_um for each in series])


def thickness_trend(times: Sequence[VisitTime], values_um: Sequence[float]) -> Trend | None:
    years = np.array([when.axis_years for when in times])
    if len(times) < MIN_TESTS or not spans_enough(float(np.ptp(years))):
        return None
    return fit_trend(years, np.array(values_um))


def _latest(series: FieldSeries) -> SeriesVisit | None:
    return next((visit for visit in reversed(series.visits) if not visit.left_out), None)


def _current(series: Sequence[FieldSeries]) -> list[FieldSeries]:
    ends = [time_order(each.visits[-1].when) for each in series]
    dated, newest_years = max(ends, default=(False, 0))
    return [
        each for each, end in zip(series, ends, strict=True) if end >= (dated, newest_years - _CURRENT_YEARS)
    ]


def _main_first(series: Sequence[FieldSeries]) -> list[FieldSeries]:
    current = _current(series)

    def fitness(each: FieldSeries) -> tuple[object, ...]:
        latest = _latest(each)
        when = (latest or each.visits[-1]).when
        return bool(latest), each in current, each.grid is not GRID_10_2, time_order(when), len(each.visits)

    return sorted(series, key=fitness, reverse=True)


def _one_of_each(chart: Chart, eye: Eye, alerts: Iterable[EyeAlert]) -> tuple[EyeAlert, ...]:
    """Keeps one alert for each code, in the main series' words. New data in any series raises it again."""
    by_code: dict[AlertCode, EyeAlert] = {}
    for alert in alerts:
        first = by_code.get(alert.code)
        by_code[alert.code] = replace(first, basis=f"{first.basis} {alert.basis}") if first else alert
    return tuple(
        replace(alert, seen=chart.seen_alerts.get((eye, code)) == alert.basis)
        for code, alert in sorted(by_code.items(), key=lambda pair: pair[0].rank)
    )
