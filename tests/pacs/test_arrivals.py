import datetime as dt
import itertools
import os
import shutil
import socket
import ssl
import stat
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image
from pydicom import dcmread
from pynetdicom import AE

from tests import dicom_peers as peers
from tests.charts import ADA
from tests.formats.samples import field_csv, picture
from tests.printouts import field_page, write_pdf
from tests.scans import noise
from tests.servers import on_both, on_postgresql
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.follow_up.clinic.worklist.attention import listed_patients
from vfdesk.follow_up.clinic.worklist.filters import Filter
from vfdesk.library import originals
from vfdesk.library.library import Library
from vfdesk.pacs.clinic import received_objects as objects
from vfdesk.pacs.clinic.inbox import inbox, intake, placing, watching
from vfdesk.pacs.clinic.inbox.inbox import Inbox
from vfdesk.pacs.clinic.inbox.intake import Intake
from vfdesk.pacs.clinic.places import arrivals_folder, own_folder
from vfdesk.pacs.clinic.saving_settings import save_settings
from vfdesk.pacs.clinic.settings import Settings, parse_sender
from vfdesk.pacs.clinic.tls import calling_context


@pytest.fixture
def camera(tmp_path):
    (tmp_path / "camera").mkdir()
    return tmp_path / "camera"


@pytest.fixture
def start(library, camera):
    """Starts an intake, on a clock by which every look comes a quiet time after the last."""
    started = []

    def start(inspect=lambda _: None, **settings):
        saved = save_settings(Settings(watched_folder=str(camera)).changed(**settings), library)
        started.append(Intake(saved, library, inspect, itertools.count(0, watching.QUIET_S / 2).__next__))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def listen(start):
    def listen(sender=f"CAMERA@{peers.HERE}", **more):
        port = peers.free_port()
        running = start(
            receive=True, senders=(parse_sender(sender),), listen_address=peers.HERE, listen_port=port, **more
        )
        assert running.look().troubles == []
        return running, port

    return listen


def settled(running):
    running.look()
    return running.look()


def kinds(library):
    return sorted(filing.kind for filing in library.examinations.filings())


def reasons():
    return {item.note.name: item.note.reason for item in Inbox().items()}


