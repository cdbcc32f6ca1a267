"""The page that a report opens with, and the panels that it shares with the Overview tab."""

from collections.abc import Iterator

from vfdesk.clinic.overview.charts import overview_tracks
from vfdesk.clinic.overview.eyes import EyeOverview
from vfdesk.clinic.overview.wording import eye_lines
from vfdesk.clinic.visits import EyeVisit
from vfdesk.exams.brief import Line, Tone
from vfdesk.exams.tracks import time_range
from vfdesk.plots.arrangement import Column, Row, even_row
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.overview import Brief, TracksPlot
from vfdesk.plots.panel import Panel, Plot
from vfdesk.reports import eye_panels
from vfdesk.reports.pages import BODY_HEIGHT, Page
from vfdesk.reports.subject import Subject

_LISTED_TREATMENTS = 5


def field_plots(overview: EyeOverview, style: FieldStyle) -> tuple[Plot | None, Plot | None]:
    """The measured and the estimated one."""
    visit, estimate = overview.visit, overview.result or overview.refusal
    measured = None
    if visit and visit.field:
        own = EyeVisit(visit.eye, visit.field.when, visit.photograph, visit.field)
        latest = overview.summary.latest_field
        measured = eye_panels.measured_plot(own, style, latest.analysed if latest else None)
    when = overview.result.when if overview.result else None
    return measured, eye_panels.estimated_plot(overview.eye, estimate, style, when) if estimate else None


def overview_pages(subject: Subject) -> Iterator[Page]:
    eyes = subject.overview()
    charts = overview_tracks(eyes)
    halves: list[tuple[Plot | None, float | None]] = []
    for overview, chart in zip(eyes, charts, strict=True):
        brief = Brief(
            Panel(overview.eye.label), [*eye_lines(overview), *_treatments(overview), *_model(overview)], 12
        )
        fields = [plot for plot in field_plots(overview, subject.style) if plot]
        half: Plot = Column([(brief, None), (even_row(fields), 220)]) if fields else brief
        if chart.tracks:
            timed = TracksPlot(Panel("Over time", overview.eye), chart, time_range(charts))
            half = Row([(half, None), (timed, 272)])
        halves.append((half, BODY_HEIGHT / 2))
    if halves:
        yield Page(f"Overview, {subject.when}", Column(halves))


def _treatments(overview: EyeOverview) -> list[Line]:
    """The latest, in full: paper has no crosshair to read a crowded label with."""
    latest = [f"{each.when} {each.label}" for each in overview.summary.treatments[-_LISTED_TREATMENTS:]]
    return [Line("; ".join(latest), Tone.ASIDE)] * bool(latest)


def _model(overview: EyeOverview) -> list[Line]:
    result = overview.result
    return [Line(f"Model {eye_panels.estimate_facts(result)['Model']}", Tone.ASIDE)] if result else []
