"""Notices a left eye whose points were copied as the printout shows them, and not in right-eye form."""

from functools import cache

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.formats.perimeters import parse_pattern
from vfdesk.formats.point_columns import point_columns
from vfdesk.formats.table import Row, Table
from vfdesk.perimetry.grids import Flags, Floats, Grid, Indices

_BLIND_DB, _SEEING_DB = 10, 20
_WHOLE_TABLE_TESTS = 3


def check_point_order(row: Row, grid: Grid) -> None:
    if not grid.blind_spot.any():
        return
    as_printed, suspect = row.table.derived(_verdicts, grid)
    if suspect[row.index]:
        whose = (
            "its blind spot" if as_printed[row.index] else "in the table's other left eyes, the blind spot"
        )
        raise row.refusal(
            f"{whose} lies on the nasal side, so this left eye seems to be in the printout's order",
            "Give it in right-eye form: read each row of the printout from right to left",
        )


def in_printed_order(values_db: Floats, grid: Grid) -> Flags:
    """Which rows of tests × points are in the printout's order.

    In those, the true blind spot sees well, and its mirror image is a lone hole or empty.
    """
    blind_spot, places = grid.nearest(np.array([[15.0, -3.0]]))[0], _reversed_rows(grid)
    x_deg, y_deg = grid.xy_deg[places[blind_spot]]
    around_deg = np.array([(15, 3), (15, -3), (x_deg - 6, y_deg), (x_deg + 6, y_deg), (x_deg, y_deg - 6)])
    sees_around = (values_db[:, grid.nearest(around_deg)] >= _SEEING_DB).all(axis=1)
    return np.asarray(sees_around & ~(values_db[:, places[blind_spot]] > _BLIND_DB))


def _verdicts(table: Table, grid: Grid) -> tuple[Flags, Flags]:
    """Which rows show the printout's order, and which are refused.

    A damaged eye shows nothing, but was copied in the same way as the table's other left eyes.
    """
    values_db = table.derived(point_columns, "p").values[:, : len(grid)]
    left = np.array(list(map(table.cached(lambda row: _is_left(row, grid), ["eye", "pattern"]), table)))
    as_printed = left & in_printed_order(values_db, grid)
    proper = left & in_printed_order(values_db[:, _reversed_rows(grid)], grid)
    throughout = as_printed.sum() >= max(_WHOLE_TABLE_TESTS, proper.sum())
    return as_printed, left & ~proper if throughout else as_printed


def _is_left(row: Row, grid: Grid) -> bool:
    try:
        named = row.parsed("pattern", parse_pattern)
        return named is grid.size_iii and row.eye("eye") is Eye.LEFT
    except RefusalError:
        return False


@cache
def _reversed_rows(grid: Grid) -> Indices:
    x_deg, y_deg = grid.xy_deg.T
    return np.lexsort((-x_deg, -y_deg))
