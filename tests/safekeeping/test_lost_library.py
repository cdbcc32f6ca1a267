"""A library that once existed is never made anew in silence, and `check` only looks."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.charts import ADA, file_exam, flat_test
from tests.servers import on_both, on_postgresql, on_sqlite
from vfdesk.library.library import Library
from vfdesk.library.location import Server, default_location
from vfdesk.library.lost_library import LostLibraryError

pytestmark = pytest.mark.usefixtures("own_models_only")

MISHAPS = {
    "emptied": lambda file: file.write_bytes(b""),
    "deleted": lambda file: file.unlink(),
    "zeroed": lambda file: file.write_bytes(bytes(8192)),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:5000]),
    "folder gone": lambda file: shutil.rmtree(file.parent),
}


@pytest.fixture
def backup(library, vfdesk, tmp_path):
    file_exam(library, library.patients.add(ADA), flat_test())
    assert vfdesk("backup", tmp_path / "good.zip")[0] == 0
    return tmp_path / "good.zip"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_outside(library, request, statement):
    if isinstance(library.location, Server):
        request.getfixturevalue("server").execute(statement, library.location.database)
    else:
        with closing(sqlite3.connect(library.file)) as connection, connection:
            connection.execute(statement)


def assert_refused_until_restored(vfdesk, backup, folder):
    before, good = files_in(folder), backup.read_bytes()
    for command in (["check"], ["backup", backup, "--overwrite"], ["list"]):
        status, [said] = vfdesk(*command)
        assert status == 1 and "`vfdesk restore FILE`" in said["error"]
    assert (files_in(folder), backup.read_bytes()) == (before, good)
    assert vfdesk("restore", backup)[0] == 0
    assert [row["patient"] for row in vfdesk("list")[1]] == ["A17"]


@on_sqlite
@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_lost_file_is_refused_until_it_is_restored(vfdesk, library, backup, mishap):
    library.close()
    MISHAPS[mishap](library.file)
    assert_refused_until_restored(vfdesk, backup, library.folder)
    set_aside = list(library.folder.glob("backups/damaged-*.sqlite"))
    assert len(set_aside) == (mishap in ("zeroed", "cut short"))


@on_postgresql
def test_a_database_without_its_tables_is_refused_until_it_is_restored(vfdesk, library, backup, request):
    library.close()
    emptying = "DROP SCHEMA public CASCADE; CREATE SCHEMA public AUTHORIZATION pg_database_owner"
    run_outside(library, request, emptying)
    assert_refused_until_restored(vfdesk, backup, library.folder)


@on_sqlite
@pytest.mark.parametrize("mishap", ["emptied", "deleted"])
def test_another_account_notices_the_loss_too(library, mishap, monkeypatch, tmp_path):
    library.close()
    MISHAPS[mishap](library.file)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "another"))
    with pytest.raises(LostLibraryError):
        Library()


@on_sqlite
def test_starting_afresh_is_asked_for_and_spares_the_backup(vfdesk, library, backup):
    assert "left as it is" in vfdesk("library", "new")[1][0]["error"]
    library.close()
    library.file.write_bytes(b"")
    good = backup.read_bytes()
    assert vfdesk("library", "new")[0] == 0 and vfdesk("list") == (0, [])
    status, [said] = vfdesk("backup", backup, "--overwrite")
    assert status == 1 and "1 patient, 1 examination" in said["error"] and backup.read_bytes() == good


def test_check_starts_no_library(vfdesk, tmp_path, monkeypatch):
    status, [said] = vfdesk("check")
    assert status == 1 and "no library" in said["error"] and not (tmp_path / "library").exists()
    monkeypatch.delenv("VFDESK_LIBRARY")
    status, [said] = vfdesk("check")
    assert status == 0 and "no library yet" in said["summary"] and not default_location().parent.exists()


@on_both
@pytest.mark.parametrize(
    ("statement", "found"),
    [
        ("UPDATE examinations SET eye = 'OS'", "(patient A17, OS, 2024-01-15, field) was changed"),
        ("UPDATE patients SET birth_date = '1961-03-14'", "patients (patient A17) was changed"),
        ("DELETE FROM examinations", "examinations was deleted"),
    ],
)
def test_a_changed_value_is_found_and_spares_the_backup(vfdesk, library, backup, request, statement, found):
    run_outside(library, request, statement)
    library.patients.remove(1)  # later work on the row must not hide it
    good = backup.read_bytes()
    for command in (["check"], ["backup", backup, "--overwrite"]):
        status, [said] = vfdesk(*command)
        assert status == 1 and found in said["problems"][0]
    assert backup.read_bytes() == good


@on_sqlite
def test_a_changed_decibel_is_found_even_after_a_backup_and_restore(
    vfdesk, library, backup, request, tmp_path
):
    run_outside(library, request, "UPDATE examinations SET content = replace(content, '25.0', '15.0')")
    assert "was changed outside vfdesk" in vfdesk("check")[1][0]["problems"][0]
    assert vfdesk("library", "copy", tmp_path / "copy")[0] == 1
    assert vfdesk("backup", tmp_path / "later.zip")[0] == 1
    status, [said] = vfdesk("restore", tmp_path / "later.zip", "--library", tmp_path / "new")
    assert status == 1 and "had 1 problem" in said["problems"][0]
