"""Ranks patients by rate, forecast or disagreement. The worse eye stands for the patient."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from enum import StrEnum

from vfdesk.clinic.chart_follow_up import series_of_eye
from vfdesk.clinic.comparison import latest_pair
from vfdesk.clinic.settings_digest import settings_digest
from vfdesk.clinic.visits import eye_visit
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.visits import estimate_visit
from vfdesk.exams.identity import Eye
from vfdesk.exams.series_wording import series_indices
from vfdesk.exams.wording import number
from vfdesk.follow_up.clinic.worklist.figure_cache import FigureCache
from vfdesk.library.figures import KeptFigure
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, time_order
from vfdesk.perimetry.progression import MIN_TESTS, MIN_YEARS
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster
from vfdesk.subjects.forecast.results import Outlook, years_text

_NO_FIELD = "No measured field"


class Order(StrEnum):
    RATE = "rate"
    FORECAST = "forecast"
    DISAGREEMENT = "disagreement"


@dataclass(frozen=True, slots=True)
class Standing:
    """The figure by which a patient is ranked, with its reason."""

    concern_db: float | None  # the larger, the sooner; None without a figure
    figure: str
    reason: str  # what the figure rests on, or why there is none


def _without(reason: str) -> Standing:
    return Standing(None, "", reason)


def most_urgent_first(standing: Standing | None) -> tuple[bool, float]:
    """A sort key. Those without a figure come last."""
    concern_db = standing.concern_db if standing else None
    return concern_db is None, -(concern_db or 0)


class Standings:
    def __init__(self, library: Library, estimator: LibraryEstimator) -> None:
        self._library, self._estimator = library, estimator
        self._forecaster = LibraryForecaster(library, keeps=False)  # everyone's would outweigh their fields

    def of(self, chart: Chart, order: Order) -> Standing:
        judge = {Order.RATE: self._rates, Order.FORECAST: self._losses, Order.DISAGREEMENT: self._gaps}[order]
        eyes = [eye for eye in Eye if any(field.eye is eye for field in chart.fields)]
        found = (standing for eye in eyes for standing in judge(chart, eye))
        return min(found, key=most_urgent_first, default=_without(_NO_FIELD))

    def _rates(self, chart: Chart, eye: Eye) -> Iterator[Standing]:
        for series in series_of_eye(self._library, chart, eye):
            index = series_indices(series)[0]
            if index.trend is None:
                yield _without(phrase("A rate needs {} counted tests over {:g} years", MIN_TESTS, MIN_YEARS))
                continue
            per_year, times = index.trend.per_year, [visit.when for visit in series.visits if visit.counted]
            name = index.name if index.name.isupper() else index.name.lower()
            yield Standing(
                per_year if index.rises_with_loss else -per_year,
                f"{eye.value} {number(per_year, 2, sign='+')} dB/year",
                phrase("{} {} {}, {} to {}", series.scale.value, series.grid.name, name, times[0], times[-1]),
            )

    def _losses(self, chart: Chart, eye: Eye) -> Iterator[Standing]:
        """Forecasts the series that was tested last: an abandoned one says little of the years to come."""
        faults, outlooks = self._forecaster.faults, self._forecaster.outlooks(chart, eye).values()
        self._estimator.faults += self._forecaster.faults - faults
        yield from (_without(reason) for reason in outlooks if isinstance(reason, str))
        found = [outlook for outlook in outlooks if isinstance(outlook, Outlook)]
        if latest := max(found, key=lambda outlook: time_order(outlook.main.last.when), default=None):
            forecast, field = latest.main, latest.main.last.measured
            change, ahead = number(latest.network_change_db, 1, sign="+"), forecast.estimate.years_ahead
            count, when = len(forecast.tests), forecast.last.when
            tests = phrase("{} tests to {}", count, when) if count > 1 else phrase("1 test of {}", when)
            yield Standing(
                -latest.network_change_db,
                phrase("{} {} dB in {}", eye.value, change, years_text(ahead)),
                phrase("Forecast {} {} MS, from {}", field.scale.value, field.grid.name, tests),
            )

    def _gaps(self, chart: Chart, eye: Eye) -> Iterator[Standing]:
        if (pair := latest_pair(chart, eye)) is None:
            yield _without("No eye has a measured field within two years of a photograph or RNFL values")
            return
        (field, sources), chart = pair, chart.without_left_out_images()
        try:
            result = estimate_visit(
                self._estimator, chart, replace(eye_visit(chart, eye, sources[0].when), field=field)
            )
        except RefusalError as refusal:
            yield _without(phrase("No estimate of {}. {}", eye.value, refusal.cause))
            return
        assert result.compared
        verdict = result.compared.verdict
        if verdict.surprise is None:
            yield _without(verdict.sentence.removesuffix("."))
            return
        figure = phrase("{} MD {} dB from its estimate", eye.value, number(verdict.gap_db, 1, sign="+"))
        yield Standing(verdict.surprise, figure, phrase("{} Test of {}", verdict.sentence, field.when))


def all_standings(
    library: Library, estimator: LibraryEstimator, order: Order, progress: Progress = unwatched
) -> dict[int, Standing]:
    """Gives every patient's standing, by their key."""
    standings = Standings(library, estimator)
    FigureCache(
        estimator,
        order.value,
        lambda chart: KeptFigure(asdict(standings.of(chart, order))),
        lambda problem: KeptFigure(asdict(_without(problem))),
    ).catch_up(progress)
    kept = library.figures.of(order.value, settings_digest(library))
    return {key: Standing(**stored) for key, stored in kept.items()}
