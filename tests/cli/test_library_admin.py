import io
import sys
from dataclasses import replace

import pytest

from tests.charts import ADA
from tests.full_library import all_originals, all_rows, fill
from tests.servers import PASSWORD, on_postgresql
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.library import copying
from vfdesk.library.library import Library
from vfdesk.library.merging import merge_charts


@pytest.fixture
def typed(monkeypatch):
    return lambda line: monkeypatch.setattr(sys, "stdin", io.StringIO(f"{line}\n"))


def test_a_library_goes_to_a_server_and_back_unchanged(vfdesk, server, tmp_path):
    url, back = server.new_database(), tmp_path / "back"
    with Library(tmp_path / "first") as first:
        _, ada = fill(first, tmp_path)
        merge_charts(first.database, first.patients.add(Identity("a17")).key, ada.key)
        rows, originals = all_rows(first), all_originals(first)
    assert not [name for name, held in rows.items() if not held and name != "grading_packages"]

    status, [said] = vfdesk("library", "copy", url, "--library", first.location)
    assert (status, said["originals"], said["need_passwords"]) == (0, len(originals), ["G1"])
    assert vfdesk("library", "copy", back, "--library", url)[0] == 0
    status, [said] = vfdesk("library", "copy", url, "--library", back)
    assert status == 1 and "not empty" in said["error"]

    for place in (url, back):
        with Library(place) as copy:
            found = all_rows(copy)
            assert found | {"audit": found["audit"][: len(rows["audit"])]} == rows
            assert all_originals(copy) == originals
            assert copy.patients.add(Identity("next")).key == 3


def test_a_copy_that_differs_leaves_no_record(library, tmp_path, monkeypatch):
    def faulty(connection, rows, progress):
        insert(connection, rows, progress)
        connection.exec_driver_sql("UPDATE patients SET given_name = 'Ida'")

    library.patients.add(ADA)
    insert = copying.insert_records
    monkeypatch.setattr(copying, "insert_records", faulty)
    with Library(tmp_path / "target") as target:
        with pytest.raises(RefusalError, match="table patients differs"):
            copying.copy_library(library, target, lambda *_: None)
        assert target.patients.search() == []


@on_postgresql
def test_a_user_is_added_signs_in_changes_their_password_and_signs_out(
    vfdesk, library, typed, passwords, monkeypatch
):
    name = f"cleo.{library.location.database}"
    typed(PASSWORD)
    assert vfdesk("user", "add", name, "--role", "grader")[0] == 0
    monkeypatch.delenv("VFDESK_LIBRARY")
    theirs = replace(library.location, user_name=name)
    typed("not the right one")
    assert (vfdesk("library", "use", theirs)[0], passwords) == (1, {})
    typed(PASSWORD)
    assert vfdesk("library", "use", theirs)[0] == 0
    assert "is a grader" in vfdesk("list")[1][0]["error"]

    assert vfdesk("user", "role", name, "clinician", "--library", library.location)[0] == 0
    typed("a better password")
    assert vfdesk("user", "password")[0] == 0
    assert list(passwords.values()) == ["a better password"]
    assert vfdesk("library", "status")[1][0]["role"] == "clinician"
    assert [each["role"] for each in vfdesk("user", "list")[1]] == ["clinician", "administrator"]
    vfdesk("library", "logout")
    assert "needs the password" in vfdesk("list")[1][0]["error"]
    typed("a better password")
    assert (vfdesk("library", "login")[0], vfdesk("list")) == (0, (0, []))


def test_a_folder_without_a_library_is_used_only_on_request(vfdesk, tmp_path):
    assert "--new" in vfdesk("library", "use", tmp_path / "typo")[1][0]["error"]
    for command in (["status"], ["copy", tmp_path / "copy"]):
        assert "no library" in vfdesk("library", *command, "--library", tmp_path / "typo")[1][0]["error"]
    assert not (tmp_path / "typo").exists()
    assert vfdesk("library", "use", tmp_path / "typo", "--new")[0] == 0
