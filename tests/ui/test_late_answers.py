"""What the user does while a change is still on its way."""

import threading
from contextlib import contextmanager

from PySide6.QtWidgets import QApplication

from tests.charts import ADA, file_exam, flat_test
from tests.full_library import MARKED
from tests.windows import choose, open_move_dialog, open_patient, open_tab, open_workspace, settle
from vfdesk.clinic.letterhead import stored_letterhead
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.ui.models import training_view


@contextmanager
def slow_library(qtbot, window):
    """No change is made until the block ends."""
    go_on = threading.Event()
    window.session.tasks.run(go_on.wait, in_order=True)
    try:
        yield
    finally:
        go_on.set()
    settle(qtbot, window)


def test_a_synthesised_test_does_not_turn_the_next_patient_to_its_eye(qtbot, window, library):
    file_exam(library, library.patients.add(ADA), flat_test(grid=GRID_24_2))
    other = library.patients.add(MARKED)
    open_patient(qtbot, window, "A17")
    tab, session = open_tab(qtbot, window, "Screening"), window.session
    eye = session.eye
    with slow_library(qtbot, window):
        tab.synthesise_button.click()
        session.open_patient(other.key)
        session.select(eye.other)
    assert (session.chart.patient.key, session.eye) == (other.key, eye.other)


def test_a_move_under_way_cannot_be_changed_or_cancelled(qtbot, window, library):
    ada, other = library.patients.add(ADA), library.patients.add(MARKED)
    file_exam(library, ada, flat_test(grid=GRID_24_2))
    dialog = open_move_dialog(qtbot, window, "A17")
    dialog.patient_id.setText(MARKED.patient_id)
    settle(qtbot, window)
    with slow_library(qtbot, window):
        dialog.move_button.click()
        dialog.eye.buttons[Eye.LEFT].click()
        dialog.reject()
        assert dialog.isVisible() and "Xylomarker" in dialog.who.text()
    assert len(library.chart(other.key).fields) == 1


def test_a_save_under_way_cannot_be_cancelled(qtbot, window, library):
    dialog = choose(qtbot, window, "Letterhead…")
    dialog.text.setPlainText("Our clinic")
    with slow_library(qtbot, window):
        dialog.save_button.click()
        dialog.reject()
        assert dialog.isVisible()
    assert stored_letterhead(library).text == "Our clinic" and QApplication.activeModalWidget() is None


def test_training_runs_are_planned_and_listed_in_the_background(qtbot, window, monkeypatch):
    threads = []

    def watched(work):
        return lambda *given: threads.append(threading.current_thread()) or work(*given)

    for name in ("plan_run", "unfinished_runs"):
        monkeypatch.setattr(training_view, name, watched(getattr(training_view, name)))
    view = open_workspace(qtbot, window, "Models").training
    view.form.task.setCurrentText("gcipl")
    view.start.click()
    settle(qtbot, window)
    assert "plain name" in view.status.text() and view.start.isEnabled()
    assert len(threads) >= 2 and threading.main_thread() not in threads
