"""The audit trail of changes and exports. An entry is written in the transaction of its change."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.library.database import Database
from vfdesk.library.records import AuditEntry
from vfdesk.library.roles import User
from vfdesk.library.schema import audit, patients
from vfdesk.library.times import local_time, utc_now

_NO_CHANGE = ("exported", "estimated field", "found disc")


class ErasedError(RefusalError):
    """A merge too leaves no chart under the old key."""


def check_not_erased(connection: sa.Connection, patient_key: int) -> None:
    if connection.scalar(sa.select(patients.c.id).filter_by(id=patient_key)) is None:
        raise erased_refusal()


def erased_refusal() -> ErasedError:
    return ErasedError("This patient has been erased from the library", "Choose another")


def user_name(connection: sa.Connection) -> str:
    return connection.get_execution_options()["user_name"]


def user(connection: sa.Connection) -> User:
    return connection.get_execution_options()["user"]


def stamp(connection: sa.Connection) -> dict[str, object]:
    """The time and the user of a new entry. By that time, `news` tells this program's own entries."""
    connection.get_execution_options()["own_times"].add(now := utc_now())
    return {"at": now, "user_name": user_name(connection)}


def record(connection: sa.Connection, action: str, patient_key: int | None, detail: str = "") -> None:
    record_many(connection, action, [(patient_key, detail)])


def record_many(connection: sa.Connection, action: str, entries: Sequence[tuple[int | None, str]]) -> None:
    common = stamp(connection) | {"action": action}
    if entries:
        connection.execute(
            audit.insert(), [common | {"patient": key, "detail": text} for key, text in entries]
        )


def last_entry(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(audit.c.id))) or 0


def changed_since(entry: int) -> sa.Select[Any]:
    """Selects the patient of each change to a chart after that entry."""
    # Unlike "is not null", this cannot tempt a database to walk the whole index of patients.
    is_of_patient = audit.c.patient + 0 > 0
    return sa.select(audit.c.patient).where(
        audit.c.id > entry, is_of_patient, audit.c.action.not_in(_NO_CHANGE)
    )


def filed_on(day: dt.date) -> sa.Select[Any]:
    """Selects the patient of each examination that was filed on that local day."""
    start, end = (
        dt.datetime.combine(each, dt.time.min).astimezone(dt.UTC).replace(tzinfo=None)
        for each in (day, day + dt.timedelta(days=1))
    )
    query = sa.select(audit.c.patient).filter_by(action="added examination")
    return query.where(audit.c.at >= start, audit.c.at < end)


class AuditTrail:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record_export(self, patient_key: int, detail: str) -> None:
        with self._database.writing() as connection:
            check_not_erased(connection, patient_key)
            record(connection, "exported", patient_key, detail)

    def news(self, since: int | None) -> tuple[int, set[int | None]]:
        """Returns a mark to pass next time, and the keys of the patients whom others changed after `since`.

        Others include this user's commands. A key of None means that a setting changed, or a chart went.
        """
        changed = sa.select(audit.c.patient, audit.c.at).where(audit.c.action.not_in(_NO_CHANGE))
        with self._database.reading() as connection:
            mark = last_entry(connection)
            if since in (None, mark):
                return mark, set()
            rows = connection.execute(changed.where(audit.c.id > since))
            return mark, {row.patient for row in rows if row.at not in self._database.own_times}

    def entries(self, patient_key: int | None = None, limit: int | None = None) -> list[AuditEntry]:
        """Lists the entries, newest first."""
        query = sa.select(audit, patients.c.patient_id).outerjoin(patients).order_by(audit.c.id.desc())
        if patient_key is not None:
            query = query.where(audit.c.patient == patient_key)
        with self._database.reading() as connection:
            return [
                AuditEntry(local_time(row.at), row.user_name, row.action, row.patient_id or "", row.detail)
                for row in connection.execute(query.limit(limit))
            ]
