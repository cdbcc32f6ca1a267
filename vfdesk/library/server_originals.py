"""Originals in the server's database, where every workstation reaches them."""

import itertools
import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from platformdirs import user_cache_path

from vfdesk.library.database import Database
from vfdesk.library.location import Server
from vfdesk.library.originals import FolderOriginals, Originals
from vfdesk.library.schema import original_parts

_part = original_parts.c


def workstation_folder(server: Server) -> Path:
    """Where this account keeps what it has fetched from that library, or worked out about it."""
    folder = user_cache_path("vfdesk", appauthor=False) / "servers" / server.folder_name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class ServerOriginals(Originals):
    """Readers need a file, so `path` fetches a copy, which lasts as long as the process."""

    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._copies = _copies_in(folder).originals

    def names(self) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(sa.select(_part.name).filter_by(place=0).order_by(_part.name)))

    def parts(self, name: str) -> Iterator[bytes]:
        for place in itertools.count():
            with self._database.reading() as connection:
                part = connection.scalar(sa.select(_part.content).filter_by(name=name, place=place))
            if part is None:
                return
            yield part

    def path(self, name: str) -> Path:
        if not self._copies.is_intact(name):
            self._copies.put(name, self.checked_parts(name))
        return self._copies.path(name)

    def delete(self, name: str) -> None:
        with self._database.writing() as connection:
            connection.execute(original_parts.delete().filter_by(name=name))
        self._copies.delete(name)

    def _write(self, name: str, parts: Iterable[bytes]) -> None:
        with self._database.writing() as connection:
            connection.execute(original_parts.delete().filter_by(name=name))
            for place, part in enumerate(parts):
                connection.execute(original_parts.insert(), {"name": name, "place": place, "content": part})


class _Copies:
    """A folder of fetched copies, deleted when the process ends or, after a crash, at the next start."""

    def __init__(self, parent: Path) -> None:
        for mark in parent.glob("copies-*/in-use"):
            # One without copies may be that of a process which is just taking its lock.
            with suppress(sqlite3.OperationalError, FileNotFoundError):
                if not any(mark.parent.glob("??/*")):
                    continue
                _hold(mark).close()
                shutil.rmtree(mark.parent, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix="copies-", dir=parent))
        self.originals = FolderOriginals(folder)
        weakref.finalize(self, _release, _hold(folder / "in-use"), folder)


_copies_in = cache(_Copies)


def _hold(mark: Path) -> sqlite3.Connection:
    """Locks the file with SQLite, whose lock works on every system and is freed when its process dies."""
    lock = sqlite3.connect(mark, timeout=0, check_same_thread=False)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError:
        lock.close()
        raise
    return lock


def _release(lock: sqlite3.Connection, folder: Path) -> None:
    lock.close()
    shutil.rmtree(folder, ignore_errors=True)
