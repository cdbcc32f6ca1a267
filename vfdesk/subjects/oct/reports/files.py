"""A policy's explanations as picture files, an animation and arrays."""

from pathlib import Path

import numpy as np
from PIL import Image

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.identity import Eye
from vfdesk.paper.pictures import rendered, write_arrays, write_png
from vfdesk.paper.saving import make_folder, replacing
from vfdesk.phrases import phrase
from vfdesk.plots.arrangement import Column, PlotRow, even_row
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.plots.panel import Panel, Plot
from vfdesk.subjects.oct.plots.choice import choice_plot, fused_plot, source_plots
from vfdesk.subjects.oct.plots.source_maps import AllPointMaps, Marked, point_map
from vfdesk.subjects.oct.plots.structure import bundle_map, polar_map, sector_map
from vfdesk.subjects.oct.results import Fusion, Occlusions

FRAME_MS = 400
_SIZE_PX = (960, 430)


def write_animation(path: Path, fusion: Fusion, occlusions: Occlusions, eye: Eye, progress: Progress) -> None:
    """It names no patient, so that it can go into a talk."""
    if path.suffix.lower() != ".gif":
        raise RefusalError(phrase("{} is not the name of an animation", path.name), "End it with .gif")
    grid, model = fusion.soft.field.grid, fusion.soft.model
    mark = "SIMULATED, not a patient. " if model.evidence is Evidence.SIMULATED else ""
    field, points = fused_plot(fusion, False, eye, FieldStyle.VORONOI), np.flatnonzero(~grid.blind_spot)
    frames = []
    for done, index in enumerate(points):
        progress(done, len(points))
        point = FieldPoint(eye, grid, int(index))
        maps = [point_map(source, point, model) for source in (occlusions.image, occlusions.oct)]
        frame = Column([(even_row([Marked(field, point), *maps]), None), (Panel(mark + RESEARCH_NOTICE), 30)])
        image = rendered(frame, *_SIZE_PX)
        pixels = Image.frombytes("RGB", _SIZE_PX, bytes(image.constBits()), "raw", "BGRX")
        frames.append(pixels.quantize(method=Image.Quantize.FASTOCTREE))
    with replacing(path) as draft:
        frames[0].save(draft, "GIF", save_all=True, append_images=frames[1:], duration=FRAME_MS, loop=0)


def write_policy_explanation(fusion: Fusion, occlusions: Occlusions, eye: Eye, folder: Path) -> list[Path]:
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
    files = [write_png(folder / f"{name}.png", plot, 880, 720, 1.5) for name, plot in plots.items()]
    write_animation(animation := folder / "occlusion.gif", fusion, occlusions, eye, unwatched)
    arrays = write_arrays(
        folder / "occlusion.npz",
        image_maps_db=occlusions.image.maps_db,
        oct_maps_db=occlusions.oct.maps_db,
        xy_deg=grid.xy_deg * (eye.x_sign, 1),
        choice=fusion.choice,
    )
    return [*files, animation, arrays]
