"""RNFL thickness in a table's columns."""

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.scan import RNFL_INPUTS, DatedRnfl, Rnfl, RnflOrigin
from vfdesk.formats.table import Row, Table
from vfdesk.formats.visit_columns import read_identity, read_visit_time

RNFL_COLUMNS = (*RNFL_INPUTS, "oct_device")

THICKNESS_UNITS = ("um", "micron", "microns")


def holds_rnfl(table: Table) -> bool:
    return not set(RNFL_INPUTS).isdisjoint(table.columns)


def read_oct_device(row: Row) -> str:
    return " ".join((row.parsed("oct_device", str) or "").split())


def read_rnfl(row: Row) -> Rnfl | None:
    """The row's RNFL values, or None. All four quadrants are needed; a missing mean is their average."""
    values_um = {column: row.decimal(column, THICKNESS_UNITS) for column in RNFL_INPUTS}
    if all(value_um is None for value_um in values_um.values()):
        return None
    mean_um = values_um.pop("rnfl_mean")
    if missing := [column for column, value_um in values_um.items() if value_um is None]:
        raise row.refusal(f"it lacks {', '.join(missing)}", "Give all four RNFL quadrants, or no RNFL value")
    temporal, superior, nasal, inferior = (value_um or 0.0 for value_um in values_um.values())
    if mean_um is None:
        mean_um = (temporal + superior + nasal + inferior) / 4
    device = read_oct_device(row)
    try:
        return Rnfl(mean_um, temporal, superior, nasal, inferior, RnflOrigin.TABLE, device)
    except RefusalError as error:
        raise row.refusal(error.cause, error.remedy) from None


def read_dated_rnfl(row: Row) -> DatedRnfl | None:
    """RNFL values for a model. `rnfl_years` is how long before the row's visit they were measured."""
    years_old = row.decimal("rnfl_years") or 0.0
    if years_old < 0:
        raise row.refusal("the RNFL values are from a later visit", "Give 0 or more years", "rnfl_years")
    rnfl = read_rnfl(row)
    return DatedRnfl(rnfl, years_old) if rnfl else None


def read_visit_rnfl(row: Row) -> Rnfl | None:
    """The RNFL values of the row's own visit; None also where a cohort repeats an earlier visit's."""
    dated = read_dated_rnfl(row)
    return dated.rnfl if dated and not dated.years_old else None


def read_rnfl_rows(table: Table) -> list[Reading[Rnfl] | Rejected]:
    """Rows without RNFL values are passed over, since they may hold something else."""
    return [found for found in table.read_each(_read_row) if found]


def _read_row(row: Row) -> Reading[Rnfl] | None:
    rnfl = read_visit_rnfl(row)
    return (
        Reading(rnfl, read_identity(row), row.eye("eye"), read_visit_time(row), row.place) if rnfl else None
    )
