import csv
import json
import os
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF, Qt

from tests.maculae import map_file, run
from tests.pdfs import pdf_pages
from tests.ui.test_models_workspace import open_models
from tests.windows import choose, click, open_patient, open_tab, open_workspace, settle
from vfdesk.clinic.serving import serving_in
from vfdesk.exams.identity import Eye
from vfdesk.modelling.bundle import clinic_models_folder
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.subjects.macula.results.measurement import Origin
from vfdesk.subjects.macula.training.simulator import write_macular_cohort
from vfdesk.subjects.macula.ui.tab import ClustersPage


def open_page(qtbot, window):
    return open_tab(qtbot, window, "Macula").findChild(ClustersPage)


@pytest.fixture
def page(qtbot, window, tmp_path):
    """On a real patient's left eye."""
    run("import", map_file(tmp_path, eye="OS", id="007", date="2024-05-06", birth_date="1960-01-01"))
    open_patient(qtbot, window, "007")
    return open_page(qtbot, window)


def drag(qtbot, page, from_mm, to_mm):
    start, end = (page.map.map.at(QRectF(page.map.rect()), mm).toPoint() for mm in (from_mm, to_mm))
    qtbot.mousePress(page.map, Qt.LeftButton, pos=start)
    qtbot.mouseMove(page.map, end)
    qtbot.mouseRelease(page.map, Qt.LeftButton, pos=end)
    settle(qtbot, page.window())


def test_a_real_eye_without_norms_shows_its_thickness_and_no_flags(qtbot, window, page):
    assert not page.predicted.plot.panel.estimated and "no norms" in page.facts.plot.text
    assert "ASSUMED" in page.facts.plot.text and "no reliable Humphrey" in page.measured.plot.text
    # A left eye's lower temporal retina is at the bottom right of its image, and its field at the top right.
    index = page.map.map.point_at(rect := QRectF(page.map.rect()), page.map.map.at(rect, 5.2 + 5.2j))
    on_field = page.predicted.plot.layout(QRectF(0, 0, 300, 300)).positions()[index] - QPointF(150, 150)
    assert page.visit.findings.um[index] == pytest.approx(50, abs=1) and on_field.x() > 0 > on_field.y()
    window.session.select(Eye.RIGHT)
    assert page.empty.isVisible()


def test_the_fovea_and_the_disc_are_moved_kept_and_found_again(qtbot, window, library, page):
    found = page.visit.findings.landmarks
    drag(qtbot, page, found.disc_mm, found.disc_mm - 0.5j)
    assert page.visit.findings.landmarks.tilt_deg == pytest.approx(13.2, abs=0.5)
    qtbot.keyClick(page.map, Qt.Key_Space)
    qtbot.keyClick(page.map, Qt.Key_Up, Qt.ShiftModifier)
    qtbot.keyClick(page.map, Qt.Key_Right)
    qtbot.waitUntil(lambda: page.visit.findings.landmarks.fovea_origin is Origin.PLACED, timeout=60_000)
    [stored] = library.chart(window.session.patient_key).scans
    assert complex(*stored.landmarks["fovea_mm"]) == pytest.approx(found.fovea_mm + 0.02 - 0.2j, abs=1e-3)

    moved = page.visit.findings.landmarks
    drag(qtbot, page, moved.disc_mm, 6.5 + 3j)  # to the temporal side
    assert page.map.landmarks == moved == page.visit.findings.landmarks
    click(qtbot, window, page.reset)
    assert page.visit.findings.landmarks == found and not page.reset.isEnabled()


def test_the_simulated_patient_agrees_with_its_fields_on_screen_and_on_paper(qtbot, window, tmp_path):
    choose(qtbot, window, "Open the simulated macula")
    page = open_page(qtbot, window)
    for eye, lost_side in ((Eye.RIGHT, 1), (Eye.LEFT, -1)):
        window.session.select(eye)
        settle(qtbot, window)
        thin, defective = page.visit.findings.prediction.flags == 1, page.visit.measured.defects == 1
        assert set(np.sign(MACULAR_GRID.xy_deg[thin | defective, 1])) == {lost_side}
        assert page.predicted.plot.panel.estimated and "SIMULATED" in page.predicted.plot.panel.subtitle
        assert "Two contiguous points agree" in page.facts.plot.text
    assert run("report", "--patient", "SIMULATED-MACULA", "--out", tmp_path / "report.pdf")[0] == 0
    sheets = [text for text in pdf_pages(tmp_path / "report.pdf") if "macular ganglion cells" in text]
    assert len(sheets) == 2 and all("Predicted defects" in text and "SIMULATED" in text for text in sheets)


