"""What is particular to a library in an SQLite file."""

import sqlite3
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from vfdesk.errors import RefusalError
from vfdesk.library.backend import LOCK_WAIT_S, Backend, busy_refusal


class SqliteBackend(Backend):
    def __init__(self, file: Path) -> None:
        _create_for_owner(file)
        super().__init__(sa.URL.create("sqlite", database=str(file)), {"timeout": LOCK_WAIT_S})
        sa.event.listen(self.engine, "connect", _prepare)

    def begin(self, connection: sa.Connection, writes: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    def refusal(self, error: DBAPIError, writes: bool) -> RefusalError:
        if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return busy_refusal()
        return RefusalError(
            f"The library cannot be {'written' if writes else 'read'} ({error.orig})",
            "Check that it is a vfdesk library, and that its disk is connected and has room",
        )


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
