"""Forecasts for the series in a field table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.subjects.forecast.inference.model import Forecaster
from vfdesk.subjects.forecast.inference.series_table import RefusedSeries, TableSeries, read_field_series
from vfdesk.subjects.forecast.results import Forecast

_BATCH_SERIES = 128


@dataclass(frozen=True, slots=True, eq=False)
class ForecastCase:
    case_id: str
    eye: Eye
    forecast: Forecast
    unreliable_tests: int
    simulated: bool


def forecast_file(
    path: Path, years_ahead: float, forecaster: Forecaster
) -> Iterator[list[ForecastCase | RefusedSeries]]:
    """Yields forecasts in the table's order, a batch at a time, so that they never pile up in memory."""
    try:
        found = read_field_series(path)
    except RefusalError as refusal:
        found = [RefusedSeries(None, Rejected(path.name, "", str(refusal)))]
    for start in range(0, len(found), _BATCH_SERIES):
        yield _forecast_batch(found[start : start + _BATCH_SERIES], years_ahead, forecaster)


def _forecast_batch(
    batch: Sequence[TableSeries | RefusedSeries], years_ahead: float, forecaster: Forecaster
) -> list[ForecastCase | RefusedSeries]:
    results: dict[int, ForecastCase | RefusedSeries] = {}
    by_model = defaultdict(list)
    for place, series in enumerate(batch):
        if isinstance(series, RefusedSeries):
            results[place] = series
            continue
        try:
            model = forecaster.model_for(series.tests[-1].field)
            model.check_horizon(years_ahead)
            by_model[model].append((place, series))
        except RefusalError as refusal:
            rejected = Rejected(series.case_id, series.rows[0].place, str(refusal))
            results[place] = RefusedSeries(series.eye, rejected)
    for model, taken in by_model.items():
        forecasts = model.forecast([(series.tests, years_ahead) for _, series in taken])
        for (place, series), forecast in zip(taken, forecasts, strict=True):
            noted = forecast.noting_unreliable(series.unreliable)
            simulated = any(row.yes_no("simulated") for row in series.rows)
            results[place] = ForecastCase(
                series.case_id, series.eye, noted, len(series.unreliable), simulated
            )
    return [results[place] for place in range(len(batch))]
