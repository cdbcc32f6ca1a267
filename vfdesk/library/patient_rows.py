"""Finds a patient's rows by following the schema's foreign keys, and the originals that rows need."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from vfdesk.exams.identity import VisitTime
from vfdesk.library.grading.tables import items, keys, lenders, reports
from vfdesk.library.kinds.table import IMAGE_KINDS
from vfdesk.library.merged_charts import merges
from vfdesk.library.records import Json
from vfdesk.library.schema import examinations, metadata, patients

_exam = examinations.c


def patients_rows(connection: sa.Connection, patient_key: int) -> dict[sa.Table, sa.ColumnElement[bool]]:
    """Returns the condition for the patient's rows in each table that leads to them, parent tables first."""
    patient_id = sa.select(patients.c.patient_id).filter_by(id=patient_key).scalar_subquery()
    former_ids = sa.select(merges.c.former_id).filter_by(patient=patient_key)
    graded = sa.union(
        *(
            sa.select(whose.item).where(
                (whose.patient == patient_key)
                | (whose.table_patient == patient_id)
                | whose.table_patient.in_(former_ids)
            )
            for whose in (keys.c, lenders.c)
        )
    )
    # A masked item does not point at its patient: its key points at both.
    roots = {patients: patients.c.id == patient_key, items: items.c.id.in_(connection.scalars(graded).all())}
    # A round's signed report shows example fields and graders' comments, which may be this patient's.
    roots[reports] = reports.c.round.in_(
        connection.scalars(sa.select(items.c.round).where(roots[items])).all()
    )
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
class OriginalUse:
    """An original, and one examination that uses it."""

    original: str
    examination: int
    patient_key: int
    source_name: str
    place: str
    needs_pixels: bool  # False if the library holds all of the examination's values
    description: str


def original_uses(connection: sa.Connection) -> list[OriginalUse]:
    """Lists every use of an original. Removed examinations and patients count, as they can be restored."""
    content = sa.case((_exam.kind.in_(IMAGE_KINDS), _exam.content))
    query = (
        sa.select(*_exam["id", "patient", "kind", "eye", "date", "years", "original"], patients.c.patient_id)
        .add_columns(_exam.source_name, _exam.source_place, content.label("content"))
        .join(patients)
        .order_by(_exam.id)
    )
    return [
        OriginalUse(
            name,
            row.id,
            row.patient,
            row.source_name,
            row.source_place,
            row.kind in IMAGE_KINDS,
            _described(row),
        )
        for row in connection.execute(query)
        for name in originals_of({"original": row.original, "content": row.content})
    ]


def lost_originals(connection: sa.Connection) -> list[str]:
    """Describes each image that has no file. An erasure in version 0.1.0 could delete a thickness map's."""
    lost = (_exam.kind.in_(IMAGE_KINDS), _exam.original.is_(None), _exam.removed_at.is_(None))
    query = sa.select(*_exam["kind", "eye", "date", "years"], patients.c.patient_id).join(patients)
    return [
        f"The library no longer holds the file of {_described(row)}. "
        "Remove the examination, and import the file again from the device or from a backup."
        for row in connection.execute(query.where(*lost).order_by(_exam.id))
    ]


def _described(row: Any) -> str:
    return f"patient {row.patient_id}, {row.eye}, {VisitTime(row.date, row.years)}, {row.kind}"


def originals_of(examination: Json) -> Iterator[str]:
    if examination["original"]:
        yield examination["original"]
    yield from (examination["content"] or {}).get("companions", {}).values()
