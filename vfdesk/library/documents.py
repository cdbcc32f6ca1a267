"""Named JSON that belongs to the clinic and to no patient, such as its norms and its adopted models."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import sqlalchemy as sa

from vfdesk.library import audit, kept_models
from vfdesk.library.conflicts import conflict
from vfdesk.library.database import Database
from vfdesk.library.records import Json
from vfdesk.library.schema import documents

Value = TypeVar("Value")

_SAVED, _DELETED = "saved setting", "deleted setting"


@dataclass(slots=True)
class ShownSetting(Generic[Value]):
    """A setting's value as it was last shown to the person who is changing it."""

    value: Value


def model_originals(connection: sa.Connection) -> set[str]:
    """Returns the originals that are files of adopted models. No examination refers to them."""
    query = sa.select(documents.c.content).filter_by(name=kept_models.DOCUMENT)
    return kept_models.originals_named(connection.scalar(query))


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> Json | None:
        with self._database.reading() as connection:
            return connection.scalar(sa.select(documents.c.content).filter_by(name=name))

    def get_many(self, names: Collection[str], prefix: str = "") -> dict[str, Json]:
        """Returns those of the documents that exist, and any with that prefix, read at one moment."""
        is_named = documents.c.name.in_(list(names))
        query = documents.select().where(
            is_named | documents.c.name.startswith(prefix) if prefix else is_named
        )
        with self._database.reading() as connection:
            return {row.name: row.content for row in connection.execute(query)}

    def put(self, name: str, content: Json | None) -> None:
        """None deletes the document. For an edit of what was read earlier, call it inside `changing`."""
        with self._database.writing() as connection:
            connection.execute(documents.delete().filter_by(name=name))
            if content is not None:
                connection.execute(documents.insert(), {"name": name, "content": content})
            audit.record(connection, _DELETED if content is None else _SAVED, None, name)

    @contextmanager
    def changing(
        self,
        what: str,
        named: str,
        shown: ShownSetting[Value] | None,
        read: Callable[[], Value],
        spoken: Callable[[Value], str],
    ) -> Iterator[None]:
        """Makes one change, unless the setting differs from `shown`. Its documents' names contain `named`.

        The refusal tells what it has become, so the same change is let through the next time.
        """
        with self._database.writing() as connection:
            if shown and (now := read()) != shown.value:
                shown.value = now
                theirs = f"theirs: {spoken(now)}"
                raise conflict(connection, what, (_SAVED, _DELETED), None, named, theirs)
            yield
            saved = read()
        if shown:
            shown.value = saved
