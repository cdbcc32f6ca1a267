import logging
import os
import socket
import stat
import threading
from dataclasses import replace

import pytest
from pydicom import dcmread
from pynetdicom import AE, evt

from tests import dicom_peers as peers
from tests.charts import ADA
from tests.servers import add_user
from vfdesk.errors import RefusalError
from vfdesk.library.roles import Role
from vfdesk.pacs.clinic import finding
from vfdesk.pacs.clinic.finding import check_connection, find_studies
from vfdesk.pacs.clinic.places import arrivals_folder, own_folder, temporary_folder
from vfdesk.pacs.clinic.receiving import Receiver
from vfdesk.pacs.clinic.retrieving import retrieve
from vfdesk.pacs.clinic.settings import store_settings


def left_behind():
    return [path for path in arrivals_folder().rglob("*") if path.is_file()]


def as_stored(files):
    datasets = map(dcmread, files)
    return {d.SOPInstanceUID: (d.file_meta.TransferSyntaxUID, d.get("PixelData")) for d in datasets}


def test_nothing_is_set_up_by_default(vfdesk):
    _, [shown] = vfdesk("pacs", "setup")
    assert (shown["host"], shown["receive"], shown["senders"], shown["watched_folder"]) == ("", False, [], "")
    for command in (["pacs", "test"], ["pacs", "find", "--name", "x"], ["watch"]):
        status, [line] = vfdesk(*command)
        assert status == 1 and "vfdesk pacs setup" in line["error"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ae-title", "SEVENTEEN-LETTERS"], "not an AE title"),
        (["--host", "pacs:104"], "without the port"),
        (["--port", "70000"], "not a port"),
        (["--receive"], "no sender is listed"),
        (["--sender", "CAMERA"], "not a sender"),
        (["--sender", "CAMERA@*"], "not an IP address"),
        (["--move"], "receiving is off"),
        (["--wait-s", "0"], "greater than 0"),
        (["--watch", "absent"], "There is no folder"),
        (["--host", peers.HERE, "--tls", "--trusted", "absent.pem"], "cannot be read"),
    ],
)
def test_settings_that_cannot_work_are_not_saved(vfdesk, options, cause):
    before = vfdesk("pacs", "setup")
    status, [line] = vfdesk("pacs", "setup", *options)
    assert status == 1 and cause in line["error"]
    assert vfdesk("pacs", "setup") == before


def test_set_up_test_and_find(vfdesk, archive):
    vfdesk("pacs", "setup", "--host", archive.host, "--port", archive.port, "--pacs-ae-title", "ORTHANC")
    services = {"find": True, "get": True, "move": True, "send": True}
    assert vfdesk("pacs", "test") == (0, [{"ok": True, "services": services}])

    def found(*options):
        return [(line["patient"], line["name"], line["date"]) for line in vfdesk("pacs", "find", *options)[1]]

    ada = ("A17", "Müller, Ada", "2024-01-15")
    assert found("--patient", "A17") == found("--name", "müller, a") == [ada]  # and not her CT
    assert found("--name", "Mül") == [ada, ("A170", "Müller, Bo", "2024-01-15")]
    assert found("--name", "山田") == found("--born", "1950-01-02") == [("J1", "山田, 太郎", "2024-01-15")]
    assert found("--patient", "A1*") == []
    assert "nothing to search for" in vfdesk("pacs", "find", "--name", "*")[1][0]["error"]


def test_a_grader_sees_no_identities(vfdesk, connected, library, monkeypatch):
    monkeypatch.setenv("VFDESK_USER", add_user(library, "Gil", Role.GRADER))
    for command in (
        ("pacs", "find", "--name", "M"),
        ("pacs", "retrieve", "--patient", "A17"),
        ("inbox", "list"),
    ):
        status, [line] = vfdesk(*command)
        assert status == 1 and "is a grader" in line["error"]


def test_too_many_answers_are_refused_and_not_cut_short(archive, monkeypatch):
    monkeypatch.setattr(finding, "MOST_ANSWERS", 2)
    with pytest.raises(RefusalError, match="More than 2 studies"):
        find_studies(archive, name="Mül")


@pytest.mark.parametrize("way", ["get", "move", "move beside the receiver"])
def test_objects_come_as_stored_privately_and_go_again(archive, study, way):
    settings = archive if way == "get" else peers.moving(archive)
    receiver = Receiver(settings) if "receiver" in way else None
    try:
        with retrieve(settings, find_studies(settings, "A17")) as retrieved:
            files = list(retrieved.folder.iterdir())
            assert as_stored(files) == as_stored(study) and retrieved.withheld == 0
            assert {stat.S_IMODE(path.stat().st_mode) for path in (retrieved.folder, *files)} == {
                0o700,
                0o600,
            }
        assert Receiver.running is receiver and left_behind() == []
    finally:
        if receiver:
            receiver.close()


def test_retrieving_imports_and_logs_no_patient(vfdesk, connected, library, caplog):
    caplog.set_level(logging.DEBUG)
    status, lines = vfdesk("pacs", "retrieve", "--patient", "A17")
    assert status == 0
    assert sorted(line["kind"] for line in lines) == ["field", "photo", "photo", "photo", "volume"]
    chart = library.chart(library.patients.with_id("A17").key)
    assert chart.patient.identity == ADA and chart.scans[0].facts.companions
    assert {line["status"] for line in vfdesk("pacs", "retrieve", "--patient", "A17")[1]} == {"duplicate"}
    assert left_behind() == []
    assert "A17" not in caplog.text and "ller" not in caplog.text


