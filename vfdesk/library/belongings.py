"""What in a library is one patient's, and which originals its rows need. Both follow from the schema."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from vfdesk.exams.identity import VisitTime
from vfdesk.library.grading.tables import items, keys
from vfdesk.library.records import Json, Kind
from vfdesk.library.schema import examinations, metadata, patients

_exam = examinations.c
_SCANS = (Kind.RING_SCAN, Kind.LINE_SCAN, Kind.VOLUME)
IMAGES = (Kind.PHOTO, *_SCANS)


def patients_rows(connection: sa.Connection, patient_key: int) -> dict[sa.Table, sa.ColumnElement[bool]]:
    """For each table that leads to the patient by foreign keys, parents first, what picks out their rows."""
    patient_id = sa.select(patients.c.patient_id).filter_by(id=patient_key).scalar_subquery()
    graded = sa.select(keys.c.item).where(
        (keys.c.patient == patient_key) | (keys.c.table_patient == patient_id)
    )
    # A masked item does not point at its patient: its key points at both.
    roots = {patients: patients.c.id == patient_key, items: items.c.id.in_(connection.scalars(graded).all())}
    found: dict[sa.Table, sa.ColumnElement[bool]] = {}
    for table in metadata.sorted_tables:
        ways = [
            link.parent.in_(sa.select(link.column).where(found[link.column.table]).correlate(None))
            for link in table.foreign_keys
            if link.column.table in found
        ]
        if table in roots:
            found[table] = roots[table]
        elif ways:
            found[table] = sa.or_(*ways)
    return found


@dataclass(frozen=True, slots=True)
class Use:
    """One examination's need of one original."""

    original: str
    examination: int
    patient_key: int
    source_name: str
    place: str
    needs_pixels: bool  # else the library holds all its values
    description: str


def original_uses(connection: sa.Connection) -> list[Use]:
    """Removed examinations and patients count: they can be brought back."""
    content = sa.case((_exam.kind.in_([kind.value for kind in _SCANS]), _exam.content))
    query = (
        sa.select(*_exam["id", "patient", "kind", "eye", "date", "years", "original"], patients.c.patient_id)
        .add_columns(_exam.source_name, _exam.source_place, content.label("content"))
        .join(patients)
        .order_by(_exam.id)
    )
    return [
        Use(
            name,
            row.id,
            row.patient,
            row.source_name,
            row.source_place,
            row.kind in IMAGES,
            f"patient {row.patient_id}, {row.eye}, {VisitTime(row.date, row.years)}, {row.kind}",
        )
        for row in connection.execute(query)
        for name in originals_of({"original": row.original, "content": row.content})
    ]


def originals_of(examination: Json) -> Iterator[str]:
    if examination["original"]:
        yield examination["original"]
    yield from (examination["content"] or {}).get("companions", {}).values()
