"""Which backup may take the place of another."""

import shutil

import pytest

from tests.charts import file_exam, flat_test, on
from tests.full_library import fill
from tests.servers import on_both, on_sqlite
from vfdesk.errors import RefusalError
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity
from vfdesk.library.library import Library
from vfdesk.library.location import locate
from vfdesk.safekeeping.clinic.backups import back_up
from vfdesk.safekeeping.clinic.erasing import erase
from vfdesk.safekeeping.clinic.restoring import restore
from vfdesk.safekeeping.reports import export_patient

pytestmark = pytest.mark.usefixtures("own_models_only")
PASSPHRASE = "four quite unrelated words"


@pytest.fixture
def backup(library, tmp_path):
    fill(library, tmp_path)
    back_up(library, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def assert_kept(library, path, cause, passphrase=None):
    before = path.read_bytes()
    with pytest.raises(RefusalError, match=cause):
        back_up(library, path, overwrite=True, passphrase=passphrase)
    assert path.read_bytes() == before and not list(path.parent.glob(".vfdesk-*"))


def assert_replaced(library, path):
    before = path.read_bytes()
    assert back_up(library, path, overwrite=True).problems == [] and path.read_bytes() != before


@on_both
def test_edits_and_erasures_explain_what_is_gone(library, backup):
    ada = library.patients.with_id("A17")
    library.follow_up.set_history(ada.key, Eye.RIGHT, on("2024-01-15"), History())
    library.follow_up.remove_treatment(library.chart(ada.key).treatments[0].key)
    assert_replaced(library, backup)
    erase(library, library.patients.with_id("ZQ-90417"))
    assert_replaced(library, backup)


def test_a_restored_library_goes_on_with_its_backup(backup, tmp_path):
    restore(backup, locate(tmp_path / "new"))
    with Library(tmp_path / "new") as restored:
        erase(restored, restored.patients.with_id("A17"))
        assert_replaced(restored, backup)


@on_sqlite
def test_an_older_copy_of_the_library_does_not_replace_a_newer_backup(library, backup, tmp_path):
    shutil.copytree(library.folder, tmp_path / "older")
    file_exam(library, library.patients.with_id("A17"), flat_test())
    assert_replaced(library, backup)
    with Library(tmp_path / "older") as older:
        assert_kept(older, backup, "1 examination")
        file_exam(older, older.patients.with_id("A17"), flat_test(20))  # it gets the lost one's key
        erase(older, older.patients.with_id("ZQ-90417"))
        assert_kept(older, backup, "no erasure or merge explains")


def test_an_encrypted_backup_is_looked_into(library, tmp_path):
    library.patients.add(Identity("A17"))
    back_up(library, path := tmp_path / "backup.zip", passphrase=PASSPHRASE)
    with Library(tmp_path / "other") as other:
        other.patients.add(Identity("B1"))  # under the same key
        assert_kept(other, path, "without its passphrase")
        assert_kept(other, path, "no erasure or merge explains", PASSPHRASE)


def test_the_last_good_copy_of_an_original_is_kept(library, backup):
    library.originals.delete(library.originals.names()[0])
    assert_kept(library, backup, "--repair")


def test_a_patients_export_does_not_replace_a_backup(library, backup):
    with pytest.raises(RefusalError, match="a library's backup"):
        export_patient(library, library.patients.with_id("A17").key, backup, overwrite=True)


def test_a_file_that_is_no_backup_is_replaced(library, tmp_path):
    (tmp_path / "backup.zip").write_bytes(b"")
    assert_replaced(library, tmp_path / "backup.zip")
