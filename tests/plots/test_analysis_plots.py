import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from tests.charts import flat_estimate, flat_test, on
from tests.field_tables import healthy_g_cohort, normal_24_2, normal_g
from vfdesk.clinic.analysis import BorrowedNormals, analyse_tests
from vfdesk.clinic.estimate_analysis import analyse_estimate
from vfdesk.clinic.follow_up import Visit, build_series
from vfdesk.exams.field_test import DeviceFigures
from vfdesk.exams.identity import Eye
from vfdesk.exams.overview_line import Line, Tone
from vfdesk.follow_up.plots.overview import LinesPanel
from vfdesk.follow_up.plots.progression import overview_row, progression_page
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2, GRID_G
from vfdesk.perimetry.norms_building import build_norms
from vfdesk.plots.facts import Facts
from vfdesk.plots.palette import PRINT
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.single_field import estimated_page, measured_page
from vfdesk.plots.symbols import PROBABILITY_SYMBOLS, TRIANGLES, dot

pytestmark = pytest.mark.usefixtures("qapp")
RECT = QRectF(0, 0, 400, 400)


def darkness(paint):
    image = QImage(400, 400, QImage.Format.Format_Grayscale8)
    image.fill("white")
    with QPainter(image) as painter:
        paint(painter, RECT, PRINT)
    return 1 - np.array(image.constBits()).reshape(400, 400) / 255


def page_of(test, eye=Eye.RIGHT, norms=()):
    return measured_page(analyse_tests([test], norms)[0], eye, on("2020-01-01"))


def maps_of(page):
    return {plot.panel.title: plot for pair in page.pairs for plot in pair}


def followed(tests):
    analysed = enumerate(analyse_tests(tests))
    return build_series([Visit(i, Eye.RIGHT, on(f"{2015 + i}-01-01"), each) for i, each in analysed])[0]


@pytest.mark.parametrize("symbols", [[dot, *PROBABILITY_SYMBOLS.values()], TRIANGLES])
def test_worse_symbols_are_clearly_darker(symbols):
    assert (np.diff([darkness(symbol).mean() for symbol in symbols]) > 0.1).all()


@pytest.mark.parametrize(("eye", "on_the_left"), [(Eye.RIGHT, True), (Eye.LEFT, False)])
def test_a_superior_nasal_defect_is_drawn_where_the_patient_sees_it(eye, on_the_left):
    x, y = GRID_24_2.xy_deg.T
    page = page_of(flat_test(normal_24_2() - 20 * ((x < 0) & (y > 0)), GRID_24_2, age_years=60), eye)
    ink = darkness(maps_of(page)["Pattern deviation, p"].paint)
    upper_left, upper_right, lower = ink[60:190, 30:190], ink[60:190, 210:370], ink[220:330, 30:370]
    defect, healthy = (upper_left, upper_right) if on_the_left else (upper_right, upper_left)
    assert defect.mean() > 5 * max(healthy.mean(), lower.mean())


def test_pattern_deviation_is_withheld_in_an_end_stage_field():
    maps = maps_of(page_of(flat_test(normal_24_2() - 22, GRID_24_2, age_years=60)))
    withheld = {title for title, plot in maps.items() if isinstance(plot, Message)}
    assert withheld == {"Pattern deviation", "Pattern deviation, p"}


def test_the_normal_band_and_probabilities_need_norms():
    test = flat_test(normal_g(), age_years=60, normal_db=normal_g())
    with_norms = maps_of(
        page_of(flat_test(normal_g(), age_years=60), norms=[build_norms(healthy_g_cohort(), "Ours", "test")])
    )
    without = maps_of(page_of(test))
    assert (with_norms["Defect curve"].band_db.shape, "Probabilities" in with_norms) == ((2, 59), True)
    assert (without["Defect curve"].band_db, "Probabilities" in without) == (None, False)
    assert darkness(with_norms["Defect curve"].paint).sum() > darkness(without["Defect curve"].paint).sum()


def test_the_device_s_figures_are_shown_and_ours_among_them_are_marked():
    figures = DeviceFigures(-3.0, total_deviation_db=np.full(54, -3.0))
    page = page_of(flat_test(27, GRID_24_2, age_years=60, device_figures=figures))
    assert maps_of(page)["Total deviation"].tips[0] == "Deviation −3.0 dB"
    shown = {facts.panel.title: facts.facts for facts in page.facts}["Perimeter's indices"]
    assert shown["PSD"].endswith("(computed)")
    assert shown["MD"].startswith("−3.00 dB")
    assert "computed" not in shown["MD"]


@pytest.mark.parametrize("borrowed", [None, BorrowedNormals(normal_g(), "a test")])
def test_every_panel_of_an_estimate_is_marked(borrowed):
    page = estimated_page(
        analyse_estimate(flat_estimate(), 60, borrowed=borrowed), Eye.LEFT, on("2020-01-01"), {}
    )
    assert all(plot.panel.estimated for plot in (*maps_of(page).values(), *page.facts, page.notes))
    assert not any("Stage" in facts.facts for facts in page.facts)


@pytest.mark.parametrize("grid", [GRID_24_2, GRID_30_2, GRID_10_2, GRID_G])
@pytest.mark.parametrize("values_db", [28.0, -1.0, "half tested"])
@pytest.mark.parametrize("age_years", [60, None])
def test_every_kind_of_field_can_be_drawn(grid, values_db, age_years):
    if values_db == "half tested":
        values_db = np.where(grid.xy_deg[:, 1] > 0, np.nan, 25.0)
    normal_db = normal_g() if grid is GRID_G and age_years else None
    test = flat_test(values_db, grid, age_years=age_years, normal_db=normal_db)
    series = followed([test] * 5)
    page, (facts, small_maps) = progression_page(series), overview_row(series, series.visits[-1])
    for plot in (*maps_of(page_of(test)).values(), *page.charts, *page.maps, facts, *small_maps):
        assert darkness(plot.paint)[27:-30, 10:-10].any()


@pytest.mark.parametrize("normal_db", [normal_g(), None])
def test_loss_goes_down_the_chart_whatever_the_index_s_sign(normal_db):
    series = followed([flat_test(25 - i, normal_db=normal_db) for i in range(5)])
    marks = [at for _, at in progression_page(series).charts[0].marks(RECT)]
    assert (np.diff([(at.x(), at.y()) for at in marks], axis=0) > 0).all()


def test_a_short_series_has_no_slopes_and_no_verdict():
    losses_db = [0, 0, *[10 * (np.arange(54) < 6)] * 2]
    series = followed([flat_test(normal_24_2() - loss, GRID_24_2, age_years=60) for loss in losses_db])
    by_point, by_sector, change = progression_page(series).maps
    assert isinstance(by_point, Message)
    assert isinstance(by_sector, Message)
    assert "progression" not in change.panel.description + overview_row(series, series.visits[-1])[0].text


@pytest.mark.parametrize(
    "plot",
    [
        lambda text: Facts(Panel("About"), {"Notes": text}),
        lambda text: LinesPanel(Panel("Overview"), [Line(text, Tone.ALERT)]),
    ],
    ids=["facts", "alerts"],
)
def test_the_last_word_shows_in_a_panel_that_is_too_small_for_its_text(plot):
    def ink(last_word):
        return darkness(plot("A caveat that runs on. " * 300 + last_word).paint)

    assert not np.array_equal(ink("mild"), ink("deep"))
