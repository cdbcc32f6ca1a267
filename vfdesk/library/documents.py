"""Named JSON that belongs to the clinic and to no patient, such as its norms and its default model."""

from copy import deepcopy

import sqlalchemy as sa

from vfdesk.library import audit
from vfdesk.library.conflicts import conflict
from vfdesk.library.database import Database
from vfdesk.library.records import Json
from vfdesk.library.schema import documents

_SAVED, _DELETED = "saved setting", "deleted setting"


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen: dict[str, Json | None] = {}

    def get(self, name: str) -> Json | None:
        with self._database.reading() as connection:
            content = _read(connection, name)
        self._seen[name] = deepcopy(content)
        return content

    def put(self, name: str, content: Json | None) -> None:
        """None deletes the document. Refuses once if someone has changed it since it was last read here."""
        with self._database.writing() as connection:
            now = _read(connection, name)
            if now not in (self._seen.get(name, now), content):
                self._seen[name] = now
                raise conflict(connection, f"the setting “{name}”", (_SAVED, _DELETED), None, name)
            connection.execute(documents.delete().filter_by(name=name))
            if content is not None:
                connection.execute(documents.insert(), {"name": name, "content": content})
            audit.record(connection, _DELETED if content is None else _SAVED, None, name)
            stored = _read(connection, name)
        self._seen[name] = stored


def _read(connection: sa.Connection, name: str) -> Json | None:
    return connection.scalar(sa.select(documents.c.content).filter_by(name=name))
