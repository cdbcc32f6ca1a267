"""Connections, transactions and migration. Any thread may call: each transaction takes its own connection."""

import datetime as dt
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, IntegrityError

from vfdesk.errors import RefusalError
from vfdesk.library.backend import Backend
from vfdesk.library.location import Location, Server, account_name
from vfdesk.library.roles import Role, User, not_allowed
from vfdesk.library.schema import REVISION
from vfdesk.library.sqlite import SqliteBackend


def utc_now() -> dt.datetime:
    return dt.datetime.now(dt.UTC).replace(tzinfo=None)


def local_time(stored: dt.datetime) -> dt.datetime:
    return stored.replace(tzinfo=dt.UTC).astimezone()


class Database:
    def __init__(self, location: Location, password: str | None = None, user_name: str = "") -> None:
        """`user_name` is for an SQLite file; a server's address has its own."""
        self.location = location
        self.backend = _backend(location, password, user_name)
        self._engine = self.backend.engine
        self._this_thread = threading.local()
        try:
            self._bring_up_to_date()
            with self.reading() as connection:
                self.user: User = self.backend.sign_in(connection)
        except RefusalError:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    def is_encrypted(self) -> bool | None:
        """Of the connection to a server; None for a file."""
        with self.reading() as connection:
            return self.backend.is_encrypted(connection)

    def require(self, *roles: Role) -> None:
        """For work that the rights to single tables do not cover, or should refuse before it starts."""
        if self.user.role not in roles:
            raise not_allowed(self.user)

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """One snapshot, whatever others write meanwhile."""
        return self._transaction(writes=False)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        """Commits when the block ends. No other writer runs meanwhile, so what the block read stays true.

        Whatever this thread reads or writes inside the block joins its transaction.
        """
        return self._transaction(writes=True)

    @contextmanager
    def _transaction(self, writes: bool) -> Iterator[sa.Connection]:
        outer: sa.Connection | None = getattr(self._this_thread, "writer", None)
        try:
            if outer is None:
                with self._begun(writes) as connection:
                    yield connection
            elif writes:
                with outer.begin_nested():
                    yield outer
            else:
                yield outer
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise self.backend.refusal(error, writes or outer is not None) from error

    @contextmanager
    def _begun(self, writes: bool) -> Iterator[sa.Connection]:
        with self._engine.connect() as connection:
            connection.execution_options(
                writes=writes, user_name=self.backend.user_name, user=self.backend.user
            )
            with connection.begin():
                self.backend.begin(connection, writes)
                if not writes:
                    yield connection
                    return
                if self.backend.user and _revision(connection) != REVISION:
                    raise RefusalError(
                        "The library has just been upgraded by a newer vfdesk, so this change was not saved",
                        "Upgrade vfdesk here too",
                    )
                self._this_thread.writer = connection
                try:
                    yield connection
                finally:
                    self._this_thread.writer = None

    def _bring_up_to_date(self) -> None:
        with self.reading() as connection:
            tables = sa.inspect(connection).get_table_names()
            revision = _revision(connection) if "alembic_version" in tables else None
            if revision and revision < REVISION and not self.backend.may_upgrade(connection):
                raise RefusalError(
                    "This library must be upgraded before this version of vfdesk can open it",
                    f"Open it once as {self.backend.owner_name(connection)}, who owns it",
                )
        if tables and revision is None:
            raise RefusalError("This database is not a vfdesk library", "Choose another with --library")
        if revision != REVISION:
            with self.writing() as connection:
                self._migrate(revision)
                self.backend.upgraded(connection)

    def _migrate(self, revision: str | None) -> None:
        # Alembic is slow to import, and needed only once in a release.
        from vfdesk.library.revisions import known_revisions, upgrade
        from vfdesk.library.snapshots import back_up_before_migration

        if revision is not None and revision not in known_revisions():
            raise RefusalError(
                "This library was written by a newer version of vfdesk, and has been left untouched",
                "Upgrade vfdesk to open it",
            )
        with self.writing() as connection:
            if revision is not None:
                back_up_before_migration(connection, self.location)
            upgrade(connection)


def _revision(connection: sa.Connection) -> str | None:
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _backend(location: Location, password: str | None, user_name: str) -> Backend:
    if not isinstance(location, Server):
        return SqliteBackend(location, user_name or os.environ.get("VFDESK_USER") or account_name())
    from vfdesk.library.postgresql import PostgresqlBackend  # its driver and the keyring are slow to import

    return PostgresqlBackend(location, password)
