"""Looking into a library without making or upgrading it, and without the cost of importing SQLAlchemy."""

import json
import os
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from vfdesk.errors import RefusalError
from vfdesk.library.location import Server
from vfdesk.phrases import phrase


def read_documents(file: Path, names: Collection[str]) -> Mapping[str, Any]:
    """Reads the named documents from an SQLite library."""
    query = f"SELECT name, content FROM documents WHERE name IN ({', '.join('?' * len(names))})"
    address = f"file:{quote(os.fsencode(file), safe='')}?mode=rw"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=30)) as connection:
            return {name: json.loads(content) for name, content in connection.execute(query, list(names))}
    except (sqlite3.Error, ValueError) as error:
        raise RefusalError(
            phrase("The library in {} cannot be read ({})", file.parent, error), "Run `vfdesk check`"
        ) from None


def holds_library(server: Server) -> bool:
    """Whether the server's database is a library. Opening an empty one to find out would make it one."""
    import sqlalchemy as sa

    from vfdesk.library.postgresql import PostgresqlBackend

    backend = PostgresqlBackend(server, None)
    try:
        return sa.inspect(backend.engine).has_table("alembic_version")
    except sa.exc.DBAPIError as error:
        raise backend.refusal(error, writes=False) from error
    finally:
        backend.engine.dispose()
