"""Writing and reading what unmasks a round."""

from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from vfdesk.exams.grading.keys import Case, Item, ModelUse, Provenance, Record
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.grading.desk import picture_from, read_answers, read_round
from vfdesk.library.grading.tables import items, keys, provenances
from vfdesk.library.records import Json
from vfdesk.library.schema import patients


def key_columns(item: Item) -> Json:
    case = item.case
    return {
        "case_number": case.number,
        "patient": case.patient_key,
        "table_patient": case.patient_id if case.patient_key is None else None,
        "eye": case.eye.value,
        "date": case.when and case.when.date,
        "years": case.when and case.when.years,
        "sources": item.sources,
        "is_repeat": item.is_repeat,
        "computed_grade": item.computed_grade,
        "true_picture": item.true_picture or None,
    }


def provenance_columns(provenance: Provenance) -> Json:
    content = asdict(provenance)
    return {"seed": content.pop("seed"), "content": content}


def read_record(connection: sa.Connection, round_key: int) -> Record:
    """Reads a round unmasked, whatever its phase. The caller decides who may see it."""
    held = read_round(connection, round_key)
    query = sa.select(items, keys, patients.c.patient_id).join_from(items, keys).outerjoin(patients)
    rows = connection.execute(query.where(items.c.round == round_key).order_by(items.c.number)).all()
    stored = connection.execute(provenances.select().filter_by(round=round_key)).one()
    models = tuple(ModelUse(**model) for model in stored.content["models"])
    shown = Presentation(stored.content.get("presentation", Presentation.PLAIN))
    provenance = Provenance(stored.seed, **stored.content | {"models": models, "presentation": shown})
    answers = {}
    for seat in held.seats:
        given = read_answers(connection, seat.key)
        answers[seat] = {row.number: given[row.id] for row in rows if row.id in given}
    return Record(held, provenance, [_item(row) for row in rows], answers)


def _item(row: sa.Row[Any]) -> Item:
    when = None if row.date is None and row.years is None else VisitTime(row.date, row.years)
    case = Case(row.case_number, row.patient_id or row.table_patient, row.patient, Eye(row.eye), when)
    picture, true = picture_from(row.picture), picture_from(row.true_picture or [])
    return Item(row.number, picture, case, tuple(row.sources), row.is_repeat, row.computed_grade, true)
