"""What `Database` needs from a kind of database."""

from abc import ABC, abstractmethod
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from vfdesk.errors import RefusalError

LOCK_WAIT_S = 30


class SignInError(RefusalError):
    """The name or password was not accepted, so asking for them again may help."""


class Backend(ABC):
    def __init__(self, url: sa.URL, connect_args: dict[str, Any], **options: Any) -> None:
        # Parameters are patients' details, and would otherwise be quoted in errors and logs.
        self.engine = sa.create_engine(url, connect_args=connect_args, hide_parameters=True, **options)

    @abstractmethod
    def begin(self, connection: sa.Connection, writes: bool) -> None:
        """A reader gets one snapshot. A writer waits until it is the only one."""

    @abstractmethod
    def refusal(self, error: DBAPIError, writes: bool) -> RefusalError:
        """The driver's error, in words for the user."""


def busy_refusal() -> RefusalError:
    return RefusalError(
        f"Someone else has kept the library busy for {LOCK_WAIT_S} seconds, and nothing was changed",
        "Try again when their work has finished",
    )
