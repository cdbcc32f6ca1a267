"""Connections, transactions and migration. Any thread may call: each transaction takes its own connection."""

import datetime as dt
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, IntegrityError

from vfdesk.errors import RefusalError
from vfdesk.library.schema import REVISION

_LOCK_WAIT_S = 30


def utc_now() -> dt.datetime:
    return dt.datetime.now(dt.UTC).replace(tzinfo=None)


def local_time(stored: dt.datetime) -> dt.datetime:
    return stored.replace(tzinfo=dt.UTC).astimezone()


class Database:
    def __init__(self, file: Path) -> None:
        # Parameters are patients' details, and would otherwise be quoted in errors and logs.
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(file)),
            connect_args={"timeout": _LOCK_WAIT_S},
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _prepare_sqlite)
        sa.event.listen(self._engine, "begin", _begin_sqlite)
        try:
            self._bring_up_to_date()
        except RefusalError:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction(writes=False)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        """Commits when the block ends. No other writer runs meanwhile, so what the block read stays true."""
        return self._transaction(writes=True)

    @contextmanager
    def _transaction(self, writes: bool) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection, connection.execution_options(writes=writes).begin():
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise RefusalError(
                f"The library cannot be {'written' if writes else 'read'} ({error.orig})",
                "Check that it is a vfdesk library, and that its disk is connected and has room",
            ) from error

    def _bring_up_to_date(self) -> None:
        with self.reading() as connection:
            tables = sa.inspect(connection).get_table_names()
            revision = None
            if "alembic_version" in tables:
                revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if tables and revision is None:
            raise RefusalError("This database is not a vfdesk library", "Choose another with --library")
        if revision != REVISION:
            self._migrate(revision)

    def _migrate(self, revision: str | None) -> None:
        # Alembic is slow to import, and needed only once in a release.
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", "vfdesk.library:migrations")
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if revision is not None and revision not in known:
            raise RefusalError(
                "This library was written by a newer version of vfdesk, and has been left untouched",
                "Upgrade vfdesk to open it",
            )
        with self.writing() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would begin too late, and never for a change of schema
    connection.execute("PRAGMA foreign_keys = ON")


def _begin_sqlite(connection: sa.Connection) -> None:
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options()["writes"] else "BEGIN")