def test_another_person_under_the_id_is_not_merged(vfdesk, connected, library):
    library.patients.add(replace(ADA, patient_id="J1"))
    status, [line] = vfdesk("pacs", "retrieve", "--patient", "J1")
    assert status == 1 and "a different name" in line["error"]
    assert library.examinations.filings() == []
    status, [line] = vfdesk("pacs", "retrieve", "--patient", "J1", "--into", "J2", "--confirm-identity")
    assert (status, line["patient"], line["status"]) == (0, "J2", "added")


@pytest.mark.parametrize("way", [lambda settings: settings, peers.moving], ids=["get", "move"])
def test_raw_data_is_reported_and_holds_nothing_back(vfdesk, archive, way):
    store_settings(way(archive))
    status, lines = vfdesk("pacs", "retrieve", "--patient", "R1")
    assert status == 1 and lines[0]["status"] == "added" and "did not send 1 " in lines[1]["error"]


@pytest.mark.parametrize("way", [lambda settings: settings, peers.moving], ids=["get", "move"])
def test_an_object_over_the_limit_is_refused(archive, way):
    settings = way(archive).changed(largest_mb=1)
    with pytest.raises(RefusalError, match="more than 1 MB"):
        retrieve(settings, find_studies(settings, "L1"))
    assert left_behind() == []


def test_what_a_crash_left_is_swept_up():
    old, young = own_folder("temporary") / "old", own_folder("temporary") / "young"
    for folder in (old, young):
        folder.mkdir()
    os.utime(old, (0, 0))
    temporary_folder().cleanup()
    assert list(own_folder("temporary").iterdir()) == [young]


def test_dcmtk_as_the_archive(tmp_path, study):
    port, back = peers.free_port(), peers.free_port()
    (tmp_path / "db").mkdir()
    (tmp_path / "qr.cfg").write_text(
        f"NetworkTCPPort = {port}\nMaxPDUSize = 16384\nMaxAssociations = 16\n"
        f"HostTable BEGIN\nvfdesk = (VFDESK, {peers.HERE}, {back})\nHostTable END\n"
        f"VendorTable BEGIN\nVendorTable END\nAETable BEGIN\nQR db RW (9, 9mb) vfdesk\nAETable END\n"
    )
    settings = peers.calling("QR", port, listen_port=back)
    plain = [path for path, option in study.items() if option == "-xe"]
    with peers.serving([peers.program("dcmqrscp"), "--disable-host-lookup", "-c", "qr.cfg"], port, tmp_path):
        assert not peers.storescu(port, plain, called="QR", caller="STRANGER")
        peers.stock(settings, plain)
        for way in (settings, peers.moving(settings)):
            with retrieve(way, find_studies(way, "A17")) as retrieved:
                assert as_stored(retrieved.folder.iterdir()) == as_stored(plain)


def test_tls_is_verified_both_ways(tmp_path, certificates):
    tls = {
        "DicomTlsEnabled": True,
        "DicomTlsCertificate": str(certificates / "pacs.pem"),
        "DicomTlsPrivateKey": str(certificates / "pacs.key"),
        "DicomTlsTrustedCertificates": str(certificates / "ca.pem"),
    }
    photo = peers.photo_file(tmp_path / "photo")
    with peers.orthanc(tmp_path, **tls) as plain:
        settings = plain.changed(tls=True, **peers.credentials(certificates))
        peers.stock(settings, [photo], "+tls", settings.key, settings.certificate, "+cf", settings.trusted)
        with retrieve(settings, find_studies(settings, "A17")) as retrieved:
            assert as_stored(retrieved.folder.iterdir()) == as_stored([photo])
        for wrong, message in (
            (peers.credentials(certificates, trusted="stranger"), "certificate is not accepted"),
            ({"host": "localhost"}, "certificate is not accepted .Hostname mismatch"),
            (peers.credentials(certificates, "stranger"), "trusts this workstation's certificate"),
            ({"key": str(certificates / "stranger.key")}, "do not belong together"),
            ({"tls": False}, "expects TLS"),
        ):
            with pytest.raises(RefusalError, match=message):
                check_connection(settings.changed(**wrong))


def test_a_wrong_setting_is_named(archive, certificates):
    for wrong, message in (
        ({"pacs_ae_title": "OTHER"}, "does not go by the AE title OTHER"),
        ({"ae_title": "OTHER"}, "this workstation, OTHER"),
        ({"tls": True, "wait_s": 1} | peers.credentials(certificates), "TLS"),
    ):
        with pytest.raises(RefusalError, match=message):
            check_connection(archive.changed(**wrong))


def test_a_dead_or_mute_peer():
    with socket.socket() as peer:
        peer.bind((peers.HERE, 0))
        settings = peers.calling("PACS", peer.getsockname()[1])
        with pytest.raises(RefusalError, match=r"cannot be reached .* that the PACS is running"):
            check_connection(settings)
        peer.listen()
        with pytest.raises(RefusalError, match=r"did not answer for 0\.3 seconds"):
            check_connection(settings.changed(wait_s=0.3))


def test_a_search_that_hangs_can_be_stopped():
    asked, over = threading.Event(), threading.Event()

    def hang(_event):
        asked.set()
        over.wait()
        yield 0xFE00, None

    def stop_once_asked(*_):
        if asked.is_set():
            raise KeyboardInterrupt

    entity = AE("SLOW")
    entity.add_supported_context(finding.FIND)
    server = entity.start_server((peers.HERE, 0), block=False, evt_handlers=[(evt.EVT_C_FIND, hang)])
    try:
        with pytest.raises(KeyboardInterrupt):
            find_studies(
                peers.calling("SLOW", server.server_address[1], wait_s=3600), "A17", progress=stop_once_asked
            )
    finally:
        over.set()
        server.shutdown()
