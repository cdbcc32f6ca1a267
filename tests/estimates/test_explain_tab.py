import pytest
from PySide6.QtCore import QPoint, QRectF, Qt

from tests.windows import click, open_patient, open_tab, settle
from vfdesk.clinic.demonstration import add_demonstration
from vfdesk.exams.explanation import Method


@pytest.fixture
def tab(qtbot, library, window):
    open_patient(qtbot, window, add_demonstration(library).identity.patient_id)
    return open_tab(qtbot, window, "Explain")


def hover(qtbot, tab, index):
    qtbot.mouseMove(tab.field, tab.field.plot.layout(QRectF(tab.field.rect())).positions()[index].toPoint())
    return tab.overlay.plot


def test_hovering_a_point_shows_its_map_on_the_shared_scale(qtbot, tab):
    upper, lower = hover(qtbot, tab, 43), hover(qtbot, tab, 38)
    assert (upper.panel.subtitle, lower.panel.subtitle) == ("Point OS (+20°, +20°)", "Point OS (+20°, −20°)")
    assert upper.image != lower.image and upper.scale == lower.scale
    tab.opacity.setValue(0)
    assert hover(qtbot, tab, 43).image == hover(qtbot, tab, 38).image
    qtbot.keyClick(tab.subject, Qt.Key_End)
    assert tab.subject.count() == 11 and tab.overlay.plot.panel.subtitle.startswith("Inferior temporal")


def test_occlusion_can_be_cancelled_and_run_again(qtbot, window, tab):
    tab.method.buttons[Method.OCCLUSION].click()
    [task] = [task for task in window.session.tasks.running if task.label]
    qtbot.waitUntil(lambda: task.steps[1] > 0, timeout=60_000)
    task.cancel()
    settle(qtbot, window)
    assert task.steps[0] < task.steps[1] / 2
    assert (tab.method.value(), tab.overlay.plot.panel.title) == (Method.HEATMAP, "Heatmap")
    click(qtbot, window, tab.method.buttons[Method.OCCLUSION])
    assert tab.overlay.plot.panel.title == "Occlusion"


def test_a_cancelled_occlusion_that_ends_late_leaves_a_newer_one_alone(qtbot, window, tab):
    for method in (Method.OCCLUSION, Method.HEATMAP, Method.OCCLUSION):
        tab.method.buttons[method].click()
    tasks = window.session.tasks
    older, newer = [task for task in tasks.running if task.label]
    qtbot.waitUntil(lambda: older not in tasks.running, timeout=60_000)
    assert tab.method.value() is Method.OCCLUSION and not newer.stop.is_set()


def drag(qtbot, window, editor, handle, shift):
    start = editor.handle_positions()[handle].toPoint()
    qtbot.mousePress(editor, Qt.LeftButton, pos=start)
    qtbot.mouseMove(editor, start + shift)
    qtbot.mouseRelease(editor, Qt.LeftButton, pos=start + shift)
    settle(qtbot, window)


def test_an_edited_outline_is_stored_and_changes_the_ratio(qtbot, window, tab):
    found, top_of_disc, top_of_cup = tab.editor.outlines.vertical_cup_to_disc, 9, 21
    drag(qtbot, window, tab.editor, top_of_disc, QPoint(0, -15))
    edited = tab.editor.outlines.vertical_cup_to_disc
    assert edited < found - 0.02 and window.session.chart.photographs[0].outlines is not None

    drag(qtbot, window, tab.editor, top_of_cup, QPoint(0, -200))
    assert tab.editor.outlines.vertical_cup_to_disc == edited

    click(qtbot, window, tab.reset)
    assert tab.editor.outlines.vertical_cup_to_disc == found
    assert window.session.chart.photographs[0].outlines is None


def test_every_tab_fits_a_small_laptop(qtbot, window, tab):
    tabs = window.patients.view.tabs
    for place in range(tabs.count()):
        open_tab(qtbot, window, tabs.tabText(place))
        assert window.width() <= 1366 and window.height() <= 730
