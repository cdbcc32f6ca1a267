import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QImage
from PySide6.QtWidgets import QApplication

from tests.charts import ADA, file_exam, flat_estimate, flat_test, import_files, on
from tests.rounds import start_round
from tests.windows import choose, click, drop, open_patient, open_tab, settle
from vfdesk.exams.identity import Eye
from vfdesk.grading.reports.package_file import write_package
from vfdesk.plots.fields import FieldStyle, estimate_plot
from vfdesk.plots.palette import PRINT
from vfdesk.plots.photograph import box_rect


@pytest.fixture
def clipboard(qapp):
    qapp.clipboard().clear()
    yield qapp.clipboard()
    qapp.clipboard().clear()


def pixels_of(image, colour):
    image = image.convertToFormat(QImage.Format_RGB32)
    return int((np.frombuffer(image.constBits(), np.uint32) == colour.rgb()).sum())


def test_two_visits_zoom_together_on_their_own_discs(qtbot, window, library, public_data):
    patient = library.patients.add(ADA)
    for number, day in ((1, "2022-01-10"), (5, "2024-01-15")):
        photo = public_data / "grape" / "photos" / f"100_OD_{number}.jpg"
        import_files(library, photo, patient_id="A17", eye=Eye.RIGHT, when=on(day))
        file_exam(library, patient, flat_test(30 - number), day)
    open_tab(qtbot, window, "Compare")
    open_patient(qtbot, window, "A17")
    tab = open_tab(qtbot, window, "Compare")
    left, right = tab.left.photo, tab.right.photo
    assert "2022-01-10. Mean defect −1.76" in tab.left.measured.accessibleName()
    assert "2024-01-15. Mean defect 2.12" in tab.right.measured.accessibleName()
    assert tab.left.estimate.plot.panel.estimated and "2022-01-10" in tab.left.inputs.text()

    def apart_px():
        one, other = (box_rect(photo.box, photo.image_rect()).center() for photo in (left, right))
        return (one - other).manhattanLength()

    whole, unaligned_px = left.image_rect().width(), apart_px()
    click(qtbot, window, tab.zoom)
    qtbot.keyClick(left, "+")
    assert right.image_rect().width() > 3 * whole and apart_px() < 1 < unaligned_px
    box = left.box
    qtbot.keyClick(left, Qt.Key_Left, Qt.ShiftModifier)  # pans, and corrects no box here
    assert apart_px() < 1 and left.box == box
    tab.linked.setChecked(False)
    qtbot.keyClick(left, Qt.Key_Up)
    assert apart_px() > 20

    window.session.select(Eye.LEFT)
    assert tab.empty.isVisible() and not left.isVisible()


def test_a_copied_estimate_keeps_its_marking_and_every_copy_is_audited(qtbot, window, library, clipboard):
    file_exam(library, library.patients.add(ADA), flat_test())
    open_patient(qtbot, window, "A17")
    row = open_tab(qtbot, window, "Fields").rows[Eye.RIGHT]
    row.estimate.set_plot(estimate_plot(flat_estimate(), Eye.RIGHT, FieldStyle.NUMBERS))
    row.estimate.setFocus()
    qtbot.keyClick(row.estimate, Qt.Key_C, Qt.ControlModifier)
    settle(qtbot, window)
    assert pixels_of(clipboard.image(), PRINT.estimate) > 5000

    QApplication.sendEvent(row.measured, QContextMenuEvent(QContextMenuEvent.Keyboard, QPoint(), QPoint()))
    menu = QApplication.activePopupWidget()
    menu.actions()[0].trigger()
    menu.close()
    settle(qtbot, window)
    assert clipboard.image().size() == row.measured.size() * 3
    assert pixels_of(clipboard.image(), PRINT.estimate) == 0
    assert [entry.detail for entry in library.audit.entries()[:2]] == ["copied a plot"] * 2


def test_a_copy_says_that_its_patient_is_simulated(qtbot, window, library):
    file_exam(library, library.patients.add(ADA, simulated=True), flat_test())
    open_patient(qtbot, window, "A17")
    view = open_tab(qtbot, window, "Fields").rows[Eye.RIGHT].measured
    picture = view.picture()
    assert pixels_of(picture.copy(0, 3 * view.height(), picture.width(), 40), PRINT.warning) > 200


def test_a_dropped_package_opens_for_grading_and_nothing_is_copied(
    qtbot, window, library, tmp_path, clipboard
):
    write_package(library, start_round(library).seats[0], tmp_path / "mine.vfround")
    assert drop(qtbot, window, tmp_path / "mine.vfround") is None
    sitting = window.workspaces.currentWidget().sitting
    assert sitting.isVisible() and window.switcher.currentIndex() == 1
    choose(qtbot, window, "Copy plot")
    QApplication.sendEvent(sitting.canvas, QContextMenuEvent(QContextMenuEvent.Mouse, QPoint(), QPoint()))
    assert QApplication.activePopupWidget() is None and clipboard.image().isNull()
