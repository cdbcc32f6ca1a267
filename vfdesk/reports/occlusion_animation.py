"""A policy's occlusion maps as an animation, with a frame for each point."""

from pathlib import Path

import numpy as np
from PIL import Image

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.progress import Progress
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.fusion import Fusion, Occlusions
from vfdesk.exams.identity import Eye
from vfdesk.plots.arrangement import Column, even_row
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.plots.panel import Panel
from vfdesk.plots.policy.choice import fused_plot
from vfdesk.plots.policy.source_maps import Marked, point_map
from vfdesk.reports.pictures import rendered
from vfdesk.reports.saving import replacing

FRAME_MS = 400
_SIZE_PX = (960, 430)


def write_animation(path: Path, fusion: Fusion, occlusions: Occlusions, eye: Eye, progress: Progress) -> None:
    """It names no patient, so that it can go into a talk."""
    if path.suffix.lower() != ".gif":
        raise RefusalError(f"{path.name} is not the name of an animation", "End it with .gif")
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
