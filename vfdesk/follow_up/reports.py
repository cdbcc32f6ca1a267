"""The report's Overview and progression pages, and the plots that the Overview tab shares."""

import datetime as dt
from collections.abc import Iterator, Sequence

from vfdesk.clinic.visits import EyeVisit
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.reports import eye_panels
from vfdesk.exams.overview_line import Line, Tone
from vfdesk.exams.series import FieldSeries, SeriesVisit
from vfdesk.exams.tracks import time_range
from vfdesk.follow_up.clinic.overview.charts import overview_tracks
from vfdesk.follow_up.clinic.overview.eyes import EyeOverview, chart_until, measured_overview, whole_overview
from vfdesk.follow_up.clinic.overview.wording import eye_lines
from vfdesk.follow_up.plots.overview import LinesPanel
from vfdesk.follow_up.plots.progression import OverviewKey, overview_row, progression_page
from vfdesk.follow_up.plots.tracks import TracksPlot
from vfdesk.paper.pages import BODY_HEIGHT, BODY_WIDTH, Page
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import joined, phrase
from vfdesk.plots.arrangement import Column, PlotRow, even_row
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.panel import Panel, Plot
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster
from vfdesk.subjects.forecast.results import Outlook

_MAPS_HEIGHT = 236
_VISITS_ON_A_PAGE = 6
_VISIT_HEIGHT = 144
_VISIT_FACTS_WIDTH = 218
_LISTED_TREATMENTS = 5


def progression_pages(scope: ReportScope) -> Iterator[Page]:
    forecaster = scope.models.get(LibraryForecaster)
    for eye in scope.chart.eyes:
        for series, outlook in forecaster.outlooks(scope.chart, eye).items():
            visits = series.visits
            if len(visits) < 2:
                continue
            title = phrase("{}: progression, {} to {}", eye.label, visits[0].when, visits[-1].when)
            yield Page(title, _trends(series, outlook))
            for start in range(0, len(visits), _VISITS_ON_A_PAGE):
                shown = visits[start : start + _VISITS_ON_A_PAGE]
                which = phrase("tests {} to {} of {}", start + 1, start + len(shown), len(visits))
                yield Page(
                    phrase("{}: overview of {}, {}", eye.label, series.label, which), _overview(series, shown)
                )


def _trends(series: FieldSeries, outlook: Outlook | str) -> Plot:
    page = progression_page(series, outlook)
    return Column(
        [
            (page.summary, page.summary.height_for(BODY_WIDTH)),
            (even_row(page.charts), None),
            *((even_row(maps), _MAPS_HEIGHT) for maps in (page.maps, page.forecast) if maps),
            (page.notes, page.notes.height_for(BODY_WIDTH)),
        ]
    )


def _overview(series: FieldSeries, visits: Sequence[SeriesVisit]) -> Plot:
    rows = (overview_row(series, visit) for visit in visits)
    lines = [PlotRow([(facts, _VISIT_FACTS_WIDTH), (even_row(maps), None)]) for facts, maps in rows]
    return Column([(OverviewKey(series), OverviewKey.HEIGHT), *((line, _VISIT_HEIGHT) for line in lines)])


def field_plots(overview: EyeOverview, style: FieldStyle) -> tuple[Plot | None, Plot | None]:
    """Plots the eye's measured field and its estimate, each if there is one."""
    visit, estimate = overview.visit, overview.result or overview.refusal
    measured = None
    if visit and visit.field:
        own = EyeVisit(visit.eye, visit.field.when, visit.photograph, visit.field)
        latest = overview.summary.latest_field
        measured = eye_panels.measured_plot(own, style, latest.analysed if latest else None)
    when = overview.result.when if overview.result else None
    return measured, eye_panels.estimated_plot(overview.eye, estimate, style, when) if estimate else None


def overview_pages(scope: ReportScope) -> Iterator[Page]:
    whole, when, models = scope.chart, scope.asked_when, scope.models
    is_current = when is None or when == whole.visits()[-1]
    today = dt.date.today() if is_current and not scope.privacy.hides_identity else None
    known = chart_until(whole, when) if when and not is_current else whole
    measured = measured_overview(scope.library, known, today)
    eyes = whole_overview(models.get(LibraryEstimator), models.get(LibraryForecaster), known, measured)
    charts = overview_tracks(eyes)
    halves: list[tuple[Plot | None, float | None]] = []
    for overview, chart in zip(eyes, charts, strict=True):
        brief = LinesPanel(
            Panel(overview.eye.label), [*eye_lines(overview), *_treatments(overview), *_model(overview)], 12
        )
        fields = [plot for plot in field_plots(overview, scope.style) if plot]
        half: Plot = Column([(brief, None), (even_row(fields), 220)]) if fields else brief
        if chart.tracks:
            timed = TracksPlot(Panel("Over time", overview.eye), chart, time_range(charts))
            half = PlotRow([(half, None), (timed, 272)])
        halves.append((half, BODY_HEIGHT / 2))
    if halves:
        yield Page(phrase("Overview, {}", scope.when), Column(halves))


def _treatments(overview: EyeOverview) -> list[Line]:
    """Lists the latest treatments in full: paper has no crosshair to read a crowded label with."""
    latest = [f"{each.when} {each.label}" for each in overview.summary.treatments[-_LISTED_TREATMENTS:]]
    return [Line(joined("; ", latest), Tone.ASIDE)] * bool(latest)


def _model(overview: EyeOverview) -> list[Line]:
    result = overview.result
    return (
        [Line(phrase("Model {}", eye_panels.estimate_facts(result)["Model"]), Tone.ASIDE)] if result else []
    )
