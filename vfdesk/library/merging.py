"""Merges one chart's rows into another, and undoes that. The schema decides which rows are a chart's."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity, VisitTime
from vfdesk.exams.identity_match import merged
from vfdesk.library import audit, search
from vfdesk.library.answers import forget_worked_out
from vfdesk.library.database import Database
from vfdesk.library.merged_charts import CLOSED, MERGED_INTO, TOOK_IN, UNMERGED, former_identity, merges
from vfdesk.library.moving import WHERE_TO
from vfdesk.library.patients import check_present, patient_columns, read_patient
from vfdesk.library.records import Json, Patient
from vfdesk.library.schema import audit as audit_table
from vfdesk.library.schema import (
    baselines,
    examinations,
    figures,
    histories,
    metadata,
    patient_words,
    patients,
)
from vfdesk.library.signed_reports import signed_reports
from vfdesk.library.times import utc_now
from vfdesk.phrases import phrase

_exam = examinations.c
_VISIT = ("eye", "date", "years")


@dataclass(frozen=True, slots=True)
class UndoneMerge:
    former: Patient
    kept: Patient
    filed_since: list[str]  # examinations that stay with the kept chart, in words


def merge_charts(database: Database, old_key: int, kept_key: int) -> None:
    """Where the charts hold different answers, the kept chart's stands. The other is saved for an undo."""
    with database.writing() as connection:
        check_present(connection, [old_key, kept_key])
        old, kept = (read_patient(connection, key) for key in (old_key, kept_key))
        _record(connection, {old_key: MERGED_INTO, kept_key: TOOK_IN}, old.identity, kept.identity)
        fuller = patient_columns(merged(kept.identity, old.identity))
        way_back: Json = {
            "demonstration": old.demonstration,
            "identity": [_as_json(patient_columns(kept.identity)), _as_json(fuller)],
            "examinations before": _keys_of(connection, examinations, kept_key),
            "twins": _remove_twins(connection, old_key, kept_key),
            "report numbers": _renumber_reports(connection, old_key, kept_key),
            "histories": list(_join_histories(connection, old_key, kept_key)),
            "moved": {},
            "singles": {},
        }
        for table in _patients_tables():
            if table.c.patient.primary_key:
                way_back["singles"][table.name] = list(_join_singles(connection, table, old_key, kept_key))
            else:
                way_back["moved"][table.name] = _keys_of(connection, table, old_key)
                connection.execute(table.update().filter_by(patient=old_key).values(patient=kept_key))
        connection.execute(patients.delete().filter_by(id=old_key))
        connection.execute(patients.update().filter_by(id=kept_key), fuller)
        who = patient_columns(old.identity)
        row = {name: who[name] for name in merges.c.keys() & who.keys()}
        row |= {"patient": kept_key, "former_id": old.identity.patient_id, "way_back": way_back}
        connection.execute(merges.insert(), row)
        search.index(connection, {kept_key: read_patient(connection, kept_key).identity})
        audit.record(connection, CLOSED, None, f"chart {old_key}")


def undo_merge(database: Database, former_id: str) -> UndoneMerge:
    """Edits since the merge go back with the rows that they changed. What was added since stays."""
    with database.writing() as connection:
        merge = _undoable(connection, former_id)
        kept_key, way_back, identity = merge["patient"], merge["way_back"], former_identity(merge)
        marks = {"demonstration": way_back["demonstration"]}
        marks["simulated"] = read_patient(connection, kept_key).simulated
        connection.execute(merges.delete().filter_by(id=merge["id"]))
        forget_worked_out(connection, [kept_key])
        adding = patients.insert().returning(patients.c.id)
        key = connection.execute(adding, patient_columns(identity) | marks).scalar_one()
        for name, moved in way_back["moved"].items():
            table = metadata.tables[name]
            for row_key in moved:
                theirs = table.update().where(_key_column(table) == row_key, table.c.patient == kept_key)
                connection.execute(theirs.values(patient=key))
        for exam_key in way_back["twins"]:
            connection.execute(
                examinations.update().filter_by(id=exam_key, patient=key), {"removed_at": None}
            )
        for printed, given in way_back["report numbers"]:  # with any correction that was signed since
            report = signed_reports.update().where(signed_reports.c.patient.in_((key, kept_key)))
            connection.execute(report.filter_by(number=given).values(patient=key, number=printed))
        _part_histories(connection, way_back["histories"], key, kept_key)
        for name, singles in way_back["singles"].items():
            _part_singles(connection, metadata.tables[name], singles, key, kept_key)
        _drop_stray_baselines(connection, (key, kept_key))
        kept = _with_gaps_again(connection, kept_key, *way_back["identity"])
        search.index(connection, {key: identity, kept_key: kept.identity})
        _record(connection, dict.fromkeys((key, kept_key), UNMERGED), kept.identity, identity)
        before = set(way_back["examinations before"])
        present = examinations.select().filter_by(patient=kept_key, removed_at=None).order_by(_exam.id)
        since = [
            f"{row.kind}, {row.eye}, {VisitTime(row.date, row.years)} ({row.source_name})"
            for row in connection.execute(present)
            if row.id not in before
        ]
        return UndoneMerge(read_patient(connection, key), kept, since)


