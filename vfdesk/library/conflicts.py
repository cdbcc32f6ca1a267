"""An edit states what it was made from. If someone else has changed that since, it is refused."""

from collections.abc import Collection, Hashable
from enum import Enum

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.library.database import local_time
from vfdesk.library.schema import audit
from vfdesk.phrases import phrase


class Unchecked(Enum):
    """For a caller that has read and writes in one transaction, or means to replace whatever is there."""

    ANY = "any"


ANY = Unchecked.ANY


class ConflictError(RefusalError):
    """What the user is looking at is out of date."""


class OwnEdits:
    """A second quick edit is made before the first shows, and must not be taken for a conflict with it."""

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
    """The last audit entry with one of `actions`, whose detail holds `detail`, says who it was."""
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
