"""Everything that one file holds, and what of it is left out. A table's row may hold several kinds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vfdesk.clinic.importing.column_meanings import MEANINGS
from vfdesk.clinic.importing.remarks import Remarks, UnusedColumn
from vfdesk.errors import RefusalError
from vfdesk.exams.history import CHART_LABELS, History
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.treatment import Therapy
from vfdesk.formats.acuity_table import acuity_columns, read_acuity_rows
from vfdesk.formats.detect import FileContent, read_file
from vfdesk.formats.eyesuite import eyesuite_delimiter
from vfdesk.formats.field_table import read_field_tests
from vfdesk.formats.files import FileKind, kind_of
from vfdesk.formats.garbled_text import garbling_note
from vfdesk.formats.gcipl_table import GCIPL_MEAN, read_gcipl_rows
from vfdesk.formats.headers import NO_MEANINGS, ColumnMeanings, normalised
from vfdesk.formats.history_table import (
    TREATMENT_COLUMNS,
    has_untyped_glaucoma,
    read_history_rows,
    read_treatment_rows,
)
from vfdesk.formats.photo_table import ListedVisit, has_other_visits, lists_photographs, read_photo_table
from vfdesk.formats.record_tables import record_tables
from vfdesk.formats.rnfl_table import holds_rnfl, read_rnfl_rows
from vfdesk.formats.screening_table import holds_screening, read_screening_tests
from vfdesk.formats.sheets import read_text
from vfdesk.formats.table import Row, Table
from vfdesk.formats.values import MISSING, quoted
from vfdesk.formats.visit_columns import IDENTITY_COLUMNS
from vfdesk.phrases import phrase

Found = Reading[FileContent | History | Therapy | ListedVisit] | Rejected

PHOTO_SIDE_PX = 960  # fingerprints depend on it
_ONE_EACH = (*IDENTITY_COLUMNS, "eye", "date", *CHART_LABELS)
_POINT = re.compile(r"(p|td|pd|tdp|pdp|normal)\d+")
_NAME_THEM = "Say what its columns are, with --column, or under Columns in the import window"


@dataclass(slots=True)
class Contents:
    found: list[Found] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)
    is_simulated: bool = False  # as the file says of itself


def contents_of(file: Path, meanings: ColumnMeanings = NO_MEANINGS) -> Contents:
    kind = kind_of(file)
    if kind is FileKind.WORKBOOK or (kind is FileKind.OTHER and not eyesuite_delimiter(read_text(file))):
        contents = _tables(file, meanings)
    else:
        contents = Contents([*read_file(file, min_side_px=PHOTO_SIDE_PX)])
        contents.is_simulated = any(isinstance(each, Reading) and each.simulated for each in contents.found)
    if note := garbling_note(file, contents.found):
        contents.remarks.notes.append((file, note))
    return contents


def _tables(file: Path, meanings: ColumnMeanings) -> Contents:
    tables, left_out = record_tables(file, meanings)
    contents = Contents(remarks=Remarks([(file, note) for note in left_out]))
    for table in tables:
        sheet = f"sheet {quoted(table.sheet_name)}" if len(tables) > 1 else ""
        before = len(contents.found)
        try:
            if _holds_records(table):
                _read(table, contents)
            elif any(map(_holds_records, tables)):
                note = f"The {sheet} was left out: vfdesk knows none of its columns as a record."
                contents.remarks.notes.append((file, note))
            else:
                raise RefusalError(
                    "The table has no column of a record, such as pattern and p1, image, iop or acuity",
                    _NAME_THEM,
                )
        except RefusalError as refusal:
            contents.found.append(Rejected("", sheet, str(refusal)))
        is_read = any(isinstance(each, Reading) for each in contents.found[before:])
        contents.remarks.unused += _unused(table, is_read)
    return contents


def _holds_records(table: Table) -> bool:
    named = not {"pattern", "p1", GCIPL_MEAN, *CHART_LABELS, *TREATMENT_COLUMNS}.isdisjoint(table.columns)
    return named or lists_photographs(table) or holds_rnfl(table) or bool(acuity_columns(table))


def _read(table: Table, contents: Contents) -> None:
    remarks, question, chosen = contents.remarks, table.patient.question, table.patient.chosen
    if question:
        remarks.questions.append((table.path, question))
        if chosen is None:
            raise question.refusal()
        remarks.id_by_layout[question.layout] = normalised(table.header[chosen])
    if repeated := sorted(table.repeated.intersection(_ONE_EACH)):
        headings = table.headings(repeated[0])
        raise RefusalError(
            phrase("The table has two columns for {}: {}", repeated[0], " and ".join(map(quoted, headings))),
            phrase(
                'Remove one, or leave it out, as with --column "{}=ignore", or under Columns in the import '
                "window",
                headings[-1],
            ),
        )
    is_simulated = "simulated" in table.columns and any(row.yes_no("simulated") for row in table)
    contents.found += read_photo_table(table) if lists_photographs(table) else _records(table)
    contents.is_simulated |= is_simulated
    if lists_photographs(table) and has_other_visits(table):
        note = "Fields with `years` and RNFL values with `rnfl_years` are of other visits, and were left out."
        remarks.notes.append((table.path, f"{note} Import them from a table without images."))
    if has_untyped_glaucoma(table):
        note = "The diagnosis 'glaucoma' names no type, and was left unknown. Write OAG, ACG or other."
        remarks.notes.append((table.path, note))


def _records(table: Table) -> list[Found]:
    """Each row gives at least one record, or the reason why not."""
    tests: Sequence[Found] = ()
    if holds_screening(table):
        tests = list(read_screening_tests(table))
    elif not {"pattern", "p1"}.isdisjoint(table.columns):
        tests = read_field_tests(table)
    rnfl = read_rnfl_rows(table) if holds_rnfl(table) else []
    others: list[Found] = [
        *read_history_rows(table),
        *read_treatment_rows(table),
        *rnfl,
        *read_gcipl_rows(table),
        *read_acuity_rows(table),
    ]
    filled = {each.place for each in others}
    untested = {row.place for row in table if row.place in filled and _has_no_test(row)}
    found = [each for each in tests if each.place not in untested] + others
    filled |= {each.place for each in tests}
    found += [
        row.rejected(row.refusal("it holds no record", "Fill in at least one value, or remove the row"))
        for row in table
        if row.place not in filled
    ]
    # A fault such as a bad date is met by the reader of each kind, and said once.
    return list({each if isinstance(each, Rejected) else id(each): each for each in found}.values())


def _has_no_test(row: Row) -> bool:
    positions = row.table.positions
    cells = (row.cells[positions[name]] for name in ("pattern", "p1", "p2") if name in positions)
    return all(cell.strip().lower() in MISSING for cell in cells)


def _unused(table: Table, is_read: bool) -> list[UnusedColumn]:
    unused = []
    for i, first in table.unused().items():
        heading, name = ("", "") if i >= table.width else (table.header[i].strip(), table.names[i])
        is_plain = not is_read and name in MEANINGS and (name == "id" or name not in table.repeated)
        is_known = is_plain or bool(_POINT.fullmatch(name)) or (not is_read and i in table.patient.possible)
        unused.append(UnusedColumn(table.path, heading, i + 1, first, is_read, is_known))
    return unused
