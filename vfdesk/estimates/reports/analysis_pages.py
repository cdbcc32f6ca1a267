"""The single-field pages of a report: each eye's test, then its estimate where norms allow an analysis."""

from collections.abc import Iterator

from vfdesk.clinic.chart_follow_up import analyse_stored
from vfdesk.estimates.reports.eye_panels import estimate_facts
from vfdesk.estimates.reports.reported_eyes import reported_eyes
from vfdesk.paper.pages import BODY_WIDTH, Page
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import phrase
from vfdesk.plots.arrangement import GAP, Column, PlotRow, even_row
from vfdesk.plots.panel import Plot
from vfdesk.plots.single_field import SingleField, estimated_page, measured_page

_FACTS_WIDTH = 238
_MAPS_HEIGHT = 262


def single_field_pages(scope: ReportScope) -> Iterator[Page]:
    for reported in reported_eyes(scope):
        eye, field, result = reported.visit.eye, reported.visit.field, reported.result
        if field:
            [analysed] = analyse_stored(scope.library, scope.chart, [field])
            page = measured_page(analysed, eye, field.when, field.left_out)
            yield Page(phrase("{}: single field analysis, {}", eye.label, field.when), _body(page))
        if result and result.analysed.analysis.has_deviations:
            page = estimated_page(result.analysed, eye, result.when, estimate_facts(result))
            yield Page(phrase("{}: analysis of an ESTIMATE, not of a test", eye.label), _body(page))


def _body(page: SingleField) -> Plot:
    notes = (page.notes, page.notes.height_for(BODY_WIDTH))
    if not page.pairs:
        return Column([*((facts, facts.height_for(BODY_WIDTH)) for facts in page.facts), notes])
    # As on a Humphrey printout: values and greyscale on top, and each probability map under its numbers.
    top, *others = page.pairs
    rows = [top, *(zip(*others, strict=True) if page.symbols_under_numbers else others)]
    maps = Column([(even_row(pair), _MAPS_HEIGHT) for pair in rows])
    beside = Column([(facts, facts.height_for(_FACTS_WIDTH)) for facts in page.facts])
    height = max(sum((size or 0) + GAP for _, size in column.parts) for column in (maps, beside)) - GAP
    return Column([(PlotRow([(maps, None), (beside, _FACTS_WIDTH)]), height), notes])
