"""An eye's page: photograph, measured field, estimate and their comparison."""

from collections.abc import Iterator

from PySide6.QtCore import Qt

from vfdesk.estimates.clinic.visits import VisitEstimate
from vfdesk.estimates.reports import eye_panels
from vfdesk.estimates.reports.reported_eyes import ReportedEye, reported_eyes
from vfdesk.paper.pages import BODY_WIDTH, Page
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import phrase
from vfdesk.plots.arrangement import Column, even_row
from vfdesk.plots.facts import Facts
from vfdesk.plots.fields import FieldStyle, interval_plots
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.photograph import PhotographPlot, to_image

_PICTURE_PX = 1000  # 300 dpi as printed
_SMALL_PRINT_PX = 9


def fields_pages(scope: ReportScope) -> Iterator[Page]:
    """Makes a page for each eye with a photograph or an estimate. Others have the single-field page."""
    for eye in reported_eyes(scope):
        if eye.visit.photograph or eye.result:
            title = phrase("{}: measured and estimated field, {}", eye.visit.eye.label, eye.visit.when)
            yield Page(title, _body(eye, scope.style))


def small_print(title: str, result: VisitEstimate) -> tuple[Facts, float]:
    """The estimate's facts for the foot of a page, and the height that they need."""
    facts = Facts(Panel(title, estimated=True), eye_panels.estimate_facts(result))
    return facts, facts.height_for(BODY_WIDTH, _SMALL_PRINT_PX)


def _body(eye: ReportedEye, style: FieldStyle) -> Plot:
    visit, result = eye.visit, eye.result
    fields = [
        eye_panels.measured_plot(visit, style, result.compared.test if result and result.compared else None),
        eye_panels.estimated_plot(visit.eye, result or eye.refusal, style),
    ]
    photograph, comparison = _photograph(eye), eye_panels.comparison_plot(visit, result, style)
    rows: list[tuple[Plot, float | None]] = [
        (even_row(fields), 280),
        (even_row([photograph, comparison]), None if result else 240),
    ]
    if result:
        found = Facts(
            Panel("What it suggests", estimated=True), eye_panels.findings(result), 112, ("Against the test",)
        )
        rows.insert(1, (found, found.height_for(BODY_WIDTH)))
        rows.append((even_row(interval_plots(result.estimate, visit.eye)), 170))
        rows.append(small_print("About this estimate", result))
    return Column(rows)


def _photograph(eye: ReportedEye) -> Plot:
    panel = eye_panels.photograph_panel(eye.visit)
    if eye.picture is None:
        return Message(panel, eye.refusal or "None. The estimate is from OCT.", warning=bool(eye.refusal))
    smooth = Qt.TransformationMode.SmoothTransformation
    image = to_image(eye.picture.pixels).scaled(
        _PICTURE_PX, _PICTURE_PX, Qt.AspectRatioMode.KeepAspectRatio, smooth
    )
    return PhotographPlot(panel, image, eye.result.box if eye.result else None)
