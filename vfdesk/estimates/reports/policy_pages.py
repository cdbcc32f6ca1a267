"""The pages of an estimate that a policy fused: its choice, its occlusion maps, and their peaks."""

from collections.abc import Iterator, Sequence

from vfdesk.estimates.reports import eye_panels
from vfdesk.estimates.reports.reported_eyes import ReportedEye, reported_eyes, reported_occlusions
from vfdesk.paper.pages import Page
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import phrase
from vfdesk.plots.arrangement import Column, even_row
from vfdesk.plots.facts import Facts
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.panel import Panel, Plot
from vfdesk.subjects.oct.plots.choice import choice_plot, fused_plot, source_plots
from vfdesk.subjects.oct.plots.source_maps import AllPointMaps
from vfdesk.subjects.oct.plots.structure import bundle_map, polar_map, sector_map
from vfdesk.subjects.oct.results import Fusion, Occlusions

_MAPS_HEIGHT = 790


def policy_pages(scope: ReportScope) -> Iterator[Page]:
    for eye in reported_eyes(scope):
        if eye.result and (fusion := eye.result.fusion):
            occlusions, side = reported_occlusions(scope, eye.result), eye.visit.eye
            on_image, on_oct = [
                AllPointMaps(source, fusion.soft.field.grid, side, fusion.soft.model)
                for source in (occlusions.image, occlusions.oct)
            ]
            over_images = {
                phrase("occlusion of the {}", fusion.image_name): Column([(on_image, _MAPS_HEIGHT)]),
                phrase("occlusion of the {}", fusion.oct_name): Column([(on_oct, _MAPS_HEIGHT)]),
            }
            bodies = {
                "the policy's choice": _choice(eye, fusion, scope.style),
                **(over_images if scope.privacy.shows_images else {}),
                "structure and function": _structure(eye, fusion, occlusions),
            }
            for title, body in bodies.items():
                yield Page(phrase("{}: {}, {}", side.label, title, eye.result.when), body)


def _choice(eye: ReportedEye, fusion: Fusion, style: FieldStyle) -> Plot:
    assert eye.result is not None
    side = eye.visit.eye
    rows: list[Sequence[Plot]] = [
        source_plots(fusion, side, style),
        [choice_plot(fusion, side), eye_panels.measured_plot(eye.visit, style)],
        [fused_plot(fusion, hard, side, style) for hard in (False, True)],
    ]
    facts = Facts(Panel("How it was made", estimated=True), eye_panels.estimate_facts(eye.result))
    return Column([*((even_row(plots), 264) for plots in rows), (facts, None)])


def _structure(eye: ReportedEye, fusion: Fusion, occlusions: Occlusions) -> Plot:
    grid, side = fusion.soft.field.grid, eye.visit.eye
    anatomy = even_row([sector_map(grid, side), bundle_map(grid, side)])
    return Column([(polar_map(occlusions, grid, side), None), (anatomy, 320)])
