"""Occlusion maps on a policy's two inputs: one point's, and every point's at its place in the field."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from vfdesk.exams.estimate import ModelStamp
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import Grid
from vfdesk.phrases import phrase
from vfdesk.plots.grid_plot import FieldPoint, GridPlot
from vfdesk.plots.overlay import OverlayPlot, diverging_scale, paint_mosaic, tinted
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.subjects.oct.results import SourceMaps

_OPACITY = 0.75
_TILE_PX = 128


def _image(source: SourceMaps, index: int, side_px: int) -> QImage:
    size = (side_px, side_px)
    values_db = Image.fromarray(np.ascontiguousarray(source.maps_db[index])).resize(
        size, Image.Resampling.BILINEAR
    )
    picture = np.asarray(Image.fromarray(source.picture).resize(size))
    return tinted(picture, np.asarray(values_db), source.top_db, _OPACITY)


def _captions(source: SourceMaps, model: ModelStamp) -> tuple[str, ...]:
    return (
        "Yellow: hiding this raises the point; blue: lowers it",
        "Left to right: T, S, N, I, T" if source.runs_round_disc else "Round the disc, not mirrored",
        phrase("Model {} {}, {}", model.name, model.version, model.evidence.value),
    )


def point_map(source: SourceMaps, point: FieldPoint, model: ModelStamp) -> OverlayPlot:
    panel = Panel(
        source.name,
        point.eye,
        phrase("Occlusion for {}", point.label),
        _captions(source, model),
        estimated=True,
    )
    return OverlayPlot(
        panel, _image(source, point.index, len(source.picture)), diverging_scale(source.top_db)
    )


@dataclass(frozen=True, slots=True)
class AllPointMaps:
    source: SourceMaps
    grid: Grid
    eye: Eye
    model: ModelStamp

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        source, subtitle = self.source, "Occlusion for each point, arranged as the patient sees the field"
        panel = Panel(source.name, self.eye, subtitle, _captions(source, self.model), estimated=True)
        panel.paint(painter, rect, palette)
        images = {int(i): _image(source, int(i), _TILE_PX) for i in np.flatnonzero(~self.grid.blind_spot)}
        paint_mosaic(
            painter,
            panel.interior(rect),
            palette,
            self.grid,
            self.eye,
            images,
            diverging_scale(source.top_db),
        )


@dataclass(frozen=True, slots=True)
class MarkedField:
    """A field with one point marked, as hovering would."""

    plot: GridPlot
    point: FieldPoint

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.plot.paint(painter, rect, palette)
        self.plot.paint_hover(painter, rect, palette, self.point)