def _undoable(connection: sa.Connection, former_id: str) -> sa.RowMapping:
    merge = connection.execute(merges.select().filter_by(former_id=former_id)).mappings().first()
    if merge is None:
        raise RefusalError(
            phrase("No chart with the ID {} was merged", former_id), "Give the ID that was merged away"
        )
    if merge["way_back"] is None:
        raise RefusalError(
            phrase("Chart {} was merged in the library that this patient was exported from", former_id),
            "Undo it there, or move the examinations to a new patient",
        )
    check_present(connection, [merge["patient"]])
    later = merges.select().where(merges.c.patient == merge["patient"], merges.c.id > merge["id"])
    for row in connection.execute(later.order_by(merges.c.id.desc())).all():
        raise RefusalError(
            phrase("Chart {} was merged with this one later", row.former_id), "Undo that merge first"
        )
    return merge


def _record(connection: sa.Connection, actions: dict[int, str], source: Identity, target: Identity) -> None:
    """Audits under both patients with one time and wording, so that erasing either finds the other entry."""
    detail = f"records{WHERE_TO}{source.patient_id} to {target.patient_id}"
    common = audit.stamp(connection) | {"detail": detail}
    entries = [common | {"patient": key, "action": action} for key, action in actions.items()]
    connection.execute(audit_table.insert(), entries)


def _patients_tables() -> list[sa.Table]:
    """Lists the tables that refer to a patient. Rows that refer to an examination or an item follow it."""
    return [
        table
        for table in metadata.sorted_tables
        if any(link.column.table is patients for link in table.foreign_keys)
        and table not in (patient_words, histories, figures)
    ]


def _key_column(table: sa.Table) -> sa.Column[Any]:
    [column] = table.primary_key
    return column


def _keys_of(connection: sa.Connection, table: sa.Table, patient_key: int) -> list[int]:
    return list(connection.scalars(sa.select(_key_column(table)).where(table.c.patient == patient_key)))


def _remove_twins(connection: sa.Connection, old_key: int, kept_key: int) -> list[int]:
    """Removes the old chart's copy of each test that both hold, which would count twice in a trend."""
    present = sa.select(*_exam["id", "fingerprint", *_VISIT]).filter_by(removed_at=None)
    held = {tuple(row[1:]) for row in connection.execute(present.filter_by(patient=kept_key))}
    twins = [row.id for row in connection.execute(present.filter_by(patient=old_key)) if row[1:] in held]
    connection.execute(examinations.update().where(_exam.id.in_(twins)), {"removed_at": utc_now()})
    return twins


def _renumber_reports(connection: sa.Connection, old_key: int, kept_key: int) -> list[tuple[int, int]]:
    """Numbers the old chart's reports after the kept chart's. Returns pairs of printed and new numbers."""
    numbers = sa.select(signed_reports.c.number).distinct().order_by(signed_reports.c.number)
    last = max(connection.scalars(numbers.filter_by(patient=kept_key)), default=0)
    pairs = [(number, number + last) for number in connection.scalars(numbers.filter_by(patient=old_key))]
    for printed, given in reversed(pairs):
        report = signed_reports.update().filter_by(patient=old_key, number=printed)
        connection.execute(report.values(number=given))
    return pairs


