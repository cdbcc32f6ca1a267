"""What version 0.1.0 stored still opens, whole. That version itself wrote the files in `released`."""

import datetime as dt
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.full_library import all_originals, all_rows
from tests.servers import on_both
from vfdesk.clinic.oct.stored import load_scan
from vfdesk.exams.identity import Identity
from vfdesk.grading.clinic.packages import merge_results, open_package, results_path
from vfdesk.grading.clinic.results import round_results
from vfdesk.grading.clinic.tables import method_table
from vfdesk.grading.reports.round_report import write_round_report
from vfdesk.library.library import Library
from vfdesk.library.location import locate
from vfdesk.library.lost_library import LostLibraryError
from vfdesk.safekeeping.clinic.backups import back_up
from vfdesk.safekeeping.clinic.checking import check_library, check_location
from vfdesk.safekeeping.clinic.erasing import erase
from vfdesk.safekeeping.clinic.restoring import restore

pytestmark = pytest.mark.usefixtures("own_models_only")
RELEASED = Path(__file__).parent / "released"
DERIVED = {"patient_words", "sort_text", "fingerprint"}  # a migration may work these out anew


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(RELEASED / "library.zip", tmp_path / "old")
    return tmp_path / "old"


def members(archive, inside):
    with zipfile.ZipFile(RELEASED / archive) as opened:
        names = [name for name in opened.namelist() if name.startswith(inside) and not name.endswith("/")]
        return {Path(name).name: opened.read(name) for name in names}


def assert_first_patient_is_whole(library):
    chart = library.chart(library.patients.with_id("ZQ-90417").key)
    assert chart.patient.identity == Identity("ZQ-90417", "Xylomarker", "Quintessa", dt.date(1947, 11, 23))
    assert [str(each.when) for each in chart.fields] == ["2022-03-01", "2024-01-15"]  # a third is removed
    assert chart.fields[1].test.field.mean_sensitivity_db == pytest.approx(25)
    assert len(chart.scans) == 2 and all(load_scan(library, scan) for scan in chart.scans)
    assert [history.iop_mmhg for history in chart.histories.values()] == [21]
    assert [each.label for each in chart.treatments] == ["Drops for Xylomarker"]
    assert list(chart.baselines.values()) == [chart.fields[0].key]
    [stored] = library.estimates.of(chart.photographs[0].key)
    assert stored.estimate.field.mean_sensitivity_db == pytest.approx(22)
    [report] = library.signed_reports.of(chart.patient.key)
    assert library.signed_reports.pdf(report) == b"%PDF-1.4 Xylomarker \x00\xff"
    assert check_library(library).problems == []


def assert_library_is_whole(library):
    assert_first_patient_is_whole(library)
    chart = library.chart(library.patients.with_id("A17").key)
    assert chart.stated_rnfl[0].rnfl.inferior_um == 140 and chart.acuities[0].acuity.logmar == 0.3
    assert chart.screenings[0].test.missed == 3 and load_scan(library, chart.scans[0])
    assert all_originals(library) == members("library.zip", "originals/")
    now = json.loads(json.dumps(all_rows(library), default=lambda v: getattr(v, "isoformat", str)()))
    for name, lines in members("backup.zip", "tables/").items():
        if (table := Path(name).stem) not in DERIVED:
            for row in map(json.loads, lines.splitlines()):
                then = {key: value for key, value in row.items() if key not in {*DERIVED, "pdf"}}
                assert any(then.items() <= each.items() for each in now[table]), (table, then)


def test_its_library_is_checked_without_a_byte_written(folder, tmp_path):
    def stored():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before, outcome = stored(), check_location(locate(folder))
    assert outcome.problems == [] and "2 patients, 13 examinations" in outcome.summary
    assert stored() == before


def test_its_library_opens_whole_and_leaves_a_backup_that_does(folder, tmp_path):
    with Library(folder) as library:
        assert_library_is_whole(library)
    [backup] = folder.glob("backups/before-upgrade-0004-*.zip")
    assert restore(backup, locate(tmp_path / "new")).problems == []
    with Library(tmp_path / "new") as library:
        assert_library_is_whole(library)


def test_its_library_is_missed_though_it_left_no_mark(folder):
    (folder / "library.sqlite").unlink()
    with pytest.raises(LostLibraryError):
        Library(folder)


@on_both
def test_its_backup_restores_whole_and_can_be_replaced_later(library, tmp_path):
    backup = Path(shutil.copy(RELEASED / "backup.zip", tmp_path))
    assert restore(backup, library).problems == []
    assert_library_is_whole(library)
    erase(library, library.patients.with_id("ZQ-90417"))
    assert back_up(library, backup, overwrite=True).problems == []


@on_both
def test_its_patient_export_is_added_whole(library):
    library.patients.add(Identity("takes the first key"))
    assert restore(RELEASED / "patient.zip", library).problems == ()
    assert_first_patient_is_whole(library)
    assert all_originals(library) == members("patient.zip", "originals/")


def test_a_round_that_it_unmasked_keeps_its_lone_grades_as_final(folder, tmp_path):
    with closing(sqlite3.connect(folder / "library.sqlite")) as old, old:  # as its Unmask did
        old.execute("UPDATE grading_rounds SET phase = 'unmasked', unmasked_at = started_at WHERE id = 1")
    with Library(folder) as library:
        away, unmasked = library.grading.rounds()
        assert unmasked.accepts_lone_grades and not away.accepts_lone_grades
        results = round_results(library.rounds.record(unmasked.key))
        write_round_report(library, results, tmp_path / "round.xlsx")
    assert {verdict.basis for verdict in results.verdicts.values()} == {"one grader"}
    method = {row[0].value: row[1].value for row in method_table(results).rows}
    assert "Lone grades were accepted" in method["Disagreements"] and method["Sampling"] == "Not recorded"


def test_its_grading_package_is_finished_and_merged(folder, tmp_path):
    package = Path(shutil.copy(RELEASED / "round.vfround", tmp_path))
    shutil.copy(RELEASED / "round.vfgrades", tmp_path)
    sitting = open_package(package)
    assert sitting.showing().done == 1
    while sitting.showing().picture:
        sitting.grade(1)
    with Library(folder) as library:
        held, grader = merge_results(library, results_path(package))
        merged = library.grading.assignment(held.seats[0].key)
    assert (held.name, grader, merged.pictures) == ("Away", "G2", sitting.assignment.pictures)
    assert [answer.grade for _, answer in sorted(merged.answers.items())] == [3, 1, 1, 1, 1, 1]
