"""A library's records at one moment, for checks and backups that read for a long time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import sqlalchemy as sa

from vfdesk.library.archived_rows import stored_rows
from vfdesk.library.archived_tables import fill_at_revision, scratch_database
from vfdesk.library.database import Database
from vfdesk.library.location import Server
from vfdesk.library.schema import REVISION
from vfdesk.library.seals import resealing
from vfdesk.library.sqlite import driver_of


@contextmanager
def snapshot(database: Database) -> Iterator[sa.Connection]:
    """Opens the records for long reading, at today's revision.

    An SQLite reader keeps writers waiting, so an SQLite library is read from a copy.
    """
    if isinstance(database.location, Server):
        with database.reading() as connection:
            if database.revision == REVISION:
                yield connection
                return
            with scratch_database() as copy:
                fill_at_revision(copy, database.revision, partial(stored_rows, connection))
                _upgrade_copy(copy, connection)
                yield copy
        return
    with scratch_database() as copy:
        with database.reading() as connection:
            connection.exec_driver_sql("SELECT count(*) FROM sqlite_master")  # waits its turn, or refuses
            driver_of(connection).backup(driver_of(copy))
        if database.revision != REVISION:
            _upgrade_copy(copy, copy)
        yield copy


def _upgrade_copy(copy: sa.Connection, source: sa.Connection) -> None:
    from vfdesk.library.revisions import upgrade

    with resealing(copy, source):
        upgrade(copy)
