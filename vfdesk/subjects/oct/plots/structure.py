"""Where round the disc each point is read from, beside two anatomical maps.

Each small disc is drawn as that eye's is seen in its image: temporal is towards the fovea.
"""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import Grid
from vfdesk.perimetry.nerve_fibres import disc_angles_deg, trajectory_deg
from vfdesk.perimetry.sectors import NO_REGION, SECTORS, sectors
from vfdesk.phrases import joined, phrase
from vfdesk.plots.grid_layout import GridLayout
from vfdesk.plots.grid_plot import FieldPoint, GridPlot
from vfdesk.plots.layers import cells, numbers
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.photograph import sector_path
from vfdesk.plots.text import draw_centred, font, saved
from vfdesk.subjects.oct.results import ANGLE_BINS, Occlusions

# In the order of `SECTORS`, from Okabe and Ito's colours. Each is named too.
_COLOURS = [QColor(name) for name in ("#56b4e9", "#009e73", "#f0e442", "#e69f00", "#cc79a7", "#a6a6a6")]
_LETTERS = ("IN", "IT", "T", "ST", "SN", "N")
_BUNDLE_STEP_DEG = 7.5


def _key(occlusions: Occlusions) -> tuple[str, ...]:
    petals = ["Grey petals: the model's held-out eyes"] if occlusions.cohort_peaks is not None else []
    return (
        phrase("Dot: where hiding the {} changes this eye most", occlusions.peaks_from),
        joined(" · ", (*petals, "Line: the average bundle")),
        "Wedge: the Garway-Heath sector",
    )


def _at(centre: QPointF, radius: float, angle_deg: float, eye: Eye) -> QPointF:
    angle = np.radians(angle_deg)
    return centre + QPointF(-eye.x_sign * np.cos(angle), -np.sin(angle)) * radius


def _paint_disc(
    painter: QPainter,
    centre: QPointF,
    radius: float,
    palette: Palette,
    occlusions: Occlusions,
    point: FieldPoint,
) -> None:
    eye, index, sector = point.eye, point.index, sectors(point.grid).membership[point.index]
    box = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
    if sector != NO_REGION:
        painter.fillPath(sector_path(box, SECTORS[sector], eye), faded(_COLOURS[sector], 0.65))
    painter.setPen(QPen(palette.muted, 0.6))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(box)
    if occlusions.cohort_peaks is not None:
        shares = occlusions.cohort_peaks[index]
        reaches = 0.9 * radius * np.sqrt(shares / shares.max())  # so that a petal's area is its share
        petals = [
            _at(centre, reach, (place + edge) * 360 / ANGLE_BINS, eye)
            for place, reach in enumerate(reaches)
            for edge in (0, 1)
        ]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(palette.text, 0.45))
        painter.drawPolygon(QPolygonF(petals))
    painter.setPen(QPen(palette.text, min(2, max(1, radius / 20))))
    painter.drawLine(centre, _at(centre, radius, disc_angles_deg(point.grid)[index], eye))
    painter.setPen(QPen(palette.panel, 0.8))
    painter.setBrush(palette.estimate)
    size = min(6, max(2.4, radius / 6))
    painter.drawEllipse(_at(centre, radius, occlusions.peaks_deg[index], eye), size, size)


def _angles_text(occlusions: Occlusions, grid: Grid, index: int) -> str:
    return phrase(
        "Peak at {:.0f}°; average bundle at {:.0f}°",
        occlusions.peaks_deg[index],
        disc_angles_deg(grid)[index],
    )


def polar_map(occlusions: Occlusions, grid: Grid, eye: Eye) -> GridPlot:
    def discs(painter: QPainter, layout: GridLayout, palette: Palette) -> None:
        for index, centre in enumerate(layout.positions()):
            if not grid.blind_spot[index]:
                _paint_disc(
                    painter, centre, 0.41 * layout.gap, palette, occlusions, FieldPoint(eye, grid, index)
                )

    side = "temporal to the left" if eye is Eye.RIGHT else "temporal to the right"
    subtitle = phrase("A disc at each point: superior up, {}", side)
    panel = Panel("Structure-function map", eye, subtitle, _key(occlusions), estimated=True)
    tips = tuple(
        "" if blind else _angles_text(occlusions, grid, i) for i, blind in enumerate(grid.blind_spot)
    )
    return GridPlot(panel, grid, eye, (), (discs,), tips=tips)


@dataclass(frozen=True, slots=True)
class PointDisc:
    """One point's disc, enlarged."""

    occlusions: Occlusions
    point: FieldPoint

    @property
    def panel(self) -> Panel:
        point = self.point
        captions = (_angles_text(self.occlusions, point.grid, point.index), "0° is temporal, 90° superior")
        return Panel("One point", point.eye, point.label, captions, estimated=True)

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room = self.panel.interior(rect)
        radius = min(room.width(), room.height()) / 2 - 22
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            _paint_disc(painter, room.center(), radius, palette, self.occlusions, self.point)
            for place, letter in enumerate("TSNI"):
                at = _at(room.center(), radius + 14, 90 * place, self.point.eye)
                draw_centred(painter, at, letter, font(11), palette.muted)


def sector_map(grid: Grid, eye: Eye) -> GridPlot:
    regions = sectors(grid)
    places = [None if place == NO_REGION else int(place) for place in regions.membership]
    colours = [None if place is None else _COLOURS[place] for place in places]
    letters = ["" if place is None else _LETTERS[place] for place in places]
    tips = tuple("" if place is None else phrase("The {} disc", SECTORS[place].disc_name) for place in places)
    source = "Derived from the bundles' paths" if regions.derived else "Garway-Heath et al., 2000"
    panel = Panel("Garway-Heath sectors", eye, "The part of the disc for each point", (source,))
    return GridPlot(panel, grid, eye, (cells(colours),), (numbers(letters, colours),), tips=tips)


def bundle_map(grid: Grid, eye: Eye) -> GridPlot:
    def bundles(painter: QPainter, layout: GridLayout, palette: Palette) -> None:
        painter.setClipPath(layout.outline())
        for sector, colour in zip(SECTORS, _COLOURS, strict=True):
            painter.setPen(QPen(colour.darker(112), 1.3))
            width_deg = (sector.disc_to_deg - sector.disc_from_deg) % 360
            for entry_deg in sector.disc_from_deg + np.arange(
                _BUNDLE_STEP_DEG / 2, width_deg, _BUNDLE_STEP_DEG
            ):
                painter.drawPolyline([layout.position(x, y) for x, y in trajectory_deg(entry_deg)[::2]])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(palette.text)
        for centre in layout.positions():
            painter.drawEllipse(centre, 1.6, 1.6)

    tips = tuple(
        "" if np.isnan(deg) else phrase("Enters the disc at {:.0f}°", deg) for deg in disc_angles_deg(grid)
    )
    panel = Panel("Bundle trajectories", eye, "The average eye's, in the field", ("Jansonius et al., 2009",))
    return GridPlot(panel, grid, eye, (bundles,), tips=tips)