def snapshot(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


@on_both
def test_what_is_complete_is_filed_and_the_rest_waits_with_its_reason(start, camera, library, study):
    library.patients.add(ADA)
    (camera / "visit").mkdir()
    for path in study:
        shutil.copy(path, camera / "visit")
    peers.photo_file(camera / "other person", replace(ADA, family_name="Weber"), 10)
    peers.photo_file(camera / "no eye", shade=11, ImageLaterality="")
    peers.photo_file(camera / "no date", shade=12, StudyDate="")
    Image.fromarray(picture()).save(camera / "A17_OD_2024-01-15.jpg")
    (camera / "printout.pdf").write_bytes(b"%PDF-1.4")
    (camera / "fields.csv").write_text(field_csv({}, {"p1": "?!", "eye": "OS"}))
    (camera / "Thumbs.db").write_bytes(b"clutter")
    before = snapshot(camera)
    settled(start())
    assert kinds(library) == ["field", "field", "photo", "photo", "photo", "volume"]
    expected = {
        "other person": "a different name",
        "no eye": "does not give the eye.",
        "no date": "does not give the date.",
        "A17_OD_2024-01-15.jpg": "patient, eye and date",
        "printout.pdf": "PDF is truncated",
        "fields.csv": "row 3",
    }
    assert {name: expected[name] in reason for name, reason in reasons().items()} == dict.fromkeys(
        expected, True
    )
    assert all(item.file.read_bytes() == (camera / item.note.name).read_bytes() for item in Inbox().items())
    assert snapshot(camera) == before
    assert {stat.S_IMODE(path.stat().st_mode) for path in arrivals_folder().rglob("*")} == {0o600, 0o700}


def test_a_printout_is_filed_unattended_but_never_its_values(start, camera, library):
    write_pdf(camera / "field.pdf", field_page())
    write_pdf(camera / "scanned.pdf", [])
    settled(start())
    assert kinds(library) == ["printout"]
    assert reasons() == {"scanned.pdf": "The file does not give the patient and date."}


def test_a_photograph_that_looks_like_the_other_eye_waits(start, camera, library):
    peers.photo_file(camera / "photo")
    settled(start(lambda _: Eye.LEFT))
    assert kinds(library) == [] and "looks like OS" in reasons()["photo"]


def test_a_growing_file_is_waited_for_and_so_are_its_neighbours(start, camera, library, study):
    [scan, localiser] = [path for path in study if path.name in ("oct", "localiser")]
    shutil.copy(localiser, camera)
    whole, running = scan.read_bytes(), start()
    for end in (100, 500, 900, len(whole)):
        (camera / "oct").write_bytes(whole[:end])
        running.look()
        assert kinds(library) == [] and reasons() == {}
    running.look()
    assert kinds(library) == ["volume"] and not running.is_waiting


def test_a_file_that_never_rests_does_not_hold_up_the_others_for_ever(start, camera, library):
    peers.photo_file(camera / "photo")
    running = start()
    for size in range(1, 15):
        (camera / "camera.log").write_text("x" * size)
        running.look()
    assert kinds(library) == ["photo"] and reasons() == {}


def test_a_file_that_goes_on_after_a_long_pause_leaves_the_inbox(start, camera, library):
    whole, running = peers.photo_file(camera / "photo").read_bytes(), start()
    (camera / "photo").write_bytes(whole[:5000])
    settled(running)
    assert "truncated" in reasons()["photo"]
    (camera / "photo").write_bytes(whole)
    settled(running)
    assert kinds(library) == ["photo"] and reasons() == {}


def test_a_file_that_changes_while_it_is_read_is_not_filed(start, camera, library):
    peers.photo_file(camera / "photo")
    settled(start(lambda _: os.utime(camera / "photo", (1, 1))))
    assert kinds(library) == [] and reasons() == {}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_in_another_encoding_stops_nothing(start, camera, library):
    peers.photo_file(camera / "photo").rename(camera / os.fsdecode(b"M\xfcller.dcm"))
    (camera / os.fsdecode(b"M\xfcller.txt")).write_text("junk")
    assert settled(start()).troubles == []
    assert kinds(library) == ["photo"] and Inbox().count() == 1


def test_a_table_whose_picture_is_missing_waits(start, camera):
    (camera / "list.csv").write_text("id,eye,date,image\nA17,OD,2024-01-15,absent.jpg\n")
    settled(start())
    assert "absent.jpg" in reasons()["list.csv"]


def test_a_name_used_again_loses_neither_picture(start, camera):
    running, pictures = start(), set()
    for side in (64, 80):
        Image.fromarray(picture(side)).save(camera / "image.png")
        pictures.add((camera / "image.png").read_bytes())
        settled(running)
    assert {item.file.read_bytes() for item in Inbox().items()} == pictures


def test_a_restart_takes_what_came_meanwhile_and_nothing_twice(start, camera, library):
    peers.photo_file(camera / "first")
    for name in ("kept", "dismissed"):
        (camera / name).write_text(name)
    settled(start())
    Inbox().remove(next(item for item in Inbox().items() if item.note.name == "dismissed"))
    peers.photo_file(camera / "second", shade=1)
    outcome = settled(start())
    assert [verdict.candidate.label for verdict in outcome.filed] == ["second"]
    assert list(reasons()) == ["kept"]


@pytest.mark.parametrize(
    ("where", "name", "error"),
    [
        (placing, "file_candidates", RefusalError("The library cannot be written", "Wait")),
        (inbox, "write_whole", OSError(28, "No space left on device")),
        (watching.Watcher, "done", OSError(28, "No space left on device")),
    ],
)
def test_a_failure_at_any_step_is_reported_and_made_good(
    start, camera, library, monkeypatch, where, name, error
):
    def fail(*_):
        raise error

    peers.photo_file(camera / "photo")
    (camera / "junk").write_text("junk")
    running = start()
    with monkeypatch.context() as patch:
        patch.setattr(where, name, fail)
        assert len(settled(running).troubles) == 1
    assert settled(running).troubles == []
    assert kinds(library) == ["photo"] and [item.note.name for item in Inbox().items()] == ["junk"]


@on_postgresql
def test_a_file_that_meets_a_dropped_connection_is_filed_later(start, camera, library, server, monkeypatch):
    def dropping(*arguments):
        server.drop_connections(str(library.location))
        yield from parts_of(*arguments)

    peers.photo_file(camera / "photo")
    running, parts_of = start(), originals.parts_of
    with monkeypatch.context() as patch:
        patch.setattr(originals, "parts_of", dropping)
        [trouble] = settled(running).troubles
    assert "connection to the library was lost" in trouble and kinds(library) == []
    assert settled(running).troubles == [] and kinds(library) == ["photo"] and reasons() == {}


def test_an_unexpected_error_sends_the_file_to_the_inbox(start, camera, monkeypatch):
    monkeypatch.setattr(placing, "file_candidates", lambda *_: 1 / 0)
    peers.photo_file(camera / "photo")
    settled(start())
    assert "did not expect" in reasons()["photo"]


def test_a_share_that_drops_out_is_reported_and_recovers(start, camera, library):
    running = start()
    camera.rmdir()
    assert "cannot be opened" in running.look().troubles[0]
    camera.mkdir()
    peers.photo_file(camera / "photo")
    assert settled(running).troubles == [] and kinds(library) == ["photo"]


def test_arrivals_are_not_diverted_to_another_library(vfdesk, camera, tmp_path):
    vfdesk("pacs", "setup", "--watch", camera)
    vfdesk("pacs", "setup", "--port", 4242, "--library", tmp_path / "research")
    status, [line] = vfdesk("watch", "--once", "--library", tmp_path / "research")
    assert status == 1 and "another library" in line["error"]
    assert "own files" in vfdesk("pacs", "setup", "--watch", tmp_path)[1][0]["error"]


def test_watching_and_the_inbox_as_commands(vfdesk, camera, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_S", 0)
    monkeypatch.setattr(intake, "_PAUSE_S", 0)
    peers.photo_file(camera / "photo", shade=9)
    Image.fromarray(picture()).save(camera / "image.png")
    (camera / "junk").write_text("junk")
    vfdesk("pacs", "setup", "--watch", camera)
    status, lines = vfdesk("watch", "--once")
    assert status == 0
    assert {line["id"]: line["status"] for line in lines} == {
        "photo": "added",
        "image.png": "inbox",
        "junk": "inbox",
    }
    with Library() as library:
        [(_, attention)] = listed_patients(library, dt.date.today(), Filter.TODAY, by_urgency=True)
    assert attention is not None and not attention.problem  # it has been worked out
    ids = {Path(line["file"]).name: line["id"] for line in vfdesk("inbox", "list")[1]}
    filing = ("inbox", "file", ids["image.png"], "--patient", "A17", "--eye", "OS")
    assert vfdesk(*filing)[0] == 1 and Inbox().count() == 2
    assert vfdesk(*filing, "--date", "2024-02-01")[1][0]["status"] == "added"
    assert vfdesk("inbox", "dismiss", "..")[0] == 1
    assert vfdesk("inbox", "dismiss", ids["junk"])[0] == 0
    assert vfdesk("inbox", "list") == (0, []) and len(snapshot(camera)) == 3
    with Library() as library:
        assert kinds(library) == ["photo", "photo"]


def test_a_listed_sender_is_filed_even_after_a_restart(listen, start, library, study, tmp_path):
    running, port = listen()
    for path, option in (
        study | {peers.photo_file(tmp_path / "no eye", shade=9, ImageLaterality=""): "-xe"}
    ).items():
        assert peers.storescu(port, [path], option)
    running.close()
    assert not peers.storescu(port, [tmp_path / "no eye"])
    settled(start())
    assert kinds(library) == ["field", "photo", "photo", "photo", "volume"]
    [item] = Inbox().items()
    assert (item.note.origin, item.note.patient, item.note.only_copy) == (
        "sent by CAMERA",
        "A17 Müller, Ada",
        True,
    )
    assert snapshot(own_folder("received")) == {}


@pytest.mark.parametrize(
    ("listed", "titles", "trouble"),
    [
        (f"CAMERA@{peers.HERE}", {"caller": "OTHER"}, "OTHER@127.0.0.1 was turned away"),
        (f"CAMERA@{peers.HERE}", {"called": "OTHER"}, "Have it call VFDESK"),
        ("CAMERA@127.0.0.2", {}, "127.0.0.1 was turned away"),
    ],
)
def test_both_title_and_address_must_be_listed(listen, tmp_path, listed, titles, trouble):
    running, port = listen(listed)
    assert not peers.storescu(port, [peers.photo_file(tmp_path / "photo")], **titles)
    assert trouble in running.look().troubles[0] and snapshot(own_folder("received")) == {}


def test_the_size_limit_is_for_each_object_and_the_disk_is_spared(listen, tmp_path, monkeypatch):
    running, port = listen(largest_mb=1)
    small, other, large = (
        peers.photo_file(tmp_path / f"{side}", pixels=noise(side, side, 3)) for side in (500, 510, 600)
    )
    assert not peers.storescu(port, [large])
    assert "over 1 MB" in running.look().troubles[0]
    with monkeypatch.context() as patch:
        patch.setattr(objects, "_SPARE_MB", 10**12)
        assert not peers.storescu(port, [small])
    assert "nearly full" in running.look().troubles[0] and snapshot(own_folder("received")) == {}
    assert peers.storescu(port, [small, other]) and len(snapshot(own_folder("received"))) == 2


@pytest.mark.parametrize("tls", [False, True])
def test_the_size_limit_holds_within_one_packet(listen, certificates, tls):
    credentials = peers.credentials(certificates)
    running, port = listen(largest_mb=1, receive_tls=tls, **credentials)
    connection = socket.create_connection((peers.HERE, port), timeout=30)
    if tls:
        context = calling_context(Settings().changed(**credentials))
        context.check_hostname = False
        connection = context.wrap_socket(connection)
    with connection, pytest.raises((ConnectionError, ssl.SSLError)):
        connection.sendall(b"\1\0\xff\xff\xff\xff" + bytes(100_000_000))  # a request that states 4 GB
    assert "over 1 MB" in running.look().troubles[0]


def test_receiving_over_tls_demands_a_trusted_certificate(listen, certificates, tmp_path):
    _, port = listen(receive_tls=True, **peers.credentials(certificates))
    photo, trust = [peers.photo_file(tmp_path / "photo")], ("+cf", certificates / "ca.pem")
    for options in (
        [],
        ["+tla", *trust],
        ["+tls", certificates / "stranger.key", certificates / "stranger.pem", *trust],
    ):
        assert not peers.storescu(port, photo, *options)
    assert snapshot(own_folder("received")) == {}
    with socket.create_connection((peers.HERE, port)):  # a device that hangs keeps no other out
        assert peers.storescu(
            port, photo, "+tls", certificates / "pacs.key", certificates / "pacs.pem", *trust
        )
    assert len(snapshot(own_folder("received"))) == 1


def test_a_localiser_waits_while_its_sender_is_still_connected(listen, library, study):
    running, port = listen()
    scan, localiser = (dcmread(path) for path in study if path.name in ("oct", "localiser"))
    sender = AE("CAMERA")
    sender.dimse_timeout = None
    for each in (scan, localiser):
        sender.add_requested_context(each.SOPClassUID, each.file_meta.TransferSyntaxUID)
    association = sender.associate(peers.HERE, port, ae_title="VFDESK")
    for each in (localiser, scan):
        assert association.send_c_store(each).Status == 0
        settled(running)
    association.release()
    while running.is_waiting:
        running.look()
    assert kinds(library) == ["volume"]


def test_a_port_in_use_is_reported_and_the_folder_is_still_watched(start, camera, library):
    peers.photo_file(camera / "photo")
    with socket.create_server((peers.HERE, 0)) as other:
        where = {"listen_address": peers.HERE, "listen_port": other.getsockname()[1]}
        outcome = settled(start(receive=True, senders=(parse_sender(f"CAMERA@{peers.HERE}"),), **where))
    assert "cannot listen" in outcome.troubles[0] and kinds(library) == ["photo"]
