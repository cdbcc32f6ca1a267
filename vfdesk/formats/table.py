"""The one reader of CSV, TSV and xlsx tables."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Sex
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.dates import DateOrder, date_order, half_converted, parse_column_date
from vfdesk.formats.files import SCAN_KINDS, FileKind, kind_of
from vfdesk.formats.headers import MAX_TITLE_ROWS, NO_MEANINGS, ColumnMeanings, column_names, find_header
from vfdesk.formats.patient_column import PatientColumn, patient_column
from vfdesk.formats.research_tables import as_field_table
from vfdesk.formats.sheets import (
    DELIMITERS,
    Cells,
    Sheet,
    check_cell_count,
    first_rows,
    read_text,
    split_rows,
    workbook_sheets,
)
from vfdesk.formats.values import MISSING, composed, parse_decimal, parse_eye, parse_sex, parse_yes_no, quoted
from vfdesk.phrases import phrase

Value = TypeVar("Value")

# How exports keep a spreadsheet from taking text for a formula ('=x) or for a number (="007").
_GUARDED_TEXT = re.compile(r"""'('*[=+\-@].*)|="([^"]*)\"""", re.DOTALL)
_UNITS = ("db", "mmhg", "mm hg", "um", "y", "yr", "yrs", "years", "s")
# What a spreadsheet's last rows are called, whose numbers could pass for a patient's.
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average", "median")
_NAMING_COLUMNS = ("id", "patient", "item")
_DATE_COLUMNS = ("date", "birth_date")


def read_table(path: Path, *, expect: Collection[str]) -> "Table":
    """`expect` names columns that tell the header from title rows, and the right sheet from the others."""
    kind = kind_of(path)
    if kind is FileKind.PDF:
        raise RefusalError("The file is a PDF, not a table", "Give a CSV or xlsx table")
    if kind in (FileKind.PICTURE, FileKind.DICOM, *SCAN_KINDS):
        raise RefusalError("The file is an image or DICOM, not a table", "Give a CSV or xlsx table")
    if kind is FileKind.WORKBOOK:
        return Table(path, _only_sheet(workbook_sheets(path), expect), expect)
    return table_from_text(path, read_text(path), expect)


def table_from_text(path: Path, text: str, expect: Collection[str]) -> "Table":
    return Table(path, Sheet(text_rows(text, expect)), expect)


def text_rows(text: str, expect: Collection[str], meanings: ColumnMeanings = NO_MEANINGS) -> list[Cells]:
    def fit(delimiter: str) -> tuple[int, int]:
        rows = first_rows(text, delimiter, MAX_TITLE_ROWS)
        matches, index = find_header(rows, expect, meanings)
        return matches, len(rows[index]) if matches else 0

    delimiter = max(DELIMITERS, key=fit)
    return split_rows(text, delimiter) if fit(delimiter)[0] else []


def _only_sheet(sheets: list[Sheet], expect: Collection[str]) -> Sheet:
    headers = {sheet: find_header(sheet.rows, expect) for sheet in sheets if not sheet.is_hidden}
    most = max((count for count, _ in headers.values()), default=0)
    best = [sheet for sheet, (count, _) in headers.items() if count == most > 0]
    filled = [sheet for sheet in best if any(map(any, sheet.rows[headers[sheet][1] + 1 :]))]
    if len(filled) > 1:
        raise RefusalError(
            phrase("{} sheets of the workbook hold such a table", len(filled)),
            "Put all the rows on one sheet, or save each sheet as a file of its own",
        )
    return (filled or best or [Sheet([])])[0]


class Table:
    """The rows beneath the header, without empty rows, comments and repeats of the header."""

    def __init__(
        self, path: Path, sheet: Sheet, expect: Collection[str], meanings: ColumnMeanings = NO_MEANINGS
    ) -> None:
        rows = as_field_table(sheet.rows)
        matches, header_index = find_header(rows, expect, meanings)
        if not matches:
            raise RefusalError(
                phrase(
                    "{} is not a table with the expected column names", "It" if sheet.name else "The file"
                ),
                phrase("Put the names ({}) in a row above the values", ", ".join(list(expect)[:8])),
            )
        header = rows[header_index]
        self.path, self.header, self.width = path, header, len(header)
        self.sheet_name, self.sheet_number, self.is_text = sheet.name, sheet.number, not sheet.number
        self.place_suffix = ""  # tells the rows of a workbook's further sheets from those of its main one
        self.patient = PatientColumn()
        self.used: set[int] = set()  # the positions that a reader has taken values from
        self._derived: dict[object, Any] = {}
        self._shown_ids = sheet.shown_ids
        self._set_names(column_names(header, expect, meanings))
        self._rows: list[Row] = []
        check_cell_count(self.width * sum(map(any, rows)))  # short rows are filled up
        for number, cells in enumerate(rows[header_index + 1 :], start=header_index + 2):
            if cells != header and _holds_data(cells, self.width):
                self._rows.append(Row(self, len(self._rows), number, cells))
        if not self._rows:
            raise RefusalError("The table has a header but no rows", "Add a row for each case")
        places = [i for i, name in enumerate(self.names) if name in _NAMING_COLUMNS]
        for row in self._rows[-len(_SUMMARIES) :]:
            row.is_summary = any(row.cells[place].strip(" :").lower() in _SUMMARIES for place in places)
        self._show_ids(places)
        if not self.repeated.isdisjoint(("id", "patient")):
            self.choose_patient_column(meanings, lists_cases=False)

    def _set_names(self, names: list[str]) -> None:
        self.names = names
        self.columns = tuple(name for name in names if name)
        self.positions = {name: i for i, name in enumerate(names) if name}
        self.repeated = {name for name, count in Counter(self.columns).items() if count > 1}

    def _show_ids(self, positions: Sequence[int]) -> None:
        for row in self._rows if self._shown_ids else ():
            for i in positions:
                if shown := self._shown_ids.get((row.number, i + 1)):
                    row.cells = (*row.cells[:i], shown, *row.cells[i + 1 :])

    def choose_patient_column(self, meanings: ColumnMeanings, *, lists_cases: bool) -> None:
        """Finds the patient's ID column and names it `id`.

        It is also named `patient`, unless it is a case's `id` or the choice is unclear.
        """
        rows = [row.cells for row in self._rows if not row.is_summary]
        self.patient = patient_column(self.header, rows, self.names, meanings, lists_cases=lists_cases)
        self._show_ids(self.patient.possible)
        if (chosen := self.patient.chosen) is None:
            return
        is_case = self.names[chosen] == "id" and "patient" not in self.positions and lists_cases
        names = ["" if name in ("id", "patient") else name for name in self.names]
        if self.patient.name is not None and "name" not in names:
            names[self.patient.name] = "name"
        names[chosen] = "id"
        self._set_names(names)
        if not is_case:
            self.positions["patient"], self.columns = chosen, (*self.columns, "patient")

    def headings(self, name: str) -> list[str]:
        return [cell.strip() for cell, own in zip(self.header, self.names, strict=True) if own == name]

    def unused(self) -> dict[int, str]:
        """The positions of the filled columns that no reader has used so far, each with its first value."""
        firsts = {}
        for i in range(max(len(row.cells) for row in self._rows)):
            cells = (row.cells[i].strip() for row in self._rows if i < len(row.cells))
            if i not in self.used and (first := next(filter(None, cells), "")):
                firsts[i] = first
        return firsts

    def __iter__(self) -> Iterator["Row"]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self.positions]:
            raise RefusalError(
                phrase("The table has no column named {}", " or ".join(missing)),
                phrase("It needs the columns {}", ", ".join(names)),
            )
        self.require_once(names)

    def require_once(self, names: Collection[str]) -> None:
        if repeated := sorted(self.repeated.intersection(names)):
            raise RefusalError(
                phrase("The table has two columns for {}", repeated[0]), "Remove or rename one of them"
            )

    def read_each(self, read: Callable[["Row"], Value]) -> list[Value | Rejected]:
        """Reads every row. A bad one becomes `Rejected`, and does not stop the others."""
        return list(self.each(read))

    def read_several(self, read: Callable[["Row"], list[Value]]) -> list[Value | Rejected]:
        """Reads every row as `read_each` does, where one row may give several values or none."""
        found: list[Value | Rejected] = []
        for each in self.each(read):
            found += [each] if isinstance(each, Rejected) else each
        return found

    def each(self, read: Callable[["Row"], Value]) -> Iterator[Value | Rejected]:
        has_marks = "simulated" in self.positions
        for row in self._rows:
            try:
                row.check_alignment()
                found: Any = read(row)
                is_simulated = has_marks and isinstance(found, Reading) and row.yes_no("simulated")
                yield replace(found, simulated=True) if is_simulated else found
            except RefusalError as error:
                yield row.rejected(error)

    def cached(self, read: Callable[["Row"], Value], columns: Collection[str]) -> Callable[["Row"], Value]:
        """Wraps `read`, which looks only at these columns, to run once for all rows that agree in them."""
        positions = [self.positions[name] for name in columns if name in self.positions]
        if not positions:
            constant = read(self._rows[0])
            return lambda _: constant
        key_of = itemgetter(*positions)
        results: dict[object, Value] = {}

        def read_once(row: Row) -> Value:
            if (key := key_of(row.cells)) not in results:
                results[key] = read(row)
            return results[key]

        return read_once

    def cells(self, column: str) -> list[str]:
        return [row.cells[self.positions[column]].strip() for row in self._rows]

    def derived(self, compute: Callable[..., Value], *arguments: object) -> Value:
        """`compute(table, *arguments)`, worked out once: for what depends on a whole column."""
        key = (compute, arguments)
        if key not in self._derived:
            self._derived[key] = compute(self, *arguments)
        return self._derived[key]


def _holds_data(cells: Cells, width: int) -> bool:
    if cells and cells[0].startswith("#") and width > 1:
        return any(cells[1:])
    return any(map(str.strip, cells))


def _date_order(table: Table, column: str) -> DateOrder:
    beside = [name for name in _DATE_COLUMNS if name != column and name in table.positions]
    others = (cell for name in beside for cell in table.cells(name))
    heading = table.header[table.positions[column]]
    return date_order(heading, table.cells(column), others, column == "birth_date")


def _half_converted(table: Table, column: str) -> RefusalError | None:
    return None if table.is_text else half_converted(table.cells(column))


class Row:
    """Each getter gives None for an empty or absent cell, and refuses one that it cannot understand."""

    __slots__ = ("_overflows", "cells", "index", "is_summary", "number", "stated_width", "table")

    def __init__(self, table: Table, index: int, number: int, cells: Cells) -> None:
        self.table = table
        self.index = index  # among the table's rows
        self.number = number  # as a spreadsheet shows it
        self.stated_width = len(cells)
        self.is_summary = False
        self.cells = cells if len(cells) >= table.width else cells + ("",) * (table.width - len(cells))
        self._overflows = (
            len(cells) > table.width and table.is_text and any(map(str.strip, cells[table.width :]))
        )

    @property
    def place(self) -> str:
        return f"row {self.number}{self.table.place_suffix}"

    @property
    def patient_id(self) -> str:
        """The row's patient ID; empty if it is unclear which column holds it."""
        chosen = self.table.patient.chosen
        return "" if chosen is None else composed(_unguarded(self.cells[chosen].strip()))

    @property
    def possible_ids(self) -> set[str]:
        return {composed(_unguarded(self.cells[i].strip())) for i in self.table.patient.possible} - {""}

    def refusal(self, cause: str, remedy: str, column: str = "") -> RefusalError:
        where = self.place.capitalize() + (f", column {column}" if column else "")
        return RefusalError(phrase("{}: {}", where, cause), remedy)

    def rejected(self, error: RefusalError) -> Rejected:
        position = self.table.positions.get("id")
        case_id = "" if position is None else _unguarded(self.cells[position].strip())
        return Rejected(case_id, self.place, str(error))

    def check_alignment(self) -> None:
        if self.is_summary:
            raise self.refusal("it sums up the others, and is no case", "Remove the row")
        if self._overflows:
            raise self.refusal(
                f"it has {self.stated_width} cells under a header of {self.table.width} columns",
                "Remove the extra values, and put quotation marks round any that contains the separator",
            )

    def text(self, column: str) -> str | None:
        """The cell as it is written: 007 stays 007, and NA stays NA."""
        position = self.table.positions.get(column)
        if position is None:
            return None
        if column in self.table.repeated:
            self.table.require_once([column])
        self.table.used.add(position)
        return _unguarded(self.cells[position].strip()) or None

    def parsed(self, column: str, parse: Callable[..., Value], *arguments: object) -> Value | None:
        """`parse(text, *arguments)`, with the row and the column added to its refusal."""
        text = self.text(column)
        if text is None or text.lower() in MISSING:
            return None
        self.check_alignment()
        try:
            return parse(text, *arguments)
        except RefusalError as error:
            raise self.refusal(error.cause, error.remedy, column) from None

    def decimal(self, column: str, units: Sequence[str] = _UNITS) -> float | None:
        return self.parsed(column, parse_decimal, units)

    def date(self, column: str) -> dt.date | None:
        if column not in self.table.positions:
            return None
        if fault := self.table.derived(_half_converted, column):
            raise self.refusal(fault.cause, fault.remedy, column)
        return self.parsed(column, parse_column_date, self.table.derived(_date_order, column))

    def eye(self, column: str) -> Eye | None:
        return self.parsed(column, parse_eye)

    def sex(self, column: str) -> Sex | None:
        return self.parsed(column, parse_sex)

    def yes_no(self, column: str) -> bool | None:
        return self.parsed(column, parse_yes_no)

    def path(self, column: str) -> Path | None:
        """A path relative to the table's folder, written with either kind of slash."""
        return self.parsed(column, _parse_path, self.table.path.parent)


def _parse_path(text: str, folder: Path) -> Path:
    path = folder / text.strip('"').replace("\\", "/")
    try:
        path.exists()
    except OSError as error:
        raise RefusalError(
            phrase("{} cannot be opened ({})", quoted(text), error.strerror),
            "Give its path, relative to the table",
        ) from None
    return path


def _unguarded(text: str) -> str:
    if text[:1] in "'=" and (match := _GUARDED_TEXT.fullmatch(text)):
        return match[1] or match[2]
    return text
