"""What the program leaves behind, and whom it talks to."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from tests.privacy.marked import ID, NAME, marked_patient, traces
from vfdesk.errors import explained
from vfdesk.log import log_event, log_file


def test_a_day_s_work_leaves_no_name_behind_and_opens_no_connection(library, tmp_path):
    marked_patient(library, tmp_path)
    (tmp_path / NAME / "unreadable.dcm").write_bytes(bytes(128) + b"DICM" + NAME.encode() * 40)
    for name in ("home", "temporary", "out"):
        (tmp_path / name).mkdir(exist_ok=True)
    home, temporary = tmp_path / "home", tmp_path / "temporary"
    environment = {
        key: value for key, value in os.environ.items() if not key.endswith(("TELEMETRY", "DEBUG"))
    }
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home), "TMPDIR": str(temporary)}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = Path(__file__).with_name("watched_run.py")
        command = [sys.executable, script, tmp_path, NAME, ID, str(listener.getsockname()[1])]
        ran = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert (ran.returncode, seen["status"]) == (0, [1, 0, 0, 1, 0]), ran.stderr

    assert (seen["unasked"], seen["telemetry_off"]) == ([], "1")
    assert seen["network"] == ["socket.connect"]  # the one that the script made, to show that it is noticed

    assert traces(home, temporary) == set()
    assert {name for name, _ in traces(tmp_path / "out")} == {"fields.xlsx", "r.pdf"}
    assert Path(seen["opened"]).is_relative_to(home)
    assert "did not expect (KeyError)" in ran.stderr and NAME not in ran.stderr
    log = log_file().read_text()
    crashes = log.count("  KeyError\n"), log.count("  ValueError\n    threading:")
    assert crashes == (3, 3)  # in a command, a task and the window, and a thread of each
    told = (
        "in fail",
        "after FileNotFoundError: No such file",
        "warning from pydicom",
        "UserWarning",
        "from Qt",
    )
    assert [part for part in told if part not in log] == []
    assert str(tmp_path) not in log and (os.name != "posix" or log_file().stat().st_mode & 0o077 == 0)


def test_an_error_s_own_text_shows_on_request_and_is_still_not_logged(monkeypatch):
    monkeypatch.setenv("VFDESK_DEBUG", "1")
    assert NAME in explained(KeyError(NAME))
    assert "KeyError" in log_file().read_text() and not traces(log_file())
    log_event(NAME)
    assert traces(log_file())


def test_the_log_stays_small_and_a_home_without_room_stops_nothing(monkeypatch):
    for _ in range(5):
        log_event("x" * 600_000)
    assert sum(path.stat().st_size for path in log_file().parent.iterdir()) < 2_500_000
    monkeypatch.setattr("vfdesk.log.log_file", lambda: log_file() / "under a file")
    assert "did not expect" in explained(KeyError())
