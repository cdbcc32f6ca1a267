"""What `Database` needs from a kind of database."""

from abc import ABC, abstractmethod
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from vfdesk.errors import RefusalError
from vfdesk.library.roles import Role, User, unknown_user
from vfdesk.phrases import phrase

LOCK_WAIT_S = 30


class SignInError(RefusalError):
    """The name or password was not accepted, so asking for them again may help."""


class OutOfReachError(RefusalError):
    """The library is busy or cannot be reached, so the same work may be tried again later."""


class DamagedError(RefusalError):
    """The file is not a whole database."""


class DatabaseBackend(ABC):
    has_passwords = False

    def __init__(self, user_name: str, url: sa.URL, connect_args: dict[str, Any], **options: Any) -> None:
        self.user_name = user_name
        self.user: User | None = None  # until the library has said what their role is
        # Parameters are patients' details, and would otherwise be quoted in errors and logs.
        self.engine = sa.create_engine(url, connect_args=connect_args, hide_parameters=True, **options)

    @abstractmethod
    def begin(self, connection: sa.Connection, writes: bool) -> None:
        """Starts a transaction. A reader gets one snapshot; a writer waits until it is the only one."""

    @abstractmethod
    def refusal(self, error: DBAPIError, writes: bool) -> RefusalError:
        """Puts the driver's error into words for the user."""

    @abstractmethod
    def owner_name(self, connection: sa.Connection) -> str: ...

    @abstractmethod
    def admitted(self, connection: sa.Connection) -> dict[str, Role]:
        """Returns the role of each user who can sign in."""

    def sign_in(self, connection: sa.Connection) -> User:
        role = self.admitted(connection).get(self.user_name)
        if role is None:
            raise unknown_user(self.user_name)
        self.user = User(self.user_name, role)
        return self.user

    def admit(self, connection: sa.Connection, name: str, role: Role | None, password: str | None) -> None:
        """Tells the database what it needs to know of a user, beyond their row in `users`."""
        if password:
            raise RefusalError("A library in a folder has no passwords", "Leave it empty")

    def set_own_password(self, connection: sa.Connection, password: str) -> None:
        raise NotImplementedError

    def use_password(self, password: str) -> None:
        """Uses this password for later connections."""
        raise NotImplementedError

    def is_encrypted(self, connection: sa.Connection) -> bool | None:
        return None

    @abstractmethod
    def shows_earlier_use(self, connection: sa.Connection) -> bool:
        """Whether a database that has no tables must once have had them."""

    @abstractmethod
    def clear_remains(self) -> None:
        """Makes room for a new library in place of a lost one. No record is destroyed."""

    def prepare(self, may_start: bool) -> None:
        """Called before the first connection."""
        return

    def opened(self) -> None:
        """Called once the library has its tables."""
        return

    def may_upgrade(self, connection: sa.Connection) -> bool:
        return True

    def upgraded(self, connection: sa.Connection) -> None:
        """Called in the migration's transaction."""
        return


def busy_refusal() -> RefusalError:
    return OutOfReachError(
        phrase("Someone else has kept the library busy for {} seconds, and nothing was changed", LOCK_WAIT_S),
        "Try again when their work has finished",
    )
