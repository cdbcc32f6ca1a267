"""A PDF is imported, viewed, and confirmed beside its page."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from tests import printouts as made
from tests.accessibility import faults
from tests.charts import ADA, file_exam, flat_test, import_files, on
from tests.printouts import field_page, field_values, wrapped, write_pdf
from tests.windows import click, drop, open_patient, open_tab, settle
from vfdesk.exams.identity import Eye, Eyes
from vfdesk.follow_up.clinic.structure import structure_over_time
from vfdesk.formats.detect import read_file
from vfdesk.importing.ui.printout_dialog import PrintoutDialog
from vfdesk.library.records import StoredPrintout
from vfdesk.pacs.reports.encapsulated_pdf import PdfObject, encapsulate
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.reports.research_folder import export_research_folder
from vfdesk.ui.patients.patient_view import PatientView


def chart_of(library):
    return library.chart(library.patients.with_id(ADA.patient_id).key)


def open_printout(qtbot, window):
    open_patient(qtbot, window, ADA.patient_id)
    tab = open_tab(qtbot, window, "Examinations")
    tab.table.selectRow([isinstance(each, StoredPrintout) for each in tab.table.rows.items].index(True))
    click(qtbot, window, tab.open_button)
    return tab.findChild(PrintoutDialog)


def confirm(qtbot, window, dialog):
    dialog.compared.setChecked(True)
    click(qtbot, window, dialog.save_button)
    assert dialog.problem.text() == ""


def test_an_import_files_the_pdf_and_none_of_its_values(vfdesk, tmp_path):
    field = write_pdf(tmp_path / "field.pdf", field_page(eye=Eye.LEFT))
    both = write_pdf(tmp_path / "oct.pdf", made.cirrus_rnfl_page())
    status, lines = vfdesk("import", field, both, wrapped(field))
    assert status == 0 and [line["status"] for line in lines] == ["added", "added", "duplicate"]
    assert "Its values wait until you confirm them" in lines[0]["note"]
    letter = write_pdf(tmp_path / "letter.pdf", [("Dear colleague", 40, 40)])
    assert "does not give the patient and date." in vfdesk("import", letter)[1][0]["error"]
    assert vfdesk("import", letter, "--patient", "A17", "--date", "2024-02-01")[0] == 0
    listed = [(line["kind"], line["eye"]) for line in vfdesk("list")[1]]
    assert listed == [("printout", "OS"), ("printout", "OU"), ("printout", None)]
    assert vfdesk("move", "--patient", "A17", "--date", "2024-02-01", "--to-eye", "OD")[1][0]["eye"] == "OD"
    assert vfdesk("check")[1][0]["ok"]
    for command in (["summary"], ["report", "--out", tmp_path / "r.pdf"]):
        assert "did not expect" not in str(vfdesk(*command, "--patient", "A17"))


def test_a_page_of_another_patient_is_not_filed_unasked(library, tmp_path):
    library.patients.add(replace(ADA, patient_id="B2"))
    [verdict] = import_files(library, write_pdf(tmp_path / "a.pdf", field_page()), patient_id="B2")
    assert verdict.message == "The file is of patient A17, not B2." and not library.examinations.filings()


def test_a_field_is_corrected_and_confirmed_in_place_of_its_summary(qtbot, window, library, tmp_path):
    thresholds, total = field_values()
    misread = thresholds + 10 * (np.arange(54) == 3)  # the first point that a left eye's page prints
    pdf = write_pdf(tmp_path / "a.pdf", [], field_page(eye=Eye.LEFT, values=(misread, total)))
    path = wrapped(pdf, made.PRIVATE_BLOCK, Laterality="L")
    click(qtbot, window, drop(qtbot, window, path).import_button)
    [summary] = chart_of(library).fields
    assert summary.test.field is None
    dialog = open_printout(qtbot, window)
    assert dialog.pages.number == 2 and dialog.pages.view.has_picture() and faults(dialog) == []
    assert dialog.doubts.text() == "Thresholds that do not fit their total deviation: 1."
    click(qtbot, window, dialog.save_button)
    assert "not confirmed" in dialog.problem.text()
    dialog.compared.setChecked(True)
    grid = dialog.form.grids[0]
    qtbot.keyClicks(grid, f"{thresholds[3]:.0f}")
    assert dialog.doubts.text() == "" and not dialog.compared.isChecked()
    confirm(qtbot, window, dialog)
    [field] = chart_of(library).fields
    assert (field.eye, field.when, field.source.place) == (Eye.LEFT, on("2024-01-15"), "page 2")
    assert np.array_equal(field.test.field.db, np.maximum(thresholds, 0)) and field.test.field.not_seen[0]
    figures = field.test.device_figures
    assert np.array_equal(figures.total_deviation_db, total, equal_nan=True)
    assert (figures.mean_deviation_db, figures.mean_deviation_level, figures.vfi_percent) == (-4.61, 0.5, 88)
    assert field.test.reliability.fixation_losses == 1 / 14 and dialog.form.fixation_losses.text() == "1/14"
    assert field.test.age_years == pytest.approx(63.8, abs=0.1)
    assert [verdict.status for verdict in import_files(library, path)] == ["duplicate"] * 2
    folder, _ = export_research_folder(library, chart_of(library), tmp_path / "research", with_images=True)
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert not any(mark in path.read_bytes() for path in files for mark in (b"%PDF", b"ller")) and files


def test_a_test_with_points_and_its_summary_are_one_in_any_order(library, public_data, tmp_path):
    full = public_data / "formats" / "zeiss-forum" / "f1_24-2.dcm"
    [reading] = read_file(full)
    figures, date = reading.content.device_figures, f"{reading.when.date:%Y%m%d}"
    block = made.PRIVATE_BLOCK | {0x16: ("DS", f"{figures.mean_deviation_db:.2f}"), 0x32: ("DA", date)}
    tags = {"PatientID": reading.identity.patient_id, "PatientName": "", "PatientBirthDate": ""}
    block[0x18], tags["Laterality"] = ("DS", f"{figures.psd_db:.2f}"), reading.eye.name[0]
    brief = wrapped(write_pdf(tmp_path / "a.pdf", []), block, **tags)
    import_files(library, brief, full)
    assert [verdict.status for verdict in import_files(library, brief)] == ["duplicate"] * 2
    [field] = library.chart(library.patients.with_id(reading.identity.patient_id).key).fields
    assert field.test.field is not None


def test_oct_figures_are_confirmed_and_followed(qtbot, window, library, tmp_path):
    pages = made.cirrus_gcipl_page("1/16/2023"), made.cirrus_gcipl_page(), made.cirrus_rnfl_page()
    import_files(library, write_pdf(tmp_path / "a.pdf", *pages))
    dialog = open_printout(qtbot, window)
    assert faults(dialog) == []
    for _ in range(6):  # each one leads to the next
        confirm(qtbot, window, dialog)
    assert dialog.pages.number == 3
    dialog.reject()
    chart = chart_of(library)
    assert {each.eye: each.rnfl.values_um for each in chart.rnfl} == made.RNFL_UM
    assert {each.eye: each.gcipl.values_um for each in chart.stated_gcipl} == made.GCIPL_UM
    window.session.select(Eye.LEFT)
    track = open_tab(qtbot, window, "Structure").charts.chart.tracks[-1]
    readings = [(str(each.when), each.value) for each in track.readings]
    assert (track.name, readings) == ("Reported GCIPL", [("2023-01-16", 68), ("2024-01-15", 68)])
    assert any("inferotemporal 54" in line.text for line in structure_over_time(library, chart, Eye.LEFT)[1])


def test_a_scanned_pdf_is_viewed_and_typed_from(qtbot, window, library, tmp_path):
    import_files(library, write_pdf(tmp_path / "a.pdf", [], []), patient_id="A17", when=on("2024-01-15"))
    assert chart_of(library).printouts[0].eye is Eyes.UNSTATED
    dialog = open_printout(qtbot, window)
    assert "probably scanned" in dialog.notes.text() and not dialog.save_button.isVisible()
    click(qtbot, window, dialog.pages.next)
    click(qtbot, window, dialog.pages.zoom_in)
    assert dialog.pages.view.panel.title == "Page 2 of 2" and dialog.pages.view.zoom == pytest.approx(1.5)
    dialog.what.setCurrentText("Type a Humphrey field")
    click(qtbot, window, dialog.save_button)
    assert "need their date and eye" in dialog.problem.text()
    dialog.form.eye.buttons[Eye.RIGHT].click()
    for _ in range(54):
        qtbot.keyClicks(dialog.form.grids[0], "27")
        qtbot.keyClick(dialog.form.grids[0], Qt.Key.Key_Space)
    dialog.form.md.setText("-21.5")
    assert "do not fit an MD" in dialog.doubts.text()
    dialog.form.md.setText("-2.15 dB P < 5%")
    confirm(qtbot, window, dialog)
    [field] = chart_of(library).fields
    assert set(field.test.field.db) == {27} and field.test.device_figures.mean_deviation_level == 5


def test_every_tab_bears_a_chart_of_printouts_alone(qtbot, window, library, tmp_path):
    import_files(library, write_pdf(tmp_path / "a.pdf", made.spectralis_page()))
    open_patient(qtbot, window, ADA.patient_id)
    tabs = window.findChild(PatientView).tabs
    assert [tabs.tabText(i) for i in range(tabs.count()) if tabs.isTabVisible(i)] == ["Examinations"]
    problems = []
    window.session.noticed.connect(problems.append)
    for place in range(tabs.count()):  # as the View menu does
        tabs.setCurrentIndex(place)
        settle(qtbot, window)
    assert problems == []


def test_our_own_report_gives_no_values(vfdesk, qtbot, window, library, tmp_path):
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test(grid=GRID_24_2, age_years=63))
    assert vfdesk("report", "--patient", "A17", "--out", tmp_path / "r.pdf")[0] == 0
    sent = PdfObject(patient, (tmp_path / "r.pdf").read_bytes(), dt.datetime.now().astimezone())
    encapsulate(sent).save_as(tmp_path / "r.dcm", enforce_file_format=True)
    for name in ("r.pdf", "r.dcm"):
        [record] = vfdesk("read", tmp_path / name)[1]
        assert (record["title"], record["proposals"]) == ("vfdesk report", [])
    import_files(library, tmp_path / "r.dcm")
    assert chart_of(library).visits() == [on("2024-01-15")]
    dialog = open_printout(qtbot, window)
    assert dialog.pages.view.has_picture() and dialog.what.count() == 0 and not dialog.save_button.isVisible()
