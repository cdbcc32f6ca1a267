"""Writing and reading what unmasks a round."""

from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from vfdesk.exams.grading.keys import Case, Item, ModelUse, Provenance, Record, SavedAnswer
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.grading.desk import answer_from, picture_from, read_round
from vfdesk.library.grading.tables import answers, items, keys, provenances
from vfdesk.library.records import Json
from vfdesk.library.schema import patients
from vfdesk.library.times import local_time


def whose_columns(case: Case) -> Json:
    return {
        "patient": case.patient_key,
        "table_patient": case.patient_id if case.patient_key is None else None,
    }


def key_columns(item: Item) -> Json:
    case = item.case
    return {
        "case_number": case.number,
        **whose_columns(case),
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
    numbers, history = {row.id: row.number for row in rows}, {}
    for seat in held.seats:
        saved = connection.execute(answers.select().filter_by(seat=seat.key).order_by(answers.c.id))
        history[seat] = [
            SavedAnswer(answer_from(row), local_time(row.at), row.user_name, numbers[row.item])
            for row in saved
        ]
    standing = {seat: {each.number: each.answer for each in own} for seat, own in history.items()}
    every = [_item(row) for row in rows]
    studied, controls = ([item for item in every if item.is_control is wanted] for wanted in (False, True))
    return Record(held, provenance, studied, standing, controls, history)


def _item(row: sa.Row[Any]) -> Item:
    when = None if row.date is None and row.years is None else VisitTime(row.date, row.years)
    case = Case(row.case_number, row.patient_id or row.table_patient, row.patient, Eye(row.eye), when)
    picture, true = picture_from(row.picture), picture_from(row.true_picture or [])
    return Item(row.number, picture, case, tuple(row.sources), row.is_repeat, row.computed_grade, true)
