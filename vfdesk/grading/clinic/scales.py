"""This centre's grading scales. They are kept in the library, and each round takes a copy of its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.masked import masked
from vfdesk.exams.grading.scales import (
    BUILT_IN,
    CENTRE_DEFINITIONS,
    SEVERITY_QUESTION,
    VORONOI,
    Grade,
    GradingScale,
    ScaleKind,
)
from vfdesk.exams.reading import Rejected
from vfdesk.formats.field_table import read_field
from vfdesk.formats.table import Row, read_table
from vfdesk.formats.values import quoted
from vfdesk.grading.clinic.sketches import SKETCHES
from vfdesk.library.documents import ShownSetting
from vfdesk.library.library import Library
from vfdesk.phrases import phrase

EDITABLE = (ScaleKind.VORONOI, ScaleKind.OWN)
OWN_NAME = "The centre's scale"


def scales_in_use(library: Library) -> dict[ScaleKind, GradingScale]:
    """The built-in scales as the centre has edited them, and its own scale if it has defined one."""
    stored = {kind: library.documents.get(_document(kind)) for kind in EDITABLE}
    return BUILT_IN | {kind: GradingScale.from_json(entries) for kind, entries in stored.items() if entries}


def scale_in_use(library: Library, kind: ScaleKind) -> GradingScale:
    if (scale := scales_in_use(library).get(kind)) is None:
        raise RefusalError(
            "The centre has no scale of its own yet", "Define it with `vfdesk round scale own`"
        )
    return scale


def edited_scale(
    kind: ScaleKind, grades: Sequence[Grade], name: str = "", ordered: bool = True
) -> GradingScale:
    if kind is ScaleKind.OWN:
        question = SEVERITY_QUESTION if ordered else "Which of these fits this field?"
        return GradingScale(
            kind, name.strip() or OWN_NAME, CENTRE_DEFINITIONS, question, tuple(grades), ordered
        )
    if kind is not ScaleKind.VORONOI:
        raise RefusalError(
            phrase("The scale {} cannot be edited", BUILT_IN[kind].name), "Define the centre's own"
        )
    if len(grades) != len(VORONOI.grades) or not ordered:
        raise RefusalError(
            "The Voronoi scale has five grades in order", "For others, define the centre's own"
        )
    unchanged = tuple(grades) == VORONOI.grades
    return VORONOI if unchanged else replace(VORONOI, origin=CENTRE_DEFINITIONS, grades=tuple(grades))


def keep_scale(
    library: Library,
    kind: ScaleKind,
    scale: GradingScale | None,
    shown: ShownSetting[GradingScale | None] | None = None,
) -> None:
    """Stores a scale. None restores vfdesk's definitions. Rounds that have started keep their copy."""
    name = _document(kind)
    with library.documents.changing(
        "this scale", name, shown, lambda: scales_in_use(library).get(kind), _spoken
    ):
        library.documents.put(name, scale.to_json() if scale else None)


def _spoken(scale: GradingScale | None) -> str:
    return "; ".join(f"{grade.name}: {grade.definition}" for grade in scale.grades) if scale else "none"


def read_grades(path: Path) -> list[Grade]:
    """Reads a row for each grade, mildest first. Its picture is a sketch named in `example`, or a field."""
    table = read_table(path, expect=("grade", "definition", "example"))
    table.require("grade")
    grades = []
    for grade in table.each(_grade):
        if isinstance(grade, Rejected):
            raise RefusalError(grade.message.removesuffix("."), "A scale is read only without faults")
        grades.append(grade)
    return grades


def _grade(row: Row) -> Grade:
    sketch = (row.text("example") or "").casefold()
    if sketch and sketch not in SKETCHES:
        raise row.refusal(
            f"there is no sketch {quoted(sketch)}", f"Use one of: {', '.join(SKETCHES)}", "example"
        )
    field = read_field(row) if row.text("pattern") else None
    example_db = masked(field.db[~field.grid.blind_spot]) if field else ()
    return Grade(
        row.text("grade") or "", row.text("definition") or "", (sketch,) if sketch else (), example_db
    )


def _document(kind: ScaleKind) -> str:
    return f"grading scale {kind.value}"
