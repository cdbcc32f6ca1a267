"""The progression page and the overview of every series that has more than one test."""

from collections.abc import Iterator, Sequence

from vfdesk.clinic.forecast.charts import Forecasting
from vfdesk.exams.forecast import Outlook
from vfdesk.exams.series import FollowedSeries, SeriesVisit
from vfdesk.plots.arrangement import Column, Row, even_row
from vfdesk.plots.panel import Plot
from vfdesk.plots.progression import OverviewKey, overview_row, progression_page
from vfdesk.reports.pages import BODY_WIDTH, Page
from vfdesk.reports.subject import Subject

_MAPS_HEIGHT = 236
_VISITS_ON_A_PAGE = 6
_VISIT_HEIGHT = 144
_VISIT_FACTS_WIDTH = 218


def progression_pages(subject: Subject) -> Iterator[Page]:
    forecasting = Forecasting(subject.library)
    for eye in subject.chart.eyes:
        for series, outlook in forecasting.outlooks(subject.chart, eye).items():
            visits = series.visits
            if len(visits) < 2:
                continue
            title = f"{eye.label}: progression, {visits[0].when} to {visits[-1].when}"
            yield Page(title, _trends(series, outlook))
            for start in range(0, len(visits), _VISITS_ON_A_PAGE):
                shown = visits[start : start + _VISITS_ON_A_PAGE]
                which = f"tests {start + 1} to {start + len(shown)} of {len(visits)}"
                yield Page(f"{eye.label}: overview of {series.label}, {which}", _overview(series, shown))


def _trends(series: FollowedSeries, outlook: Outlook | str) -> Plot:
    page = progression_page(series, outlook)
    return Column(
        [
            (page.summary, page.summary.height_for(BODY_WIDTH)),
            (even_row(page.charts), None),
            *((even_row(maps), _MAPS_HEIGHT) for maps in (page.maps, page.forecast) if maps),
            (page.notes, page.notes.height_for(BODY_WIDTH)),
        ]
    )


def _overview(series: FollowedSeries, visits: Sequence[SeriesVisit]) -> Plot:
    rows = (overview_row(series, visit) for visit in visits)
    lines = [Row([(facts, _VISIT_FACTS_WIDTH), (even_row(maps), None)]) for facts, maps in rows]
    return Column([(OverviewKey(series), OverviewKey.HEIGHT), *((line, _VISIT_HEIGHT) for line in lines)])
