from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QLocale, QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from tests.charts import ADA, file_exam, flat_test, import_files, on
from tests.clinic.test_clinic_terms import file_clinic
from tests.follow_up.test_overview import worsening
from tests.followed import file_series
from tests.photographs import left_fundus
from tests.windows import click, drop, open_patient, open_tab, open_workspace, settle
from vfdesk.exams.identity import Eye
from vfdesk.ui.language import day_comes_first_in


def shown_tabs(window):
    tabs = window.patients.view.tabs
    return [tabs.tabText(place) for place in range(tabs.count()) if tabs.isTabVisible(place)]


def test_a_patient_opens_on_the_answer_with_only_the_tabs_that_have_something(qtbot, window, library):
    patient = worsening(library)
    file_series(library, np.zeros(6), patient, Eye.LEFT)
    open_patient(qtbot, window, "A17")
    tab = window.patients.view.tabs.currentWidget()
    right, left = tab.rows.values()
    assert "MD −10.0 dB" in right.brief.plot.text and "above the target" in right.brief.plot.text
    assert not right.estimate.isVisible() and window.height() <= 730
    assert shown_tabs(window) == [
        "Overview",
        "Fields",
        "Analysis",
        "Progression",
        "Compare",
        "History",
        "Examinations",
    ]

    whole = np.ptp(left.charts.years)
    qtbot.keyClick(right.charts, "+")
    assert np.ptp(left.charts.years) == pytest.approx(0.8 * whole)
    assert right.charts.readout(2020.42) == ["2020-06-01  MD −10.0 dB", "2020-06-01  IOP 24.0 mmHg"]

    click(qtbot, window, tab.letter_button)
    click(qtbot, window, (dialog := QApplication.activeModalWidget()).copy_button)
    assert "Right eye" in QApplication.clipboard().text()
    assert any(entry.detail == "copied a letter" for entry in library.audit.entries())
    dialog.reject()

    third = right.charts.place_of(0, right.charts.chart.tracks[0].readings[2])
    qtbot.mouseClick(right.charts.viewport(), Qt.LeftButton, pos=third.toPoint())
    settle(qtbot, window)
    assert window.session.when == on("2017-06-01") and not tab.isVisible()


def test_two_named_photographs_are_read_in_three_clicks(qtbot, window, tmp_path, public_data):
    for eye in Eye:
        (tmp_path / f"H1001_{eye.value}_2026-12-30.jpg").write_bytes(
            (public_data / "grape" / "photos" / f"100_{eye.value}_1.jpg").read_bytes()
        )
    dialog = drop(qtbot, window, *tmp_path.glob("H1001*"))
    for each in (dialog.panel.patient_button, dialog.panel.suggestions_button, dialog.import_button):
        click(qtbot, window, each)
    assert (window.session.chart.patient.identity.patient_id, window.session.when) == (
        "H1001",
        on("2026-12-30"),
    )
    for row in window.patients.view.tabs.currentWidget().rows.values():
        assert row.estimate.has_picture() and "Chance of glaucoma" in row.brief.plot.text


def test_several_examinations_get_their_date_corrected_at_once(qtbot, window, library):
    patient = library.patients.add(ADA)
    for eye in Eye:
        file_exam(library, patient, flat_test(), "2024-03-04", eye)
    open_patient(qtbot, window, "A17")
    tab = open_tab(qtbot, window, "Examinations")
    tab.table.selectAll()
    click(qtbot, window, tab.move_button)
    dialog = QApplication.activeModalWidget()
    dialog.visit.setText("2024-04-03")
    settle(qtbot, window)
    assert [view.has_picture() for view in dialog.thumbnails.values()] == [True, True]
    click(qtbot, window, dialog.move_button)
    filed = {(field.eye, field.when) for field in library.chart(patient.key).fields}
    assert filed == {(eye, on("2024-04-03")) for eye in Eye}


def test_two_visits_photographs_flicker_in_one_frame(qtbot, window, library, tmp_path):
    for day, turn_deg in (("2022-01-10", 0), ("2024-01-15", 5)):
        left_fundus().rotate(turn_deg).save(path := tmp_path / f"{turn_deg}.png")
        import_files(library, path, patient_id="A17", eye=Eye.LEFT, when=on(day))
    open_patient(qtbot, window, "A17")
    tab = open_tab(qtbot, window, "Compare")
    tab.flicker.setChecked(True)
    tab.red_free.setChecked(True)
    settle(qtbot, window)
    photo = tab.right.photo
    first = photo.image
    qtbot.waitUntil(lambda: photo.image is not first)
    assert first.allGray() and photo.image.allGray() and photo.image.size() == first.size()


def test_a_recalibration_is_adopted_in_the_models_workspace(qtbot, window, library):
    file_clinic(library)
    workspace = open_workspace(qtbot, window, "Models")
    workspace.tabs.setCurrentWidget(view := workspace.clinic)
    settle(qtbot, window)
    assert "From OCT: Cirrus" in view.text.toPlainText() and not view.undo.isVisible()
    click(qtbot, window, view.adopt)
    assert (
        "are recalibrated" in view.text.toPlainText() and view.undo.isVisible() and not view.adopt.isVisible()
    )


@pytest.mark.parametrize(
    ("name", "day_first"), [("en_GB", True), ("en_US", False), ("de_DE", True), ("ja_JP", None), ("C", None)]
)
def test_the_locale_gives_the_order_of_day_and_month(name, day_first):
    assert day_comes_first_in(QLocale(name)) is day_first


def test_the_charts_are_painted_anew_for_a_zoom_the_theme_and_another_record(qtbot, window, library):
    patient = worsening(library)
    file_series(library, np.zeros(6), patient, Eye.LEFT)
    open_patient(qtbot, window, "A17")
    right, left = (row.charts for row in window.patients.view.tabs.currentWidget().rows.values())
    seen = [left.grab().toImage()]
    for change in (
        lambda: qtbot.keyClick(right, "+"),
        lambda: window.session.set_palette(replace(left.colours, text=QColor("red"))),
        lambda: left.show_tracks(left.panel, replace(left.chart, tracks=right.chart.tracks[:1])),
        lambda: left.show_tracks(left.panel, replace(left.chart, tracks=right.chart.tracks[:1] * 2)),
    ):
        change()
        seen.append(left.grab().toImage())
        assert seen[-1] not in seen[:-1]


def test_dragging_a_chart_pans_both_eyes(qtbot, window, library):
    file_series(library, np.zeros(6), worsening(library), Eye.LEFT)
    open_patient(qtbot, window, "A17")
    right, left = (row.charts for row in window.patients.view.tabs.currentWidget().rows.values())
    home, middle = right.years, right.rect().center()
    qtbot.mousePress(right.viewport(), Qt.LeftButton, pos=middle)
    for shift_px in (10, 20, 40):
        qtbot.wait(20)  # pyqtgraph drops moves that come faster
        qtbot.mouseMove(right.viewport(), middle - QPoint(shift_px, 0))
    qtbot.mouseRelease(right.viewport(), Qt.LeftButton, pos=middle - QPoint(40, 0))
    assert right.years[0] > home[0] and np.ptp(right.years) == pytest.approx(np.ptp(home))
    assert left.years == pytest.approx(right.years)
    qtbot.mouseDClick(right.viewport(), Qt.LeftButton, pos=middle)
    assert left.years == pytest.approx(home)
