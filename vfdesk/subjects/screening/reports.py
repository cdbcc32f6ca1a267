"""Each eye's screening test in a report: its estimates, and on a second page their explanation."""

from collections.abc import Iterator

from vfdesk.errors import RefusalError
from vfdesk.exams.screening import ScreenedVisit
from vfdesk.paper.pages import BODY_WIDTH, Page
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import joined, phrase
from vfdesk.plots.arrangement import Column, PlotRow, even_row
from vfdesk.plots.facts import Facts
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.screening_points import stored_answers_plot
from vfdesk.subjects.screening.clinic.charts import screen_stored, screening_at
from vfdesk.subjects.screening.plots import explanation
from vfdesk.subjects.screening.plots.estimates import ScreeningPlots

_MAPS_HEIGHT = 262
_BARS_HEIGHT = 236


def screening_pages(scope: ReportScope) -> Iterator[Page]:
    for shown in scope.visits:
        eye = shown.eye
        if (stored := screening_at(scope.chart, eye, shown.when)) is None:
            continue
        source = phrase("a {}, {}", stored.test.label.replace("synthesised", "SYNTHESISED"), stored.when)
        try:
            visit = screen_stored(scope.models, scope.chart, stored)
        except RefusalError as refusal:
            answers = stored_answers_plot(stored.test, eye, stored.when, stored.left_out)
            both = even_row([answers, Message(Panel("No estimate", eye), str(refusal), warning=True)])
            yield Page(joined(": ", (eye.label, source)), Column([(both, _MAPS_HEIGHT)]))
            continue
        yield Page(phrase("{}: ESTIMATES from {}", eye.label, source), _estimates(visit))
        yield Page(phrase("{}: {}, explained", eye.label, source), _explanation(visit))


def _estimates(visit: ScreenedVisit) -> Plot:
    plots = ScreeningPlots(visit)
    notes = plots.notes(with_quadrants=True)
    measured = PlotRow([(plot, None) for plot in (None, *plots.measured_maps())])
    return Column(
        [
            (even_row([plots.present(), plots.past()]), _BARS_HEIGHT),
            (even_row([plots.answers(), *plots.estimated_maps()]), _MAPS_HEIGHT),
            *([(measured, _MAPS_HEIGHT)] if visit.measured else []),
            (notes, notes.height_for(BODY_WIDTH)),
        ]
    )


def _explanation(visit: ScreenedVisit) -> Plot:
    archetypes = explanation.archetype_plots(visit)
    flips = [explanation.flip_plot(visit, key) for key in ("md", "md_slope")]
    note = Facts(Panel("Archetypes"), {"": explanation.ARCHETYPE_NOTE}, 0)
    return Column(
        [
            (even_row([*flips, explanation.cohort_plot(visit)]), _MAPS_HEIGHT),
            (note, note.height_for(BODY_WIDTH)),
            (even_row(archetypes[:4]), _BARS_HEIGHT),
            (PlotRow([(plot, None) for plot in (*archetypes[4:], None)]), _BARS_HEIGHT),
        ]
    )
