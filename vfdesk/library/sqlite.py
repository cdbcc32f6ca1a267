"""What is particular to a library in an SQLite file."""

import datetime as dt
import os
import sqlite3
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from vfdesk.errors import RefusalError
from vfdesk.library.backend import LOCK_WAIT_S, DamagedError, DatabaseBackend, busy_refusal
from vfdesk.library.location import account_name
from vfdesk.library.roles import Role, User, not_allowed, privileges
from vfdesk.library.schema import users
from vfdesk.library.seals import TRIGGER_PREFIX, add_sqlite_triggers
from vfdesk.phrases import phrase

_PRIVILEGE = {
    sqlite3.SQLITE_READ: "SELECT",
    sqlite3.SQLITE_INSERT: "INSERT",
    sqlite3.SQLITE_UPDATE: "UPDATE",
    sqlite3.SQLITE_DELETE: "DELETE",
}


class SqliteBackend(DatabaseBackend):
    def __init__(self, file: Path, user_name: str) -> None:
        self._file = file
        # This mark exists from just before the database file is made until it has its tables.
        self._starting = file.with_name(f".{file.name}.starting")
        self._was_whole = False
        url = sa.URL.create("sqlite", database=str(file))
        super().__init__(user_name, url, {}, creator=partial(_connect, file))

    def prepare(self, may_start: bool) -> None:
        """Makes a new library's file owner-only, which SQLite would not. Its journal gets the same mode."""
        try:
            is_there = self._file.exists()
            self._was_whole = is_there and not self._starting.exists()
            if may_start and not is_there:
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._starting.touch(mode=0o600)
                self._file.touch(mode=0o600)
        except OSError as error:
            raise RefusalError(
                phrase("A library cannot be made in {} ({})", self._file.parent, error.strerror),
                "Choose a folder that you can write to, with --library",
            ) from error

    def opened(self) -> None:
        with suppress(OSError):
            self._starting.unlink()

    def shows_earlier_use(self, connection: sa.Connection) -> bool:
        return self._was_whole

    def clear_remains(self) -> None:
        """A damaged file is set aside with its journal, as it may hold records newer than any backup."""
        self.engine.dispose()
        aside = self._file.parent / "backups" / f"damaged-{dt.datetime.now():%Y%m%d-%H%M%S-%f}.sqlite"
        try:
            for suffix in ("-journal", ""):
                remnant = Path(f"{self._file}{suffix}")
                if remnant.exists() and remnant.stat().st_size:
                    aside.parent.mkdir(mode=0o700, exist_ok=True)
                    remnant.rename(f"{aside}{suffix}")
                remnant.unlink(missing_ok=True)
        except OSError as error:
            raise RefusalError(
                phrase("The damaged {} cannot be set aside ({})", self._file.name, error.strerror),
                "Close vfdesk wherever it is open, or name a new folder with --library",
            ) from error

    def begin(self, connection: sa.Connection, writes: bool) -> None:
        if self.user and self.user.role is not Role.ADMINISTRATOR and "limited" not in connection.info:
            driver_of(connection).set_authorizer(partial(_authorise, self.user))
            connection.info["limited"] = True
        if self.user and writes and "sealing" not in connection.info:
            add_sqlite_triggers(connection)
            connection.info["sealing"] = True
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    def refusal(self, error: DBAPIError, writes: bool) -> RefusalError:
        code = getattr(error.orig, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            return busy_refusal()
        if code == sqlite3.SQLITE_AUTH and self.user:
            return not_allowed(self.user)
        cause = f"The library cannot be {'written' if writes else 'read'} ({error.orig})"
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return DamagedError(cause, "If it is a vfdesk library, restore its last backup into a new folder")
        return RefusalError(cause, "Check that its disk is connected and has room, and run `vfdesk check`")

    def owner_name(self, connection: sa.Connection) -> str:
        return account_name()

    def admitted(self, connection: sa.Connection) -> dict[str, Role]:
        listed = {name: Role(role) for name, role in connection.execute(users.select())}
        return listed | {account_name(): Role.ADMINISTRATOR}


def driver_of(connection: sa.Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _authorise(user: User, action: int, table: str | None, *more: str | None) -> int:
    """Answers SQLite, which asks as it compiles a statement. The last argument names any acting trigger."""
    if (more[-1] or "").startswith(TRIGGER_PREFIX):
        return sqlite3.SQLITE_OK
    if action not in _PRIVILEGE or not table or table.startswith("sqlite_"):
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_OK if _PRIVILEGE[action] in privileges(user.role, table) else sqlite3.SQLITE_DENY


def _connect(file: Path) -> sqlite3.Connection:
    """With mode=rw, SQLite never makes an empty file in place of one that has gone."""
    address = f"file:{quote(os.fsencode(file), safe='')}?mode=rw"
    connection = sqlite3.connect(address, LOCK_WAIT_S, check_same_thread=False, uri=True)
    connection.isolation_level = None  # the driver would begin too late, and never for a change of schema
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA fullfsync = ON")  # on macOS, through the drive's cache
    connection.execute("PRAGMA secure_delete = ON")  # what is erased leaves no trace in free pages
    return connection
