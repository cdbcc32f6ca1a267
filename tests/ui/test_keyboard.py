import subprocess
import sys

from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QPushButton

from tests.accessibility import faults
from tests.charts import ADA, file_exam, flat_test
from tests.windows import choose, open_patient, open_tab, open_workspace, settle
from vfdesk.widgets.builders import container, label, named, row

DIALOGS = (
    *("Type a field…", "Type RNFL values…", "Type an acuity…", "Enter a screening test…"),
    *("Pair two OCT images…", "Report…", "Signed reports…", "Export de-identified…", "Settings…", "New…"),
    *("Open a library, or sign in…", "Users…", "Norms…", "Letterhead…", "Removed items…", "Audit trail…"),
    *("Erase the open patient for good…", "Find a patient…", "Send the report…", "Inbox…"),
    *("Settings and watched folder…", "IOP and plan…", "Treatments…", "Alerts…"),
)


def test_each_kind_of_fault_is_found(qtbot):
    narrow = QPushButton("&Save this")
    narrow.setFixedWidth(20)
    trap = named(QPlainTextEdit(), "Trap")
    shown = container(row(trap, QLineEdit(), narrow, QPushButton("&Stop"), label("&Lost")))
    qtbot.addWidget(shown)
    shown.show()
    trap.setFocus()
    found = "\n".join(faults(shown))
    assert all(each in found for each in ("Alt+S", "no name", "leads nowhere", "cut off", "never reaches"))


def test_every_view_and_dialog_can_be_used_without_a_mouse(qtbot, window, library):
    patient = library.patients.add(ADA)
    for year in range(2020, 2024):
        file_exam(library, patient, flat_test(2045 - year), f"{year}-01-15")
    open_patient(qtbot, window, "A17")
    found, tabs = {}, window.patients.view.tabs
    for title in [tabs.tabText(place) for place in range(tabs.count())]:
        open_tab(qtbot, window, title)
        found[title] = faults(window)
    for title in DIALOGS:
        found[title] = faults(dialog := choose(qtbot, window, title))
        QDialog.done(dialog, 0)
    open_workspace(qtbot, window, "Grading")
    found["Grading"] = faults(window)
    models = open_workspace(qtbot, window, "Models")
    for place in range(models.tabs.count()):
        models.tabs.setCurrentIndex(place)
        settle(qtbot, window)
        found[models.tabs.tabText(place)] = faults(window)
    assert {title: each for title, each in found.items() if each} == {}


def test_no_key_acts_on_a_patient_who_is_out_of_sight(qtbot, window, library):
    file_exam(library, library.patients.add(ADA), flat_test())
    open_patient(qtbot, window, "A17")
    open_workspace(qtbot, window, "Grading")
    commands = window.patients.commands
    hidden = [*commands.reporting, *commands.exporting, *commands.entering, *commands.moving]
    assert not any(each.isEnabled() for each in (*hidden, *commands.managing[1:2], *commands.managing[3:]))
    choose(qtbot, window, "Find")
    assert window.focusWidget() is window.patients.list.search and all(each.isEnabled() for each in hidden)


def test_the_window_opens_without_the_slow_libraries(library):
    script = """
import sys
from vfdesk.ui.application import run_window

def opened(_desktop):
    slow = {"PIL", "keyring", "onnxruntime", "pandas", "pydantic", "pydicom", "scipy.special"}
    print(*sorted(slow & {*sys.modules}))
    sys.exit()

run_window(None, opened)
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split() == []
    )
