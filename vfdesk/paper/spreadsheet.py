"""Writes rows to a CSV or xlsx file, in which text stays text."""

import csv
import datetime as dt
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.paper.saving import replacing
from vfdesk.phrases import phrase

Cell = str | float | dt.date | None
Record = dict[str, Cell]  # a row, by its columns' names

_LOOKS_LIKE_FORMULA = re.compile(r"'*[=+\-@]")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")  # XML cannot hold them


def write_spreadsheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """The extension picks the format. None and NaN become empty cells."""
    if path.suffix.lower() == ".xlsx":
        write_workbook(path, {"Sheet": chain([header], rows)})
    elif path.suffix.lower() == ".csv":
        with replacing(path) as draft:
            draft.write_bytes(csv_bytes(chain([header], rows)))
    else:
        raise RefusalError(
            phrase("{} is not the name of a table", path.name), "End the name with .csv or .xlsx"
        )


def write_records(path: Path, header: Sequence[str], records: Iterable[Record]) -> None:
    write_spreadsheet(path, header, ([record.get(name) for name in header] for record in records))


def dated_record(eye: Eye, source: str, when: VisitTime) -> Record:
    return {"eye": eye.value, "source": source, "date": when.date, "years": when.years}


def write_workbook(path: Path, sheets: Mapping[str, Iterable[Sequence[Cell]]]) -> None:
    """Writes an xlsx file of several sheets, each with its header as the first row."""
    with replacing(path) as draft:
        _write_sheets(draft, {name: ([*map(_plain, row)] for row in rows) for name, rows in sheets.items()})


def _plain(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return _CONTROL_CHARACTERS.sub(" ", cell).strip()
    if isinstance(cell, float):
        return None if math.isnan(cell) else int(cell) if cell.is_integer() else float(cell)
    return cell


def csv_bytes(rows: Iterable[Sequence[Cell]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows([_guarded(_plain(cell)) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the byte-order mark, Excel garbles accented names


def _guarded(cell: Cell) -> Cell:
    """The apostrophe stops a spreadsheet from running the text. Our table reader takes it off again."""
    return f"'{cell}" if isinstance(cell, str) and _LOOKS_LIKE_FORMULA.match(cell) else cell


def _write_sheets(path: Path, sheets: Mapping[str, Iterable[list[Cell]]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def typed(value: Cell) -> object:
        if not isinstance(value, str) or not value:
            return value
        cell = WriteOnlyCell(sheet, _guarded(value) if value.startswith("'") else value)
        cell.data_type, cell.number_format = "s", "@"  # else openpyxl stores =1+1 as a formula
        return cell

    workbook = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.freeze_panes = "A2"
        for row in rows:
            sheet.append([typed(value) for value in row])
    workbook.save(path)