def test_the_reports_table_has_each_point_as_the_patient_sees_it(tmp_path, qapp):
    run("import", map_file(tmp_path, eye="OS", id="007", date="2024-05-06", side_mm=5))
    assert run("report", "--patient", "007", "--out", tmp_path / "r.csv")[0] == 0
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines()))
    um = {(int(row["x_deg"]), int(row["y_deg"])): row["gcipl_um"] for row in rows}
    assert len(rows) == 80 and {(row["source"], row["gcipl_flag"]) for row in rows} == {("macula", "")}
    assert (um[3, 3], um[-3, 3], um[9, 9]) == ("50", "90", "") and "no norms" in rows[0]["note"]


@pytest.fixture
def clinic_table(tmp_path):
    """Simulated maps and fields without their marks, which pass as a clinic's own."""
    cohort = write_macular_cohort(tmp_path / "cohort", 40, 2, seed=7)["cohort"]
    for path in (cohort, *cohort.parent.glob("maps/*")):
        text = path.read_text().replace("simulated,", "note," if path == cohort else "name,")
        path.unlink()
        path.with_name(path.name.replace("SIMULATED", "P")).write_text(
            text.replace("SIMULATED", "P").replace("vfdesk simulator", "Ours")
        )
    return cohort


def test_a_clinic_builds_norms_from_its_library_chooses_among_them_and_its_eyes_get_flags(
    qtbot, window, library, clinic_table, tmp_path, monkeypatch
):
    assert run("import", clinic_table)[0] == 0
    eye = next(clinic_table.parent.glob("maps/*00004*"))
    assert "no norms" in run("macula", eye, "--age", 60)[1][0]["note"]

    (tmp_path / "torch.py").write_text("raise SystemExit('norms must need no torch')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    view, stages = open_models(qtbot, window, 2).training, set()
    view.process.advanced.connect(lambda step: stages.add(step.stage))
    view.form.name.setText("ours")
    view.form.task.setCurrentText("gcipl")
    with qtbot.waitSignal(view.process.ended, timeout=180_000):
        click(qtbot, window, view.start)
    assert "ours is ready" in view.status.text() and "Reading the cohort" in stages
    card = json.loads((clinic_models_folder() / "ours" / "card.json").read_text("utf-8"))
    assert card["evidence"] == "clinical" and card["metrics"]["eyes_with_fields"] == 10
    assert "P-M7" not in json.dumps(card).upper()
    assert "no norms" in run("macula", eye, "--age", 60)[1][0]["note"]
    assert run("adopt", "ours")[0] == 0
    _, [record, unstated] = run("macula", eye, map_file(tmp_path), "--age", 60)
    assert record["norms"] == "ours" and all(point["flag"] in (0, 1, 5) for point in record["points"])
    assert "add the line device,Ours" in unstated["note"] and unstated["points"][0]["flag"] is None

    for name, device in (("later", "Ours"), ("theirs", "Topcon"), ("damaged", None)):
        folder = shutil.copytree(clinic_models_folder() / "ours", clinic_models_folder() / name)
        own = card | {"name": name, "input_categories": {"oct_device": [device]}}
        (folder / "card.json").write_text(json.dumps(own))
    open_patient(qtbot, window, "P-M7-00004")
    open_workspace(qtbot, window, "Patients")
    page = open_page(qtbot, window)
    for adopted, used in (("ours", "ours"), ("later", "later"), ("theirs", "later")):
        assert run("adopt", adopted)[0] == 0
        window.session.reload()
        settle(qtbot, window)
        assert page.visit.findings.prediction.norms.name == used

    shutil.rmtree(clinic_models_folder() / "damaged")
    lines = clinic_table.read_text().splitlines()
    (few := clinic_table.with_name("few.csv")).write_text("\n".join(lines[:15]))
    models = open_models(qtbot, window, 1, "ours")
    models.evaluation.cohort.use_table(few)
    click(qtbot, window, models.evaluation.start)
    assert "ours against later" in models.evaluation.verdict.text()
    click(qtbot, window, models.evaluation.adopt)
    assert "adopted · clinical · serves" in models.list.currentItem().text()
    open_workspace(qtbot, window, "Patients")
    assert open_page(qtbot, window).visit.findings.prediction.norms.name == "ours"
    click(qtbot, window, open_models(qtbot, window, 1, "ours").undo)
    assert [each.name for each in serving_in(library).adopted] == ["theirs"]
