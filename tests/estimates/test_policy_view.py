import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication, QLineEdit

from tests.charts import ADA, file_exam, flat_test, grape_patient, on
from tests.pdfs import pdf_pages
from tests.scans import ring, vol_file
from tests.windows import choose, click, open_patient, open_tab, save_as, settle
from vfdesk.clinic.cohorts import library_cohort
from vfdesk.clinic.oct.stored import kept_scan
from vfdesk.clinic.pairing import Pairing
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.paper.scope import report_scope
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.perimetry.nerve_fibres import disc_angles_deg
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.reports.patient_report import write_report


def rnfl(inferior_um):
    return Rnfl((260 + inferior_um) / 4, 70, 120, 70, inferior_um, RnflOrigin.PRINTOUT)


def test_the_simulated_patient_shows_the_whole_ring_scan_path(qtbot, window, library, tmp_path):
    click(qtbot, window, window.patients.example_buttons[1])
    assert "SIMULATED" in window.patients.view.badge.text()
    assert "SIMULATED" in open_tab(qtbot, window, "Fields").rows[Eye.LEFT].estimate.accessibleName()
    window.session.select(Eye.LEFT)
    view = open_tab(qtbot, window, "Explain").policy
    titles = [each.plot.panel.title for each in view.fields[:5]]
    assert titles == [
        "Infrared disc alone",
        "Policy's choice",
        "B-scan alone",
        "Measured field",
        "Fused, soft",
    ]

    view.page.buttons[1].click()
    window.session.tasks.running[0].cancel()
    settle(qtbot, window)
    assert view.occlusions is None and view.page.value() == 0
    click(qtbot, window, view.page.buttons[1])
    away_deg = np.abs((view.occlusions.peaks_deg - disc_angles_deg(GRID_24_2) + 180) % 360 - 180)
    assert np.nanmedian(away_deg) < 45
    window.session.hover(FieldPoint(Eye.LEFT, GRID_24_2, 24))
    view.step()  # over the blind spot
    assert window.session.hovered.index == 26 and "(−21°, +3°)" in view.maps[2].accessibleName()

    click(qtbot, window, view.export)
    dialog = QApplication.activeModalWidget()
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "maps.gif"))
    dialog.accept()
    settle(qtbot, window)
    assert Image.open(tmp_path / "maps.gif").n_frames == 52

    write_report(
        tmp_path / "report.pdf",
        report_scope(window.session.models, window.session.chart),
    )
    pages = pdf_pages(tmp_path / "report.pdf")
    assert all("SIMULATED, not a patient" in page for page in pages)
    for title in (
        "Policy's choice",
        "of the infrared disc",
        "occlusion of the B-scan",
        "Bundle trajectories",
    ):
        assert sum(title in page for page in pages) == 2
    save_as(qtbot, window, "Export the report's values…", tmp_path / "values.csv")
    assert set(pd.read_csv(tmp_path / "values.csv").simulated) == {"yes"}

    choose(qtbot, window, "Open the simulated patient")
    assert len(library.patients.search()) == 1
    for kind in ("ring-policy", "rnfl"):
        with pytest.raises(RefusalError):
            library_cohort(library, Pairing(kind))


def test_a_photograph_is_joined_by_the_rnfl_known_by_then(qtbot, window, library, public_data):
    patient = grape_patient(library, public_data, [Eye.RIGHT])
    file_exam(library, patient, flat_test())
    for when, inferior_um in (("2021-01-15", 120), ("2023-01-15", 90), ("2024-09-15", 50)):
        file_exam(library, patient, rnfl(inferior_um), when)
    open_patient(qtbot, window, ADA.patient_id)
    row = open_tab(qtbot, window, "Fields").rows[Eye.RIGHT]
    assert row.result.estimate.model.name == "rnfl" and row.result.rnfl.rnfl.inferior_um == 50

    window.session.select(when=on("2024-01-15"))
    settle(qtbot, window)
    [kept] = library.estimates.of(row.visit.photograph.key)
    assert (kept.estimate.model.name, kept.rnfl.inferior_um) == ("policy", 90)
    assert np.array_equal(kept.estimate.choice, row.result.fusion.choice)
    assert (
        "RNFL of 2023-01-15" in row.details.about["Inputs used"]
        and "1.0 years old" in row.details.about["Notes"]
    )
    [example] = library_cohort(library, Pairing("policy")).examples
    assert (example.dated.rnfl.inferior_um, round(example.dated.years_old)) == (90, 1)


def test_a_real_patients_scan_never_meets_the_simulated_model(qtbot, window, library, tmp_path):
    patient, scan = library.patients.add(ADA), ring(layers_px={})
    vol_file(tmp_path / "real.vol", scan)
    visit = (patient.key, Eye.RIGHT, on("2024-01-15"))
    library.examinations.add([kept_scan(library, visit, scan, tmp_path / "real.vol", {})])
    file_exam(library, patient, flat_test())
    open_patient(qtbot, window, ADA.patient_id)
    assert "refuses a real patient" in open_tab(qtbot, window, "Fields").rows[Eye.RIGHT].refusal
    assert "refuses a real patient" in open_tab(qtbot, window, "Explain").policy.message.text.text()
    [example] = library_cohort(library, Pairing("ring-policy")).examples
    assert np.array_equal(example.scan().bscans, scan.bscans)
