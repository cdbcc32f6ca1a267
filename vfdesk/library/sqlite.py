"""What is particular to a library in an SQLite file."""

import sqlite3
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from vfdesk.errors import RefusalError
from vfdesk.library.backend import LOCK_WAIT_S, Backend, busy_refusal
from vfdesk.library.location import account_name
from vfdesk.library.roles import Role, User, not_allowed, privileges
from vfdesk.library.schema import users

_PRIVILEGE = {
    sqlite3.SQLITE_READ: "SELECT",
    sqlite3.SQLITE_INSERT: "INSERT",
    sqlite3.SQLITE_UPDATE: "UPDATE",
    sqlite3.SQLITE_DELETE: "DELETE",
}


class SqliteBackend(Backend):
    def __init__(self, file: Path, user_name: str) -> None:
        _create_for_owner(file)
        super().__init__(user_name, sa.URL.create("sqlite", database=str(file)), {"timeout": LOCK_WAIT_S})
        sa.event.listen(self.engine, "connect", _prepare)

    def begin(self, connection: sa.Connection, writes: bool) -> None:
        if self.user and self.user.role is not Role.ADMINISTRATOR and "limited" not in connection.info:
            driver = connection.connection.driver_connection
            assert isinstance(driver, sqlite3.Connection)
            driver.set_authorizer(partial(_authorise, self.user))
            connection.info["limited"] = True
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    def refusal(self, error: DBAPIError, writes: bool) -> RefusalError:
        code = getattr(error.orig, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            return busy_refusal()
        if code == sqlite3.SQLITE_AUTH and self.user:
            return not_allowed(self.user)
        return RefusalError(
            f"The library cannot be {'written' if writes else 'read'} ({error.orig})",
            "Check that it is a vfdesk library, and that its disk is connected and has room",
        )

    def owner_name(self, connection: sa.Connection) -> str:
        return account_name()

    def admitted(self, connection: sa.Connection) -> dict[str, Role]:
        listed = {name: Role(role) for name, role in connection.execute(users.select())}
        return listed | {account_name(): Role.ADMINISTRATOR}


def _authorise(user: User, action: int, table: str | None, *_: str | None) -> int:
    """SQLite asks as it compiles each statement."""
    if action not in _PRIVILEGE or not table or table.startswith("sqlite_"):
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_OK if _PRIVILEGE[action] in privileges(user.role, table) else sqlite3.SQLITE_DENY


def _prepare(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would begin too late, and never for a change of schema
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # what is erased leaves no trace in free pages


def _create_for_owner(file: Path) -> None:
    """SQLite would make the file readable by all; its journal takes the mode that the file has."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(mode=0o600)
    except OSError as error:
        raise RefusalError(
            f"A library cannot be made in {file.parent} ({error.strerror})",
            "Choose a folder that you can write to, with --library",
        ) from error
