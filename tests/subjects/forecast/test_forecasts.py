from dataclasses import replace

import numpy as np

from tests.charts import ADA, grape_patient
from tests.followed import file_series
from tests.windows import open_patient, open_tab, settle
from vfdesk.exams.identity import Eye


def test_the_window_forecasts_an_eye_without_a_photograph(qtbot, window, library):
    file_series(library, range(5))
    open_patient(qtbot, window, "A17")
    trends = open_tab(qtbot, window, "Progression").trends
    assert trends.charts[0].plot.fan and all(view.plot.panel.estimated for view in trends.forecast)
    tab = open_tab(qtbot, window, "Fields")
    tab.years.setValue(30)
    settle(qtbot, window)
    shown = tab.rows[Eye.RIGHT].estimate
    assert "3 years after test of 2019-06-01" in shown.accessibleName() and shown.plot.panel.estimated
    window.session.step_visit(-2)
    settle(qtbot, window)
    assert "3 years after test of 2017-06-01" in shown.accessibleName()


def test_the_slider_prefers_measured_fields_to_the_photograph(qtbot, window, library, public_data):
    file_series(library, [1, 2], grape_patient(library, public_data, [Eye.LEFT]), Eye.LEFT)
    open_patient(qtbot, window, "A17")
    tab = open_tab(qtbot, window, "Fields")
    row = tab.rows[Eye.LEFT]
    for steps, model in ((10, "forecast-24-2"), (0, "history")):
        tab.years.setValue(steps)
        settle(qtbot, window)
        assert model in row.estimate.accessibleName()


def test_the_list_sorts_follows_a_change_and_goes_back_when_stopped(qtbot, window, library):
    file_series(library, [0, 4], library.patients.add(replace(ADA, patient_id="A")))
    file_series(library, 0.2 * np.arange(5), library.patients.add(replace(ADA, patient_id="B")))
    _, keys = file_series(library, 2.0 * np.arange(5), library.patients.add(replace(ADA, patient_id="C")))
    listed, session = window.patients.list, window.session

    def shown():
        settle(qtbot, window)
        return "".join(patient.identity.patient_id[0] for patient in listed.rows.items)

    listed.order.setCurrentText("By measured rate")
    assert shown() == "CBA"
    assert "OD −2.00 dB/year" in listed.rows.index(0, 0).data()
    session.change(lambda: library.examinations.set_left_out(keys[0], True))
    assert shown() == "BAC"
    listed.order.setCurrentText("By forecast loss")
    session.tasks.cancel(listed.order)
    assert (shown(), listed.order.currentText()) == ("ABC", "By name")
