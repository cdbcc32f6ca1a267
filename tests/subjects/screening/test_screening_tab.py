"""The Screening tab and the report's pages, as a clinician uses them."""

import datetime as dt

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt

from tests.followed import file_series
from tests.pdfs import pdf_pages
from tests.screenings import ALL_SEEN, HEADER, write_rows
from tests.windows import choose, click, compute_on_the_cpu, devices_opened_by, drop, open_patient, open_tab
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.clinic.pairing import Pairing
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.paper.scope import report_scope
from vfdesk.perimetry.screening import SCREENING_GRID
from vfdesk.plots.grid_layout import GridLayout
from vfdesk.reports.patient_report import write_report
from vfdesk.subjects.screening.clinic.cohort import screening_cohort
from vfdesk.subjects.screening.clinic.entry import add_entered, add_synthesised, entered_test
from vfdesk.subjects.screening.inference import model as screening_model
from vfdesk.subjects.screening.results import where_loss_lies


def test_a_left_eye_entered_by_keyboard_and_click_is_kept_in_right_eye_form(qtbot, window, library):
    library.patients.add(Identity("new", birth_date=dt.date(1960, 1, 1)))
    open_patient(qtbot, window, "new")
    dialog = choose(qtbot, window, "Enter a screening test…")
    grid = dialog.grid
    click(qtbot, window, dialog.eye.buttons[Eye.LEFT])
    heights = {round(at.y()) for at in grid.plot().layout(QRectF(grid.rect())).positions()}
    assert len(heights) == len(set(SCREENING_GRID.xy_deg[:, 1]))
    qtbot.keyClicks(grid, "01")  # the top row, from the patient's left
    rightmost = max(grid.plot().layout(QRectF(grid.rect())).positions(), key=lambda at: (at.x(), at.y()))
    qtbot.mouseClick(grid, Qt.LeftButton, pos=rightmost.toPoint())
    dialog.visit.setText("2020-06-01")
    click(qtbot, window, dialog.save_button)
    assert "without an answer: 25" in dialog.problem.text()
    click(qtbot, window, dialog.rest_button)
    dialog.age.setText("40")
    click(qtbot, window, dialog.save_button)
    assert "was 60 then" in dialog.problem.text()
    dialog.age.clear()
    click(qtbot, window, dialog.save_button)
    shown = open_tab(qtbot, window, "Screening").shown
    assert (shown.eye, shown.measured, int(shown.screened.test.age_years)) == (Eye.LEFT, None, 60)
    assert SCREENING_GRID.xy_deg[~shown.screened.test.seen].tolist() == [[-27, -3], [3, 15]]
    click(qtbot, window, window.patients.view.eyes.buttons[Eye.RIGHT])
    assert window.patients.view.tabs.currentWidget().shown is None


def test_the_models_load_once_on_the_device_that_the_settings_name(qtbot, window, library, monkeypatch):
    devices = devices_opened_by(monkeypatch, screening_model)
    patient, _ = file_series(library, range(2))
    chart = library.chart(patient.key)
    for field in chart.fields:
        add_synthesised(library, chart, field)
    open_patient(qtbot, window, patient.identity.patient_id)
    tab, (first, last) = open_tab(qtbot, window, "Screening"), chart.visits()
    assert (tab.shown.when, devices) == (last, ["auto", "auto"])  # the field's model and the slopes'
    choose(qtbot, window, "Earlier visit")
    assert (tab.shown.when, devices) == (first, ["auto", "auto"])

    compute_on_the_cpu(qtbot, window)
    choose(qtbot, window, "Later visit")
    assert (tab.shown.when, devices) == (last, ["auto", "auto", "cpu", "cpu"])


@pytest.mark.parametrize("spread", [True, False])
def test_every_point_answers_to_the_pointer_where_it_is_drawn(spread):
    layout = GridLayout(SCREENING_GRID, Eye.LEFT, QRectF(0, 0, 500, 500), spread)
    assert [layout.point_at(at) for at in layout.positions()] == list(range(28))


def test_a_synthesised_test_is_marked_and_set_beside_the_field(qtbot, window, library, tmp_path):
    patient, _ = file_series(library, range(6))
    open_patient(qtbot, window, patient.identity.patient_id)
    tab = open_tab(qtbot, window, "Screening")
    assert "no screening test" in tab.empty.heading.text()
    click(qtbot, window, tab.synthesise_button)
    assert (tab.shown.measured.distance, set(tab.shown.measured.slopes)) == (
        "same visit",
        {"md_slope", "vfi_slope"},
    )
    panels = [view.plot.panel for view in tab.estimates]
    assert [panel.estimated for panel in panels] == [False, True, True, True, False, False, False, True]
    assert all("SYNTHESISED" in panel.description for panel in panels[:4])
    click(qtbot, window, tab.explain.buttons[True])
    assert all(view.isVisible() and not view.grab().isNull() for view in tab.archetypes)
    table = open_tab(qtbot, window, "Examinations").table
    assert "Synthesised screening test" in [table.rows.index(row, 2).data() for row in range(7)]
    write_report(tmp_path / "r.pdf", report_scope(LoadedModels(library), library.chart(patient.key)))
    estimates, explanation = (page for page in pdf_pages(tmp_path / "r.pdf") if "SYNTHESISED" in page)
    assert "not a forecast" in estimates and "Archetypes" in explanation
    assert all(
        words in estimates
        for words in ("by count", "by network", where_loss_lies(tab.shown.screened.present))
    )
    assert "by the count" in tab.estimates[3].plot.text and "By the count" in explanation


def test_an_imported_test_outside_the_ages_keeps_its_answers_and_gets_no_estimate(qtbot, window, tmp_path):
    table = write_rows(tmp_path / "t.csv", [["child", "OD", 9, *ALL_SEEN, "2020-01-02"]], [*HEADER, "date"])
    dialog = drop(qtbot, window, table)
    click(qtbot, window, dialog.import_button)
    open_patient(qtbot, window, "child")
    answers, message, *others = open_tab(qtbot, window, "Screening").estimates
    assert "0 of 28 missed" in answers.accessibleName()
    assert "age of 9 is outside" in message.plot.text
    assert all(view.plot is None for view in others)


def test_the_librarys_cohort_takes_only_real_tests_near_a_field_as_real(library):
    patient, _ = file_series(library, range(3))
    chart = library.chart(patient.key)
    add_synthesised(library, chart, chart.fields[0])
    for field, days in zip(chart.fields[1:], (30, 150), strict=True):
        when = VisitTime(field.when.date + dt.timedelta(days))
        add_entered(library, chart, Eye.RIGHT, when, entered_test(np.ones(28, bool).tolist(), None))
    examples = screening_cohort(library, Pairing("screening")).examples
    assert [example.real is not None for example in examples] == [False, True, False]
