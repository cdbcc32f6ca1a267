from dataclasses import replace

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QPushButton

from tests.charts import ADA, file_exam, flat_test
from tests.windows import choose, click, open_patient, open_tab, settle
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.plots.fields import FieldStyle
from vfdesk.plots.palette import DARK
from vfdesk.ui.main_window import MainWindow
from vfdesk.widgets.preferences import Preferences, Processor
from vfdesk.widgets.theme import Theme


def stored():
    return QSettings(QSettings.IniFormat, QSettings.UserScope, "vfdesk", "window")


def test_settings_apply_at_once_and_cancel_changes_nothing(qtbot, window):
    assert window.session.models.get(LibraryEstimator).device == "auto"
    for keep in (False, True):
        assert Preferences.saved() == Preferences()
        dialog = choose(qtbot, window, "Settings…")
        dialog.theme.setCurrentText("Dark")
        dialog.field_style.setCurrentText("Numbers")
        dialog.processor.setCurrentText("The CPU only")
        qtbot.keyClick(dialog, Qt.Key_Return if keep else Qt.Key_Escape)
    assert Preferences.saved() == Preferences(Theme.DARK, FieldStyle.NUMBERS, Processor.CPU)
    session = window.session
    assert (session.palette, session.field_style, session.models.get(LibraryEstimator).device) == (
        DARK,
        "numbers",
        "cpu",
    )


def test_settings_lead_to_the_clinics(qtbot, window):
    titles = []
    for text in ("L&etterhead…", "&Norms…", "P&ACS…", "Li&brary…"):
        dialog = choose(qtbot, window, "Settings…")
        click(qtbot, window, next(each for each in dialog.findChildren(QPushButton) if each.text() == text))
        titles.append((opened := QApplication.activeModalWidget()).windowTitle().lower())
        opened.reject()
    for word, title in zip(("letterhead", "norm", "pacs", "library"), titles, strict=True):
        assert word in title


def test_the_layout_comes_back_and_the_patient_does_not(qtbot, window, library):
    file_exam(library, library.patients.add(ADA), flat_test())
    window.patients.list.search.setText("Müller")
    open_patient(qtbot, window, "A17")
    open_tab(qtbot, window, "Examinations")
    window.patients.splitter.setSizes([260, 1100])
    window.resize(window.width(), 640)  # a width must fit the small screen that tests have
    window.close()

    again = MainWindow(library)
    qtbot.addWidget(again)
    assert again.height() == 640
    again.resize(1366, 640)
    again.show()
    settle(qtbot, again)
    tabs = again.patients.view.tabs
    assert tabs.tabText(tabs.currentIndex()) == "Overview" and again.session.patient_key is None
    assert abs(again.patients.splitter.sizes()[0] - 260) <= 2
    layout = {f"layout/{name}" for name in ("window", "splitter")}
    assert set(stored().allKeys()) == {"theme", "field_style", "processor", "language", *layout}


def test_a_damaged_settings_file_gives_the_defaults(qtbot, window, library):
    settings = stored()
    for name in ("theme", "field_style", "processor", "layout/window", "layout/splitter", "layout/tab"):
        settings.setValue(name, ["what", "99"])
    settings.setValue("language", "xx")
    again = MainWindow(library)
    qtbot.addWidget(again)
    assert again.preferences == replace(Preferences(), language="xx")
    assert again.patients.view.tabs.currentIndex() == 0
