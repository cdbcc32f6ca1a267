import datetime as dt
import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from tests.charts import ADA, file_exam, flat_test, import_files, on
from tests.field_tables import write_rows
from tests.full_library import MARKED, PDF, fill, row_of
from tests.safekeeping.test_erasing import rows_of, traces
from tests.servers import on_both
from vfdesk.cli.app import app
from vfdesk.errors import RefusalError
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.library.library import Library
from vfdesk.safekeeping.clinic.backups import back_up
from vfdesk.safekeeping.clinic.checking import check_library
from vfdesk.safekeeping.clinic.erasing import erase
from vfdesk.safekeeping.clinic.merging import merge, plan_merge, unmerge
from vfdesk.safekeeping.clinic.restoring import restore
from vfdesk.safekeeping.reports import export_patient

pytestmark = pytest.mark.usefixtures("own_models_only")
OLD, KEPT = MARKED.patient_id, ADA.patient_id
VISIT = (Eye.RIGHT, on("2024-01-15"))


def merged(library, old_id=OLD, kept_id=KEPT):
    return merge(library, plan_merge(library, old_id, kept_id))


def records(library, patient_id):
    """Without the keys that a chart and its histories get anew, and the entries that tell of the merge."""
    patient = library.patients.with_id(patient_id)
    renewed = {"patients": "id", "histories": "id"}
    return {
        table: [
            {name: value for name, value in row.items() if name not in ("patient", renewed.get(table))}
            for row in rows
            if not row.get("detail", "").startswith("records: ")
        ]
        for table, rows in rows_of(library, patient).items()
        if table not in ("answers", "figures")  # which are worked out again
    }


@on_both
def test_every_record_moves_and_comes_back(library, tmp_path):
    marked, ada = fill(library, tmp_path)
    library.follow_up.set_history(marked.key, *VISIT, History(iop_mmhg=30, age_years=76))
    signature = library.signed_reports.next_signature(ada.key, "Dr C", None, "")
    library.signed_reports.keep(ada.key, signature, b"%PDF Ada", {})
    before = {each: records(library, each) for each in (OLD, KEPT)}
    back_up(library, tmp_path / "nightly.zip")

    assert "21 stands, and not 30" in " ".join(merged(library).notes).replace(".0", "")
    after = records(library, KEPT)
    # Both charts are in one round, so its one report belongs to each.
    assert after["grading_reports"] == before[OLD]["grading_reports"] == before[KEPT]["grading_reports"] != []
    for table in after.keys() - {
        "grading_reports",
        "patients",
        "patient_words",
        "merges",
        "histories",
        "pseudonyms",
        "baselines",
    }:
        assert len(after[table]) == len(before[OLD][table]) + len(before[KEPT][table]), table
    assert library.chart(ada.key).histories[VISIT] == History(iop_mmhg=21, age_years=76)
    assert library.signed_reports.pdf(library.signed_reports.numbered(ada.key, 2)) == PDF
    assert f"from {OLD} to {KEPT}" in library.audit.entries(ada.key)[0].detail
    assert check_library(library).problems == []
    back_up(library, tmp_path / "nightly.zip", overwrite=True)

    assert unmerge(library, OLD).problems == []
    assert {each: records(library, each) for each in (OLD, KEPT)} == before
    assert check_library(library).problems == []
    back_up(library, tmp_path / "nightly.zip", overwrite=True)


def test_a_test_in_both_charts_counts_once_and_lent_details_go_back(library):
    old, kept = library.patients.add_many([MARKED, Identity("K")])
    for patient in (old, kept):
        file_exam(library, patient, flat_test(), fingerprint="the same")
    merged(library, kept_id="K")
    chart = library.chart(kept.key)
    assert len(chart.fields) == 1 and chart.patient.identity == replace(MARKED, patient_id="K", issuers=())
    unmerge(library, OLD)
    assert library.chart(kept.key).patient.identity == Identity("K")
    assert len(library.examinations.filings()) == 2
    erase(library, library.patients.with_id(OLD))
    assert traces(library) == []


