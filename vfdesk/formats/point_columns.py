"""Numbered columns (p1, p2, …) converted for a whole table at once: cell by cell is ten times slower."""

import math
import re
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.formats.sheets import check_cell_count
from vfdesk.formats.table import Table
from vfdesk.formats.values import MISSING, parse_decimal, squeezed
from vfdesk.perimetry.grids import GRIDS, Floats

UNREADABLE = math.inf

_NOT_SEEN = {"<0", "<0db", "<00", "<0,0", "notseen", "ns"}
_MOST_POINTS = max(len(grid) for grid in GRIDS.values())


@dataclass(frozen=True, slots=True, eq=False)
class PointColumns:
    values: Floats  # rows × points; NaN where empty or absent, -1 where not seen, else perhaps UNREADABLE
    last_position: int  # of these columns in the table; -1 if it has none


def parse_sensitivity(text: str) -> float:
    """A value in dB as a file or a person writes it: negative if not seen, NaN if there is none."""
    if text.strip().lower() in MISSING:
        return math.nan
    return -1.0 if squeezed(text) in _NOT_SEEN else parse_decimal(text, ("db",))


class _Numbers(dict[str, float]):
    """A cache that parses each distinct spelling once."""

    def __missing__(self, text: str) -> float:
        try:
            value = parse_sensitivity(text)
        except RefusalError:
            value = UNREADABLE
        self[text] = value
        return value


def point_columns(table: Table, prefix: str) -> PointColumns:
    """Column k of the result is the table's `{prefix}{k + 1}`. Call it through `Table.derived`."""
    names = [name for name in table.positions if re.fullmatch(rf"{prefix}[1-9]\d?\d?", name)]
    if not names:
        return PointColumns(np.broadcast_to(np.nan, (len(table), _MOST_POINTS)), -1)
    table.require_once(names)
    points = [int(name.removeprefix(prefix)) - 1 for name in names]
    positions = [table.positions[name] for name in names]
    table.used.update(positions)
    check_cell_count(len(table) * max(points))
    pick = itemgetter(*positions, positions[0])  # one more, so that a single column gives a tuple as well
    cells = chain.from_iterable(pick(row.cells) for row in table)
    numbers = np.fromiter(map(_Numbers().__getitem__, cells), float, len(table) * (len(names) + 1))
    values = np.full((len(table), max(_MOST_POINTS, max(points) + 1)), np.nan)
    values[:, points] = numbers.reshape(len(table), -1)[:, :-1]
    return PointColumns(values, max(positions))
