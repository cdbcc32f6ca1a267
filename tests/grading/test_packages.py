import json
import os
import subprocess
import sys

import pytest

from tests.rounds import honest_grade, start_round
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.masked import Answer
from vfdesk.grading.clinic.packages import MAX_FILE_MB, merge_results, open_package, results_path
from vfdesk.grading.reports.package_file import write_package


@pytest.fixture
def package(library, tmp_path):
    (tmp_path / "away").mkdir()
    path = tmp_path / "away" / "work.vfround"
    write_package(library, start_round(library, seed=987654321).seats[0], path)
    return path


def grade(package, count=99, passphrase=None):
    sitting = open_package(package, passphrase)
    while count and (picture := sitting.showing().picture):
        sitting.grade(honest_grade(picture))
        count -= 1
    return results_path(package)


def test_a_package_holds_nothing_that_unmasks(package):
    stored = json.loads(package.read_bytes())
    assert set(stored) == {"format", "token", "round", "grader", "protocol", "pictures", "answers"}
    assert list(stored["pictures"]) == [str(n) for n in range(1, 15)]
    assert not any(word in package.read_text() for word in ("P3", "model-1", "987654321", "measured", "OD"))


def test_an_encrypted_package_is_graded_resumed_and_returned_encrypted(vfdesk, library, package, tmp_path):
    (file := tmp_path / "words").write_text(words := "lantern optic harbour nine")
    secret = ("--passphrase-file", file)
    export = (
        "round",
        "export",
        "Spring",
        "--grader",
        library.grading.rounds()[0].seats[0].name,
        "--out",
        package,
    )
    for _ in range(2):  # each export has a key of its own, and the first takes over plain results
        results = grade(package, 2, words)
        assert vfdesk(*export, *secret)[0] == 0
    with pytest.raises(RefusalError, match="is encrypted"):
        open_package(package)
    grade(package, 10, words)
    assert not any(b"token" in each.read_bytes() for each in package.parent.iterdir())
    assert vfdesk("round", "merge", results, *secret)[0] == 0
    assert library.grading.rounds()[0].seats[0].done == 14


def test_results_merge_once_onto_the_right_items(library, package):
    seat = library.grading.rounds()[0].seats[0]
    with pytest.raises(RefusalError, match="out in a package"):
        library.grading.answer(seat.key, 1, Answer(0))
    with pytest.raises(RefusalError, match="graded 3 of 14"):
        merge_results(library, grade(package, 3))
    assert library.grading.rounds()[0].seats[0].done == 0
    held, _ = merge_results(library, grade(package))
    with pytest.raises(RefusalError, match="merged already"):
        merge_results(library, results_path(package))
    record = library.rounds.record(library.rounds.unmask(held.key).key)
    expected = {item.number: Answer(honest_grade(item.picture)) for item in record.items}
    assert list(record.answers.values()) == [expected, {}, {}]


@pytest.mark.parametrize("ending", ["recall", "unmask"])
def test_results_come_too_late(library, package, ending):
    [held] = library.grading.rounds()
    library.rounds.unmask(held.key) if ending == "unmask" else library.grading_packages.recall(
        held.seats[0].key
    )
    with pytest.raises(RefusalError, match=ending):
        merge_results(library, grade(package))


def test_a_line_torn_by_a_crash_loses_no_earlier_grade(library, package):
    results = grade(package, 4)
    results.write_bytes(results.read_bytes()[:-20])
    assert open_package(package).showing().done == 3
    assert merge_results(library, grade(package, 2), unfinished=True)[0].seats[0].done == 5


@pytest.mark.parametrize(("between", "last"), [(b"\n", b""), (b"\r\n", b"\r\n\r\n"), (b"\r", b"\r")])
def test_results_whose_line_ends_were_changed_lose_no_grade(library, package, between, last):
    results = grade(package, 4)
    results.write_bytes(between.join(results.read_bytes().splitlines()) + last)
    assert merge_results(library, grade(package, 2), unfinished=True)[0].seats[0].done == 6


GRADE_ONE_AND_DIE = """
import os
from PySide6.QtTest import QTest
from vfdesk.__main__ import main
from vfdesk.grading.ui.package_window import PackageWindow

def grade_one_and_die(window):
    window.view.progress.valueChanged.connect(lambda: os._exit(9))
    QTest.keyClick(window.view, "3")

PackageWindow.show = grade_one_and_die
main()
"""


def test_a_package_is_graded_without_a_library_and_a_sudden_end_loses_nothing(package, tmp_path):
    elsewhere = os.environ | {"VFDESK_LIBRARY": str(tmp_path / "none")}
    assert subprocess.run([sys.executable, "-c", GRADE_ONE_AND_DIE, package], env=elsewhere).returncode == 9
    assert open_package(package).assignment.answers == {1: Answer(2)}
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize(("gives_up", "status", "answers"), [(False, 9, {1: Answer(2)}), (True, 0, {})])
def test_starting_on_an_encrypted_package_asks_for_its_passphrase(
    vfdesk, library, package, tmp_path, gives_up, status, answers
):
    (file := tmp_path / "words").write_text(words := "lantern optic harbour nine")
    grader = library.grading.rounds()[0].seats[0].name
    export = ("round", "export", "Spring", "--grader", grader, "--out", package, "--passphrase-file", file)
    assert vfdesk(*export)[0] == 0
    script = f"""
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog
from vfdesk.widgets.passphrase_dialogs import UnlockDialog

def answer(dialog):
    dialog.passphrase.setText({words!r})
    QTimer.singleShot(0, dialog.reject if {gives_up} else dialog.open_button.click)
    return QDialog.exec(dialog)

UnlockDialog.exec = answer
{GRADE_ONE_AND_DIE}"""
    assert subprocess.run([sys.executable, "-c", script, package], timeout=120).returncode == status
    assert open_package(package, words).assignment.answers == answers


def test_names_in_a_package_choose_no_file(package, tmp_path):
    package.write_text(json.dumps(json.loads(package.read_bytes()) | {"round": "../x", "grader": "../y"}))
    before = set(tmp_path.rglob("*"))
    assert grade(package, 1).parent == package.parent
    assert set(tmp_path.rglob("*")) - before == {results_path(package)}


@pytest.mark.parametrize(
    "change",
    [
        {"format": "2"},
        {"token": "../x"},
        {"pictures": {"1": [[1, 2]]}},
        {"pictures": {"1": [[99] * 59]}},
        {"x": 1},
    ],
)
def test_a_damaged_package_is_refused(package, change):
    package.write_text(json.dumps(json.loads(package.read_bytes()) | change))
    with pytest.raises(RefusalError, match="damaged"):
        open_package(package)


def test_wrong_files_are_refused(library, package):
    with pytest.raises(RefusalError, match="does not hold one package's results"):
        merge_results(library, package)
    results = grade(package)
    results.write_text(results.read_text().replace('"grade":4', '"grade":7'))
    with pytest.raises(RefusalError, match="not on this round's scale"):
        merge_results(library, results)
    write_package(library, library.grading.rounds()[0].seats[1], package)
    with pytest.raises(RefusalError, match="another package's results"):
        open_package(package)
    with package.open("wb") as file:
        file.truncate((MAX_FILE_MB + 2) * 2**20)
    with pytest.raises(RefusalError, match="the limit"):
        open_package(package)
