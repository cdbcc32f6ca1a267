import csv
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.charts import ADA, file_exam, flat_test, grape_patient
from tests.field_tables import table_row, write_rows
from tests.pdfs import pdf_pages
from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.demonstration import add_demonstration
from vfdesk.exams.identity import Eye
from vfdesk.library.library import Library


@pytest.fixture
def fields(tmp_path):
    rows = [table_row(np.full(54, 20.0), id=name, eye="OS", date="2024-01-15") for name in ("007", "B")]
    write_rows(tmp_path / "fields.csv", rows)
    return tmp_path / "fields.csv"


def test_import_goes_on_after_a_bad_file_and_knows_duplicates(vfdesk, fields, tmp_path):
    status, lines = vfdesk("import", tmp_path / "absent.jpg", fields, "--only", "007")
    assert status == 1
    assert [line.get("status", line["id"]) for line in lines] == ["absent.jpg", "added"]
    status, lines = vfdesk("import", fields)
    assert (status, [(line["patient"], line["status"]) for line in lines]) == (
        0,
        [("007", "duplicate"), ("B", "added")],
    )
    listed = {"patient": "B", "eye": "OS", "date": "2024-01-15", "kind": "field"}
    assert vfdesk("list", "--patient", "B") == (0, [listed])


@pytest.mark.parametrize(
    "options", [["--eye", "both"], ["--date", "03/04/2024"], ["--years", "nan"], ["--confirm-identity"]]
)
def test_an_unclear_option_is_wrong_usage(vfdesk, fields, options):
    assert vfdesk("import", fields, *options) == (2, [])


def test_the_library_may_be_named_before_or_after_the_command(vfdesk, fields, tmp_path):
    vfdesk("import", fields, "--library", tmp_path / "other")
    assert vfdesk("list") == (0, [])
    assert len(vfdesk("--library", tmp_path / "other", "list")[1]) == 2


def test_import_answers_in_the_order_of_the_rows_and_files(vfdesk, tmp_path):
    values_db = {"A": 20.0, "B": 99.0, "C": 21.0}
    rows = [
        table_row(np.full(54, db), id=name, eye="OS", date="2024-01-15") for name, db in values_db.items()
    ]
    write_rows(tmp_path / "fields.csv", rows)
    status, lines = vfdesk("import", tmp_path / "fields.csv", tmp_path / "absent.jpg")
    told = [(line["id"], "error" in line) for line in lines]
    assert (status, told) == (1, [("A", False), ("B", True), ("C", False), ("absent.jpg", True)])


def test_a_command_passes_over_a_library_or_device_that_it_has_no_use_for(vfdesk, fields, tmp_path):
    plain = vfdesk("read", fields)
    assert vfdesk("read", fields, "--library", tmp_path / "unused", "--device", "cpu") == plain
    assert plain[0] == 0 and not (tmp_path / "unused").exists()
    assert vfdesk("read", fields, "--device", "abacus") == (2, [])
    status, [line] = vfdesk("predict", tmp_path / "absent.jpg", "--library", tmp_path / "unused")
    assert (status, line["id"]) == (1, "absent.jpg")


def test_refusals_and_surprises_end_in_a_message(vfdesk, monkeypatch, tmp_path):
    status, [line] = vfdesk("report", "--patient", "nobody", "--out", tmp_path / "r.pdf")
    assert (status, line["id"]) == (1, "nobody")
    monkeypatch.setattr(Library, "__enter__", lambda _: 1 / 0)
    status, [line] = vfdesk("list")
    assert status == 1
    assert "did not expect" in line["error"]


def test_exported_fields_come_back_as_duplicates(vfdesk, fields, tmp_path):
    vfdesk("import", fields)
    for out, options in ((tmp_path / "out.xlsx", []), (tmp_path / "dicom", ["--dicom"])):
        assert vfdesk("export", "--patient", "007", "--out", out, *options)[0] == 0
        assert [line["status"] for line in vfdesk("import", out)[1]] == ["duplicate"]


def test_the_values_keep_measured_and_estimated_apart(vfdesk, library, public_data, tmp_path):
    patient = grape_patient(library, public_data, [Eye.LEFT])
    file_exam(library, patient, flat_test(np.arange(59) / 2), eye=Eye.LEFT)
    assert vfdesk("report", "--patient", "A17", "--out", tmp_path / "values.csv")[0] == 0
    with (tmp_path / "values.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    filled = [
        (row["source"], bool(row["measured_db"]), bool(row["estimated_low_db"] and row["model"]))
        for row in rows
    ]
    assert filled == [("measured", True, False)] * 59 + [("estimated", False, True)] * 59
    assert [rows[31][name] for name in ("x_deg", "y_deg", "measured_db")] == ["-22", "-4", "15.5"]


def test_a_report_needs_no_display_and_names_the_patient_on_every_page(library, public_data, tmp_path):
    patient = grape_patient(library, public_data)
    library.patients.edit(patient.key, replace(ADA, given_name="<b>Ada & Co"))
    file_exam(library, patient, flat_test())
    bare = {key: value for key, value in os.environ.items() if key not in ("QT_QPA_PLATFORM", "DISPLAY")}
    command = [sys.executable, "-m", "vfdesk", "report", "--patient", "A17", "--out", tmp_path / "r.pdf"]
    subprocess.run(command, check=True, env=bare)
    pages = pdf_pages(tmp_path / "r.pdf")
    for number, page in enumerate(pages, start=1):
        assert "Müller, <b>Ada & Co ID A17 · born 1960-03-14" in page
        assert f"Page {number} of {len(pages)}" in page
    assert [RESEARCH_NOTICE in page for page in pages] == [True] + [False] * (len(pages) - 1)
    [kept] = library.estimates.of(library.chart(patient.key).photographs[0].key)
    assert kept.estimate.model.checksum[:8] in pages[0]


def test_the_demonstration_is_marked_in_its_report_and_the_list(vfdesk, library, tmp_path):
    patient_id = add_demonstration(library).identity.patient_id
    vfdesk("report", "--patient", patient_id, "--out", tmp_path / "r.pdf")
    assert {"DEMONSTRATION, not a patient" in page for page in pdf_pages(tmp_path / "r.pdf")} == {True}
    assert vfdesk("list")[1][0]["demonstration"] is True
