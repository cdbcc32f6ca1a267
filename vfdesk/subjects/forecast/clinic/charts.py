"""Forecasts for the library's series, from the tests that count in their trends."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from vfdesk.clinic.chart_follow_up import analyse_in_chart, series_of_eye
from vfdesk.clinic.kept_answers import Question
from vfdesk.clinic.serving import serving_in
from vfdesk.clinic.visits import EyeVisit, years_between
from vfdesk.errors import RefusalError
from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.series import FieldSeries, SeriesRole
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Json
from vfdesk.library.stored_form import (
    listed,
    stamped_estimate_from,
    stamped_estimate_json,
    text_from,
    text_json,
)
from vfdesk.modelling.bundle import DamagedModelError
from vfdesk.phrases import phrase
from vfdesk.subjects.forecast.results import FAN_LEVELS, FanStep, Forecast, Outlook, PastTest, age_at_last

if TYPE_CHECKING:
    from vfdesk.modelling.serving import Serving
    from vfdesk.subjects.forecast.inference.model import Forecaster

OUTLOOK_YEARS = 2.0  # of the map of loss, and of the worklist
_FAN_YEARS = 4.0
_FAN_STEP_YEARS = 0.5
_LEAST_AHEAD_YEARS = 1.0  # a series too old to reach that far past a visit gives way to the photograph


def counted_tests(series: FieldSeries, until: VisitTime | None = None) -> list[PastTest]:
    """The tests that a forecast may use.

    It omits those left out, before a reset baseline, later than `until`, or with untested points.
    """

    def known_by_then(when: VisitTime) -> bool:
        return until is None or ((gap_years := years_between(when, until)) is not None and gap_years >= 0)

    tests = (
        PastTest(visit.when, field, visit.analysed.test.age_years, visit.analysed.test.flags)
        for visit in series.visits
        if visit.counted and (field := visit.analysed.test.field) and known_by_then(visit.when)
    )
    return [test for test in tests if test.is_complete]


@dataclass(frozen=True, slots=True)
class VisitForecast:
    forecast: Forecast
    analysed: AnalysedEstimate
    horizon_years: float  # from the visit, which may be later than the last test


class LibraryForecaster:
    """Forecasts a library's series. Models load on first use. Call it from any thread but the GUI's."""

    def __init__(self, library: Library, device: str = "auto", keeps: bool = True) -> None:
        self._library, self._device, self._keeps = library, device, keeps
        self.faults = 0  # counts the outlooks that a damaged model has spoiled
        self._load = lru_cache(maxsize=1)(self._new_forecaster)
        self._followed = lru_cache(maxsize=2)(lambda chart, eye: series_of_eye(library, chart, eye))

    def forecaster(self) -> "Forecaster":
        return self._load(serving_in(self._library))

    def outlooks(self, chart: Chart, eye: Eye) -> dict[FieldSeries, Outlook | str]:
        """The outlook of each of the eye's series, the longest first. A string says why a series has none."""
        return {series: self.outlook(chart, series) for series in self._followed(chart, eye)}

    def outlook(self, chart: Chart, series: FieldSeries) -> Outlook | str:
        """Runs the model only if the library keeps no answer for these very tests."""
        tests = counted_tests(series)
        if not tests:
            return "A forecast needs a counted test with a value at every point."
        serving, filed = serving_in(self._library), (chart.patient.key, series.eye)
        question = Question.of(
            self._library, serving, series.visits[-1].key, filed, "outlook", _inputs(tests)
        )
        if (stored := question.kept()) is None:
            try:
                stored = _outlook_json(self._load(serving), tests)
            except DamagedModelError as damage:
                self.faults += 1
                return str(damage)
            except RefusalError as refusal:
                stored = {"refusal": text_json(str(refusal))}
            if self._keeps:
                question.keep(stored)
        if "refusal" in stored:
            return text_from(stored["refusal"])
        estimate, chances = stamped_estimate_from(stored["estimate"]), np.array(stored["losses"], dtype=float)
        main = Forecast(
            estimate, chances, tests[-stored["tests"] :], stored["discounts"], stored["lowered_db"]
        )
        fan = (FanStep(*step) for step in stored["fan"])
        main = main.noting_unreliable([v.when for v in series.visits if v.role is SeriesRole.UNRELIABLE])
        return Outlook(_noting_gaps(main, series, len(tests)), tuple(fan))

    def at_visit(self, chart: Chart, visit: EyeVisit, years_ahead: float) -> VisitForecast | None:
        """Forecasts from the eye's latest series that a model can take, using no test after the visit."""
        histories = (counted_tests(series, visit.when) for series in self._followed(chart, visit.eye))
        shown = visit.field.test.field if visit.field else None

        def fitness(tests: Sequence[PastTest]) -> tuple[float, bool]:
            return tests[-1].when.axis_years, bool(shown and shown.same_kind(tests[-1].measured))

        for tests in sorted(filter(None, histories), key=fitness, reverse=True):
            try:
                model = self.forecaster().model_for(tests[-1].field)
            except RefusalError:
                continue
            gap_years, furthest = visit.when.axis_years - tests[-1].when.axis_years, model.card.horizon_years
            if gap_years <= max(furthest - _LEAST_AHEAD_YEARS, 0):
                [forecast] = model.forecast([(tests, min(gap_years + years_ahead, furthest))])
                analysed = self._analysed(chart, visit, forecast)
                return VisitForecast(forecast, analysed, furthest - gap_years)
        return None

    def _analysed(self, chart: Chart, visit: EyeVisit, forecast: Forecast) -> AnalysedEstimate:
        when, age_years = forecast.last.when, age_at_last(forecast.tests)
        kind = (forecast.estimate.field.grid, forecast.estimate.field.scale)
        return analyse_in_chart(self._library, chart, visit.eye, when, forecast.estimate, age_years, kind)

    def _new_forecaster(self, serving: "Serving") -> "Forecaster":
        from vfdesk.subjects.forecast.inference.model import Forecaster

        return Forecaster(None, self._device, serving)


def _inputs(tests: Sequence[PastTest]) -> object:
    fields = [test.measured for test in tests]
    values = hashlib.sha256(b"".join(each.db.tobytes() + each.not_seen.tobytes() for each in fields))
    kinds = [(each.grid.name, each.grid.stimulus_size, each.scale.value) for each in fields]
    return values.hexdigest(), kinds, [(str(t.when), t.when.axis_years, t.age_years, t.flags) for t in tests]


def _outlook_json(forecaster: "Forecaster", tests: Sequence[PastTest]) -> Json:
    model = forecaster.model_for(tests[-1].field)
    furthest = min(_FAN_YEARS, model.card.horizon_years)
    steps = np.append(np.arange(0, furthest, _FAN_STEP_YEARS), furthest).tolist()
    main, *fan = model.forecast([(tests, years) for years in (min(OUTLOOK_YEARS, furthest), *steps)])
    return {
        "estimate": stamped_estimate_json(main.estimate),
        "losses": listed(main.loss_probability),
        "tests": len(main.tests),
        "discounts": main.discounts_loss,
        "lowered_db": main.lowered_db,
        "fan": [[f.estimate.years_ahead, listed(f.ms_quantiles_db(FAN_LEVELS)), f.lowered_db] for f in fan],
    }


def _noting_gaps(forecast: Forecast, series: FieldSeries, used: int) -> Forecast:
    if not (unused := sum(visit.counted for visit in series.visits) - used):
        return forecast
    notes = (*forecast.estimate.notes, phrase("Not used, having untested points: {} of the tests.", unused))
    return replace(forecast, estimate=replace(forecast.estimate, notes=notes))
