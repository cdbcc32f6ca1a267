"""Writes the explanation of a photograph's estimate as pictures and arrays."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from vfdesk.exams.explanation import Explanation
from vfdesk.paper.pictures import write_arrays, write_png
from vfdesk.paper.saving import make_folder
from vfdesk.phrases import phrase
from vfdesk.plots.overlay import Mosaic, Overlays, clusters_of

_SIDE_PX = 400
_PAGE = (416, 524)


def write_explanation(
    explanation: Explanation, photograph: Image.Image, folder: Path, opacity: float, simulated: bool
) -> list[Path]:
    make_folder(folder)
    write = partial(write_png, simulated=simulated)
    stem, clusters = explanation.method.value, clusters_of(explanation)
    mosaic = Mosaic(Overlays.of(explanation, photograph, disc_only=True, side_px=128), opacity)
    files = [write(folder / f"{stem}-all-points.png", mosaic, 800, 880, 2)]
    overlays = Overlays.of(explanation, photograph, disc_only=False, side_px=_SIDE_PX)
    for number, (name, points) in enumerate(clusters.items(), start=1):
        plot = overlays.plot(points, phrase("{}: the mean of {} points", name, len(points)), opacity)
        files.append(write(folder / f"{stem}-cluster-{number:02}.png", plot, *_PAGE))
    for index in np.flatnonzero(~explanation.grid.blind_spot):
        plot = overlays.point_plot(int(index), opacity)
        files.append(write(folder / f"{stem}-point-{index + 1:02}.png", plot, *_PAGE))
    canvas = explanation.canvas
    arrays = write_arrays(
        folder / f"{stem}.npz",
        simulated=simulated,
        maps_db=explanation.maps_db,
        xy_deg=explanation.grid.xy_deg * (explanation.eye.x_sign, 1),
        cluster_maps_db=[explanation.mean_map(points) for points in clusters.values()],
        cluster_names=list(clusters),
        canvas=[canvas.centre_x - canvas.side / 2, canvas.centre_y - canvas.side / 2, canvas.side],
    )
    return [*files, arrays]
