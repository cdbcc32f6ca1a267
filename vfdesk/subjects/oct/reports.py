"""A report's page for each OCT examination, and a policy's explanations as pictures and arrays."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.oct.stored import load_scan
from vfdesk.clinic.oct.visits import OctExam, reported_oct, rnfl_of
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.library.library import Library
from vfdesk.library.records import StoredScan
from vfdesk.paper import oct_panels
from vfdesk.paper.pages import Page
from vfdesk.paper.pictures import render_plot, write_arrays, write_png
from vfdesk.paper.saving import make_folder, replacing
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import phrase
from vfdesk.plots.arrangement import Column, PlotRow, even_row
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.progress import Progress, unwatched
from vfdesk.subjects.oct.plots.choice import choice_plot, fused_plot, source_plots
from vfdesk.subjects.oct.plots.source_maps import AllPointMaps, MarkedField, point_map
from vfdesk.subjects.oct.plots.structure import bundle_map, polar_map, sector_map
from vfdesk.subjects.oct.results import Fusion, Occlusions


def oct_pages(scope: ReportScope) -> Iterator[Page]:
    """A page for each OCT examination of the visit, or of the nearest visit that has any."""
    for shown in scope.visits:
        for exam in reported_oct(scope.chart, shown.eye, shown.when):
            yield Page(phrase("{}: OCT, {}", exam.eye.label, exam.when), _body(scope.library, exam))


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


FRAME_MS = 400
_SIZE_PX = (960, 430)


def write_animation(
    path: Path, fusion: Fusion, occlusions: Occlusions, eye: Eye, progress: Progress, simulated: bool
) -> None:
    """The animation names no patient, so that it can go into a talk."""
    if path.suffix.lower() != ".gif":
        raise RefusalError(phrase("{} is not the name of an animation", path.name), "End it with .gif")
    grid, model = fusion.soft.field.grid, fusion.soft.model
    field, points = fused_plot(fusion, False, eye, FieldStyle.VORONOI), np.flatnonzero(~grid.blind_spot)
    frames = []
    for done, index in enumerate(points):
        progress(done, len(points))
        point = FieldPoint(eye, grid, int(index))
        maps = [point_map(source, point, model) for source in (occlusions.image, occlusions.oct)]
        frame = Column([(even_row([MarkedField(field, point), *maps]), None), (Panel(RESEARCH_NOTICE), 30)])
        image = render_plot(frame, *_SIZE_PX, simulated=simulated)
        pixels = Image.frombytes(
            "RGB", (image.width(), image.height()), bytes(image.constBits()), "raw", "BGRX"
        )
        frames.append(pixels.quantize(method=Image.Quantize.FASTOCTREE))
    with replacing(path) as draft:
        frames[0].save(draft, "GIF", save_all=True, append_images=frames[1:], duration=FRAME_MS, loop=0)


def write_policy_explanation(
    fusion: Fusion, occlusions: Occlusions, eye: Eye, folder: Path, simulated: bool
) -> list[Path]:
    make_folder(folder)
    grid, model, style = fusion.soft.field.grid, fusion.soft.model, FieldStyle.VORONOI
    chosen = [choice_plot(fusion, eye), fused_plot(fusion, False, eye, style)]
    anatomy = Column([(sector_map(grid, eye), None), (bundle_map(grid, eye), None)])
    plots: dict[str, Plot] = {
        "choice": Column([(even_row(source_plots(fusion, eye, style)), None), (even_row(chosen), None)]),
        "occlusion-image": AllPointMaps(occlusions.image, grid, eye, model),
        "occlusion-oct": AllPointMaps(occlusions.oct, grid, eye, model),
        "structure-function": PlotRow([(polar_map(occlusions, grid, eye), None), (anatomy, 280)]),
    }
    files = [
        write_png(folder / f"{name}.png", plot, 880, 720, 1.5, simulated=simulated)
        for name, plot in plots.items()
    ]
    write_animation(animation := folder / "occlusion.gif", fusion, occlusions, eye, unwatched, simulated)
    arrays = write_arrays(
        folder / "occlusion.npz",
        simulated=simulated,
        image_maps_db=occlusions.image.maps_db,
        oct_maps_db=occlusions.oct.maps_db,
        xy_deg=grid.xy_deg * (eye.x_sign, 1),
        choice=fusion.choice,
    )
    return [*files, animation, arrays]
