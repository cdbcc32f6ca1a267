"""A GCIPL thickness map as text or in a workbook: a title, named lines, and the matrix in micrometres."""

import csv
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Scan, ScanPattern
from vfdesk.formats.files import is_archive
from vfdesk.formats.sheets import DELIMITERS, Cells, Sheet, first_rows, read_text, split_rows, workbook_sheets
from vfdesk.formats.table import Row, Table
from vfdesk.formats.values import MISSING, parse_choice, parse_decimal, spellings, squeezed
from vfdesk.formats.visit_columns import read_identity, read_visit_time
from vfdesk.imaging.thickness_map import WIDEST_GAP_MM, WIDEST_MM, Plane, ThicknessMap
from vfdesk.phrases import phrase

Value = TypeVar("Value")

TITLE = "GCIPL thickness map"
_REQUIRED = ("eye", "width_mm", "height_mm", "first_row", "first_column")
_OPTIONAL = ("id", "name", "birth_date", "sex", "date", "years", "tilt", "device", "simulated")
_NAMES = {squeezed(name): name for name in (*_REQUIRED, *_OPTIONAL)}
_FROM_SUPERIOR = spellings({True: "superior", False: "inferior"})
_FROM_TEMPORAL = spellings({True: "temporal", False: "nasal"})
_THICKEST_UM = 400


def read_thickness_map(path: Path) -> Reading[Scan]:
    """Reads a map.

    The file must state its orientation in anatomical words, because a flipped map looks just as plausible.
    """
    rows = _rows(path)
    named = {number: cells for number, cells in enumerate(rows) if _name(cells)}
    head = _head(path, list(named.values()))
    eye = _stated(head, "eye", Row.eye)
    # Only a program that ends its named lines with a separator can be trusted to end its rows so.
    um = _matrix_um(rows, max(named) + 1, all(len(cells) == 3 for cells in named.values()))
    width_mm, height_mm = (_stated(head, name, _length_mm) for name in ("width_mm", "height_mm"))
    step_mm = width_mm / um.shape[1], height_mm / um.shape[0]
    if max(step_mm) > WIDEST_GAP_MM:
        raise RefusalError(
            phrase("The map's values lie {:.2f} mm apart, and the limit is {}", max(step_mm), WIDEST_GAP_MM),
            "Export the full map, not its sectors",
        )
    downward = 1 if _stated(head, "first_row", _side(_FROM_SUPERIOR)) else -1
    rightward = eye.x_sign * (1 if _stated(head, "first_column", _side(_FROM_TEMPORAL)) else -1)
    um = um[::downward, ::rightward]
    scan = Scan(
        ScanPattern.MAP,
        np.clip(np.nan_to_num(um) * 2, 0, 255).round().astype(np.uint8)[None],
        lateral_mm_per_px=step_mm[0],
        axial_mm_per_px=step_mm[1],
        device=head.text("device") or "",
        simulated=bool(_optional(head, "simulated", Row.yes_no)),
        gcipl=ThicknessMap(um, complex(*step_mm) / 2, step_mm),
        tilt_deg=_optional(head, "tilt", lambda row, name: row.decimal(name, ("°", "deg"))),
    )
    identity = _optional(head, "birth_date or sex", lambda row, _: read_identity(row))
    assert identity is not None
    return Reading(scan, identity, eye, _optional(head, "date", lambda row, _: read_visit_time(row)))


def write_thickness_map(path: Path, gcipl: ThicknessMap, x_sign: int, lines: Mapping[str, object]) -> None:
    """`lines` has the eye, and any of the optional lines."""
    start_mm, end_mm = gcipl.corners_mm
    size = {"width_mm": f"{(end_mm - start_mm).real:g}", "height_mm": f"{(end_mm - start_mm).imag:g}"}
    sides = {"first_row": "superior", "first_column": "temporal" if x_sign == 1 else "nasal"}
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[TITLE], *{**lines, **size, **sides}.items()])
        np.savetxt(file, gcipl.um, "%.5g", ",", newline="\r\n")


def write_map_reading(path: Path, reading: Reading[Scan]) -> None:
    """Writes a map with its ID and dates, and with none of the original file's own text."""
    scan, when = reading.content, reading.when
    assert scan.gcipl and reading.eye
    lines = {
        "id": reading.identity.patient_id,
        "eye": reading.eye.value,
        "birth_date": reading.identity.birth_date,
        "date": when.date if when else None,
        "years": when.years if when else None,
        "tilt": scan.tilt_deg,
        "simulated": "yes" if scan.simulated else None,
    }
    stated = {name: value for name, value in lines.items() if value is not None}
    write_thickness_map(path, scan.gcipl, reading.eye.x_sign, stated)


