import datetime as dt
import threading
import time

import numpy as np
import pytest
from PySide6.QtCore import Qt

from tests.charts import ADA, file_exam, flat_test, on
from tests.field_tables import table_row, write_rows
from tests.windows import choose, click, drop, open_patient, open_tab, settle
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity
from vfdesk.formats.dicom_codes import STRATEGIES
from vfdesk.perimetry.grids import GRID_24_2


@pytest.fixture
def ada(qtbot, window, library):
    patient = library.patients.add(ADA)
    for when in ("2023-01-01", "2024-01-15"):
        file_exam(library, patient, flat_test(), when)
    window.session.reload()
    open_patient(qtbot, window, "A17")
    return patient


def test_a_patient_is_added_found_removed_and_brought_back(qtbot, window, library):
    dialog = choose(qtbot, window, "New…")
    for edit, text in (
        (dialog.patient_id, "007"),
        (dialog.family_name, "<b>Bond"),
        (dialog.birth_date, "3/4/1960"),
    ):
        qtbot.keyClicks(edit, text)
    click(qtbot, window, dialog.save_button)
    assert "could be swapped" in dialog.problem.text()
    dialog.birth_date.setText("1960-04-03")
    click(qtbot, window, dialog.save_button)
    name, listed = window.patients.view.name, window.patients.list
    assert (name.text(), name.textFormat()) == ("<b>Bond", Qt.PlainText)

    for text, count in (("smith", 0), ("bond", 1)):
        listed.search.setText(text)
        settle(qtbot, window)
        assert len(listed.rows.items) == count
    choose(qtbot, window, "Remove")
    assert (window.session.chart, listed.rows.items) == (None, [])
    choose(qtbot, window, "Undo removal")
    assert listed.rows.items[0].identity.birth_date == dt.date(1960, 4, 3)
    assert choose(qtbot, window, "Audit trail…").table.rows.items[0].action == "restored patient"


def test_a_long_name_is_shortened_visibly_and_keeps_the_given_name(qtbot, window, library):
    library.patients.add(Identity("L1", "Featherstonehaugh-Cholmondeley de la Cruz", "Ada"))
    open_patient(qtbot, window, "L1")
    name = window.patients.view.name
    assert "…" in name.text() and name.text().endswith("Ada")
    assert name.fontMetrics().horizontalAdvance(name.text()) <= name.width()


def test_a_removed_examination_comes_back_from_removed_items(qtbot, window, ada):
    click(qtbot, window, open_tab(qtbot, window, "Examinations").remove_button)
    assert window.session.chart.visits() == [window.session.when] == [on("2023-01-01")]
    click(qtbot, window, choose(qtbot, window, "Removed items…").restore_button)
    assert len(window.session.chart.fields) == 2


def test_an_identity_conflict_waits_for_the_user_while_the_rest_imports(
    qtbot, window, library, ada, tmp_path
):
    rows = [
        table_row(np.full(54, 20.0), id=patient_id, family_name="Jones", eye="OD", date="2024-05-01")
        for patient_id in ("A17", "B2")
    ]
    write_rows(tmp_path / "fields.csv", rows)
    (tmp_path / "empty.jpg").touch()
    dialog = drop(qtbot, window, tmp_path / "fields.csv", tmp_path / "empty.jpg")
    assert "empty" in dialog.unreadable.rows.items[0].message
    click(qtbot, window, dialog.import_button)
    assert library.patients.with_id("B2")
    assert len(library.chart(ada.key).fields) == 2
    assert dialog.isVisible() and "Jones" in dialog.panel.message.text()
    click(qtbot, window, dialog.panel.reply_buttons["identity"])
    click(qtbot, window, dialog.import_button)
    assert len(window.session.chart.fields) == 3
    assert window.session.chart.patient.identity == ADA