def _join_histories(connection: sa.Connection, old_key: int, kept_key: int) -> Iterator[Json]:
    for row in connection.execute(histories.select().filter_by(patient=old_key)).mappings().all():
        visit = {name: row[name] for name in _VISIT}
        kept = _history(connection, kept_key, visit)
        _set_history(connection, old_key, visit, {})
        _set_history(connection, kept_key, visit, row["content"] | kept)
        yield {"visit": _as_json(visit), "own": row["content"], "kept": kept}


def _part_histories(connection: sa.Connection, joined: list[Json], key: int, kept_key: int) -> None:
    for each in joined:
        visit = _from_json(histories, each["visit"])
        now, own, kept = _history(connection, kept_key, visit), each["own"], each["kept"]
        _set_history(connection, key, visit, own if kept else now)
        staying = {item: answer for item, answer in now.items() if item in kept or own.get(item) != answer}
        _set_history(connection, kept_key, visit, staying if kept else {})


def _history(connection: sa.Connection, patient_key: int, visit: Json) -> Json:
    return connection.scalar(sa.select(histories.c.content).filter_by(patient=patient_key, **visit)) or {}


def _set_history(connection: sa.Connection, patient_key: int, visit: Json, items: Json) -> None:
    connection.execute(histories.delete().filter_by(patient=patient_key, **visit))
    if items:
        connection.execute(histories.insert(), visit | {"patient": patient_key, "content": items})


def _join_singles(connection: sa.Connection, table: sa.Table, old_key: int, kept_key: int) -> Iterator[Json]:
    """Moves the rows of which a chart has only one, such as its code, unless the kept chart has its own."""
    for row in connection.execute(table.select().filter_by(patient=old_key)).mappings().all():
        moved = dict(row) | {"patient": kept_key}
        connection.execute(table.delete().filter_by(**_place(table, dict(row))))
        is_free = connection.execute(table.select().filter_by(**_place(table, moved))).first() is None
        if is_free:
            connection.execute(table.insert(), moved)
        yield {"row": _as_json(dict(row)), "moved": is_free}


def _part_singles(
    connection: sa.Connection, table: sa.Table, singles: list[Json], key: int, kept_key: int
) -> None:
    for single in singles:
        row = _from_json(table, single["row"])
        if single["moved"]:
            stated = {name: value for name, value in row.items() if value is not None}
            connection.execute(table.delete().filter_by(**stated | {"patient": kept_key}))
        if table is not baselines or row["examination"] in _keys_of(connection, examinations, key):
            connection.execute(table.insert(), row | {"patient": key})


def _drop_stray_baselines(connection: sa.Connection, patient_keys: tuple[int, int]) -> None:
    start = baselines.c
    is_own = (_exam.id == start.examination) & (_exam.patient == start.patient) & (_exam.eye == start.eye)
    connection.execute(baselines.delete().where(start.patient.in_(patient_keys), ~sa.exists().where(is_own)))


def _with_gaps_again(connection: sa.Connection, key: int, before: Json, filled: Json) -> Patient:
    """Removes what the merge added to the kept chart's identity, unless it has been edited since."""
    now = _as_json(patient_columns(read_patient(connection, key).identity))
    values = now | {name: before[name] for name in filled if now[name] == filled[name]}
    chart = patients.update().filter_by(id=key)
    connection.execute(chart, _from_json(patients, values))
    patient = read_patient(connection, key)
    connection.execute(chart, patient_columns(patient.identity))  # for its place in the sorted list
    return patient


def _place(table: sa.Table, row: Json) -> Json:
    return {column.name: row[column.name] for column in table.primary_key}


def _as_json(row: Json) -> Json:
    return {name: value.isoformat() if isinstance(value, dt.date) else value for name, value in row.items()}


def _from_json(table: sa.Table, row: Json) -> Json:
    return {
        name: dt.date.fromisoformat(value) if value and isinstance(table.c[name].type, sa.Date) else value
        for name, value in row.items()
    }
