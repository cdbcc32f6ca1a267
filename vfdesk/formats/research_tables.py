"""The tables of the packages visualFields, vfprogression and PyVisualFields, put as a field table."""

import datetime as dt
import re
from collections.abc import Callable

from vfdesk.errors import RefusalError
from vfdesk.formats.headers import normalised
from vfdesk.formats.sheets import Cells
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2, GRID_G, GRIDS_24_2C
from vfdesk.phrases import phrase

_POINT = re.compile(r"(l|s|sens?|sensitivity)_?([0-9]{1,3})")
_GRIDS = {len(grid): grid for grid in (GRID_24_2, GRID_10_2, GRID_30_2)}
_WITHOUT_BLIND_SPOT = [point + 1 for point, blind in enumerate(GRID_24_2.blind_spot) if not blind]
_NAMES = {
    "duration": "seconds",
    "yearsfollowed": "years",
    "falseposrate": "false_pos",
    "falsenegrate": "false_neg",
    "malfixrate": "fixation_loss",
    "mdprob": "md_level",
    "psdprob": "psd_level",
    "righteye": "eye",
}
_DEVIATIONS = {str(-db) for db in range(3, 40)}


def as_field_table(rows: list[Cells]) -> list[Cells]:
    """Every cell keeps its place, and `pattern` is added. Any other table comes back as it is."""
    names = [normalised(cell) for cell in rows[0]] if rows else []
    points = {i: int(match[2]) for i, name in enumerate(names) if (match := _POINT.fullmatch(name))}
    if len(points) < len(_WITHOUT_BLIND_SPOT) or "p1" in names:
        return rows
    _check(rows, points)
    if sorted(points.values()) == list(range(1, len(_WITHOUT_BLIND_SPOT) + 1)):
        points = {i: _WITHOUT_BLIND_SPOT[point - 1] for i, point in points.items()}
    renamed = {name: own for name, own in _NAMES.items() if own not in names}
    if "eye" not in names:  # vfprogression numbers the eyes; PyVisualFields says OD or OS there
        renamed["eyeid"] = "eye" if "righteye" not in names else "eyeid" if "id" in names else "id"
    header = [
        f"p{points[i]}" if i in points else renamed.get(name, rows[0][i]) for i, name in enumerate(names)
    ]
    changes: dict[int, Callable[[str], str]] = {
        names.index(name): change for name, change in (("date", _date), ("righteye", _eye)) if name in names
    }
    pattern = () if "pattern" in names else (_pattern(max(points.values())),)
    body = [
        (*(changes[i](cell) if i in changes else cell for i, cell in enumerate(cells)), *pattern)
        if len(cells) >= len(header) and any(cells)
        else cells
        for cells in rows[1:]
    ]
    return [(*header, *["pattern"] * len(pattern)), *body]


def _check(rows: list[Cells], points: dict[int, int]) -> None:
    if len(points) == len(GRID_G):
        raise RefusalError(
            "The table has 59 points, and its package may have put G's in any order",
            "Import the EyeSuite export that it was made from",
        )
    # The packages write deviations under the very same headings.
    if any(cells[i].partition(".")[0] in _DEVIATIONS for cells in rows[1:] for i in points if i < len(cells)):
        raise RefusalError(
            "The table's points hold deviations, not thresholds", "Give the table of thresholds"
        )


def _pattern(points: int) -> str:
    if points == len(GRIDS_24_2C[0]):
        raise RefusalError(
            "The table has 64 points, as 24-2C has, but so have the packages' PC26 and peripheral patterns",
            "If the tests are 24-2C, say so in a column named pattern",
        )
    if points not in _GRIDS:
        raise RefusalError(
            phrase("The table has {} points, which is no pattern that vfdesk knows", points),
            "Give 24-2, 24-2C, 30-2 or 10-2 tests",
        )
    return _GRIDS[points].name


def _date(text: str) -> str:
    """R counts days from 1970, and a date that has passed through Python is often left so."""
    if match := re.fullmatch(r"([0-9]{3,5})(\.0)?", text.strip()):
        date = dt.date(1970, 1, 1) + dt.timedelta(int(match[1]))
        if date <= dt.date.today():  # a spreadsheet's count from 1900 would land in the future
            return date.isoformat()
    return text


def _eye(text: str) -> str:
    return {"1": "OD", "true": "OD", "0": "OS", "false": "OS"}.get(
        text.strip().lower().removesuffix(".0"), text
    )
