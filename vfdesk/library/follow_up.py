"""What a clinician adds to the examinations: histories, treatments, where a series starts, alerts seen."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from vfdesk.exams.alerts import AlertCode, EyeAlert
from vfdesk.exams.history import CHART_LABELS, History
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.treatment import Therapy, TreatmentKind
from vfdesk.library import audit, stored_form
from vfdesk.library.conflicts import ANY, ConflictError, OwnEdits, Unchecked, conflict
from vfdesk.library.database import Database
from vfdesk.library.examinations import is_filed, record_on
from vfdesk.library.patients import check_present
from vfdesk.library.records import Json, Series, Treatment, time_order
from vfdesk.library.schema import baselines, examinations, histories, seen_alerts, treatments
from vfdesk.perimetry.grids import TEST_GRIDS, Scale


class FollowUp:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._own_edits = OwnEdits()

    def histories(self, patient_key: int) -> dict[tuple[Eye, VisitTime], History]:
        with self._database.reading() as connection:
            return read_histories(connection, patient_key)

    def set_history(
        self, patient_key: int, eye: Eye, when: VisitTime, history: History, was: History | Unchecked = ANY
    ) -> None:
        """Given `was`, only the items that differ from it are saved, so two people may fill in one form."""
        with self._database.writing() as connection:
            check_present(connection, [patient_key])
            if was is not ANY:
                now = read_histories(connection, patient_key).get((eye, when), History())
                history, disputed = _merged(was, now, history)
                if disputed:
                    visit = f"{eye.value}, {when}:"
                    raise conflict(
                        connection, "this history", ["saved history"], patient_key, visit, disputed
                    )
            self.set_histories([(patient_key, eye, when, history)])

    def set_histories(self, entries: Iterable[tuple[int, Eye, VisitTime, History]]) -> None:
        """Replaces the history of each of these visits."""
        with self._database.writing() as connection:
            for patient_key, eye, when, history in entries:
                visit = _visit(patient_key, eye, when)
                items = history.chart_items()
                connection.execute(histories.delete().filter_by(**visit))
                if items:
                    connection.execute(histories.insert(), visit | {"content": items})
                said = ", ".join(f"{key}={value}" for key, value in items.items()) or "cleared"
                audit.record(connection, "saved history", patient_key, f"{eye.value}, {when}: {said}")

    def treatments(self, patient_key: int) -> list[Treatment]:
        with self._database.reading() as connection:
            return read_treatments(connection, patient_key)

    def add_treatment(self, patient_key: int, eye: Eye, when: VisitTime, therapy: Therapy) -> None:
        """Adds a treatment, unless the visit already holds it."""
        row = _visit(patient_key, eye, when) | {"label": therapy.name, "kind": therapy.kind.value}
        with self._database.writing() as connection:
            check_present(connection, [patient_key])
            if connection.execute(treatments.select().filter_by(**row)).first() is None:
                connection.execute(treatments.insert(), row)
                detail = f"{eye.value}, {when}: {therapy.label}"
                audit.record(connection, "added treatment", patient_key, detail)

    def remove_treatment(self, key: int) -> None:
        with self._database.writing() as connection:
            deletion = treatments.delete().where(treatments.c.id == key).returning(treatments)
            for row in connection.execute(deletion).all():
                detail = f"{row.eye}, {VisitTime(row.date, row.years)}: {_therapy(row).label}"
                audit.record(connection, "removed treatment", row.patient, detail)

    def set_seen(self, patient_key: int, alerts: Iterable[tuple[Eye, EyeAlert]], seen: bool) -> None:
        """Marks alerts as seen or unseen.

        A mark applies only to the data that raised the alert, so marking a stale alert hides nothing.
        """
        with self._database.writing() as connection:
            check_present(connection, [patient_key])
            for eye, alert in alerts:
                which = {"patient": patient_key, "eye": eye.value, "code": alert.code.value}
                connection.execute(seen_alerts.delete().filter_by(**which))
                if seen:
                    connection.execute(seen_alerts.insert(), which | {"basis": alert.basis})
                action = "saw alert" if seen else "raised alert again"
                audit.record(connection, action, patient_key, f"{eye.value}: {alert.text}")

    def set_baseline(
        self, patient_key: int, series: Series, field_key: int | None, was: int | Unchecked | None = ANY
    ) -> None:
        """Starts the series at that test; None starts it at its first again."""
        eye, pattern, scale = series.eye.value, series.grid.name, series.scale.value
        which = {"patient": patient_key, "eye": eye, "pattern": pattern, "scale": scale}
        with self._database.writing() as connection:
            check_present(connection, [patient_key])
            if field_key is not None and not is_filed(connection, field_key, patient_key, series.eye):
                raise ConflictError("This test has just been moved or erased", "Choose another")
            start = sa.select(baselines.c.examination).filter_by(**which).join(examinations)
            now = connection.scalar(start.where(examinations.c.removed_at.is_(None)))
            if not self._own_edits.admit((patient_key, series), was, now, field_key):
                raise conflict(connection, "the baseline", ("set baseline", "cleared baseline"), patient_key)
            connection.execute(baselines.delete().filter_by(**which))
            if field_key is None:
                audit.record(connection, "cleared baseline", patient_key, f"{eye}, {scale} {pattern}")
            else:
                connection.execute(baselines.insert(), which | {"examination": field_key})
                record_on(connection, field_key, "set baseline")


def _merged(was: History, now: History, new: History) -> tuple[History, str]:
    """Applies the changes from `was` to `new` to `now`, and describes the items that both people changed."""
    before, theirs, yours = was.chart_items(), now.chart_items(), new.chart_items()
    changed = [key for key in CHART_LABELS if before.get(key) != yours.get(key)]
    disputed = [
        f"{CHART_LABELS[key]}: theirs {_spoken(theirs.get(key))}, yours {_spoken(yours.get(key))}"
        for key in changed
        if theirs.get(key) not in (before.get(key), yours.get(key))
    ]
    kept = {key: value for key, value in theirs.items() if key not in changed}
    both = kept | {key: yours[key] for key in changed if key in yours}
    return stored_form.history_from(both), "; ".join(disputed)


def _spoken(answer: float | str | bool | None) -> str:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return "unknown" if answer is None else answer if isinstance(answer, str) else f"{answer:g}"


def _visit(patient_key: int, eye: Eye, when: VisitTime) -> Json:
    return {"patient": patient_key, "eye": eye.value, **stored_form.visit_columns(when)}


def read_histories(connection: sa.Connection, patient_key: int) -> dict[tuple[Eye, VisitTime], History]:
    return {
        (Eye(row.eye), VisitTime(row.date, row.years)): stored_form.history_from(row.content)
        for row in connection.execute(histories.select().filter_by(patient=patient_key))
    }


def read_treatments(connection: sa.Connection, patient_key: int) -> list[Treatment]:
    rows = connection.execute(treatments.select().filter_by(patient=patient_key))
    found = [Treatment(row.id, Eye(row.eye), VisitTime(row.date, row.years), _therapy(row)) for row in rows]
    return sorted(found, key=lambda treatment: time_order(treatment.when))


def _therapy(row: sa.Row[Any]) -> Therapy:
    return Therapy(TreatmentKind(row.kind) if row.kind else TreatmentKind.OTHER, row.label)


def read_seen_alerts(connection: sa.Connection, patient_key: int) -> dict[tuple[Eye, AlertCode], str]:
    rows = connection.execute(seen_alerts.select().filter_by(patient=patient_key))
    return {(Eye(row.eye), AlertCode(row.code)): row.basis for row in rows}


def read_baselines(connection: sa.Connection, patient_key: int) -> dict[Series, int]:
    return {
        Series(Eye(row.eye), TEST_GRIDS[row.pattern], Scale(row.scale)): row.examination
        for row in connection.execute(baselines.select().filter_by(patient=patient_key))
    }
