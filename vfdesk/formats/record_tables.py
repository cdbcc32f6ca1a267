"""Every table in a file of patients' records: one for a CSV, and one for each sheet of a workbook."""

from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.history import CHART_LABELS
from vfdesk.formats.acuity_table import ACUITY_COLUMNS
from vfdesk.formats.field_table import FIELD_COLUMNS
from vfdesk.formats.files import FileKind, kind_of
from vfdesk.formats.headers import NO_MEANINGS, ColumnMeanings, find_header
from vfdesk.formats.history_table import TREATMENT_COLUMNS
from vfdesk.formats.photo_table import PHOTO_COLUMNS, lists_photographs
from vfdesk.formats.rnfl_table import RNFL_COLUMNS
from vfdesk.formats.sheets import Sheet, read_text, workbook_sheets
from vfdesk.formats.table import Table, text_rows
from vfdesk.formats.values import quoted

_MAIN_COLUMNS = (*PHOTO_COLUMNS, *FIELD_COLUMNS, *RNFL_COLUMNS)
_COLUMNS = tuple(
    dict.fromkeys((*FIELD_COLUMNS, *_MAIN_COLUMNS, *CHART_LABELS, *TREATMENT_COLUMNS, *ACUITY_COLUMNS))
)


def record_tables(path: Path, meanings: ColumnMeanings = NO_MEANINGS) -> tuple[list[Table], list[str]]:
    """The file's tables, and a sentence for each sheet that is left out. A file without any is refused."""
    if kind_of(path) is not FileKind.WORKBOOK:
        return [_table(path, Sheet(text_rows(read_text(path), _COLUMNS, meanings)), meanings)], []
    sheets = [sheet for sheet in workbook_sheets(path) if any(map(any, sheet.rows))]
    visible = [sheet for sheet in sheets if not sheet.is_hidden] or [Sheet([], number=1)]
    main = max(visible, key=_fit)
    tables, left_out, refusals = [], [], []
    for sheet in visible:
        try:
            tables.append(_table(path, sheet, meanings, is_main=sheet is main))
        except RefusalError as refusal:
            refusals.append(refusal)
            left_out.append(f"The sheet {quoted(sheet.name)} was left out. {refusal}")
    if not tables:
        raise refusals[visible.index(main)]
    hidden = (quoted(sheet.name) for sheet in sheets if sheet.is_hidden)
    return tables, left_out + [
        f"The hidden sheet {name} was left out. Unhide it to import it." for name in hidden
    ]


def _fit(sheet: Sheet) -> int:
    """Scores a sheet as the main one.

    The main sheet's rows are stored as plain "row 7", so this rule must not change.
    """
    matches, index = find_header(sheet.rows, _MAIN_COLUMNS)
    return matches if any(map(any, sheet.rows[index + 1 :])) else 0


def _table(path: Path, sheet: Sheet, meanings: ColumnMeanings, is_main: bool = True) -> Table:
    table = Table(path, sheet, _COLUMNS, meanings)
    table.place_suffix = "" if is_main else f" of sheet {sheet.number}"
    table.choose_patient_column(meanings, lists_cases=lists_photographs(table))
    return table
