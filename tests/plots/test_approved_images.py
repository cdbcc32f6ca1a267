"""The main plots against approved pictures. `--approve-images` replaces those."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageQt
from PySide6.QtGui import QFont, QFontDatabase

from tests.charts import flat_estimate, flat_test, on
from tests.field_tables import normal_24_2
from tests.plots.test_analysis_plots import followed
from vfdesk.clinic.analysis import analyse_tests
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.follow_up.plots.progression import progression_page
from vfdesk.paper.oct_panels import quadrant_plot
from vfdesk.paper.pictures import render_plot
from vfdesk.perimetry.grids import GRID_24_2, GRID_G
from vfdesk.plots import text
from vfdesk.plots.arrangement import even_row
from vfdesk.plots.fields import FieldStyle, difference_plot, estimate_plot, field_plot
from vfdesk.plots.panel import Panel
from vfdesk.plots.single_field import measured_page

APPROVED = Path(__file__).with_name("approved")
TYPEFACE = "DejaVu Sans"
MOST_GREY_LEVELS = 20  # after blurring, which forgives another version's antialiasing


@pytest.fixture(autouse=True)
def one_typeface(qapp):
    if TYPEFACE not in QFontDatabase.families():
        pytest.skip(f"needs {TYPEFACE} (Debian: fonts-dejavu-core)")
    usual = qapp.font()
    qapp.setFont(QFont(TYPEFACE))
    text._font.cache_clear()
    yield
    qapp.setFont(usual)
    text._font.cache_clear()


def arcuate_loss_db(grid, depth_db=22):
    """Superior, and deepest on the nasal side."""
    x_deg, y_deg = grid.xy_deg.T
    return np.round(
        depth_db * np.exp(-(((np.hypot(x_deg, y_deg) - 17) / 7) ** 2)) * (y_deg > 0) * (30 - x_deg) / 50
    )


def humphrey(depth_db=22, age_years=60):
    db = np.round(normal_24_2(age_years)) - arcuate_loss_db(GRID_24_2, depth_db)
    return flat_test(np.where(GRID_24_2.blind_spot, -1, db), GRID_24_2, age_years=age_years)


def field_styles(field, eye):
    return [field_plot(field, eye, style, Panel("Measured", eye)) for style in FieldStyle]


def estimate_beside_test():
    loss_db, eye = arcuate_loss_db(GRID_G), Eye.RIGHT
    measured, estimate = flat_test(26 - loss_db).field, flat_estimate(24 - loss_db / 2)
    difference_db = estimate.field.db - measured.db
    return [
        field_plot(measured, eye, FieldStyle.VORONOI, Panel("Measured", eye)),
        estimate_plot(estimate, eye, FieldStyle.VORONOI),
        difference_plot(
            difference_db, GRID_G, eye, FieldStyle.VORONOI, Panel("Difference", eye, estimated=True)
        ),
    ]


def deviation_maps():
    page = measured_page(analyse_tests([humphrey()])[0], Eye.LEFT, on("2020-01-01"))
    return [plot for pair in page.pairs[1:] for plot in pair]


def progression():
    page = progression_page(followed([humphrey(4 * year, 60 + year) for year in range(7)]))
    return [page.charts[0], *page.maps]


PLOTS = {
    "field-od": lambda: field_styles(humphrey().field, Eye.RIGHT),
    "field-os": lambda: field_styles(humphrey().field, Eye.LEFT),
    "estimate": estimate_beside_test,
    "deviations": deviation_maps,
    "progression": progression,
    "rnfl": lambda: [
        quadrant_plot(Rnfl(78, 60, 110, 72, 70, RnflOrigin.PRINTOUT, "Cirrus"), eye) for eye in Eye
    ],
}


def picture(plots):
    return ImageQt.fromqimage(render_plot(even_row(plots), 300 * len(plots), 330)).convert("RGB")


def difference(drawn, name):
    with Image.open(APPROVED / f"{name}.png") as approved:
        ours, theirs = (np.array(each.filter(ImageFilter.GaussianBlur(2)), int) for each in (drawn, approved))
    return np.abs(ours - theirs).max()


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_looks_as_it_was_approved(name, request, tmp_path):
    drawn = picture(PLOTS[name]())
    drawn.save(
        kept := (APPROVED if request.config.getoption("--approve-images") else tmp_path) / f"{name}.png"
    )
    assert difference(drawn, name) <= MOST_GREY_LEVELS, f"see {kept}"


def test_one_wrong_point_or_the_wrong_eye_is_noticed():
    db = humphrey().field.db.copy()
    db[40] -= 6
    assert (
        difference(picture(field_styles(flat_test(db, GRID_24_2).field, Eye.RIGHT)), "field-od")
        > MOST_GREY_LEVELS
    )
    assert difference(picture(field_styles(humphrey().field, Eye.LEFT)), "field-od") > MOST_GREY_LEVELS
