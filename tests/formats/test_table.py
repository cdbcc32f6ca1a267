import datetime as dt

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.samples import saved
from vfdesk.clinic.importing.contents import contents_of
from vfdesk.errors import RefusalError
from vfdesk.exams.history import Diagnosis
from vfdesk.exams.identity import Eye
from vfdesk.formats import sheets
from vfdesk.formats.table import read_table

EXPECT = ("id", "eye", "date")


def rows(folder, text, encoding="utf-8"):
    return list(read_table(saved(folder, text, encoding=encoding), expect=EXPECT))


def dates(folder, *texts):
    return [row.date("date") for row in rows(folder, "id;date\n" + "\n".join(f"1;{text}" for text in texts))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "id,eye,iop,name\n007,OD,17.5,Müller\n",
        "id;eye;iop;name\r\n007;R;17,5;Müller\r\n",
        "id\teye\tiop\tname\n007\tright\t17.5 mmHg\tMüller",
        "Clinic, glaucoma\nDate:,today\n\n Patient ID ,Laterality,IOP (mmHg),Name,\n\n"
        '="007", re ,"17,5",Müller\n,,,\n',
    ],
)
def test_a_table_as_people_save_it(tmp_path, text, encoding):
    [row] = rows(tmp_path, text, encoding)
    assert (row.text("id"), row.eye("eye"), row.decimal("iop"), row.text("name")) == (
        "007",
        Eye.RIGHT,
        17.5,
        "Müller",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["É", "Dü", "Ñúñez-Çelik", "O’Brien", "Øyvind Ås", "€", "±½ °µ §§ <b>"])
def test_a_rare_accent_among_many_numbers(tmp_path, name, encoding):
    for filler in (0, 5000):
        text = "id,eye,name\n" + "-1,OD,<0\n" * filler + f"1,OD,{name}\n" + "2,OS,\n" * (filler // 3)
        assert rows(tmp_path, text, encoding)[filler].text("name") == name


@pytest.mark.parametrize("cell", ["-1", "2", "0.1", "maybe"])
def test_an_unclear_answer_is_refused(tmp_path, cell):
    with pytest.raises(RefusalError, match="not yes or no"):
        rows(tmp_path, f"id,floaters\n1,{cell}")[0].yes_no("floaters")


def test_a_classic_mac_csv(tmp_path):
    assert rows(tmp_path, "id,name\r1,Müller\r", "mac_roman")[0].text("name") == "Müller"


def test_a_refusal_names_the_row_column_and_value(tmp_path):
    [row] = rows(tmp_path, "Title\n\nid,eye,iop\n1,OU,high")
    with pytest.raises(RefusalError, match="Row 4, column iop: 'high' is not a number"):
        row.decimal("iop")
    with pytest.raises(RefusalError, match="Row 4, column eye: 'OU'"):
        row.eye("eye")


def test_empty_and_absent_cells_are_unknown(tmp_path):
    [row] = rows(tmp_path, "id,eye,iop,floaters\nNA,,N/A")
    assert row.text("id") == "NA"
    assert [row.eye("eye"), row.decimal("iop"), row.yes_no("floaters"), row.date("date")] == [None] * 4


def test_an_unquoted_decimal_comma_does_not_shift_the_columns(tmp_path):
    [row] = rows(tmp_path, "id,iop,age\n1,17,5,60")
    with pytest.raises(RefusalError, match="4 cells under a header of 3"):
        row.decimal("age")


@pytest.mark.parametrize(
    "texts",
    [
        ["2020-03-04 10:00:00"],
        ["20200304"],
        ["4.3.2020"],
        ["4 March 2020"],
        ["Mar 4, 2020"],
        ["04-Mar-20"],
        ["04/03/2020", "25/03/2020"],
        ["03/04/2020", "03/25/2020"],
    ],
)
def test_dates(tmp_path, texts):
    assert dates(tmp_path, *texts)[0] == dt.date(2020, 3, 4)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["04/03/2020", "05/03/2020"], "Row 2.*swapped"),
        (["25/03/2020", "03/25/2020", "04/03/2020"], "Row 4.*swapped"),
        (["13/03/20"], "two-digit year"),
        (["2020-02-30"], "not a date"),
        (["43894"], "not a date"),
    ],
)
def test_unclear_dates(tmp_path, texts, cause):
    with pytest.raises(RefusalError, match=cause):
        dates(tmp_path, *texts)


