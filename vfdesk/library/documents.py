"""Named JSON that belongs to the clinic and to no patient, such as its norms and its default model."""

import sqlalchemy as sa

from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.records import Json
from vfdesk.library.schema import documents


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> Json | None:
        with self._database.reading() as connection:
            return connection.scalar(sa.select(documents.c.content).filter_by(name=name))

    def put(self, name: str, content: Json | None) -> None:
        """None deletes the document."""
        with self._database.writing() as connection:
            connection.execute(documents.delete().filter_by(name=name))
            if content is not None:
                connection.execute(documents.insert(), {"name": name, "content": content})
            audit.record(connection, "deleted setting" if content is None else "saved setting", None, name)
