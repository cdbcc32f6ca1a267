import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from tests.charts import flat_estimate, flat_test
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_G, GRIDS
from vfdesk.perimetry.sectors import SECTORS
from vfdesk.plots.colour_scale import ColourScale
from vfdesk.plots.fields import FieldStyle, estimate_plot, field_plot
from vfdesk.plots.grid_layout import GridLayout
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.plots.palette import DARK, LIGHT
from vfdesk.plots.panel import Panel
from vfdesk.plots.photograph import sector_path

pytestmark = pytest.mark.usefixtures("qapp")
RECT = QRectF(0, 0, 320, 360)


def rendered(plot, palette=LIGHT):
    image = QImage(RECT.size().toSize(), QImage.Format.Format_RGB32)
    image.fill(palette.window)
    with QPainter(image) as painter:
        plot.paint(painter, RECT, palette)
    return image


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
@pytest.mark.parametrize("spread", [True, False])
def test_hover_picks_the_cell_that_is_drawn_there(grid, spread):
    layout = GridLayout(grid, Eye.LEFT, RECT, spread)
    centres = np.array([point.toTuple() for point in layout.positions()])
    assert [layout.point_at(QPointF(*centre)) for centre in centres] == list(range(len(grid)))
    for offset in np.random.default_rng(0).uniform(-0.5, 0.5, (60, 2)) * layout.radius:
        place = np.array(RECT.center().toTuple()) + offset
        cell = layout.cells()[layout.point_at(QPointF(*place))]
        assert cell.containsPoint(QPointF(*place), Qt.FillRule.OddEvenFill)
    assert layout.point_at(QPointF(1, 1)) is None


@pytest.mark.parametrize("style", [FieldStyle.GREYSCALE, FieldStyle.VORONOI])
@pytest.mark.parametrize("grid", [GRID_G, GRID_24_2], ids=str)
@pytest.mark.parametrize(("eye", "nasal_side"), [(Eye.RIGHT, -1), (Eye.LEFT, 1)])
def test_a_superior_nasal_defect_is_dark_on_the_side_of_the_nose(style, grid, eye, nasal_side):
    x_deg, y_deg = grid.xy_deg.T
    field = flat_test(np.where((x_deg < 0) & (y_deg > 0), -1, 30), grid).field
    plot = field_plot(field, eye, style, Panel("Measured", eye))
    image, layout = rendered(plot, DARK), plot.layout(RECT)

    def lightness(right, up):
        centre = layout.rect.center() + QPointF(right, -up) * layout.radius * 0.4
        patch = [centre + QPointF(x, y) for x in range(-12, 12) for y in range(-12, 12)]
        return np.median([image.pixelColor(pixel.toPoint()).lightness() for pixel in patch])

    assert lightness(nasal_side, 1) < 40
    assert min(lightness(-nasal_side, 1), lightness(nasal_side, -1)) > 200


def test_only_an_estimate_is_drawn_in_the_estimates_colour():
    def has_colour(plot):
        image = rendered(plot)
        return any(image.pixelColor(x, y) == LIGHT.estimate for x in range(320) for y in range(24))

    estimate = flat_estimate()
    assert has_colour(estimate_plot(estimate, Eye.RIGHT, FieldStyle.NUMBERS))
    assert not has_colour(field_plot(estimate.field, Eye.RIGHT, FieldStyle.NUMBERS, Panel("Measured")))


def test_hover_finds_the_same_place_on_another_grid_or_none():
    point = FieldPoint(Eye.LEFT, GRID_G, GRID_G.nearest(np.array([[-20, 4]]))[0])
    assert point.label == "OS (+20°, +4°)"
    assert GRID_24_2.xy_deg[point.index_on(GRID_24_2)].tolist() == [-21, 3]
    assert point.index_on(GRID_10_2) is None


@pytest.mark.parametrize(("eye", "fovea_side"), [(Eye.RIGHT, -1), (Eye.LEFT, 1)])
def test_the_superior_arcuate_field_is_marked_below_the_disc_towards_the_fovea(eye, fovea_side):
    arcuate = next(sector for sector in SECTORS if sector.name == "Superior arcuate")
    polygon = sector_path(QRectF(-100, -100, 200, 200), arcuate, eye).toFillPolygon()
    assert polygon.containsPoint(QPointF(25 * fovea_side, 70), Qt.FillRule.OddEvenFill)
    assert not polygon.containsPoint(QPointF(-25 * fovea_side, 70), Qt.FillRule.OddEvenFill)


def test_a_legend_does_not_round_its_ends():
    scale = ColourScale(((-0.5, "blue"), (0.5, "orange")), (-0.5, 0, 0.5))
    assert [scale.tick_text(tick) for tick in scale.ticks] == ["−0.5", "0", "+0.5"]
