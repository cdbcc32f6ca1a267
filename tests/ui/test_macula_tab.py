import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF, Qt

from tests.maculae import map_file, run
from tests.pdfs import pdf_pages
from tests.windows import choose, click, open_patient, open_tab, settle
from vfdesk.exams.identity import Eye
from vfdesk.exams.macula.macula import Origin
from vfdesk.perimetry.macula.points import MACULAR_GRID
from vfdesk.ui.macula.clusters_page import ClustersPage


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
