"""A policy's explanations as picture files, an animation and arrays."""

from pathlib import Path

from vfdesk.clinic.progress import unwatched
from vfdesk.exams.fusion import Fusion, Occlusions
from vfdesk.exams.identity import Eye
from vfdesk.plots.arrangement import Column, Row, even_row
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.panel import Plot
from vfdesk.plots.policy.choice import choice_plot, fused_plot, source_plots
from vfdesk.plots.policy.source_maps import AllPointMaps
from vfdesk.plots.policy.structure import bundle_map, polar_map, sector_map
from vfdesk.reports.occlusion_animation import write_animation
from vfdesk.reports.pictures import write_arrays, write_png
from vfdesk.reports.saving import make_folder


def write_policy_explanation(fusion: Fusion, occlusions: Occlusions, eye: Eye, folder: Path) -> list[Path]:
    make_folder(folder)
    grid, model, style = fusion.soft.field.grid, fusion.soft.model, FieldStyle.VORONOI
    chosen = [choice_plot(fusion, eye), fused_plot(fusion, False, eye, style)]
    anatomy = Column([(sector_map(grid, eye), None), (bundle_map(grid, eye), None)])
    plots: dict[str, Plot] = {
        "choice": Column([(even_row(source_plots(fusion, eye, style)), None), (even_row(chosen), None)]),
        "occlusion-image": AllPointMaps(occlusions.image, grid, eye, model),
        "occlusion-oct": AllPointMaps(occlusions.oct, grid, eye, model),
        "structure-function": Row([(polar_map(occlusions, grid, eye), None), (anatomy, 280)]),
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
