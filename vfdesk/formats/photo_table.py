"""Reads tables of cases and cohorts, which say whose each photograph or scan is."""

from dataclasses import dataclass, replace
from pathlib import Path

from vfdesk.exams.acuity import Acuity
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import History
from vfdesk.exams.identity import VisitTime
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.scan import Rnfl
from vfdesk.formats.acuity_table import read_acuity
from vfdesk.formats.field_table import read_field_test
from vfdesk.formats.history_table import read_history_and_care
from vfdesk.formats.oct.ring_files import RingFiles, read_ring_files
from vfdesk.formats.rnfl_table import read_visit_rnfl
from vfdesk.formats.table import Row, Table
from vfdesk.formats.visit_columns import read_identity

PHOTO_COLUMNS = ("id", "patient", "image", "eye", "date", "visit_years", "scan", "bscan")
_OTHER_SCANS = ("macula", "disc")
_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".dcm")


@dataclass(frozen=True, slots=True)
class ListedVisit:
    image: Path | None
    field_test: FieldTest | None
    history: History
    camera: str
    rnfl: Rnfl | None
    scans: tuple[RingFiles, ...]
    acuity: Acuity | None


def lists_photographs(table: Table) -> bool:
    """Whether the table lists images. A field table's `file` column may only name the export of each row."""
    if "image" not in table.columns:
        return _lists_scans(table)
    return "p1" not in table.columns or any(
        cell.lower().endswith(_IMAGE_SUFFIXES) for cell in table.cells("image")
    )


def _lists_scans(table: Table) -> bool:
    """Whether the table names scan files. A column called `scan` may just number the scans."""
    columns = [column for column in ("scan", "bscan", *_OTHER_SCANS) if column in table.columns]
    cells = (cell for column in columns for cell in table.cells(column))
    return any(Path(cell).suffix[1:2].isalpha() for cell in cells)


def read_photo_table(table: Table) -> list[Reading[ListedVisit] | Rejected]:
    """`years` means years ahead in these tables, so a visit without a date is placed by `visit_years`."""
    return table.read_each(_read_row)


def has_other_visits(table: Table) -> bool:
    """Whether a row holds a later visit's field or an earlier visit's RNFL, which are not read with it."""
    pairs = (("p2", "years"), ("rnfl_superior", "rnfl_years"))
    return any(
        value and years.strip("0.,")
        for pair in pairs
        if set(pair) <= table.positions.keys()
        for value, years in zip(*map(table.cells, pair), strict=True)
    )


def _read_row(row: Row) -> Reading[ListedVisit]:
    image, history = row.path("image"), read_history_and_care(row)
    scan = read_ring_files(row) if row.table.derived(_lists_scans) else None
    others = [path for column in _OTHER_SCANS if (path := row.path(column)) and path.suffix[1:2].isalpha()]
    scans = (*filter(None, [scan]), *map(RingFiles, others))
    rnfl, acuity, field_test = read_visit_rnfl(row), read_acuity(row), None
    if row.parsed("p2", str) and not row.decimal("years"):  # a later field belongs to another visit
        field_test = read_field_test(row)
    if not (image or field_test or scans or rnfl or acuity):
        raise row.refusal("it names no photograph", "Give the file's path in the column image")
    identity = read_identity(row)
    file = image or (scans[0].scan if scans else None)
    names_the_file = file is not None and identity.patient_id in (file.name, file.stem)
    if names_the_file and "patient" not in row.table.columns:
        identity = replace(identity, patient_id="")
    date, years = row.date("date"), row.decimal("visit_years")
    when = VisitTime(date) if date else None if years is None else VisitTime(years=years)
    return Reading(
        ListedVisit(image, field_test, history, row.text("camera") or "", rnfl, scans, acuity),
        identity,
        row.eye("eye"),
        when,
        row.place,
    )
