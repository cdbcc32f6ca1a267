"""Connections, transactions and migration. Any thread may call: each transaction takes its own connection."""

import datetime as dt
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, IntegrityError

from vfdesk.errors import RefusalError
from vfdesk.library.backend import DamagedError, DatabaseBackend
from vfdesk.library.location import DATABASE_NAME, Location, Server, account_name
from vfdesk.library.lost_library import LostLibraryError, Opening, has_existed, leave_marks, no_library
from vfdesk.library.roles import Role, User, not_allowed
from vfdesk.library.schema import REVISION, metadata
from vfdesk.library.seals import SEALS, resealing
from vfdesk.library.sqlite import SqliteBackend
from vfdesk.phrases import phrase

_FIRST_RELEASED = "0004"


class Database:
    def __init__(
        self,
        location: Location,
        password: str | None = None,
        user_name: str = "",
        opening: Opening = Opening.USUAL,
    ) -> None:
        """`user_name` is for an SQLite file; a server's address has its own."""
        self.location = location
        self.backend = _backend(location, password, user_name)
        self._engine = self.backend.engine
        self._this_thread = threading.local()
        self.own_times: set[dt.datetime] = set()  # of the audit entries that were written through it
        self._read_only = opening is Opening.READ_ONLY
        self.revision = REVISION  # older only in a library that is opened read-only
        try:
            self._open(opening)
            with self.reading() as connection:
                self.user: User = self.backend.sign_in(connection)
        except RefusalError:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    def is_encrypted(self) -> bool | None:
        """Whether the connection to the server is encrypted. It is None for an SQLite file."""
        with self.reading() as connection:
            return self.backend.is_encrypted(connection)

    def require(self, *roles: Role) -> None:
        """Refuses any other role, for work that table rights do not cover or would stop too late."""
        if self.user.role not in roles:
            raise not_allowed(self.user)

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """Opens a transaction that sees one snapshot, whatever others write meanwhile."""
        return self._transaction(writes=False)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        """Commits when the block ends. No other writer runs meanwhile, so what the block read stays true.

        Whatever this thread reads or writes inside the block joins its transaction.
        """
        assert not self._read_only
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
                writes=writes,
                user_name=self.backend.user_name,
                user=self.backend.user,
                own_times=self.own_times,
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

    def _open(self, opening: Opening) -> None:
        try:
            revision = self._found_revision()
        except LostLibraryError:
            if opening is not Opening.ANEW:
                raise
            try:
                self.backend.clear_remains()
            except DBAPIError as error:
                raise self.backend.refusal(error, writes=True) from error
            revision = self._found_revision(anew=True)
        if self._read_only:
            if revision is None:
                raise no_library(self.location)
            if revision < _FIRST_RELEASED:
                raise RefusalError(
                    "This library must be upgraded first", "Open it once, as with `vfdesk list`"
                )
            self.revision = revision
            return
        if revision != REVISION:
            self._migrate(revision)
        self.backend.opened()
        leave_marks(self.location)

    def _found_revision(self, anew: bool = False) -> str | None:
        """Returns the schema's revision, or None where a new library may be started."""
        where = self.location
        # Asked first: another process that is starting this library leaves its marks after its tables.
        existed = not anew and has_existed(where)
        self.backend.prepare(may_start=not existed and not self._read_only)
        if isinstance(where, Path) and not where.exists():
            raise LostLibraryError(where, "is not there any more") if existed else no_library(where)
        try:
            with self.reading() as connection:
                tables = set(sa.inspect(connection).get_table_names())
                if not tables:
                    if existed or (not anew and self.backend.shows_earlier_use(connection)):
                        raise LostLibraryError(where, "has been emptied")
                    return None
                revision = _revision(connection) if "alembic_version" in tables else None
                self._check_tables(tables, revision, existed)
                assert revision
                if revision < REVISION and not self._read_only and not self.backend.may_upgrade(connection):
                    raise RefusalError(
                        "This library must be upgraded before this version of vfdesk can open it",
                        phrase("Open it once as {}, who owns it", self.backend.owner_name(connection)),
                    )
                return revision
        except DamagedError as error:
            if existed or (isinstance(where, Path) and where.name == DATABASE_NAME):
                raise LostLibraryError(where, "is damaged, and cannot be read") from error
            raise

    def _check_tables(self, tables: set[str], revision: str | None, existed: bool) -> None:
        if revision is None and not (existed and tables & {*metadata.tables, SEALS}):
            raise RefusalError("This database is not a vfdesk library", "Choose another with --library")
        if revision is not None and revision != REVISION:
            from vfdesk.library.revisions import known_revisions  # Alembic is slow to import

            if revision not in known_revisions():
                raise RefusalError(
                    "This library was written by a newer version of vfdesk, and has been left untouched",
                    "Upgrade vfdesk to open it",
                )
        needed = {*metadata.tables, SEALS} if revision == REVISION else {"patients", "examinations", "audit"}
        if missing := sorted(needed - tables) if revision else ["alembic_version"]:
            is_in_the_way = isinstance(self.location, Server) and tables - {"alembic_version", SEALS}
            raise LostLibraryError(
                self.location,
                phrase("has lost tables ({}{})", ", ".join(missing[:3]), " and more" if missing[3:] else ""),
                "Restore its last backup into an empty database, with `vfdesk restore FILE --library URL`"
                if is_in_the_way
                else "",
            )

    def _migrate(self, revision: str | None) -> None:
        # Alembic is slow to import, and needed only once in a release.
        from vfdesk.library.archived_tables import back_up_before_migration
        from vfdesk.library.revisions import upgrade

        with self.writing() as connection:
            if revision is not None:
                back_up_before_migration(connection, self.location)
            with resealing(connection, connection):
                upgrade(connection)
            self.backend.upgraded(connection)


def _revision(connection: sa.Connection) -> str | None:
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _backend(location: Location, password: str | None, user_name: str) -> DatabaseBackend:
    if not isinstance(location, Server):
        return SqliteBackend(location, user_name or os.environ.get("VFDESK_USER") or account_name())
    from vfdesk.library.postgresql import PostgresqlBackend  # its driver and the keyring are slow to import

    return PostgresqlBackend(location, password)
