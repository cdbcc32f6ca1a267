"""The page that a report opens with, and the panels that it shares with the Overview tab."""

from collections.abc import Iterator

from vfdesk.clinic.overview.charts import overview_tracks
from vfdesk.clinic.overview.eyes import EyeOverview
from vfdesk.clinic.overview.wording import eye_lines
from vfdesk.clinic.visits import EyeVisit
from vfdesk.exams.brief import Line, Tone
from vfdesk.exams.tracks import time_range
from vfdesk.plots.arrangement import Column, even_row
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.overview import Brief, TracksPlot
from vfdesk.plots.panel import Panel, Plot
from vfdesk.reports import eye_panels
from vfdesk.reports.pages import Page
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
    fields = [[plot for plot in field_plots(each, subject.style) if plot] for each in eyes]
    columns: list[Plot] = []
    for overview, own, chart in zip(eyes, fields, charts, strict=True):
        parts: list[tuple[Plot | None, float | None]] = [
            (Brief(Panel(overview.eye.label), [*eye_lines(overview), *_treatments(overview)], 12), 235)
        ]
        rows = max(map(len, fields))
        parts += [(plot, 215 if rows > 1 else 300) for plot in [*own, *[None] * (rows - len(own))]]
        timed = (
            TracksPlot(Panel("Over time", overview.eye), chart, time_range(charts)) if chart.tracks else None
        )
        columns.append(Column([*parts, (timed, None)]))
    if columns:
        yield Page(f"Overview, {subject.when}", even_row(columns))


def _treatments(overview: EyeOverview) -> list[Line]:
    """The latest, in full: paper has no crosshair to read a crowded label with."""
    latest = [f"{each.when} {each.label}" for each in overview.summary.treatments[-_LISTED_TREATMENTS:]]
    return [Line("; ".join(latest), Tone.ASIDE)] * bool(latest)
