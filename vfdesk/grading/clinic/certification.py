"""A certification set: fields with the centre's reference grades, mixed in among a round's items."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.scales import GradingScale
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.formats.field_table import read_field
from vfdesk.formats.grade_table import name_key
from vfdesk.formats.table import Row, read_table
from vfdesk.formats.values import quoted
from vfdesk.perimetry.field import Field
from vfdesk.phrases import phrase

MAX_CERTIFICATION_FIELDS = 200


@dataclass(frozen=True, slots=True, eq=False)
class ReferenceField:
    field: Field
    grade: int
    patient_id: str  # where the table gives it, erasing that patient reaches the field
    eye: Eye


def read_certification(path: Path, scale: GradingScale, like: Field) -> list[ReferenceField]:
    """Reads a row for each field. Each must be of the kind of `like`, or graders could pick it out."""
    table = read_table(path, expect=("grade", "pattern", "p1"))
    table.require("grade", "pattern", "p1")
    fields = []
    for each in table.each(lambda row: _reference(row, scale, like)):
        if isinstance(each, Rejected):
            raise RefusalError(
                each.message.removesuffix("."), "A certification set is read only without faults"
            )
        fields.append(each)
    if len(fields) > MAX_CERTIFICATION_FIELDS:
        raise RefusalError(
            phrase("A certification set has at most {} fields", MAX_CERTIFICATION_FIELDS), "Take some out"
        )
    return fields


def _reference(row: Row, scale: GradingScale, like: Field) -> ReferenceField:
    field, text, names = read_field(row), row.text("grade") or "", [*map(name_key, scale.names)]
    if (field.grid, field.scale) != (like.grid, like.scale) or np.isnan(field.counted_db).any():
        kind = f"{like.scale.value} {like.grid.name}"
        raise row.refusal(f"it is no complete {kind} field, as the round's are", "Remove the row")
    if name_key(text) not in names:
        raise row.refusal(
            f"{quoted(text)} is not on the round's scale", f"Use one of: {', '.join(scale.names)}", "grade"
        )
    patient_id = row.text("patient") or f"certification set, {row.place}"
    return ReferenceField(field, names.index(name_key(text)), patient_id, row.eye("eye") or Eye.RIGHT)
