"""Writes all of a library's tables to an archive, and reads them back at any revision of the schema."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from platformdirs import user_data_path
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.exc import DBAPIError, IntegrityError

from vfdesk.errors import RefusalError
from vfdesk.library.archive import Archive, ArchiveWriter, reading_archive, writing_archive
from vfdesk.library.archived_rows import insert_rows, read_rows, stored_rows, write_rows
from vfdesk.library.location import Location, Server
from vfdesk.library.records import Json
from vfdesk.library.schema import REVISION, metadata, original_parts
from vfdesk.library.seals import SEALS
from vfdesk.library.times import utc_now
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched

Rows = Callable[[sa.Table], Iterator[Json]]

_NO_RECORDS = ("alembic_version", SEALS, original_parts.name)


def backups_folder(location: Location) -> Path:
    """Returns the folder for the backups that vfdesk makes by itself."""
    if isinstance(location, Server):
        return user_data_path("vfdesk", appauthor=False) / "backups" / location.folder_name
    return location.parent / "backups"


def back_up_before_migration(connection: sa.Connection, location: Location) -> None:
    """Backs up the records in the migration's own transaction, so that nothing is missed.

    The originals are left out, as no migration touches them.
    """
    revision = connection.execute(sa.text("SELECT version_num FROM alembic_version")).scalar_one()
    if revision == REVISION:  # another process has just upgraded it
        return
    path = backups_folder(location) / f"before-upgrade-{revision}-{utc_now():%Y%m%d-%H%M%S-%f}.zip"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with writing_archive(path, "records", revision, unwatched) as archive:
            write_tables(archive, connection, unwatched)
    except (RefusalError, OSError) as error:
        raise RefusalError(
            phrase("The library was not upgraded, as it cannot be backed up first in {}", path.parent),
            "Make room on that disk, and check that you may write there",
        ) from error


def fill_at_revision(copy: sa.Connection, revision: str, rows: Rows) -> None:
    from vfdesk.library.revisions import upgrade

    upgrade(copy, revision)
    for table in _reflected(copy):
        insert_rows(copy, table, rows(table))


def write_tables(archive: ArchiveWriter, connection: sa.Connection, progress: Progress) -> None:
    """Writes the tables as the database itself describes them, so that any revision can be archived."""
    for table in _reflected(connection):
        write_rows(archive, table, _watched(stored_rows(connection, table), progress))


@contextmanager
def current_rows(archive: Archive) -> Iterator[Rows]:
    """Reads an archive's rows at today's revision. Older ones are migrated in a scratch database."""
    if archive.manifest.revision == REVISION:
        yield partial(read_rows, archive)
        return
    from vfdesk.library.revisions import upgrade

    check_revision(archive)
    with scratch_database() as connection:
        try:
            fill_at_revision(connection, archive.manifest.revision, partial(read_rows, archive))
        except IntegrityError:
            raise archive.damaged("its records contradict each other") from None
        upgrade(connection)
        yield partial(stored_rows, connection)


@contextmanager
def rewriting_backup(path: Path) -> Iterator[sa.Connection]:
    """Yields a copy of a pre-upgrade backup's records to change, and writes them back.

    The backup keeps its date and revision, so the older vfdesk can still restore it.
    """
    with scratch_database() as copy:
        with reading_archive(path) as old:
            check_revision(old)
            if old.manifest.holds != "records":
                raise RefusalError("It is no backup from before an upgrade", "Keep it in another folder")
            old.verify(unwatched)
            fill_at_revision(copy, old.manifest.revision, partial(read_rows, old))
        tables = _reflected(copy)
        _add_later_parts(copy, tables)
        yield copy
        with writing_archive(path, old.manifest.holds, old.manifest.revision, unwatched) as new:
            new.manifest.made_at = old.manifest.made_at
            for table in tables:
                write_rows(new, table, stored_rows(copy, table))


def _add_later_parts(copy: sa.Connection, tables: list[sa.Table]) -> None:
    """Adds the tables and columns of later revisions, empty, for today's queries."""
    metadata.create_all(copy)
    for table in tables:
        for name in set(metadata.tables.get(table.name, table).c.keys()) - set(table.c.keys()):
            copy.exec_driver_sql(f'ALTER TABLE "{table.name}" ADD COLUMN "{name}"')


def check_revision(archive: Archive) -> None:
    if archive.manifest.revision != REVISION:
        from vfdesk.library.revisions import known_revisions

        if archive.manifest.revision not in known_revisions():
            raise archive.too_new()


@contextmanager
def scratch_database() -> Iterator[sa.Connection]:
    """Opens a nameless SQLite database. Its file is owner-only, and goes even if the process dies."""
    engine = sa.create_engine("sqlite://", creator=partial(sqlite3.connect, ""), hide_parameters=True)
    try:
        with engine.connect() as connection:
            yield connection
    except (sqlite3.Error, DBAPIError) as error:
        raise RefusalError(
            phrase("A working copy of the records cannot be made ({})", getattr(error, "orig", error)),
            "Run `vfdesk check`, and make room in the temporary folder",
        ) from error
    finally:
        engine.dispose()


def _reflected(connection: sa.Connection) -> list[sa.Table]:
    metadata = sa.MetaData()
    sa.event.listen(metadata, "column_reflect", _keep_nulls)
    metadata.reflect(connection)
    return [table for table in metadata.sorted_tables if table.name not in _NO_RECORDS]


def _keep_nulls(_inspector: object, _table: object, column: ReflectedColumn) -> None:
    if isinstance(column["type"], sa.JSON):
        column["type"] = sa.JSON(none_as_null=True)


def _watched(rows: Iterator[Json], progress: Progress) -> Iterator[Json]:
    for row in rows:
        progress(0, 0)
        yield row
