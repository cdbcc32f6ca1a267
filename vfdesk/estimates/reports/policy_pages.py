"""The pages of an estimate that a policy fused: its choice, its occlusion maps, and their peaks."""

from collections.abc import Iterator, Sequence

from vfdesk.errors import RefusalError
from vfdesk.estimates.reports import eye_panels
from vfdesk.estimates.reports.fields_pages import small_print
from vfdesk.estimates.reports.reported_eyes import ReportedEye, reported_eyes, reported_occlusions
from vfdesk.paper.pages import Page
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import phrase
from vfdesk.plots.arrangement import Column, even_row
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.subjects.oct.plots.choice import choice_plot, fused_plot, source_plots
from vfdesk.subjects.oct.plots.source_maps import AllPointMaps
from vfdesk.subjects.oct.plots.structure import bundle_map, polar_map, sector_map
from vfdesk.subjects.oct.results import Fusion, Occlusions

_MAPS_HEIGHT = 790


def policy_pages(scope: ReportScope) -> Iterator[Page]:
    for eye in reported_eyes(scope):
        if eye.result and (fusion := eye.result.fusion):
            bodies = {
                "the policy's choice": _choice(eye, fusion, scope.style),
                **_explained(scope, eye, fusion),
            }
            side = eye.visit.eye
            for title, body in bodies.items():
                yield Page(phrase("{}: {}, {}", side.label, title, eye.result.when), body)


def _explained(scope: ReportScope, eye: ReportedEye, fusion: Fusion) -> dict[str, Plot]:
    """The pages that need the images. An estimate that was kept outlasts the loss of their files."""
    assert eye.result is not None
    side = eye.visit.eye
    try:
        occlusions = reported_occlusions(scope, eye.result)
    except RefusalError as refusal:
        lost = Message(Panel("No explanation", side), str(refusal), warning=True)
        return {"structure and function": Column([(lost, _MAPS_HEIGHT)])}
    sources = {fusion.image_name: occlusions.image, fusion.oct_name: occlusions.oct}
    over_images: dict[str, Plot] = {
        phrase("occlusion of the {}", name): Column(
            [(AllPointMaps(source, fusion.soft.field.grid, side, fusion.soft.model), _MAPS_HEIGHT)]
        )
        for name, source in sources.items()
        if scope.privacy.shows_images
    }
    return over_images | {"structure and function": _structure(eye, fusion, occlusions)}


def _choice(eye: ReportedEye, fusion: Fusion, style: FieldStyle) -> Plot:
    assert eye.result is not None
    side = eye.visit.eye
    rows: list[Sequence[Plot]] = [
        source_plots(fusion, side, style),
        [choice_plot(fusion, side), eye_panels.measured_plot(eye.visit, style)],
        [fused_plot(fusion, hard, side, style) for hard in (False, True)],
    ]
    return Column([*((even_row(plots), None) for plots in rows), small_print("How it was made", eye.result)])


def _structure(eye: ReportedEye, fusion: Fusion, occlusions: Occlusions) -> Plot:
    grid, side = fusion.soft.field.grid, eye.visit.eye
    anatomy = even_row([sector_map(grid, side), bundle_map(grid, side)])
    return Column([(polar_map(occlusions, grid, side), None), (anatomy, 320)])