def test_the_old_id_leads_to_the_kept_chart(library, tmp_path):
    first = write_rows(tmp_path / "first.csv", [row_of(MARKED, "2023-01-15")])
    import_files(library, first)
    ada = library.patients.add(ADA)
    merged(library)
    stranger = Identity(OLD, "Weber", "Bo", dt.date(1970, 1, 1))
    later = [row_of(MARKED, "2024-01-15", 1), row_of(stranger, "2024-06-15", 2)]
    verdicts = import_files(library, first, write_rows(tmp_path / "later.csv", later))
    assert [verdict.status.name for verdict in verdicts] == ["DUPLICATE", "ADDED", "CONFLICT"]
    assert library.patients.search() == [ada] and len(library.chart(ada.key).fields) == 2
    for use in (library.patients.with_id, lambda each: library.patients.add(Identity(each))):
        with pytest.raises(RefusalError, match=f"merged into {KEPT}"):
            use(OLD)
    [problem] = unmerge(library, OLD).problems
    assert "field, OD, 2024-01-15 (later.csv)" in problem


def test_erasing_a_merged_patient_leaves_neither_name(library, tmp_path):
    married = Identity("M5", "Wedlock", "Quintessa", MARKED.birth_date)
    fill(library, tmp_path)
    rows = [row_of(who, "2020-01-15", 9) for who in (ADA, MARKED, married)]
    import_files(library, write_rows(tmp_path / "more.csv", rows[:2]))
    kept = library.patients.add(married)
    back_up(library, tmp_path / "nightly.zip")
    merged(library, kept_id="M5")
    assert erase(library, kept).problems == []
    assert traces(library) == traces(library, [b"wedlock"]) == check_library(library).problems == []
    back_up(library, tmp_path / "nightly.zip", overwrite=True)


def test_merges_are_undone_last_first_and_only_where_they_were_made(library, tmp_path):
    for number, patient in enumerate(library.patients.add_many(map(Identity, "ABC"))):
        file_exam(library, patient, flat_test(20 + number))
    merged(library, "A", "B")
    merged(library, "B", "C")
    export_patient(library, library.patients.with_id("C").key, tmp_path / "c.zip")
    with Library(tmp_path / "other") as other:
        taken = other.patients.add(Identity("A"))
        with pytest.raises(RefusalError, match="already has a patient with the ID A"):
            restore(tmp_path / "c.zip", other)
        erase(other, taken)
        restore(tmp_path / "c.zip", other)
        with pytest.raises(RefusalError, match="exported from"):
            unmerge(other, "B")
    with pytest.raises(RefusalError, match="Undo that merge first"):
        unmerge(library, "A")
    assert unmerge(library, "B").problems == unmerge(library, "A").problems == []
    assert [filing.patient.identity.patient_id for filing in library.examinations.filings()] == list("ABC")


def test_charts_without_dates_or_with_other_ages_are_a_conflict(library):
    for name, age_years in (("A", 50), ("B", 70)):
        patient = library.patients.add(Identity(name))
        test = replace(flat_test(), age_years=age_years)
        file_exam(library, patient, test)
        file_exam(library, patient, test, when=VisitTime(years=0.0))
    ages, years = plan_merge(library, "A", "B").conflicts
    assert "50 in A, 70 in B" in ages and "without dates" in years


def test_the_command_shows_conflicts_first(library):
    library.patients.add_many([ADA, MARKED])

    def run(*words):
        result = CliRunner().invoke(
            app, [*words, "--patient", OLD, "--library", str(library.folder), "--json"]
        )
        return result.exit_code, json.loads(result.stdout)

    status, said = run("merge", "--into", KEPT)
    assert status == 1 and "Xylomarker, Quintessa in ZQ-90417" in said["error"]
    assert "--confirm-identity" in said["error"] and len(library.patients.search()) == 2
    assert run("merge", "--into", KEPT, "--confirm-identity")[0] == 0 and len(library.patients.search()) == 1
    assert run("unmerge")[1]["status"] == "unmerged" and len(library.patients.search()) == 2
    assert run("unmerge")[0] == 1
