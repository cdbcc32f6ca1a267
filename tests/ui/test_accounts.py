from dataclasses import replace

import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication

from tests.charts import ADA, file_exam, flat_test, on
from tests.rounds import start_round
from tests.servers import PASSWORD, add_user, on_postgresql, opened_as
from tests.windows import choose, click, open_patient, open_tab, settle
from vfdesk.errors import RefusalError
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity
from vfdesk.library.library import Library
from vfdesk.library.location import locate
from vfdesk.library.roles import Role
from vfdesk.library.search import PAGE
from vfdesk.ui.accounts.desktop import Desktop
from vfdesk.ui.accounts.grader_window import GraderWindow
from vfdesk.ui.main_window import MainWindow

OPEN = "Open a library, or sign in…"


@pytest.fixture
def desktop(qtbot, tmp_path):
    QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, str(tmp_path / "home"))
    shown = Desktop(Library(tmp_path / "first"))
    settle(qtbot, shown.window)
    yield shown
    shown.window.close()
    shown.close()


def press(qtbot, dialog, button):
    qtbot.mouseClick(button, Qt.LeftButton)
    qtbot.waitUntil(lambda: not dialog.tasks.running, timeout=120_000)


def switch(qtbot, desktop, button):
    old = desktop.window
    qtbot.mouseClick(button, Qt.LeftButton)
    qtbot.waitUntil(lambda: desktop.window is not old, timeout=120_000)
    settle(qtbot, desktop.window)
    return desktop.window


def test_a_new_library_is_started_only_on_request_and_is_remembered(qtbot, desktop, tmp_path, monkeypatch):
    monkeypatch.delenv("VFDESK_LIBRARY")
    dialog, folder = choose(qtbot, desktop.window, OPEN), tmp_path / "second"
    dialog.folder.setText(str(folder))
    press(qtbot, dialog, dialog.open_button)
    assert "no library" in dialog.message.text() and not folder.exists()
    window = switch(qtbot, desktop, dialog.create_button)
    assert isinstance(window, MainWindow) and str(folder) in window.windowTitle()
    assert locate() == window.session.library.location == folder / "library.sqlite"
    locate().rename(folder / "elsewhere")
    with pytest.raises(RefusalError, match="is not there"):
        Library()


@on_postgresql
def test_a_grader_signs_in_and_gets_grading_alone(qtbot, desktop, library, passwords, tmp_path):
    name, server = add_user(library, "Gil", Role.GRADER), library.location
    start_round(library, graders=("Another", name))
    dialog = choose(qtbot, desktop.window, OPEN)
    dialog.on_server.buttons[True].click()
    dialog.port.setValue(server.port)
    typed = {dialog.host: server.host, dialog.database: server.database, dialog.user: name}
    for edit, text in (typed | {dialog.password: "a wrong one"}).items():
        edit.setText(text)
    press(qtbot, dialog, dialog.open_button)
    assert "does not accept" in dialog.message.text() and not passwords
    dialog.password.setText(PASSWORD)
    window = switch(qtbot, desktop, dialog.open_button)

    assert isinstance(window, GraderWindow) and f"{name}, grader" in window.windowTitle()
    assert [seat.name for _, seat in window.table.rows.items] == [name]
    click(qtbot, window, window.grade_button)
    qtbot.keyClick(window.sitting, Qt.Key_2)
    settle(qtbot, window)
    assert [seat.done for seat in library.grading.rounds()[0].seats] == [0, 1]
    assert window.notices.notice is None
    assert list(passwords.values()) == [PASSWORD]
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


@on_postgresql
def test_an_administrator_adds_changes_and_removes_a_user(qtbot, window, library):
    users, name = choose(qtbot, window, "Users…"), f"Cleo {library.location.database}"
    click(qtbot, window, users.add_button)
    dialog = QApplication.activeModalWidget()
    dialog.name.setText(name)
    dialog.password.setText(PASSWORD)
    click(qtbot, window, dialog.save_button)
    assert "differ" in dialog.problem.text()
    dialog.repeated.setText(PASSWORD)
    click(qtbot, window, dialog.save_button)
    users.table.selectRow(0)
    click(qtbot, window, users.edit_button)
    dialog = QApplication.activeModalWidget()
    dialog.role.set_value(Role.CLINICIAN)
    click(qtbot, window, dialog.save_button)
    with opened_as(library, name) as theirs:
        assert theirs.user.role is Role.CLINICIAN
    users.table.selectRow(0)
    click(qtbot, window, users.remove_button)
    assert [account.is_owner for account in users.table.rows.items] == [True]


def test_a_conflicting_edit_shows_both_and_keeps_the_others(qtbot, window, library):
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test())
    open_patient(qtbot, window, "A17")
    tab, visit = open_tab(qtbot, window, "History"), (patient.key, Eye.RIGHT, on("2024-01-15"))
    with Library() as other:
        other.follow_up.set_history(*visit, History(iop_mmhg=18))
        qtbot.keyClicks(tab.form.numbers["iop"], "24\r")
        settle(qtbot, window)
        assert "theirs 18, yours 24" in window.notices.notice.text
        assert tab.form.numbers["iop"].text() == "18"

        dialog = choose(qtbot, window, "Edit…")
        other.patients.edit(patient.key, replace(ADA, given_name="Adelheid"))
        dialog.family_name.setText("Miller")
        click(qtbot, window, dialog.save_button)
    assert "Miller, Ada" in dialog.problem.text()
    assert (dialog.family_name.text(), dialog.given_name.text()) == ("Müller", "Adelheid")
    dialog.family_name.setText("Miller")
    click(qtbot, window, dialog.save_button)
    assert window.session.chart.patient.title == "Miller, Adelheid"


@on_postgresql
def test_the_window_follows_others_and_reports_an_outage_and_its_end(qtbot, window, library, server):
    def look():
        window.accounts.watch.look()
        settle(qtbot, window)

    patient, database = library.patients.add(ADA), library.location.database
    open_patient(qtbot, window, "A17")
    with opened_as(library, add_user(library, "Cleo", Role.CLINICIAN)) as other:
        other.patients.edit(patient.key, replace(ADA, given_name="Adelheid"))
    look()
    assert window.patients.view.name.text() == "Müller, Adelheid"
    server.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS false")
    server.drop_connections(str(library.location))
    look()
    assert window.notices.notice.problem and "cannot be reached" in window.notices.notice.text
    server.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS true")
    look()
    assert "is back" in window.notices.notice.text


def test_the_list_grows_as_it_is_scrolled_and_enter_opens_an_exact_id(qtbot, window, library):
    library.patients.add_many(Identity(str(number)) for number in range(1, PAGE + 11))
    window.session.reload()
    settle(qtbot, window)
    listed = window.patients.list
    assert len(listed.rows.items) == PAGE
    listed.view.scrollToBottom()
    position = listed.view.verticalScrollBar().value()
    settle(qtbot, window)
    assert (len(listed.rows.items), listed.view.verticalScrollBar().value()) == (PAGE + 10, position)
    qtbot.keyClicks(listed.search, "2\r")
    settle(qtbot, window)
    assert window.session.chart.patient.identity.patient_id == "2"