def _rows(path: Path) -> list[Cells]:
    if not is_archive(path):
        text = read_text(path)
        return split_rows(text, max(DELIMITERS, key=lambda mark: _named_lines(first_rows(text, mark, 40))))
    sheets = [sheet for sheet in workbook_sheets(path) if any(map(any, sheet.rows))]
    if len(sheets) != 1:
        raise RefusalError(
            "The workbook has other sheets beside its thickness map", "Save each map as a file of its own"
        )
    shown = sheets[0].shown_ids
    return [
        (cells[0], shown.get((number, 2), cells[1]), *cells[2:]) if _name(cells) == "id" else cells
        for number, cells in enumerate(sheets[0].rows, start=1)
    ]


def _name(cells: Cells) -> str | None:
    return _NAMES.get(squeezed(cells[0]).removesuffix(":")) if len(cells) > 1 else None


def _named_lines(rows: list[Cells]) -> int:
    return sum(_name(cells) is not None for cells in rows)


def _head(path: Path, lines: list[Cells]) -> Row:
    """The named lines as a table of one row, which reads every spelling that other tables may have."""
    names = tuple(_name(cells) or "" for cells in lines)
    values = tuple(cells[1].strip() for cells in lines)
    if missing := [name for name in _REQUIRED if not dict(zip(names, values, strict=True)).get(name)]:
        raise RefusalError(
            phrase("The thickness map does not state its {}", ", ".join(missing)),
            "Put a line for each above the values, such as first_row,superior",
        )
    for name, cells in zip(names, lines, strict=True):
        if any(map(str.strip, cells[2:])) or names.count(name) > 1:
            raise RefusalError(
                phrase("The thickness map has more than one value for {}", name),
                "Give one, in quotation marks if it contains the separator",
            )
    return next(iter(Table(path, Sheet([names, values]), _REQUIRED)))


def _optional(head: Row, name: str, read: Callable[[Row, str], Value | None]) -> Value | None:
    try:
        return read(head, name)
    except RefusalError as error:
        raise RefusalError(
            phrase("The map's {}: {}", name, error.cause.partition(": ")[2]), error.remedy
        ) from None


def _stated(head: Row, name: str, read: Callable[[Row, str], Value | None]) -> Value:
    if (value := _optional(head, name, read)) is None:
        raise RefusalError(phrase("The thickness map does not state its {}", name), "Fill it in")
    return value


def _side(choices: Mapping[str, bool]) -> Callable[[Row, str], bool | None]:
    remedy = f"Write {' or '.join(choices)}"
    return lambda row, name: row.parsed(name, parse_choice, choices, "a side of the retina", remedy)


def _length_mm(row: Row, name: str) -> float | None:
    length_mm = row.decimal(name, ("mm",))
    if length_mm is not None and not 1 <= length_mm <= WIDEST_MM:
        raise row.refusal(f"{length_mm:g} is not possible", f"Give millimetres, from 1 to {WIDEST_MM:g}")
    return length_mm


@lru_cache(maxsize=4096)
def _cell_um(text: str) -> float:
    if text.strip().lower() in MISSING:
        return np.nan
    if (um := parse_decimal(text, ("um",))) > _THICKEST_UM:
        raise RefusalError(
            phrase("{:g} µm is not possible", um), "Give micrometres, and NaN where there is no value"
        )
    return um if um > 0 else np.nan  # devices write 0 or −1 where they found no layer


def _matrix_um(rows: list[Cells], start: int, has_spare_separator: bool) -> Plane:
    filled = [number for number in range(start, len(rows)) if any(map(str.strip, rows[number]))]
    if len(filled) < 2:
        raise RefusalError("The thickness map has no values", "Put them beneath the named lines")
    # An empty row inside the matrix may be a spacer or a lost B-scan, and the two give different maps.
    lines, width = [], len(rows[filled[0]])
    for number in range(filled[0], filled[-1] + 1):
        if len(rows[number]) != width or not any(rows[number]):
            raise RefusalError(
                phrase("Row {} of the map is empty, or not as long as the first", number + 1),
                "Give every row the same number of values, with NaN where there is none",
            )
        try:
            lines.append(list(map(_cell_um, rows[number])))
        except RefusalError as error:
            raise RefusalError(phrase("Row {}: {}", number + 1, error.cause), error.remedy) from None
    width -= has_spare_separator and not any(rows[number][-1].strip() for number in filled)
    # An empty edge may be a spacer or missing values, and the count of values sets the scale.
    if not any(rows[number][width - 1].strip() for number in filled):
        raise _empty_edge("column")
    if sum(len(cells) >= width for cells in rows[start:]) > len(filled):
        raise _empty_edge("row")
    return np.array(lines)[:, :width]


def _empty_edge(line: str) -> RefusalError:
    return RefusalError(
        phrase("The map has an empty {} at its edge, which may or may not be part of it", line),
        "Remove its separators, or fill it with NaN",
    )
