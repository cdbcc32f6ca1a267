"""Tables as clinics keep them: whose each row is, and that nothing in them is dropped in silence."""

import datetime as dt
import json

import numpy as np
import openpyxl
import pytest
from typer.testing import CliRunner

from tests.charts import import_files
from tests.formats.samples import POINTS, field_csv, saved
from vfdesk.cli.app import app
from vfdesk.clinic.importing.column_meanings import stored_meanings
from vfdesk.clinic.importing.contents import contents_of
from vfdesk.exams.history import Diagnosis, History, IopMethod
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.number_formats import shown_id
from vfdesk.formats.record_tables import record_tables

FIELD_HEADER = ["id", "eye", "date", "pattern", *POINTS]
VISIT = dt.datetime(2021, 3, 15)


def found(folder, text, encoding="utf-8"):
    return contents_of(saved(folder, text, encoding=encoding)).found


def ids(readings):
    return [each.identity.patient_id for each in readings]


def workbook(folder, formats=(), hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for cell, number_format in dict(formats).items():
        book.worksheets[0][cell].number_format = number_format
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def field_row(patient_id="A", date=VISIT):
    return [patient_id, "OD", date, "24-2", *[25] * 54]


@pytest.mark.parametrize(
    "heading", ["Patient ID", "MRN", "Hospital No.", "PatientNumber", "patient", "NHS no"]
)
@pytest.mark.parametrize("numbers", [(1, 2, 3), (2, 0, 1), (41, 42, 43)])
def test_a_row_number_is_never_the_id(tmp_path, heading, numbers):
    rows = "".join(f"{n},{each},18\n" for n, each in zip(numbers, ("RX1", "RX1", "RX2"), strict=True))
    assert ids(found(tmp_path, f"ID,{heading},iop\n{rows}")) == ["RX1", "RX1", "RX2"]


@pytest.mark.parametrize(
    "text",
    [
        "ID,MRN,iop\n3,RX1,18\n9,RX2,18",
        "Subject,MRN,iop\n1,RX1,18\n2,RX2,18",
        "ID,Clinic no,iop\n1,RX1,18\n2,RX2,18",
        'ID,name,iop\n1,"Smith, Anna",18\n2,"Smith, Anna",19',
    ],
)
def test_an_unclear_id_column_is_asked_about(tmp_path, text):
    [held] = found(tmp_path, text)
    assert "--column" in held.message


def test_plain_numbers_and_a_column_of_names_need_no_question(tmp_path):
    assert ids(found(tmp_path, "id,eye_id,iop\n1,7,18\n2,8,18")) == ["1", "2"]
    [reading] = found(tmp_path, 'MRN,Patient,iop\n100,"Smith, Anna",18')
    assert (reading.identity.patient_id, reading.identity.name) == ("100", "Smith, Anna")


@pytest.mark.parametrize("cell", ["9.43477E+09", '"1,23457E+11"', "1E+15"])
def test_a_rounded_id_is_refused(tmp_path, cell):
    bad, good = found(tmp_path, f"id,iop\n{cell},18\n1E5,18")
    assert "a spreadsheet has rounded" in bad.message
    assert good.identity.patient_id == "1E5"


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1234, '"RX"000000', "RX001234"),
        (1235, r"000\-0000", "000-1235"),
        (12345678, "000-00-0000", "012-34-5678"),
        (12345, "000", "12345"),
        (7, '"P"General', "P7"),
        (5551234, r"[<=9999999]###\-####;\(###\)\ ###\-####", "555-1234"),
        (8005551234, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(800) 555-1234"),
        (1234, "#,##0.00", "1234"),
        (9434765919, "0.00E+00", "9434765919"),
        (123456789012, "General", "123456789012"),
    ],
)
def test_a_number_as_its_cell_shows_it(value, number_format, shown):
    assert shown_id(value, number_format) == shown


def test_ids_in_a_workbook(tmp_path):
    rows = [
        ["MRN", "iop"],
        [1234, 18],
        ["77", 18],
        [123457000000, 18],
        [1234567890123450000, 18],
        [VISIT, 18],
    ]
    formats = {"A2": '"RX"000000', "B2": '"IOP "0', "A3": '"RX"@'}
    first, second, *spoilt = contents_of(workbook(tmp_path, formats, Visits=rows)).found
    assert (ids([first, second]), first.content.iop_mmhg) == (["RX001234", "RX77"], 18)
    assert ["a spreadsheet has" in each.message for each in spoilt] == [True] * 3


