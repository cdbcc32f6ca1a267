"""Moves an examination to another patient, eye or date, with all that depends on it, in one transaction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Side, VisitTime, side_named
from vfdesk.exams.scan import Rnfl
from vfdesk.library import audit, stored_form
from vfdesk.library.answers import forget_worked_out
from vfdesk.library.database import Database
from vfdesk.library.examinations import record_on
from vfdesk.library.grading.tables import keys
from vfdesk.library.kinds.table import kind_of
from vfdesk.library.patients import check_present, read_patient
from vfdesk.library.records import Content
from vfdesk.library.schema import baselines, estimates, examinations
from vfdesk.library.times import utc_now

MOVED = "moved examination"
WHERE_TO = ": from "  # in its audit entries, what follows this names both patients

_exam = examinations.c


@dataclass(frozen=True, slots=True, eq=False)
class Move:
    key: int
    old: tuple[int, Side]  # a patient's key and an eye
    new: tuple[int, Side]
    rewritten: tuple[Content, str] | None  # the new content and its fingerprint
    derived: tuple[int, ...]  # examinations that were computed from this one
    rnfl: Rnfl | None  # its values, which other examinations' estimates may have used
    graded: tuple[int, ...]  # the grading items that may show it, or an estimate from it
    lent_ages: Mapping[int, float]  # by the key of each examination whose age was counted from this one's
    when: VisitTime | None = None  # the new date, if that was wrong too


@dataclass(frozen=True, slots=True)
class MoveOutcome:
    estimates_followed: int
    estimates_withdrawn: int


def move_examination(database: Database, move: Move) -> MoveOutcome:
    with database.writing() as connection:
        row = connection.execute(examinations.select().where(_exam.id == move.key)).first()
        if row is None or row.removed_at or (row.patient, side_named(row.eye)) != move.old:
            raise RefusalError(
                "Someone else has just moved or removed this examination", "Open the patient again"
            )
        check_present(connection, [move.new[0]])
        values = {"patient": move.new[0], "eye": move.new[1].value, "fingerprint": row.fingerprint}
        was = VisitTime(row.date, row.years)
        values |= stored_form.visit_columns(move.when or was)
        if move.rewritten:
            content, values["fingerprint"] = move.rewritten
            values["content"] = kind_of(content).to_json(content)
        _refuse_twin(connection, values)
        moved = _withdraw_estimates(connection, move)
        forget_worked_out(connection, [move.old[0]])
        if connection.execute(baselines.delete().filter_by(examination=move.key)).rowcount:
            record_on(connection, move.key, "cleared baseline")
        for key in move.derived:
            connection.execute(examinations.update().where(_exam.id == key), {"removed_at": utc_now()})
            record_on(connection, key, "removed examination", "as its field was moved")
        if move.graded:  # the graders saw what they saw, but it says nothing sure of either patient
            unowned = {"patient": None, "table_patient": f"(misfiled examination {move.key})"}
            connection.execute(keys.update().where(keys.c.item.in_(move.graded)), unowned)
            record_on(connection, move.key, "detached grading items", f"{len(move.graded)} of them")
        connection.execute(examinations.update().where(_exam.id == move.key), values)
        old, new = (
            f"{read_patient(connection, key).identity.patient_id}, {eye.value}"
            for key, eye in (move.old, move.new)
        )
        detail = f"{row.kind}, {was}{f' (now {move.when})' if move.when else ''}{WHERE_TO}{old} to {new}"
        audit.record_many(connection, MOVED, [(key, detail) for key in sorted({move.old[0], move.new[0]})])
    return moved


def graded_visits(database: Database, patient_key: int, eye: Side) -> dict[int, VisitTime]:
    """Returns the visit of each grading item of that eye, by the item's key."""
    with database.reading() as connection:
        rows = connection.execute(keys.select().filter_by(patient=patient_key, eye=eye.value))
        return {row.item: VisitTime(row.date, row.years) for row in rows}


def _refuse_twin(connection: sa.Connection, values: Mapping[str, object]) -> None:
    place = {name: values[name] for name in ("patient", "eye", "fingerprint", "date", "years")}
    twins = sa.select(_exam.id).filter_by(**place, removed_at=None)
    if connection.scalar(twins):
        raise RefusalError("That visit already holds this very examination", "Remove this copy instead")


def _withdraw_estimates(connection: sa.Connection, move: Move) -> MoveOutcome:
    of_patient = estimates.select().join(examinations).where(_exam.patient == move.old[0])
    own = of_patient.where(_exam.id == move.key)
    others = of_patient.where(_exam.id != move.key, _exam.eye == move.old[1].value)
    kept = connection.execute(own).all()
    wrong = [row for row in kept if move.old[1] is not move.new[1] or _rests_on_the_chart(row)]
    followed = len(kept) - len(wrong)
    wrong += [row for row in connection.execute(others).all() if _borrowed_from(move, row)]
    for row in wrong:
        connection.execute(estimates.delete().filter_by(id=row.id))
        made = f"by {row.model_name} {row.model_version} of {row.made_at:%Y-%m-%d}"
        record_on(connection, row.examination, "withdrew estimate", made)
    return MoveOutcome(followed, len(wrong))


def _rests_on_the_chart(estimate: sa.Row[Any]) -> bool:
    """Whether an estimate used the chart. A note may quote it too, as when an age was out of range."""
    return bool(estimate.inputs["history"] or "rnfl" in estimate.inputs or estimate.content["notes"])


def _borrowed_from(move: Move, estimate: sa.Row[Any]) -> bool:
    if move.rnfl and estimate.inputs.get("rnfl") == stored_form.rnfl_json(move.rnfl):
        return True
    age_years = estimate.inputs["history"].get("age")
    return age_years is not None and age_years == move.lent_ages.get(estimate.examination)
