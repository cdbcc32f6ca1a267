"""The audit trail of changes and exports. An entry is written in the transaction of its change."""

import datetime as dt
from collections.abc import Sequence

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.library.database import Database
from vfdesk.library.kept_models import ADOPTED, UNDONE
from vfdesk.library.records import AuditEntry
from vfdesk.library.roles import User
from vfdesk.library.schema import audit, patients
from vfdesk.library.times import local_time, utc_now

_NO_CHANGE = ("exported", "estimated field")


def check_not_erased(connection: sa.Connection, patient_key: int) -> None:
    if connection.scalar(sa.select(patients.c.id).filter_by(id=patient_key)) is None:
        raise erased_refusal()


def erased_refusal() -> RefusalError:
    return RefusalError("This patient has been erased from the library", "Choose another")


def user_name(connection: sa.Connection) -> str:
    return connection.get_execution_options()["user_name"]


def user(connection: sa.Connection) -> User:
    return connection.get_execution_options()["user"]


def record(connection: sa.Connection, action: str, patient_key: int | None, detail: str = "") -> None:
    record_many(connection, action, [(patient_key, detail)])


def record_many(connection: sa.Connection, action: str, entries: Sequence[tuple[int | None, str]]) -> None:
    common = {"at": utc_now(), "user_name": user_name(connection), "action": action}
    if entries:
        connection.execute(
            audit.insert(), [common | {"patient": key, "detail": text} for key, text in entries]
        )


class AuditTrail:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record_export(self, patient_key: int, detail: str) -> None:
        with self._database.writing() as connection:
            check_not_erased(connection, patient_key)
            record(connection, "exported", patient_key, detail)

    def last_changes(self, with_estimates: bool = False) -> dict[int | None, str]:
        """Returns a mark for each patient's key that differs after any change. None is the settings' key."""
        unchanged = _NO_CHANGE[:1] if with_estimates else _NO_CHANGE
        changes = sa.select(sa.func.max(audit.c.id)).where(audit.c.action.not_in(unchanged))
        query = audit.select().where(audit.c.id.in_(changes.group_by(audit.c.patient)))
        with self._database.reading() as connection:
            return {row.patient: f"{row.id} {row.at}" for row in connection.execute(query)}

    def filed_on(self, day: dt.date) -> set[int]:
        """Returns the keys of the patients for whom an examination was filed on that local day."""
        start, end = (
            dt.datetime.combine(each, dt.time.min).astimezone(dt.UTC).replace(tzinfo=None)
            for each in (day, day + dt.timedelta(days=1))
        )
        query = sa.select(audit.c.patient).filter_by(action="added examination").distinct()
        with self._database.reading() as connection:
            return set(connection.scalars(query.where(audit.c.at >= start, audit.c.at < end)))

    def news(self, since: int | None) -> tuple[int, set[int | None]]:
        """Returns a mark to pass next time, and the keys of the patients whom others changed after `since`.

        A key of None means that a setting changed.
        """
        # One user may adopt a model by a command while their window is open.
        is_news = (audit.c.user_name != self._database.user.name) | audit.c.action.in_((ADOPTED, UNDONE))
        changed = sa.select(audit.c.patient).where(audit.c.action.not_in(_NO_CHANGE), is_news)
        with self._database.reading() as connection:
            mark = connection.scalar(sa.select(sa.func.max(audit.c.id))) or 0
            if since in (None, mark):
                return mark, set()
            return mark, set(connection.scalars(changed.where(audit.c.id > since).distinct()))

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