@pytest.mark.parametrize(
    "heading", ["D.O.B.", "d o b", "DateOfBirth", "Born", "Patient DOB", "DOB (dd/mm/yyyy)", "Geb.-Datum"]
)
def test_two_birth_dates_under_one_id_are_a_conflict(library, tmp_path, heading):
    rows = "A,OD,2021-03-15,18,14/03/1950\nA,OD,2022-03-15,18,14/03/1980"
    outcomes = import_files(library, saved(tmp_path, f"id,eye,date,iop,{heading}\n{rows}"))
    assert [each.status for each in outcomes] == ["added", "conflict"]


def test_every_sheet_is_imported_or_named(library, tmp_path):
    path = workbook(
        tmp_path,
        hidden=["Old"],
        Notes=[["Ask the nurse"]],
        History=[["id", "eye", "date", "iop", "Drops"], ["A", "OD", VISIT, 31, "timolol"]],
        Fields=[FIELD_HEADER, field_row()],
        More=[FIELD_HEADER, field_row("B")],
        Addresses=[["id", "Street"], ["A", "High St"]],
        Old=[FIELD_HEADER, field_row("C")],
        Empty=[],
    )
    outcomes = [(v.candidate.kind, v.candidate.reading.place, v.status) for v in import_files(library, path)]
    assert outcomes == [
        ("history", "row 2 of sheet 2", "added"),
        ("field", "row 2", "added"),
        ("field", "row 2 of sheet 4", "added"),
    ]
    said = " ".join(contents_of(path).remarks.sentences())
    assert all(word in said for word in ("'Notes'", "'Addresses'", "'Old'", "not used: Drops."))
    assert "Empty" not in said


def test_every_kind_of_record_in_a_row(tmp_path):
    rnfl = {f"rnfl_{part}": "90" for part in ("superior", "nasal", "inferior", "temporal")}
    row = {"IOP (GAT)": "31", "Pachy": "505", "Dx": "POAG", "Family hx": "yes", "letters": "80"} | rnfl
    contents = contents_of(saved(tmp_path, field_csv(row, {"date": "2020-09-04"})))
    kinds = [type(each.content).__name__ for each in contents.found]
    assert kinds == ["FieldTest", "FieldTest", "History", "Rnfl", "Acuity"]
    assert contents.found[2].content == History(
        61.5, 31, 505, None, Diagnosis.OPEN_ANGLE, {"family_history": True}, iop_method=IopMethod.GOLDMANN
    )
    assert contents.remarks.sentences() == []


def test_a_row_without_a_record_is_named(tmp_path):
    _, empty = found(tmp_path, "id,letters\nA,80\nB,")
    assert "Row 3: it holds no record" in empty.message


def test_ordinary_diagnoses_and_both_eyes(tmp_path):
    contents = contents_of(saved(tmp_path, "id,eye,iop,diagnosis\nA,OD,31,glaucoma\nB,OU,22,PXG"))
    assert [(each.eye, each.content.iop_mmhg, each.content.diagnosis) for each in contents.found] == [
        (Eye.RIGHT, 31, None),
        (Eye.RIGHT, 22, Diagnosis.EXFOLIATIVE),
        (Eye.LEFT, 22, Diagnosis.EXFOLIATIVE),
    ]
    assert "names no type" in contents.remarks.sentences()[0]


@pytest.mark.parametrize(
    ("born", "date", "age", "birth_date"),
    [
        ("03/04/1950", "15/03/2021", "", "1950-04-03"),
        ("03/04/1950", "3/15/21", "", "1950-03-04"),
        ("14/03/50", "15/03/21", "", "1950-03-14"),
        ("14-Mar-24", "15-Mar-21", "", "1924-03-14"),
        ("14-Mar-21", "15-Mar-21", "100", "1921-03-14"),
        ("14-Mar-14", "15-Mar-21", "7", "2014-03-14"),
    ],
)
def test_dates_that_the_table_settles(tmp_path, born, date, age, birth_date):
    [reading] = found(tmp_path, field_csv({"DOB": born, "date": date, "age": age}))
    assert (str(reading.identity.birth_date), str(reading.when)) == (birth_date, "2021-03-15")


