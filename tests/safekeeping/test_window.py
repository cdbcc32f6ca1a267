import threading

from PySide6.QtWidgets import QApplication, QLineEdit

from tests.charts import ADA, file_exam, flat_test
from tests.full_library import MARKED
from tests.windows import choose, click, open_move_dialog, open_patient, save_as, settle, type_passphrase
from vfdesk.exams.identity import Eye
from vfdesk.library.library import Library
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.safekeeping.clinic.backups import back_up
from vfdesk.safekeeping.clinic.checking import CheckOutcome
from vfdesk.safekeeping.ui.work_dialog import WorkDialog

RESTORE = "Restore a backup or a patient…"
WORDS = "lantern optic harbour nine"


def closed(text):
    dialog = QApplication.activeModalWidget()
    assert dialog.verdict.text() == "Done, with no problem." and text in dialog.details.toPlainText()
    dialog.reject()


def test_an_examination_is_moved_after_a_look_at_where_it_goes(qtbot, window, library):
    ada, other = library.patients.add(ADA), library.patients.add(MARKED)
    file_exam(library, ada, flat_test(grid=GRID_24_2))
    dialog = open_move_dialog(qtbot, window, "A17")
    click(qtbot, window, dialog.eye.buttons[Eye.LEFT])
    assert "differs between the eyes" in dialog.problem.text() and not dialog.move_button.isEnabled()
    dialog.eye.buttons[Eye.RIGHT].click()
    dialog.patient_id.setText(MARKED.patient_id)
    settle(qtbot, window)
    assert "Xylomarker" in dialog.who.text() and "becomes 76" in dialog.consequences.text()
    click(qtbot, window, dialog.move_button)
    assert len(library.chart(other.key).fields) == 1 and window.session.chart.fields == ()
    assert "Moved to patient ZQ-90417" in window.notices.notice.text


def test_a_library_is_checked_backed_up_and_restored_elsewhere(qtbot, window, library, tmp_path):
    file_exam(library, library.patients.add(ADA), flat_test())
    choose(qtbot, window, "Check…")
    closed("Checked 1 patient, 1 examination")
    save_as(qtbot, window, "Back up…", tmp_path / "clinic.zip")
    assert "fewer than 12" in type_passphrase(qtbot, window, "", "").problem.text()
    assert "differ" in type_passphrase(qtbot, window, WORDS, WORDS.upper()).problem.text()
    type_passphrase(qtbot, window, WORDS, WORDS)
    closed("clinic.zip (encrypted)")
    save_as(qtbot, window, RESTORE, tmp_path / "clinic.zip")
    assert "not the passphrase" in type_passphrase(qtbot, window, "a slip").problem.text()
    type_passphrase(qtbot, window, WORDS)
    click(qtbot, window, QApplication.activeModalWidget().folder_button)
    (tmp_path / "new").mkdir()
    folders = QApplication.activeModalWidget()
    folders.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "new"))
    folders.accept()
    settle(qtbot, window)
    closed("Restored the backup")
    with Library(tmp_path / "new") as restored:
        assert len(restored.examinations.filings()) == 1


def test_a_patient_is_exported_erased_and_brought_back(qtbot, window, library, tmp_path):
    library.patients.add(ADA)
    open_patient(qtbot, window, "A17")
    save_as(qtbot, window, "Export the open patient whole…", tmp_path / "ada.zip")
    type_passphrase(qtbot, window)
    closed("Müller, Ada")
    dialog = choose(qtbot, window, "Erase the open patient for good…")
    dialog.confirmation.setText("A1")
    assert not dialog.erase_button.isEnabled()
    dialog.confirmation.setText("A17")
    click(qtbot, window, dialog.erase_button)
    closed("backups, exports")
    assert window.session.chart is None and window.patients.list.library_is_empty
    save_as(qtbot, window, RESTORE, tmp_path / "ada.zip")
    click(qtbot, window, QApplication.activeModalWidget().here_button)
    closed("Added Müller, Ada")
    assert not window.patients.list.library_is_empty


def test_a_cancel_stops_the_work_or_tells_that_it_came_too_late(qtbot, window, library, tmp_path):
    for work, verdict in (
        (lambda progress: back_up(library, tmp_path / "clinic.zip", progress), "Stopped."),
        (lambda _: CheckOutcome("Erased."), "Done"),
    ):
        begun, cancelled = threading.Event(), threading.Event()

        def held_back(progress, work=work, begun=begun, cancelled=cancelled):
            begun.set()
            cancelled.wait()
            return work(progress)

        dialog = WorkDialog(window.session, "Work", window)
        dialog.start("Working", held_back)
        begun.wait()
        dialog.reject()
        cancelled.set()
        settle(qtbot, window)
        assert dialog.verdict.text().startswith(verdict)
    assert not (tmp_path / "clinic.zip").exists()
