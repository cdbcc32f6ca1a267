"""An explanation's map over the photograph, which turns grey so that its own red cannot mislead."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QImage, QPainter

from vfdesk.exams.explanation import Explanation, Maps, Method
from vfdesk.exams.identity import Eye
from vfdesk.imaging.cutout import Cutout, Pixels
from vfdesk.perimetry.grids import Grid, Indices
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.phrases import phrase
from vfdesk.plots.colour_scale import LEGEND_HEIGHT, ColourScale
from vfdesk.plots.grid_layout import GridLayout
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.photograph import fitted, to_image
from vfdesk.plots.text import saved

DISC_SPAN_BOXES = 1.3
_MEANINGS = {
    Method.HEATMAP: (
        "Yellow lowers the estimate here, blue raises it",
        "dB lost, for an area the size of the disc",
    ),
    Method.OCCLUSION: (
        "Yellow: hiding this raises the estimate; blue: lowers it",
        "dB, for a square 2/3 of a disc wide",
    ),
}
_TITLES = {Method.HEATMAP: "Heatmap", Method.OCCLUSION: "Occlusion"}


def diverging_scale(top_db: float) -> ColourScale:
    colours = ("#7fd4ff", "#1f6fe0", "#808080", "#e8820c", "#fff04d")
    stops = tuple(zip(np.linspace(-top_db, top_db, 5).tolist(), colours, strict=True))
    return ColourScale(stops, (-top_db, 0, top_db))


def tinted(pixels: Pixels, values_db: Maps, top_db: float, opacity: float) -> QImage:
    """Colours a picture by a map that has one value for each pixel."""
    # A table of 255 levels is far quicker than working out each pixel's colour.
    levels = np.linspace(-1, 1, 255)
    level = np.clip(values_db / top_db * 127 + 127.5, 0, 254).astype(np.uint8)
    cover = (opacity * np.minimum(1, 2.2 * np.abs(levels)))[:, None]
    tint = np.column_stack([diverging_scale(top_db).rgb(levels * top_db), 255 * cover]).astype(np.uint8)
    picture = Image.fromarray(pixels)
    picture = Image.blend(picture, picture.convert("L").convert("RGB"), min(1.0, 2 * opacity))
    overlay = Image.fromarray(tint[level])
    picture.paste(overlay, mask=overlay)
    return to_image(np.asarray(picture))


def clusters_of(explanation: Explanation) -> dict[str, Indices]:
    regions = usual_regions(explanation.grid)
    members = {
        region.name: np.flatnonzero(regions.membership == i) for i, region in enumerate(regions.regions)
    }
    return {name: points for name, points in members.items() if points.size}


@dataclass(frozen=True, slots=True)
class Overlays:
    """Draws any of one explanation's maps, on its one scale, over one piece of the photograph."""

    explanation: Explanation
    region: Cutout
    pixels: Pixels
    scale: ColourScale

    @classmethod
    def of(
        cls, explanation: Explanation, photograph: Image.Image, disc_only: bool, side_px: int
    ) -> "Overlays":
        box, region, top = explanation.box, explanation.canvas, explanation.top_db
        if disc_only and DISC_SPAN_BOXES * box.side < region.side:
            region = Cutout(box.centre_x, box.centre_y, DISC_SPAN_BOXES * box.side)
        return cls(explanation, region, region.cut(photograph, side_px), diverging_scale(top))

    def image(self, map_db: Maps, opacity: float) -> QImage:
        corners = self.explanation.canvas.from_photo(self.region.to_photo(np.array([(0.0, 0.0), (1.0, 1.0)])))
        extent = tuple(corners.ravel() * len(map_db))
        source = Image.fromarray(np.ascontiguousarray(map_db))
        size = self.pixels.shape[:2]
        values = np.asarray(source.transform(size, Image.Transform.EXTENT, extent, Image.Resampling.BICUBIC))
        return tinted(self.pixels, values, self.explanation.top_db, opacity)

    def plot(self, points: Indices, subject: str, opacity: float) -> "OverlayPlot":
        explanation = self.explanation
        captions = (
            *_MEANINGS[explanation.method],
            phrase("Model {} {}", explanation.model.name, explanation.model.version),
        )
        panel = Panel(_TITLES[explanation.method], explanation.eye, subject, captions, estimated=True)
        return OverlayPlot(panel, self.image(explanation.mean_map(points), opacity), self.scale)

    def point_plot(self, index: int, opacity: float) -> "OverlayPlot":
        point = FieldPoint(self.explanation.eye, self.explanation.grid, index)
        return self.plot(np.array([index]), phrase("Point {}", point.label), opacity)


@dataclass(frozen=True, slots=True)
class OverlayPlot:
    panel: Panel
    image: QImage
    scale: ColourScale

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        place = fitted(self.image, self.panel.interior(rect).adjusted(0, 2, 0, -LEGEND_HEIGHT - 2))
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, self.image)
            self.scale.paint_legend(
                painter, QRectF(place.x(), place.bottom(), place.width(), LEGEND_HEIGHT), palette
            )


@dataclass(frozen=True, slots=True)
class Mosaic:
    """Every point's map at that point's place in the field, as in the paper's figure."""

    overlays: Overlays
    opacity: float

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        explanation = self.overlays.explanation
        title, subtitle = (
            phrase("{} of each point", _TITLES[explanation.method]),
            "Arranged as the patient sees the field",
        )
        panel = Panel(title, explanation.eye, subtitle, _MEANINGS[explanation.method], estimated=True)
        panel.paint(painter, rect, palette)
        overlays, grid = self.overlays, explanation.grid
        seen = np.flatnonzero(~grid.blind_spot)
        images = {int(i): overlays.image(explanation.maps_db[i], self.opacity) for i in seen}
        paint_mosaic(painter, panel.interior(rect), palette, grid, explanation.eye, images, overlays.scale)


def paint_mosaic(
    painter: QPainter,
    room: QRectF,
    palette: Palette,
    grid: Grid,
    eye: Eye,
    images: Mapping[int, QImage],
    scale: ColourScale,
) -> None:
    layout = GridLayout(grid, eye, room.adjusted(0, 0, 0, -LEGEND_HEIGHT))
    centres = np.array([centre.toTuple() for centre in layout.positions()])
    side = 0.96 * np.sort(np.abs(centres[:, None] - centres).max(axis=2))[:, 1].min()
    with saved(painter):
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for index, image in images.items():
            painter.drawImage(QRectF(QPointF(*(centres[index] - side / 2)), QSizeF(side, side)), image)
        legend = QRectF(room.center().x() - 120, room.bottom() - LEGEND_HEIGHT, 240, LEGEND_HEIGHT)
        scale.paint_legend(painter, legend, palette)
