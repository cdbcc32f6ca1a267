import pytest
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent

from tests.charts import ADA, file_exam, flat_test, import_files, on
from tests.pdfs import pdf_pages
from tests.scans import noise, picture_file, ring, vol_file, volume
from tests.windows import choose, click, drop, open_patient, open_tab, settle
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import ring_rnfl
from vfdesk.paper import oct_panels
from vfdesk.paper.scope import report_scope
from vfdesk.reports.patient_report import write_report

ROOM = QRectF(0, 0, 800, 400)


def hover(view, at):
    view.mouseMoveEvent(QMouseEvent(QMouseEvent.MouseMove, at, at, Qt.NoButton, Qt.NoButton, Qt.NoModifier))


def oct_tab(qtbot, window):
    open_patient(qtbot, window, "A17")
    return open_tab(qtbot, window, "OCT")


@pytest.mark.parametrize("eye", Eye)
def test_sectors_lie_where_the_ring_passes_on_the_infrared_image(eye):
    scan = ring(eye)
    path = oct_panels.infrared_plot(scan, eye, 0).paths(ROOM)[0]
    _, sectors = oct_panels.profile_plots(ring_rnfl(scan), eye)
    upper_temporal = sectors.centre_of(ROOM, "TS") - ROOM.center()
    assert (upper_temporal.x() < 0) == (eye is Eye.RIGHT) and upper_temporal.y() < 0
    assert ((path[13] - path.mean(axis=0)) * (upper_temporal.x(), upper_temporal.y()) > 0).all()
    assert sectors.mark_at(ROOM, sectors.centre_of(ROOM, "TS")).arc == (45, 85)


@pytest.mark.parametrize(("stretch", "words"), [(1, "True scale"), (4, "Not to scale")])
def test_a_bscan_is_at_true_scale_unless_it_says_otherwise(stretch, words):
    plot = oct_panels.bscan_plot(volume(), Eye.RIGHT, 0, stretch)
    whole, _ = plot.areas(ROOM)
    assert whole.height() / whole.width() == pytest.approx(stretch * (64 * 0.004) / (40 * 0.15))
    assert plot.panel.subtitle.startswith(words)


def test_a_dropped_ring_is_shown_and_hover_is_linked(qtbot, window, tmp_path):
    dialog = drop(qtbot, window, vol_file(tmp_path / "a.vol", ring(Eye.LEFT), Eye.LEFT))
    click(qtbot, window, dialog.import_button)
    viewer = oct_tab(qtbot, window).viewer
    assert viewer.quadrants.accessibleDescription() == (
        "mean 100 µm, temporal 60 µm, superior 120 µm, nasal 80 µm, inferior 140 µm"
    )
    others = (viewer.bscan, viewer.profile, viewer.quadrants, viewer.sectors)
    before = [view.grab().toImage() for view in others]
    hover(viewer.infrared, QPointF(*viewer.infrared.plot.paths(QRectF(viewer.infrared.rect()))[0, 54]))
    assert viewer.readout.text().endswith("RNFL 140 µm")
    assert all(view.grab().toImage() != image for view, image in zip(others, before, strict=True))
    assert open_tab(qtbot, window, "Examinations").table.rows.index(0, 2).data() == "Ring scan"


def test_keys_step_through_a_volume_and_the_list_changes_visit(qtbot, window, library, tmp_path):
    import_files(
        library,
        vol_file(tmp_path / "a.vol", volume()),
        vol_file(tmp_path / "b.vol", ring(), date="2023-01-15"),
    )
    tab = oct_tab(qtbot, window)
    assert not tab.viewer.quadrants.isVisible()
    for key in (Qt.Key_Up, Qt.Key_Right):
        qtbot.keyClick(tab.viewer, key)
    assert (tab.viewer.bscan.plot.panel.title, tab.viewer.readout.text()) == ("B-scan 4 of 5", "GCIPL 80 µm")
    qtbot.keyClick(tab.chooser, Qt.Key_Down)
    settle(qtbot, window)
    assert window.session.when == on("2023-01-15") and tab.viewer.bscan.plot.panel.title == "Ring scan"


def test_typed_rnfl_is_checked_and_keeps_its_device(qtbot, window, library):
    file_exam(library, library.patients.add(ADA), flat_test())
    tab = oct_tab(qtbot, window)
    assert tab.empty.isVisible()
    dialog = choose(qtbot, window, "Type RNFL values…")
    dialog.visit.setText("2024-02-01")
    dialog.eye.buttons[Eye.LEFT].click()
    dialog.device.setCurrentText("Zeiss Cirrus")
    for name, text in {
        "mean": "100",
        "superior": "12",
        "nasal": "80",
        "inferior": "140",
        "temporal": "60",
    }.items():
        dialog.values[name].setText(text)
    click(qtbot, window, dialog.save_button)
    assert "not its quadrants' mean, 73 µm" in dialog.problem.text()
    dialog.values["superior"].setText("120")
    click(qtbot, window, dialog.save_button)
    assert tab.viewer.quadrants.plot.eye is Eye.LEFT and not tab.viewer.bscan.isVisible()
    assert "Zeiss Cirrus" in tab.viewer.facts.accessibleDescription()


def test_two_pictures_become_a_scan_without_a_scale(qtbot, window, library, tmp_path):
    library.patients.add(ADA)
    tab = oct_tab(qtbot, window)
    dialog = choose(qtbot, window, "Pair two OCT images…")
    dialog.visit.setText("2024-02-01")
    dialog.infrared.choose(picture_file(tmp_path / "ir.png", noise(80, 80)))
    click(qtbot, window, dialog.save_button)
    assert "both images" in dialog.problem.text()
    dialog.bscan.choose(picture_file(tmp_path / "b.png", noise(40, 90)))
    settle(qtbot, window)
    click(qtbot, window, dialog.save_button)
    assert tab.viewer.scan.bscans.shape == (1, 40, 90)
    assert tab.viewer.bscan.plot.panel.subtitle == "Scale not known"


def test_the_report_has_the_values_even_if_the_file_is_lost(qapp, library, tmp_path):
    import_files(library, vol_file(tmp_path / "a.vol", ring(simulated=True)))
    chart = library.chart(library.patients.with_id("A17").key)

    def page():
        write_report(tmp_path / "a.pdf", report_scope(LoadedModels(library), chart))
        [text] = [text for text in pdf_pages(tmp_path / "a.pdf") if "OD (right eye): OCT, 2024-01-15" in text]
        assert "SIMULATED, not a patient" in text and "mean 100 T 60 S 120 N 80 I 140" in text
        return text

    assert "True scale" in page()
    library.originals.path(chart.scans[0].source.original).unlink()
    assert "missing or has been changed" in page()