@pytest.mark.parametrize(
    ("born", "cause"),
    [
        ("14-Mar-21", "1921 or 2021"),
        ("14-Mar-20", "1920 or 2020"),
        ("2021-03-14", "1 day old"),
        ("2020-03-14", "an infant"),
        ("2022-03-14", "after the visit"),
        ("03/04/1950", "swapped"),
    ],
)
def test_birth_dates_that_are_refused(tmp_path, born, cause):
    [rejected] = found(tmp_path, field_csv({"DOB": born, "date": "2021-03-15", "age": ""}))
    assert cause in rejected.message


def test_dates_in_opposite_orders_are_named(tmp_path):
    *_, last = found(tmp_path, "id,iop,date\nA,18,25/03/2020\nA,18,03/26/2020\nA,18,04/03/2020")
    assert "'25/03/2020' and '03/26/2020' contradict" in last.message


def test_dates_that_a_spreadsheet_has_half_converted(tmp_path):
    rows = [FIELD_HEADER, field_row(date=dt.datetime(2019, 3, 4)), field_row(date="25/03/2020")]
    refused = contents_of(workbook(tmp_path, Fields=rows)).found
    assert ["day-first dates into month-first" in each.message for each in refused] == [True, True]
    sound = contents_of(
        workbook(tmp_path, Fields=[*rows, field_row()])
    ).found  # the 15th proves the cells right
    assert all(isinstance(each, Reading) for each in sound)


@pytest.mark.parametrize(
    ("cell", "share"),
    [("Mar-14", 3 / 14), ("14-Mar", 3 / 14), ("2026-03-14T00:00:00", 3 / 14), ("2014-03-01T00:00:00", None)],
)
def test_fixation_losses_that_became_a_date(tmp_path, cell, share):
    [reading] = found(tmp_path, field_csv({"fixation_loss": cell}))
    assert reading.content.reliability.fixation_losses == share


@pytest.mark.parametrize(
    ("name", "encoding"), [("Иванов", "cp1251"), ("山田", "shift_jis"), ("Dvořák", "cp1250")]
)
def test_a_name_is_never_garbled_without_a_word(tmp_path, name, encoding):
    text = f"id,name,iop\nA,{name},18"
    [note] = contents_of(saved(tmp_path, text, encoding=encoding)).remarks.sentences()
    assert "read as Windows-1252" in note and "UTF-8" in note
    contents = contents_of(saved(tmp_path, text))
    assert (contents.found[0].identity.name, contents.remarks.sentences()) == (name, [])


def test_a_thickness_map_in_a_workbook(tmp_path):
    lines = {"id": 17, "eye": "OD", "date": VISIT, "width_mm": 6, "height_mm": 6}
    lines |= {"first_row": "inferior", "first_column": "temporal"}
    um = 40 + np.arange(1600).reshape(40, 40) / 40
    rows = [["GCIPL thickness map"], *map(list, lines.items()), *um.tolist()]
    [reading] = contents_of(workbook(tmp_path, {"B2": '"A"0'}, Map=rows)).found
    assert (reading.identity.patient_id, str(reading.when)) == ("A17", "2021-03-15")
    np.testing.assert_allclose(reading.content.gcipl.um, um[::-1])


def test_the_command_asks_lists_and_remembers(library, tmp_path):
    def run(path, *options):
        arguments = ["import", str(path), "--library", str(library.folder), "--json", *options]
        result = CliRunner().invoke(app, arguments)
        return result.exit_code, json.loads(result.stdout.splitlines()[0]), result.stderr

    path = saved(tmp_path, "ID,MRN,eye,date,cct,Druck\nT7,RX1,OD,2021-03-15,500,31")
    status, record, _ = run(path)
    assert (status, '--column "MRN=id"' in record["error"], library.patients.search()) == (1, True, [])
    status, record, said = run(path, "--column", "MRN=id")
    assert (status, record["patient"], record["unused_columns"]) == (0, "RX1", ["ID", "Druck"])
    assert "Columns not used: ID, Druck." in said
    run(path, "--column", "Druck=iop")
    status, record, _ = run(saved(tmp_path, path.read_text().replace("RX1", "RX2"), "later.csv"))
    assert (status, record["patient"], record["unused_columns"]) == (0, "RX2", ["ID"])
    [history] = library.chart(library.patients.with_id("RX2").key).histories.values()
    assert history.iop_mmhg == 31
    [[row]], _ = record_tables(path, stored_meanings(library))
    assert (row.patient_id, row.possible_ids) == ("RX1", {"RX1", "T7"})
    other_export = saved(tmp_path, "ID,MRN,iop\nT7,RX1,18", "other.csv")
    assert isinstance(contents_of(other_export, stored_meanings(library)).found[0], Rejected)
