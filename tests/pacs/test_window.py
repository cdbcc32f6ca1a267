import socket
import subprocess
import sys
from dataclasses import replace

import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

from tests import dicom_peers as peers
from tests.charts import ADA, file_exam, flat_test
from tests.formats.samples import picture
from tests.windows import choose, click, open_patient, settle
from vfdesk.clinic.importing.candidates import Status
from vfdesk.exams.identity import Eye, Identity
from vfdesk.pacs.clinic.finding import find_studies
from vfdesk.pacs.clinic.inbox import intake, watching
from vfdesk.pacs.clinic.inbox.inbox import Inbox
from vfdesk.pacs.clinic.places import own_folder
from vfdesk.pacs.clinic.saving_settings import save_settings
from vfdesk.pacs.clinic.settings import Settings, load_settings, store_settings
from vfdesk.ui.main_window import MainWindow

SETTINGS = "Settings and watched folder…"


@pytest.fixture
def camera(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_S", 0)
    monkeypatch.setattr(intake, "_PAUSE_S", 0.3)
    (tmp_path / "camera").mkdir()
    return tmp_path / "camera"


def test_starting_loads_no_network_code():
    code = "import sys, vfdesk.ui.application, vfdesk.cli.app; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    ours = {name for name in modules.split() if name.startswith("vfdesk.pacs.clinic.")}
    assert ours == {"vfdesk.pacs.clinic.places"} and "pynetdicom" not in modules


def test_set_up_find_and_review(qtbot, window, library, archive):
    library.patients.add(replace(ADA, patient_id="J1"))
    dialog = choose(qtbot, window, SETTINGS)
    for name, text in (("host", archive.host), ("port", "x"), ("pacs_ae_title", "ORTHANC")):
        dialog.edits[name].setText(text)
    click(qtbot, window, dialog.save_button)
    assert dialog.message.text().startswith("port: ")
    dialog.edits["port"].setText(str(archive.port))
    click(qtbot, window, dialog.test_button)
    assert dialog.message.text().endswith("answers, unencrypted.") and load_settings() == Settings()
    click(qtbot, window, dialog.save_button)

    dialog = choose(qtbot, window, "Find a patient…")
    dialog.name.setText("Mül")
    click(qtbot, window, dialog.find_button)
    assert len(dialog.table.rows.items) == 2 and not dialog.retrieve_button.isEnabled()  # two people
    dialog.name.setText("山田")
    click(qtbot, window, dialog.find_button)
    click(qtbot, window, dialog.retrieve_button)
    review = QApplication.activeModalWidget()
    assert [verdict.status for verdict in review.rows.verdicts] == [Status.CONFLICT]
    review.panel.patient_id.clear()
    qtbot.keyClicks(review.panel.patient_id, "J2")
    settle(qtbot, window)
    click(qtbot, window, review.panel.reply_buttons["identity"])
    click(qtbot, window, review.import_button)
    assert [filing.patient.identity.name for filing in library.examinations.filings()] == ["山田, 太郎"]
    assert list(own_folder("temporary").iterdir()) == []


def test_a_mute_pacs_holds_up_neither_the_window_nor_its_closing(qtbot, window):
    with socket.create_server((peers.HERE, 0)) as mute:
        store_settings(peers.calling("PACS", mute.getsockname()[1], wait_s=3600))
        dialog = choose(qtbot, window, "Find a patient…")
        dialog.patient_id.setText("A17")
        dialog.find_button.click()
        with mute.accept()[0] as connection:
            assert [task.label for task in window.session.tasks.running] == ["Searching the PACS"]
            assert window.close()
            while connection.recv(4096):  # until vfdesk has hung up
                pass


def test_sending_asks_first_where_the_pacs_does_not_know_the_patient(qtbot, window, library, connected):
    file_exam(library, library.patients.add(Identity("W1", "Window")), flat_test())
    open_patient(qtbot, window, "W1")
    dialog = choose(qtbot, window, "Send the report…")
    assert "would make a new one" in dialog.message.text() and not dialog.send_button.isEnabled()
    dialog.confirm.setChecked(True)
    click(qtbot, window, dialog.send_button)
    assert "has stored the report" in window.notices.notice.text
    assert [study.modalities for study in find_studies(connected, "W1")] == [("DOC",)]


def test_a_signed_report_is_offered_first(qtbot, window, library, connected):
    patient, reports = library.patients.add(Identity("W2", "Signed")), library.signed_reports
    file_exam(library, patient, flat_test())
    reports.keep(patient.key, reports.next_signature(patient.key, "Dr Oh", None, ""), b"%PDF", {})
    open_patient(qtbot, window, "W2")
    dialog = choose(qtbot, window, "Send the report…")
    dialog.confirm.setChecked(True)
    click(qtbot, window, dialog.send_button)
    assert "signed report 1, version 1" in find_studies(connected, "W2")[0].description


def test_the_inbox_files_and_dismisses(qtbot, window, library, camera):
    Image.fromarray(picture()).save(camera / "image.png")
    (camera / "junk").write_text("junk")
    dialog = choose(qtbot, window, SETTINGS)
    dialog.edits["watched_folder"].setText(str(camera))
    click(qtbot, window, dialog.save_button)
    qtbot.waitUntil(lambda: window.pacs.reminder.text() == "Inbox: 2", timeout=60_000)

    dialog = choose(qtbot, window, "Inbox…")
    dialog.table.selectRow([item.note.name for item in dialog.table.rows.items].index("image.png"))
    assert "does not give the patient, eye and date" in dialog.detail.text()
    click(qtbot, window, dialog.file_button)
    QApplication.activeModalWidget().reject()
    settle(qtbot, window)
    assert Inbox().count() == 2
    click(qtbot, window, dialog.file_button)
    review = QApplication.activeModalWidget()
    qtbot.keyClicks(review.panel.patient_id, "A17")
    qtbot.keyClicks(review.panel.visit, "2024-02-01")
    click(qtbot, window, review.panel.eye_buttons[Eye.LEFT])
    click(qtbot, window, review.import_button)
    assert [filing.source.name for filing in library.examinations.filings()] == ["image.png"]
    assert [item.note.name for item in dialog.table.rows.items] == ["junk"]

    click(qtbot, window, dialog.dismiss_button)
    question = QApplication.activeModalWidget()
    click(qtbot, window, next(each for each in question.buttons() if each.text() == "&Delete"))
    assert Inbox().count() == 0 and not window.pacs.reminder.isVisible()
    assert len(list(camera.iterdir())) == 2


def test_a_new_window_takes_up_watching_and_receiving(qtbot, library, camera, tmp_path):
    port = peers.free_port()
    listening = peers.moving(peers.calling("CAMERA", 104, listen_port=port)).changed(host="", move=False)
    save_settings(listening.changed(watched_folder=str(camera)), library)
    peers.field_file(camera / "dropped")
    window = MainWindow(library)
    qtbot.addWidget(window)
    qtbot.waitUntil(lambda: len(library.examinations.filings()) == 1, timeout=60_000)
    assert peers.storescu(port, [peers.field_file(tmp_path / "sent", db=20)])
    qtbot.waitUntil(lambda: len(library.examinations.filings()) == 2, timeout=60_000)
    window.close()
    assert not peers.storescu(port, [tmp_path / "sent"])
