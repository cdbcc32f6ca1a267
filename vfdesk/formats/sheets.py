"""A CSV or xlsx file as rows of text, before any meaning is given to them."""

import csv
import datetime as dt
import io
import re
import sys
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from vfdesk.errors import RefusalError
from vfdesk.formats.files import read_bytes, refusing_failure
from vfdesk.formats.number_formats import shown_id, shown_text
from vfdesk.phrases import phrase

MAX_TABLE_MB = 100
MAX_UNZIPPED_MB = 400
MAX_ROWS = 200_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000  # with the empty ones, which a file need not hold
VFDESK_MANIFEST = "vfdesk.json"  # marks an archive that vfdesk wrote
DELIMITERS = ",;\t|"

Cells = tuple[str, ...]  # unlike lists, these cost the garbage collector nothing

_SPLIT_IT = "Split the table into smaller files"
_ROW_COST_CELLS = 25  # what an empty row counts as

warnings.filterwarnings("ignore", module=r"openpyxl\.")  # about styles and extensions that it skips


@dataclass(frozen=True, slots=True, eq=False)
class Sheet:
    rows: list[Cells]
    name: str = ""
    number: int = 0  # from 1 in a workbook, and 0 for a text file
    is_hidden: bool = False
    # By row and column, from 1: what a cell shows, where an ID would differ from the cell's value.
    shown_ids: dict[tuple[int, int], str] = field(default_factory=dict)


def read_text(path: Path) -> str:
    return text_and_encoding(path)[0]


def text_and_encoding(path: Path) -> tuple[str, str]:
    """Decodes a file as UTF-8, UTF-16 with a byte-order mark, or Windows-1252, which includes Latin-1."""
    from ftfy import guess_bytes  # slow to import, and a photograph alone has no use for it

    unknown = RefusalError(
        "The file is in no format that vfdesk reads",
        "Give a photograph, a perimeter's export, or a table saved as xlsx or as CSV in UTF-8",
    )
    try:
        text, encoding = guess_bytes(read_bytes(path, MAX_TABLE_MB))
    except UnicodeDecodeError:
        raise unknown from None
    if (at := text.find("\0")) >= 0:
        lines = text[: at + 1].splitlines()
        if len(lines) > 1 and all(map(str.isprintable, text[:at].split())):  # text up to there
            raise RefusalError(
                phrase("Line {} holds a NUL character", len(lines)), "Remove it, or export it again"
            )
        raise unknown
    return text.removeprefix("\ufeff"), encoding.removeprefix("sloppy-")


def first_rows(text: str, delimiter: str, count: int) -> list[Cells]:
    """The first rows of a text, split leniently because the delimiter may be the wrong one."""
    lines = islice(io.StringIO(text[:1_000_000], newline=""), count)
    readers = (csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True) for line in lines)
    return [tuple(next(reader)) for reader in readers]


def split_rows(text: str, delimiter: str, *, quoted: bool = True) -> list[Cells]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    rows: list[Cells] = []
    try:
        rows.extend(_within_limits(reader))
    except csv.Error:
        raise RefusalError(
            phrase("Row {} has a misplaced quotation mark or an overlong cell", len(rows) + 1),
            "Correct the row, or save the table again from a spreadsheet",
        ) from None
    return rows


def workbook_sheets(path: Path) -> list[Sheet]:
    """The workbook's sheets, with the values that the spreadsheet last calculated."""
    import openpyxl

    cell_count = 0

    def sheet_rows(sheet: Any, shown_ids: dict[tuple[int, int], str]) -> Iterator[list[str]]:
        nonlocal cell_count
        sheet.reset_dimensions()  # some programs state too small a range, which would drop cells silently
        for row in sheet.iter_rows():
            check_cell_count(cell_count := cell_count + max(len(row), _ROW_COST_CELLS))
            cells = [_cell_text(cell) for cell in row]
            for cell, text in zip(row, cells, strict=True):
                if text and (shown := _shown_id(cell, text)) != text:
                    shown_ids[cell.row, cell.column] = shown
            while cells and not cells[-1]:
                cells.pop()
            yield cells

    with _workbook_data(path) as data:
        workbook = openpyxl.load_workbook(data, read_only=True, data_only=True)
        sheets = []
        for number, each in enumerate(workbook.worksheets, start=1):
            sheets.append(sheet := Sheet([], each.title, number, each.sheet_state != "visible"))
            sheet.rows.extend(_within_limits(sheet_rows(each, sheet.shown_ids)))
        return sheets


def workbook_markup(path: Path) -> str:
    """The text of every part of a workbook, even those that no reader looks at."""
    with _workbook_data(path) as data, zipfile.ZipFile(data) as book:
        return " ".join(book.read(part).decode(errors="ignore") for part in book.infolist())


def check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise RefusalError(
            phrase("The table spans more than {:,} cells", MAX_CELLS),
            "Remove unused rows and columns, or split it",
        )


@contextmanager
def _workbook_data(path: Path) -> Iterator[io.BytesIO]:
    data = io.BytesIO(read_bytes(path, MAX_TABLE_MB))
    damaged = RefusalError(
        "The file is a damaged workbook, or an archive of another kind",
        "Save the table again as xlsx or CSV, or unpack the archive",
    )
    with refusing_failure(damaged):
        _check_unzipped_size(data)
        yield data


def _check_unzipped_size(data: io.BytesIO) -> None:
    with zipfile.ZipFile(data) as archive:
        if VFDESK_MANIFEST in archive.namelist():
            raise RefusalError(
                "The file is a backup or a patient's export", "Use Library, Restore, or `vfdesk restore`"
            )
        if {entry.compress_type for entry in archive.infolist()} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise zipfile.BadZipFile("the other methods unpack past the stated size")
        size_mb = sum(entry.file_size for entry in archive.infolist()) / 1e6
    if size_mb > MAX_UNZIPPED_MB:
        raise RefusalError(
            phrase("The workbook unpacks to {:,.0f} MB, and the limit is {} MB", size_mb, MAX_UNZIPPED_MB),
            _SPLIT_IT,
        )


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, bool | dt.timedelta):
        return str(value)
    if "%" in cell.number_format:
        return f"{value * 100:.12g}%"
    if value == int(value):
        # An ID such as 007 is often the number 7 in the format 000.
        return str(int(value)).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0)
    return str(value)


def _shown_id(cell: Any, text: str) -> str:
    if isinstance(cell.value, str):
        return shown_text(text, cell.number_format)
    is_plain = not text.isdigit() or (len(text) < 12 and cell.number_format == "General")
    return text if is_plain else shown_id(int(text), cell.number_format)


def _within_limits(rows: Iterable[list[str]]) -> Iterator[Cells]:
    for number, cells in enumerate(rows, start=1):
        if number > MAX_ROWS:
            if not any(cells):
                continue
            raise RefusalError(phrase("The table has more than {:,} rows", MAX_ROWS), _SPLIT_IT)
        if len(cells) > MAX_COLUMNS:
            raise RefusalError(
                phrase("Row {} has more than {:,} columns", number, MAX_COLUMNS), "Remove unused columns"
            )
        yield tuple(map(sys.intern, cells))  # most values repeat, and are then held once