def test_paths_are_relative_to_the_table(tmp_path):
    [row] = rows(tmp_path, "id,image\n1,photos\\a b.jpg")
    assert row.path("image") == tmp_path / "photos" / "a b.jpg"


def test_a_workbook_with_a_cover_sheet_and_typed_cells(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet()
    for cells in (["Visits"], [], ["id", "date", "floaters"], [7, dt.datetime(2020, 3, 4), True]):
        sheet.append(cells)
    sheet["A4"].number_format = "000"
    workbook.save(tmp_path / "book")
    [row] = read_table(tmp_path / "book", expect=EXPECT)
    assert (row.number, row.text("id"), row.date("date"), row.yes_no("floaters")) == (
        4,
        "007",
        dt.date(2020, 3, 4),
        True,
    )
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "book")
    with pytest.raises(RefusalError, match="2 sheets"):
        read_table(tmp_path / "book", expect=EXPECT)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,2", "expected column names"),
        ("id,eye\n", "no rows"),
        ('id,eye\n1,"OD\n2,OS', "Row 2 has a misplaced quotation mark"),
        ("id,eye,Eye\n1,OD,OS", "two columns for eye"),
        ("id\n1", "no column named eye"),
        (b"PK\x03\x04 and no more", "damaged workbook"),
    ],
)
def test_tables_that_cannot_be_read(tmp_path, content, cause):
    with pytest.raises(RefusalError, match=cause):
        read_table(saved(tmp_path, content), expect=EXPECT).require("id", "eye")


@pytest.mark.parametrize("limit", ["MAX_TABLE_MB", "MAX_UNZIPPED_MB", "MAX_ROWS", "MAX_COLUMNS"])
def test_limits(tmp_path, monkeypatch, limit):
    workbook = openpyxl.Workbook()
    workbook.active.append(["id"])
    workbook.save(tmp_path / "book")
    monkeypatch.setattr(sheets, limit, 0)
    with pytest.raises(RefusalError, match=r"limit|more than"):
        read_table(tmp_path / "book", expect=EXPECT)


def test_a_nul_in_a_cell_is_named_by_its_line(tmp_path):
    with pytest.raises(RefusalError, match="Line 3 holds a NUL"):
        read_table(saved(tmp_path, "id,eye\n1,OD\n2,OS\0"), expect=EXPECT)


def test_a_totals_row_is_no_patient(tmp_path):
    *patients, total = contents_of(saved(tmp_path, "id,iop\n1,18\n2,20\nTotal:,38")).found
    assert [each.content.iop_mmhg for each in patients] == [18, 20]
    assert "Row 4: it sums up" in total.message


def test_a_history_table(tmp_path):
    text = "id,eye,years,diagnosis,IOP,Eye pain,tearing,floaters\n"
    text += "1,OS,0,POAG,18,Y,0.0,unknown\n2,OS,0,PACG,180,,,"
    good, bad = contents_of(saved(tmp_path, text)).found
    assert (good.content.diagnosis, good.content.iop_mmhg, good.when.years) == (Diagnosis.OPEN_ANGLE, 18, 0)
    assert good.content.findings == {"eye_pain": True, "tearing": False}
    assert bad.case_id == "2"
    assert "Row 3: IOP of 180" in bad.message


@given(st.text(alphabet='0123456789,;./-:e"\n ²٣é\0', max_size=30))
def test_any_cells_are_understood_or_refused(tmp_path_factory, body):
    try:
        table = read_table(saved(tmp_path_factory.getbasetemp(), "id,date\n1," + body), expect=EXPECT)
    except RefusalError as error:
        assert error.remedy
    else:
        for getter in ("date", "decimal", "yes_no"):
            assert len(table.read_each(lambda row, name=getter: getattr(row, name)("date"))) == len(table)
