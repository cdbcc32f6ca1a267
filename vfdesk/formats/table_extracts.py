"""Whose each row of a table is, and a copy of the table with only some of its rows."""

import csv
import io
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.formats.eyesuite import eyesuite_delimiter, read_eyesuite
from vfdesk.formats.field_table import FIELD_COLUMNS
from vfdesk.formats.files import Kind, kind_of
from vfdesk.formats.photo_table import PHOTO_COLUMNS
from vfdesk.formats.rnfl_table import RNFL_COLUMNS
from vfdesk.formats.sheets import Cells, read_text, split_rows
from vfdesk.formats.table import read_table
from vfdesk.formats.values import composed


@dataclass(frozen=True, slots=True)
class OwnedRows:
    header: Cells | None
    rows: dict[str, Cells]  # by their places, such as "row 7"
    owners: dict[str, str]  # the ID that each states
    delimiter: str = ","

    def extract(self, places: Collection[str]) -> bytes:
        """As CSV. The other rows are left empty, so that each keeps its number; titles are left out."""
        kept = {int(place.removeprefix("row ")): self.rows[place] for place in places}
        if self.header:
            kept[1] = self.header
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows(
            kept.get(number, ()) for number in range(1, max(kept, default=0) + 1)
        )
        return text.getvalue().encode()


def owned_rows(path: Path) -> OwnedRows | None:
    """None if the file is no table."""
    try:
        if (kind := kind_of(path)) not in (Kind.WORKBOOK, Kind.OTHER):
            return None
        if kind is Kind.OTHER and (delimiter := eyesuite_delimiter(text := read_text(path))):
            numbered = enumerate(split_rows(text, delimiter), start=1)
            tests = {each.place for each in read_eyesuite(text, delimiter)}  # and no title
            rows = {place: cells for number, cells in numbered if (place := f"row {number}") in tests}
            return OwnedRows(
                None, rows, {place: composed(row[0].strip()) for place, row in rows.items()}, delimiter
            )
        table = read_table(path, expect=(*PHOTO_COLUMNS, *FIELD_COLUMNS, *RNFL_COLUMNS))
        owners = {row.place: composed(row.text("patient") or row.text("id") or "") for row in table}
        return OwnedRows(table.header, {row.place: row.cells for row in table}, owners)
    except RefusalError:
        return None
