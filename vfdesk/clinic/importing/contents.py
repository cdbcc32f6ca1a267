"""Everything that one file holds. A table's row may hold several kinds of examination."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.acuity.measured import Acuity
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import ITEM_LABELS, History
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.scan import Rnfl, Scan
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.acuity.table import read_acuity_rows
from vfdesk.formats.detect import read_file
from vfdesk.formats.files import Kind, kind_of
from vfdesk.formats.history_table import read_history_table
from vfdesk.formats.photo_table import PHOTO_COLUMNS, ListedVisit, lists_photographs, read_photo_table
from vfdesk.formats.rnfl_table import RNFL_COLUMNS, holds_rnfl, read_rnfl_rows
from vfdesk.formats.table import Table, read_table

Found = (
    Reading[Photograph | FieldTest | Scan | Rnfl | ScreeningTest | Acuity | History | ListedVisit] | Rejected
)

PHOTO_SIDE_PX = 960  # fingerprints depend on it


def contents_of(file: Path) -> tuple[Sequence[Found], bool]:
    """And whether it is a table that calls itself simulated."""
    if (table := _table(file)) is None:
        return read_file(file, min_side_px=PHOTO_SIDE_PX), False
    return _rows(file, table), "simulated" in table.columns and any(row.yes_no("simulated") for row in table)


def _table(file: Path) -> Table | None:
    if kind_of(file) in (Kind.OTHER, Kind.WORKBOOK):
        with suppress(RefusalError):  # it may be a perimeter's export; if not, `read_file` says what is wrong
            return read_table(file, expect=(*PHOTO_COLUMNS, "pattern", "p1", *ITEM_LABELS, *RNFL_COLUMNS))
    return None


def _rows(file: Path, table: Table) -> Sequence[Found]:
    if lists_photographs(table):
        return read_photo_table(table)
    found: Sequence[Found]
    if not {"pattern", "p1"}.isdisjoint(table.columns):
        found = read_file(file)
    elif not ITEM_LABELS.keys().isdisjoint(table.columns):
        found = read_history_table(file)
    elif holds_rnfl(table):
        return [*read_file(file), *read_acuity_rows(table)]
    else:
        return read_file(file)
    more = [*(read_rnfl_rows(table) if holds_rnfl(table) else []), *read_acuity_rows(table)]
    rejected = {each for each in found if isinstance(each, Rejected)}
    return [*found, *(each for each in more if not (isinstance(each, Rejected) and each in rejected))]
