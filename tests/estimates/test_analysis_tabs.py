import pytest
from PySide6.QtCore import QPoint, QRectF, Qt

from tests.charts import ADA, file_exam, flat_estimate, flat_test, on
from tests.field_tables import normal_g, write_healthy_g
from tests.followed import file_series
from tests.windows import open_patient, open_tab
from vfdesk.clinic.estimate_analysis import analyse_estimate
from vfdesk.estimates.clinic.photographs import LibraryEstimator, PhotoEstimate
from vfdesk.estimates.ui.analysis_tab import AnalysisTab, BinocularDialog
from vfdesk.exams.field_test import LeftOutReason
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.follow_up.ui.progression_tab import ProgressionTab
from vfdesk.follow_up.ui.treatment_dialog import TreatmentDialog
from vfdesk.widgets.leave_out import LeaveOutDialog
from vfdesk.widgets.norms_dialog import NormsDialog
from vfdesk.widgets.session import Session

LEFT_BUTTON = Qt.MouseButton.LeftButton


@pytest.fixture
def session(qapp, library):
    opened = Session(library)
    yield opened
    opened.tasks.close()


@pytest.fixture
def settle(qtbot, session):
    return lambda: qtbot.waitUntil(lambda: not session.tasks.running, timeout=20_000)


@pytest.fixture
def show(qtbot, session, settle):
    def shown(kind, patient):
        tab = kind(session)
        qtbot.addWidget(tab)
        tab.resize(1130, 560)
        tab.show()
        session.open_patient(patient.key)
        settle()
        return tab

    return shown


def facts(tab):
    return {name: text for view in tab.facts if view.plot for name, text in view.plot.facts.items()}


def tick(qtbot, table, row, column):
    cell = table.visualRect(table.rows.index(row, column))
    qtbot.mouseClick(table.viewport(), LEFT_BUTTON, pos=QPoint(cell.left() + 10, cell.center().y()))


def test_the_analysis_follows_the_visit_and_the_eye(library, session, show, settle):
    tab = show(AnalysisTab, file_series(library, [1, 7])[0])
    assert (facts(tab)["MD"][:4], facts(tab)["Stage"]) == ("−7.0", "moderate by MD")
    session.step_visit(-1)
    assert facts(tab) == {}  # the later test's figures are gone before the earlier one's arrive
    settle()
    assert facts(tab)["Tested"] == "2015-06-01"
    session.select(Eye.LEFT)
    assert (facts(tab), tab.empty.heading.text()) == ({}, "OS (left eye) has no measured field")


def test_hovering_one_map_marks_the_point_in_the_others(qtbot, library, session, show):
    tab = show(AnalysisTab, file_series(library, [1])[0])
    source, other = tab.maps[2], tab.maps[5]
    before = other.grab().toImage()
    qtbot.mouseMove(source, source.plot.layout(QRectF(source.rect())).positions()[20].toPoint())
    qtbot.waitUntil(lambda: session.hovered is not None and session.hovered.index == 20)
    assert other.grab().toImage() != before


def test_the_estimate_is_shown_only_on_request_and_marked(monkeypatch, library, session, show, settle):
    def estimate(_chart, photograph):
        analysed = analyse_estimate(flat_estimate(), 60)
        return PhotoEstimate(
            photograph=photograph, box=None, horizon_years=0, analysed=analysed, history=History()
        )

    monkeypatch.setattr(session.models.get(LibraryEstimator), "estimate", estimate)
    patient = library.patients.add(ADA)
    file_exam(library, patient)
    tab = show(AnalysisTab, patient)
    assert tab.empty.isVisible()
    tab.estimated.buttons[True].click()
    settle()
    assert {view.plot.panel.estimated for view in (*tab.maps, *tab.facts) if view.isVisible()} == {True}
    assert "test-model" in facts(tab)["Model"] and facts(tab)["mild"].endswith("%")


def test_norms_built_in_the_dialog_reach_the_open_analysis(qtbot, tmp_path, library, show, settle):
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test(normal_g() - 8))
    tab = show(AnalysisTab, patient)
    dialog = NormsDialog(tab.session, tab)
    dialog.name.setText("Leeds")
    dialog.build_from(write_healthy_g(tmp_path / "few.csv", people=5))
    settle()
    assert "at least 50" in dialog.outcome.text() and "Leeds" not in facts(tab)["Norms"]
    dialog.build_from(write_healthy_g(tmp_path / "healthy.csv"))
    settle()
    assert facts(tab)["Stage"].startswith("moderate") and "Leeds" in facts(tab)["Norms"]
    dialog.table.selectRow(0)
    assert not dialog.remove_button.isEnabled()  # shipped
    dialog.table.selectRow(2)
    dialog.remove_button.click()
    settle()
    assert "Leeds" not in facts(tab)["Norms"]


