"""Whose each row of a table is, and a copy of the table with only some of its rows."""

import csv
import io
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.formats.eyesuite import eyesuite_delimiter, eyesuite_rows, read_eyesuite
from vfdesk.formats.files import FileKind, kind_of
from vfdesk.formats.headers import NO_MEANINGS, ColumnMeanings
from vfdesk.formats.record_tables import record_tables
from vfdesk.formats.sheets import Cells, read_text
from vfdesk.formats.values import composed


@dataclass(frozen=True, slots=True)
class OwnedRow:
    cells: Cells
    number: int  # as a spreadsheet shows it
    sheet: int  # 0 in a text file
    owner: str  # the ID that it states
    possible_owners: frozenset[str] = frozenset()  # where it is unclear which column holds the ID


@dataclass(frozen=True, slots=True)
class OwnedRows:
    headers: dict[int, Cells]  # by sheet
    rows: dict[str, OwnedRow]  # by their places, such as "row 7"
    delimiter: str = ","

    @property
    def owners(self) -> set[str]:
        return {row.owner for row in self.rows.values()}

    def extract(self, places: Collection[str]) -> bytes:
        """These rows as CSV, or as xlsx for several sheets. Each keeps its number; titles are left out."""
        kept = {sheet: {1: header} for sheet, header in self.headers.items()} or {0: {}}
        for row in (self.rows[place] for place in places):
            kept[row.sheet][row.number] = row.cells
        sheets = {
            sheet: [rows.get(number, ()) for number in range(1, max(rows, default=0) + 1)]
            for sheet, rows in kept.items()
        }
        if len(sheets) > 1:
            return _workbook(sheets)
        csv.writer(text := io.StringIO(), delimiter=self.delimiter).writerows(*sheets.values())
        return text.getvalue().encode()


def owned_rows(path: Path, meanings: ColumnMeanings = NO_MEANINGS) -> OwnedRows | None:
    """The table's rows with the patient of each, or None if the file is no table."""
    try:
        if (kind := kind_of(path)) not in (FileKind.WORKBOOK, FileKind.OTHER):
            return None
        if kind is FileKind.OTHER and (delimiter := eyesuite_delimiter(text := read_text(path))):
            tests = {each.place for each in read_eyesuite(text, delimiter)}  # and no title
            rows = {
                place: OwnedRow(cells, number, 0, composed(cells[0].strip()))
                for number, cells in enumerate(eyesuite_rows(text, delimiter), start=1)
                if (place := f"row {number}") in tests
            }
            return OwnedRows({}, rows, delimiter)
        tables, _ = record_tables(path, meanings)
    except RefusalError:
        return None
    rows = {
        row.place: OwnedRow(
            row.cells,
            row.number,
            table.sheet_number,
            row.patient_id,
            frozenset(row.possible_ids if table.patient.chosen is None else ()),
        )
        for table in tables
        for row in table
    }
    return OwnedRows({table.sheet_number: table.header for table in tables}, rows)


def _workbook(sheets: dict[int, list[Cells]]) -> bytes:
    from openpyxl import Workbook

    workbook = Workbook()
    workbook.remove(workbook.worksheets[0])
    for number in range(1, max(sheets) + 1):
        sheet = workbook.create_sheet(f"Sheet {number}")  # its own name may be a patient's
        for row_number, cells in enumerate(sheets.get(number, ()), start=1):
            for column, text in enumerate(cells, start=1):
                sheet.cell(row_number, column, text).data_type = "s"  # never a formula
    workbook.save(content := io.BytesIO())
    return content.getvalue()
