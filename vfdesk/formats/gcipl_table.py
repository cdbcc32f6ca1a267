"""GCIPL thickness in a table's columns."""

from vfdesk.errors import RefusalError
from vfdesk.exams.gcipl import GCIPL_PARTS, StatedGcipl
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.rnfl_table import THICKNESS_UNITS, read_oct_device
from vfdesk.formats.table import Row, Table
from vfdesk.formats.visit_columns import read_identity, read_visit_time

GCIPL_MEAN = "gcipl_mean"


def read_gcipl_rows(table: Table) -> list[Reading[StatedGcipl] | Rejected]:
    """Rows without GCIPL values are passed over, since they may hold something else."""
    return [found for found in table.read_each(_read_row) if found] if GCIPL_MEAN in table.columns else []


def _read_row(row: Row) -> Reading[StatedGcipl] | None:
    cells = {name: row.decimal(f"gcipl_{name}", THICKNESS_UNITS) for name in GCIPL_PARTS}
    if not (values_um := {name: um for name, um in cells.items() if um is not None}):
        return None
    try:
        gcipl = StatedGcipl(values_um, read_oct_device(row))
    except RefusalError as error:
        raise row.refusal(error.cause, error.remedy) from None
    return Reading(gcipl, read_identity(row), row.eye("eye"), read_visit_time(row), row.place)
