"""Files that vfdesk writes for itself, and the program's way of reading each again."""

import base64
import os
import shutil
import tempfile
from functools import cache

import pyrage
from PySide6.QtCore import QSettings

from tests.bad_input.mutations import unzipped, zipped
from tests.formats.samples import saved
from tests.full_library import fill
from tests.rounds import honest_grade, start_round
from vfdesk.clinic.training_runs import TrainingRun, unfinished_runs
from vfdesk.estimates.cli.result_file import open_results
from vfdesk.estimates.clinic.cases import EstimateCase
from vfdesk.formats.encryption import Key, decrypting, encrypted, is_encrypted, key_of
from vfdesk.grading.clinic.packages import merge_results, open_package, results_path
from vfdesk.grading.reports.package_file import write_package
from vfdesk.library import recent_libraries
from vfdesk.library.library import Library
from vfdesk.library.location import locate
from vfdesk.modelling.fingerprints import Fingerprints
from vfdesk.modelling.training.run_folder import RunFolder
from vfdesk.pacs.clinic.inbox.inbox import Inbox, Note
from vfdesk.pacs.clinic.places import settings_file
from vfdesk.pacs.clinic.settings import Settings, parse_sender, store_settings
from vfdesk.safekeeping.clinic.backups import back_up
from vfdesk.safekeeping.clinic.restoring import restore
from vfdesk.safekeeping.reports import export_patient
from vfdesk.ui.reports.report_dialog import usual_paper
from vfdesk.widgets.preferences import Preferences


def _fresh_library(folder):
    """A copy of the one that the sample left, since making one is slow."""
    shutil.rmtree(folder / "copy", ignore_errors=True)
    return Library(locate(shutil.copytree(folder / "library", folder / "copy")))


def package(folder):
    with Library(locate(folder / "library")) as library:
        write_package(library, start_round(library, patients=2).seats[0], folder / "work.vfround")
    return folder / "work.vfround"


def grade(path):
    results_path(path).unlink(missing_ok=True)
    sitting = open_package(path)
    for _ in range(2):
        if picture := sitting.showing().picture:
            sitting.grade(honest_grade(picture))


def results(folder):
    grade(package(folder))
    return folder / "work.vfgrades"


def merge(path):
    with _fresh_library(path.parent) as library:
        merge_results(library, path, unfinished=True)


def resume_grading(path):
    open_package(path.with_suffix(".vfround")).showing()


def backup(folder):
    Library(locate(folder / "library")).close()
    with Library(locate(folder / "source")) as library:
        fill(library, folder)
        back_up(library, folder / "backup.zip")
    return saved(folder, zipped(unzipped((folder / "backup.zip").read_bytes())), "backup.zip")


_PASSPHRASE = "a long passphrase of words"
# At a work factor of 10. age would choose one by the machine's speed, and may pass the tests' memory cap.
_LOCKED_KEY = base64.b64decode(
    "YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNjcnlwdCBVam5SN29xWHBjc3gvTmQySkpWdXpBIDEwCkdsaTh6bkg2U1F5c0hkTWsr"
    "Rjl5djNhbzcyVHQ1eVdZSTVLUXJUQjVqdk0KLS0tIHRGbGg5NUhHbkRrOGpUWDJMWWg1ckg5NGFYZDN2bzkwR1ZFMEFzSmdkV0UK"
    "juFfhdJhSLJI6L+iNKUdEuKRLxud3A49oEqHKuAzBdyLFsmugnMkyAfYmpaI2StrfYJEIYzNaTbsG7bYj46PX031Cn4bjlhTInxX"
    "w+NVVTqAXCgj7eU6pct2q4n160CfRAAXX5V3lfj+lDU="
)


@cache
def _key():
    text = pyrage.passphrase.decrypt(_LOCKED_KEY, _PASSPHRASE).decode()
    return Key(pyrage.x25519.Identity.from_str(text.strip()), _LOCKED_KEY)


def encrypted_file(folder):
    return saved(folder, encrypted(b"records" * 100, _key()), "locked.zip")


def decrypt(path):
    with decrypting(path, key_of(path, _PASSPHRASE, _key())) as plain:
        assert plain.read() == b"records" * 100 or not is_encrypted(path)


def patient_export(folder):
    backup(folder)
    with Library(locate(folder / "source")) as library:
        export_patient(library, library.patients.with_id("A17").key, folder / "patient.zip")
    return folder / "patient.zip"


def restore_anew(path):
    with _fresh_library(path.parent) as library:
        restore(path, library)


def pacs_settings(_):
    store_settings(Settings(host="pacs", receive=True, senders=(parse_sender("CAMERA@127.0.0.1"),)))
    return settings_file()


def chosen_libraries(folder):
    recent_libraries.remember_library(str(saved(folder, "", "library.sqlite")))
    return recent_libraries._file()


def usual_library(_):
    os.environ["VFDESK_LIBRARY"] = ""
    locate()


def training_run(_):
    (run := TrainingRun("mine", ["train", "field", "--json", "--epochs=3"])).remember()
    return run._record


def resumable_runs(_):
    for run in unfinished_runs():
        assert run.arguments[0] == "train" and all(isinstance(each, str) for each in run.arguments)


def finished_fold(folder):
    RunFolder(folder).fold("1").mkdir(parents=True)
    RunFolder(folder).mark_finished("1", [Fingerprints(salt="0", digests="1")])
    return RunFolder(folder).fold("1") / "seen.json"


def inbox_note(folder):
    Inbox().hold(saved(folder, "x"), [], Note("file.csv", "camera", "No patient"))
    return Inbox().items()[0].folder / "note.json"


def inbox_items(_):
    for item in Inbox().items():
        assert item.file.parent == item.folder / "files" and item.file.name != ".."
        assert all(isinstance(text, str) for text in (item.note.origin, item.note.reason, item.note.patient))


def batch_results(folder):
    return saved(folder, '{"id": "a", "digest": "0", "ms": 20.5}\n{"id": "b", "error": "Too dark"}\n')


def resume_batch(path):
    with open_results(path, lambda _: "0") as file:
        file.remaining(iter([EstimateCase("a", None, None), EstimateCase("b", None, None)]))


def window_choices(folder):
    (folder / "vfdesk").mkdir()
    return saved(folder / "vfdesk", "[General]\ntheme=dark\nlanguage=de\npaper=letter\n", "window.ini")


def remembered_choices(path):
    """From a folder of its own each time, since Qt keeps what it has read."""
    with tempfile.TemporaryDirectory(dir=path.parents[1]) as home:
        shutil.copytree(path.parent, f"{home}/vfdesk")
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        Preferences.saved(), usual_paper()
