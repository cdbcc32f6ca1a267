import datetime as dt
from dataclasses import replace

from tests.charts import ADA, on
from tests.followed import file_series
from tests.windows import choose, open_patient, open_tab, settle
from vfdesk.exams.history import History, IopMethod
from vfdesk.exams.identity import Eye
from vfdesk.follow_up.clinic.worklist.filters import Filter


def test_the_list_opens_by_urgency_and_lets_go_of_what_was_seen(qtbot, window, library):
    file_series(library, [0] * 4, library.patients.add(replace(ADA, patient_id="A")))
    file_series(library, [0, 0, 8, 8], library.patients.add(replace(ADA, patient_id="B")))
    listed = window.patients.list
    window.session.reload()

    def shown():
        settle(qtbot, window)
        return "".join(patient.identity.patient_id for patient in listed.rows.items)

    assert (shown(), "OD: The whole field is 8.0 dB lower" in listed.rows.index(0, 0).data()) == ("BA", True)
    listed.filter.buttons[Filter.ALERTS].click()
    open_patient(qtbot, window, "B")
    choose(qtbot, window, "Alerts…").all_button.click()
    assert shown() == "A"  # who is overdue
    listed.search.setText("B")
    assert shown() == "B"


def test_pressure_and_plan_are_entered_and_outlast_an_edit_of_the_history(qtbot, window, library):
    patient, _ = file_series(library, [0])
    open_patient(qtbot, window, ADA.patient_id)
    dialog = choose(qtbot, window, "IOP and plan…")
    for edit, text in (
        (dialog.iop[Eye.RIGHT], "22"),
        (dialog.target[Eye.RIGHT], "180"),
        (dialog.review, "4 m"),
    ):
        qtbot.keyClicks(edit, text)
    dialog.when.setEditText("2015-06-01")
    dialog.method.setCurrentText("rebound")
    dialog.method.activated.emit(dialog.method.currentIndex())
    dialog.save_button.click()
    assert "target IOP of 180 mmHg is not possible" in dialog.problem.text()
    dialog.target[Eye.RIGHT].setText("18")
    dialog.save_button.click()
    settle(qtbot, window)
    open_tab(qtbot, window, "History").form.findings["dry_eye"].buttons[True].click()
    settle(qtbot, window)
    assert library.chart(patient.key).histories[Eye.RIGHT, on("2015-06-01")] == History(
        iop_mmhg=22,
        findings={"dry_eye": True},
        iop_method=IopMethod.REBOUND,
        target_iop_mmhg=18,
        next_review=dt.date(2015, 10, 1),
    )
