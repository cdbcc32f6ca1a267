import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRectF, Qt

from tests.charts import file_exam, flat_test, grape_patient, import_files, on
from tests.photographs import left_fundus
from tests.windows import click, open_patient, open_tab, settle
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.photograph import Mend
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.plots.photograph import box_rect


@pytest.fixture
def ada(library, public_data):
    return grape_patient(library, public_data, [Eye.LEFT])


def left_eye(qtbot, window):
    open_patient(qtbot, window, "A17")
    return open_tab(qtbot, window, "Fields").rows[Eye.LEFT]


def drag_box(qtbot, window, photo, shift):
    start = box_rect(photo.box, photo.image_rect()).center().toPoint()
    qtbot.mousePress(photo.viewport(), Qt.LeftButton, pos=start)
    qtbot.mouseMove(photo.viewport(), start + shift)
    qtbot.mouseRelease(photo.viewport(), Qt.LeftButton, pos=start + shift)
    settle(qtbot, window)


def test_the_estimate_follows_the_box_and_a_box_off_the_disc_is_refused(qtbot, window, ada):
    row = left_eye(qtbot, window)
    found, first_db = row.photo.box, row.result.estimate.field.db
    drag_box(qtbot, window, row.photo, QPoint(1, 1))
    assert window.session.chart.photographs[0].corrected_box is None

    drag_box(qtbot, window, row.photo, QPoint(6, 0))
    assert row.result.box == window.session.chart.photographs[0].corrected_box
    assert row.result.box.centre_x == pytest.approx(found.centre_x + 6 / row.photo.image_rect().width())
    assert not np.array_equal(row.result.estimate.field.db, first_db)

    drag_box(qtbot, window, row.photo, QPoint(100, 0))
    assert row.result is None
    assert "disc" in row.estimate.plot.text

    click(qtbot, window, row.reset_button)
    assert row.photo.box == found
    np.testing.assert_array_equal(row.result.estimate.field.db, first_db)


def test_beside_a_humphrey_test_the_estimate_is_a_24_2_with_a_verdict(qtbot, window, library, ada):
    file_exam(library, ada, flat_test(1, GRID_24_2), eye=Eye.LEFT)
    row = left_eye(qtbot, window)
    assert {view.plot.grid for view in (row.measured, row.estimate, row.comparison)} == {GRID_24_2}
    assert "MD" in row.estimate.accessibleName()
    assert "worse than the structure explains" in row.details.verdict.text()


def test_an_upside_down_photograph_is_turned_in_one_click(qtbot, window, library, tmp_path):
    left_fundus().rotate(180).save(tmp_path / "turned.jpg")
    import_files(library, tmp_path / "turned.jpg", patient_id="A17", eye=Eye.LEFT, when=on("2024-01-15"))
    row = left_eye(qtbot, window)
    assert "upside down" in row.estimate.plot.text
    click(qtbot, window, row.mend_buttons[Mend.TURN])
    assert row.result.box.centre_x < 0.5 and len(window.session.chart.photographs) == 1


def test_hovering_a_point_marks_the_other_views(qtbot, window, library, ada):
    file_exam(library, ada, flat_test(), eye=Eye.LEFT)
    row = left_eye(qtbot, window)
    others = (row.photo, row.estimate, row.comparison)
    before = [view.grab().toImage() for view in others]
    at = row.measured.plot.layout(QRectF(row.measured.rect())).position(-12, 12)
    qtbot.mouseMove(row.measured, at.toPoint())
    qtbot.waitUntil(lambda: window.session.hovered is not None)
    assert window.session.hovered.label == "OS (+12°, +12°)"
    assert all(view.grab().toImage() != old for view, old in zip(others, before, strict=True))
    qtbot.keyClick(row.measured, Qt.Key_Right)
    assert window.session.hovered.label == "OS (+20°, +12°)"


def test_the_slider_looks_ahead_within_the_horizon_and_keeps_nothing(qtbot, window, library, ada):
    row = left_eye(qtbot, window)
    slider = window.patients.view.tabs.currentWidget().years
    qtbot.keyClick(slider, Qt.Key_End)
    settle(qtbot, window)
    assert row.result.horizon_years - 0.1 < row.result.estimate.years_ahead <= row.result.horizon_years
    assert "years ahead" in row.estimate.accessibleName()
    assert [kept.estimate.years_ahead for kept in library.estimates.of(row.visit.photograph.key)] == [0]


def test_a_photograph_of_the_other_eye_is_refused_in_place(qtbot, window, library, public_data):
    right_eye = public_data / "grape" / "photos" / "100_OD_1.jpg"
    import_files(library, right_eye, patient_id="A17", eye=Eye.LEFT, when=on("2024-01-15"))
    row = left_eye(qtbot, window)
    assert "other eye" in row.estimate.plot.text
    assert row.photo.image is not None


def test_a_slow_estimate_never_lands_on_the_next_patient(qtbot, window, library, ada):
    other = library.patients.add(Identity("B"))
    file_exam(library, other, flat_test(), eye=Eye.LEFT)
    window.session.open_patient(ada.key)
    qtbot.waitUntil(lambda: window.session.chart is not None)
    open_patient(qtbot, window, "B")
    row = open_tab(qtbot, window, "Fields").rows[Eye.LEFT]
    assert (row.result, row.photo.image) == (None, None)


def test_two_tests_of_one_visit_can_each_be_shown(qtbot, window, library):
    patient = library.patients.add(Identity("A17"))
    for db in (10, 20):
        file_exam(library, patient, flat_test(db), eye=Eye.LEFT)
    row = left_eye(qtbot, window)
    assert "MS 20.0" in row.measured.accessibleName()
    click(qtbot, window, row.next_field)
    assert "MS 10.0" in row.measured.accessibleName()


def test_an_empty_library_offers_a_marked_demonstration_with_no_measured_field(qtbot, window):
    click(qtbot, window, window.patients.example_buttons[0])
    assert window.patients.view.badge.isVisible()
    assert window.session.chart.fields == ()
    row = open_tab(qtbot, window, "Fields").rows[Eye.LEFT]
    assert row.isVisible() and row.result, row.refusal
