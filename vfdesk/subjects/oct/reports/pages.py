"""A page for each OCT examination of the visit, or of the nearest visit that has any."""

from collections.abc import Iterator

from vfdesk.clinic.oct.stored import load_scan
from vfdesk.clinic.oct.visits import OctExam, reported_oct, rnfl_of
from vfdesk.errors import RefusalError
from vfdesk.library.library import Library
from vfdesk.library.records import StoredScan
from vfdesk.paper import oct_panels
from vfdesk.paper.pages import Page
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import phrase
from vfdesk.plots.arrangement import Column, PlotRow, even_row
from vfdesk.plots.panel import Message, Panel, Plot


def oct_pages(subject: ReportScope) -> Iterator[Page]:
    for shown in subject.visits:
        for exam in reported_oct(subject.chart, shown.eye, shown.when):
            yield Page(phrase("{}: OCT, {}", exam.eye.label, exam.when), _body(subject.library, exam))


def _body(library: Library, exam: OctExam) -> Plot:
    if not isinstance(exam, StoredScan):
        quadrants = oct_panels.quadrant_plot(exam.rnfl, exam.eye)
        return Column([(even_row([quadrants, oct_panels.oct_facts(exam, None)]), 280)])
    rnfl = rnfl_of(exam)
    profiled = rnfl and oct_panels.profile_plots(rnfl, exam.eye)
    rows = _scan_rows(library, exam, is_tall=not profiled)
    if rnfl and profiled:
        rows += [(profiled[0], 190), (even_row([oct_panels.quadrant_plot(rnfl, exam.eye), profiled[1]]), 214)]
    return Column(rows)


def _scan_rows(library: Library, exam: StoredScan, is_tall: bool) -> list[tuple[Plot, float | None]]:
    try:
        scan = load_scan(library, exam)
    except RefusalError as refusal:
        lost = Message(Panel("Images", exam.eye), str(refusal), warning=True)
        return [(even_row([lost, oct_panels.oct_facts(exam, None)]), 200)]
    middle, side = len(scan.bscans) // 2, 420 if is_tall else 296
    infrared = oct_panels.infrared_plot(scan, exam.eye, middle)
    return [
        (PlotRow([(infrared, side - 20), (oct_panels.oct_facts(exam, scan), None)]), side),
        (oct_panels.bscan_plot(scan, exam.eye, middle), 290 if is_tall else 202),
    ]