def leave_out(tab, settle, reason=LeftOutReason.ARTEFACT):
    [dialog] = [each for each in tab.findChildren(LeaveOutDialog) if each.isVisible()]
    dialog.save_button.click()
    assert "for a reason" in dialog.problem.text()
    dialog.reasons[reason].click()
    dialog.save_button.click()
    settle()


def test_leaving_a_test_out_takes_a_reason_and_can_be_undone(qtbot, library, session, show, settle):
    tab = show(ProgressionTab, file_series(library, [0, 1, 12, 3, 4, 5])[0])
    tick(qtbot, tab.visits, 2, 0)
    with qtbot.waitSignal(session.noticed) as noticed:
        leave_out(tab, settle)
    assert tab.summary.plot.facts["MD"].startswith("−1.00")
    assert "2017-06-01 (lid or lens rim artefact)" in " ".join(tab.series.notes)
    session.change(noticed.args[0].undo)
    settle()
    assert tab.summary.plot.facts["Tests counted"].startswith("6 ")


def test_a_click_on_a_chart_opens_the_test_and_changes_nothing(qtbot, window, library):
    file_series(library, [0, 1, 12, 3, 4, 5])
    open_patient(qtbot, window, ADA.patient_id)
    chart = open_tab(qtbot, window, "Progression").trends.charts[0]
    qtbot.mouseClick(chart, LEFT_BUTTON, pos=chart.plot.marks(QRectF(chart.rect()))[2][1].toPoint())
    qtbot.waitUntil(lambda: not window.session.tasks.running, timeout=20_000)
    assert facts(window.patients.view.tabs.currentWidget())["Tested"] == "2017-06-01"
    assert not any(field.left_out for field in window.session.chart.fields)


def test_the_keyboard_keeps_its_place_in_the_list(qtbot, library, show, settle):
    tab = show(ProgressionTab, file_series(library, range(4))[0])
    tab.visits.setCurrentIndex(tab.visits.rows.index(3, 0))
    qtbot.keyClick(tab.visits, Qt.Key.Key_Space)
    leave_out(tab, settle)
    assert tab.series.progression.tests == 3
    qtbot.keyClick(tab.visits, Qt.Key.Key_Space)
    settle()
    assert tab.series.progression.tests == 4


def test_one_click_resets_the_baseline(qtbot, library, show, settle):
    patient, keys = file_series(library, range(6))
    tab = show(ProgressionTab, patient)
    tick(qtbot, tab.visits, 3, 1)
    settle()
    assert list(library.chart(patient.key).baselines.values()) == [keys[3]]
    assert tab.summary.plot.facts["Trend"] == "too short a series for a rate"


def test_a_treatment_is_added_to_both_eyes_and_removed_from_one(library, session, show, settle):
    tab = show(ProgressionTab, file_series(library, range(3))[0])
    tab.treatments_button.click()
    dialog = tab.findChild(TreatmentDialog)
    dialog.when.setText("2016-02-01")
    dialog.what.setEditText("Latanoprost")
    dialog.save_button.click()
    assert "needs an eye" in dialog.problem.text()
    dialog.eyes.setCurrentText("Both eyes")
    dialog.save_button.click()
    settle()
    assert tab.series.treatments == ((on("2016-02-01"), "latanoprost started"),)
    dialog.table.selectRow([each.eye for each in dialog.table.rows.items].index(Eye.RIGHT))
    dialog.remove_button.click()
    settle()
    assert (tab.series.treatments, [each.eye for each in session.chart.treatments]) == ((), [Eye.LEFT])


def test_the_binocular_field_shows_once_both_eyes_have_a_test(library, session, show, settle):
    patient, _ = file_series(library, [20])
    tab = show(AnalysisTab, patient)
    assert not tab.binocular_button.isVisible()
    session.change(lambda: file_series(library, [0], patient, Eye.LEFT))
    settle()
    tab.binocular_button.click()
    settle()
    assert "0 of 52 points under 10 dB" in tab.findChild(BinocularDialog).both.plot.panel.description


def test_the_overview_has_a_row_for_each_visit_of_the_chosen_kind(library, session, show, settle):
    patient, _ = file_series(library, range(3))
    file_exam(library, patient, flat_test(), "2019-01-01")
    tab = show(ProgressionTab, patient)
    tab.view.buttons[1].click()

    def dates():
        return [views[0].plot.panel.title for line, views in tab.overview.rows if line.isVisible()]

    assert dates() == ["2015-06-01", "2016-06-01", "2017-06-01"]
    tab.kinds.setCurrentText("Octopus G")
    tab.kinds.activated.emit(1)
    assert dates() == ["2019-01-01"]
    session.select(Eye.LEFT)
    assert dates() == []
    settle()
    assert "no measured field" in tab.empty.heading.text()
