import csv
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt

from tests.charts import grape_patient
from tests.pdfs import pdf_pages
from tests.windows import click, drop, open_tab, save_as, settle
from vfdesk import RESEARCH_NOTICE
from vfdesk.exams.identity import Eye
from vfdesk.subjects.photo.training.grape import write_tables


def test_grape_files_become_both_eyes_fields_and_a_report(qtbot, window, public_data, tmp_path):
    grape = public_data / "grape"
    write_tables(grape, tmp_path)
    dialog = drop(qtbot, window, tmp_path / "fields.csv")
    qtbot.keyClicks(dialog.filter, "GRAPE-100")
    click(qtbot, window, dialog.only_button)
    click(qtbot, window, dialog.import_button)
    assert [patient.title for patient in window.patients.list.rows.items] == ["GRAPE-100"]

    dialog = drop(qtbot, window, grape / "photos" / "100_OD_2.jpg", grape / "photos" / "100_OS_2.jpg")
    assert not dialog.import_button.isEnabled()
    click(qtbot, window, dialog.panel.patient_button)  # the open one
    click(qtbot, window, dialog.panel.suggestions_button)  # each eye by its look
    qtbot.keyClicks(dialog.panel.visit, "year 0.46")
    settle(qtbot, window)
    click(qtbot, window, dialog.import_button)

    with (grape / "visits.csv").open() as file:
        visits = {row["photo"]: row for row in csv.DictReader(file)}
    tab = open_tab(qtbot, window, "Fields")
    for eye, row in tab.rows.items():
        assert row.isVisible()
        assert row.visit.photograph.source.name == f"100_{eye.value}_2.jpg"
        measured_db = [max(0, float(visits[row.visit.photograph.source.name][f"p{i}"])) for i in range(1, 60)]
        assert row.visit.field.test.field.db.tolist() == measured_db
        error_db = np.abs(row.result.estimate.field.db - measured_db).mean()
        assert error_db < 7
        # Deviations are subtracted, as the estimate's decibels are those of another age.
        gaps_db = row.result.analysed.analysis.td_db - row.result.compared.test.analysis.td_db
        shown_db = float(re.search(r"mean absolute ([\d.]+)", row.comparison.accessibleName())[1])
        assert shown_db == pytest.approx(np.abs(gaps_db).mean(), abs=0.15)
        assert "same day" in row.comparison.accessibleName()
        assert row.estimate.plot.panel.estimated and not row.measured.plot.panel.estimated
        assert (row.photo.box.centre_x > 0.5) == (eye is Eye.RIGHT)

    save_as(qtbot, window, "Save PDF report…", tmp_path / "report.pdf")
    pages = pdf_pages(tmp_path / "report.pdf")
    [page] = pages
    for eye, row in tab.rows.items():
        assert eye.label in page
        assert all(view.plot.panel.captions[0] in page for view in (row.measured, row.estimate))
    assert "".join(pages).count(RESEARCH_NOTICE) == 1
    assert window.session.library.audit.entries()[0].action == "exported"
    assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint()
    assert window.size().toTuple() == (1366, 730)

    qtbot.keyClick(window.patients.view.timeline, Qt.Key_End)
    settle(qtbot, window)
    assert "Tested 19 months after the photo" in tab.rows[Eye.LEFT].comparison.accessibleName()


def test_the_window_never_imports_torch(library, public_data):
    patient = grape_patient(library, public_data, [Eye.LEFT])
    script = f"""
import importlib, sys
from PySide6.QtWidgets import QApplication
from vfdesk.ui.idle_imports import window_modules
from vfdesk.library.library import Library
from vfdesk.ui.main_window import MainWindow

application = QApplication([])
window = MainWindow(Library())
window.show()
window.session.open_patient({patient.key})
for switcher in (window.patients.view.tabs, window.switcher):
    for place in range(switcher.count()):
        switcher.setCurrentIndex(place)
        while window.session.tasks.running:
            application.processEvents()
            application.thread().msleep(5)
for name in window_modules():  # as the idle window does
    importlib.import_module(name)
window.close()
print("torch" in sys.modules)
"""
    without_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=without_gpu)
    assert run.stdout.strip() == "False", run.stderr
    assert library.estimates.of(library.chart(patient.key).photographs[0].key)