def test_a_left_field_is_typed_as_its_printout_reads(qtbot, window, ada):
    dialog = choose(qtbot, window, "Type a field…")
    qtbot.keyClicks(dialog.visit, "2024-06-01")
    click(qtbot, window, dialog.eye.buttons[Eye.LEFT])
    qtbot.keyClicks(dialog.grid, "<0 11 12 99 " + "30 " * 50)
    click(qtbot, window, dialog.save_button)
    assert "'99'" in dialog.problem.text()
    for _ in range(7):
        qtbot.keyClick(dialog.grid, Qt.Key_Up)
    qtbot.keyClicks(dialog.grid, "13")
    dialog.strategy.setCurrentIndex(1)
    dialog.fixation_losses.setText("1/10")
    click(qtbot, window, dialog.save_button)
    field = window.session.visit().field.test.field
    assert (window.session.eye, window.session.when, field.grid) == (Eye.LEFT, on("2024-06-01"), GRID_24_2)
    assert field.db[:4].tolist() == [
        13,
        12,
        11,
        0,
    ]  # the printout's left is temporal: the last in right-eye form
    assert np.flatnonzero(field.not_seen).tolist() == [3]
    test = window.session.visit().field.test
    assert (test.strategy, test.reliability.fixation_losses) == (next(iter(STRATEGIES)), 0.1)


def test_history_is_saved_for_its_own_visit_and_validated(qtbot, window, library, ada):
    tab = open_tab(qtbot, window, "History")
    assert not tab.form.findings["eye_pain"].isVisible()
    tab.form.show_unused.click()
    click(qtbot, window, tab.form.findings["eye_pain"].buttons[False])
    qtbot.keyClicks(tab.form.numbers["iop"], "180\r")
    assert "Not saved" in tab.state.text()
    qtbot.keyClick(tab.form.numbers["iop"], Qt.Key_Backspace)
    choose(qtbot, window, "Earlier visit")  # while 18 is still being typed
    assert tab.form.history() == History()
    saved = History(iop_mmhg=18, findings={"eye_pain": False})
    assert library.chart(ada.key).histories == {(Eye.RIGHT, on("2024-01-15")): saved}
    assert tab.form.unused_marks["floaters"].text() == "unused"
    assert tab.form.unused_marks["age"].text() == ""


def test_an_answer_given_with_the_arrow_keys_is_saved(qtbot, window, library, ada):
    unknown = open_tab(qtbot, window, "History").form.findings["floaters"].buttons[None]
    window.activateWindow()
    unknown.setFocus()
    qtbot.waitUntil(unknown.hasFocus)
    qtbot.keyClick(unknown, Qt.Key_Right)
    settle(qtbot, window)
    assert list(library.chart(ada.key).histories.values()) == [History(findings={"floaters": True})]


def test_a_note_only_proposes_until_it_is_confirmed(qtbot, window, library, ada):
    tab = open_tab(qtbot, window, "History")
    tab.note.setPlainText("Complains of blurred vision. No eye pain. IOP 21 mmHg.")
    click(qtbot, window, tab.read_button)
    assert tab.form.findings["blurred_vision"].isVisible()
    tab.form.show_unused.click()
    click(qtbot, window, tab.form.findings["floaters"].buttons[False])
    assert library.chart(ada.key).histories == {}
    click(qtbot, window, tab.confirm_button)
    findings = {"blurred_vision": True, "eye_pain": False, "floaters": False}
    assert list(library.chart(ada.key).histories.values()) == [History(iop_mmhg=21, findings=findings)]


def test_work_runs_elsewhere_reports_here_and_can_be_stopped(qtbot, window):
    tasks, events = window.session.tasks, []
    tasks.run(threading.get_ident, lambda worker: events.append(worker != threading.get_ident()))
    tasks.run(lambda: 1 / 0)
    settle(qtbot, window)
    assert events == [True]
    assert "did not expect" in window.notices.notice.text

    def endless(progress):
        while True:
            progress(1, 2)
            time.sleep(0.001)

    task = tasks.run_long("Working", endless, events.append, cancelled=lambda: events.append("stopped"))
    qtbot.waitUntil(lambda: task.steps == (1, 2))
    task.cancel()
    settle(qtbot, window)
    assert events == [True, "stopped"]
