import json
import sys

import pytest

from tests.full_library import MARKED, all_rows, fill
from vfdesk.__main__ import main
from vfdesk.library.roles import Role


@pytest.fixture
def vfdesk(capsys, monkeypatch):
    """Gives the exit status and the one line of JSON."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vfdesk", *map(str, arguments), "--json"])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, json.loads(capsys.readouterr().out)

    return run


def test_check_backup_and_restore_say_ok_or_what_is_wrong(vfdesk, library, tmp_path):
    _, ada = fill(library, tmp_path)
    file, new = tmp_path / "clinic.zip", ("--library", tmp_path / "new")
    for command in (["check"], ["backup", file], ["restore", file, *new]):
        status, said = vfdesk(*command)
        assert (status, said["ok"], said["problems"]) == (0, True, [])
    library.originals.delete(library.chart(ada.key).photographs[0].source.original)
    (tmp_path / "broken.sqlite").write_bytes(b"no database" * 99)
    for command, cause in (
        (["check"], "ada.dcm"),
        (["check", "--library", tmp_path / "broken.sqlite"], "not a database"),
        (["backup", tmp_path / "b.zip", "--library", tmp_path / "mistyped"], "no library"),
        (["backup", file], "exists already"),
        (["backup", tmp_path / "nowhere" / "clinic.zip"], "cannot be written"),
        (["restore", file], "not empty"),
        (["restore", tmp_path / "clinic.csv", *new], "not a whole backup"),
    ):
        status, said = vfdesk(*command)
        assert (status, said["ok"]) == (1, False) and cause in said["problems"][0]
    assert vfdesk("restore", file, "--repair")[1]["ok"]


def test_a_patient_is_moved_from_exported_erased_and_brought_back(vfdesk, library, tmp_path):
    fill(library, tmp_path)
    who, file = ("--patient", MARKED.patient_id), tmp_path / "one.zip"
    assert "examinations match (number" in vfdesk("move", *who, "--to-eye", "OS")[1]["error"]
    status, said = vfdesk("move", *who, "--kind", "photo", "--to-eye", "OS")
    assert (status, said["eye"], said["status"]) == (0, "OS", "moved")
    assert vfdesk("export-patient", *who, "--out", file)[0] == 0
    status, said = vfdesk("erase", *who)
    assert status == 1 and "Xylomarker" in said["error"] and library.patients.search("xylo")
    status, said = vfdesk("erase", *who, "--confirm", MARKED.patient_id)
    assert status == 0 and "backups" in said["notes"][0] and not library.patients.search("xylo")
    assert vfdesk("restore", file)[0] == 0
    assert library.chart(library.patients.with_id(MARKED.patient_id).key).photographs[0].eye.value == "OS"


def test_only_an_administrator_erases_or_restores(vfdesk, library, tmp_path, monkeypatch):
    fill(library, tmp_path)
    library.users.add("Dr B", Role.CLINICIAN)
    monkeypatch.setenv("VFDESK_USER", "Dr B")
    file, before = tmp_path / "clinic.zip", all_rows(library) | {"audit": []}
    assert vfdesk("backup", file)[0] == 0
    for command in (
        ["erase", "--patient", "A17", "--confirm", "A17"],
        ["restore", file],
        ["restore", file, "--repair"],
    ):
        assert "Only an administrator" in vfdesk(*command)[1]["error"]
    monkeypatch.setenv("VFDESK_USER", "G1")
    for command in (["check"], ["backup", tmp_path / "graders.zip"]):
        assert "is a grader" in vfdesk(*command)[1]["error"]
    assert all_rows(library) | {"audit": []} == before
