"""Detects conflicting edits. An edit states the value it started from, and is refused if that changed."""

from collections.abc import Collection, Hashable
from enum import Enum

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.library.schema import audit
from vfdesk.library.times import local_time
from vfdesk.phrases import phrase


class Unchecked(Enum):
    """Skips the check, for a caller that read in the same transaction or means to replace any value."""

    ANY = "any"


ANY = Unchecked.ANY


class ConflictError(RefusalError):
    """What the user is looking at is out of date."""


class OwnEdits:
    """Remembers this user's last edits, so that a quick second one is not taken for a conflict."""

    def __init__(self) -> None:
        self._last: dict[Hashable, object] = {}

    def admit(self, subject: Hashable, was: object, now: object, new: object) -> bool:
        if was is not ANY and now not in (was, new, self._last.get(subject, was)):
            return False
        self._last[subject] = new
        return True


def conflict(
    connection: sa.Connection,
    what: str,
    actions: Collection[str],
    patient_key: int | None,
    detail: str = "",
    difference: str = "",
) -> ConflictError:
    """Builds the refusal. It names the user of the last audit entry that matches `actions` and `detail`."""
    query = audit.select().where(
        audit.c.patient == patient_key,
        audit.c.action.in_(actions),
        audit.c.detail.contains(detail, autoescape=True),
    )
    entry = connection.execute(query.order_by(audit.c.id.desc()).limit(1)).first()
    who = f"{entry.user_name} at {local_time(entry.at):%H:%M on %Y-%m-%d}" if entry else "someone else"
    return ConflictError(
        phrase("Your change was not saved: {} had just been changed by {}", what, who)
        + (f" ({difference})" if difference else ""),
        "Look at their change, and make yours again if it still holds",
    )
