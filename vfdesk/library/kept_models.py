"""The form in which a library keeps adopted models: one document lists them, and their files are originals.

Commands that are given files read this at start-up, so it imports no database library.
"""

import json
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from vfdesk.errors import RefusalError

DOCUMENT = "adopted models"
SUFFIX = ".vfm"  # of each original that is a model's file
ADOPTED, UNDONE = "adopted model", "undid adoption"  # in the audit trail


@dataclass(frozen=True, slots=True)
class KeptModel:
    name: str
    version: str
    kind: str
    duty: str
    serves: bool  # one that no longer does stays, because stored estimates name it
    adopted_by: str
    adopted_on: str
    files: dict[str, str]  # each file's name, and its original's


_LIST = TypeAdapter(list[KeptModel])


def kept_models(document: Any) -> list[KeptModel]:
    """The last adopted comes first."""
    try:
        return _LIST.validate_python(document["models"]) if document else []
    except (ValidationError, LookupError, TypeError):
        raise RefusalError(
            "The library's list of adopted models is damaged", "Restore a backup into a new library"
        ) from None


def as_document(models: list[KeptModel]) -> dict[str, Any]:
    return {"models": _LIST.dump_python(models)}


def originals_named(document: Any) -> set[str]:
    """They belong to no patient and no examination, and are needed all the same."""
    return {original for model in kept_models(document) for original in model.files.values()}


def peek(file: Path, names: Collection[str]) -> Mapping[str, Any]:
    """Those documents of an SQLite library, which is neither made nor upgraded for it."""
    query = f"SELECT name, content FROM documents WHERE name IN ({', '.join('?' * len(names))})"
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=30)) as connection:
            return {name: json.loads(content) for name, content in connection.execute(query, list(names))}
    except (sqlite3.Error, ValueError) as error:
        raise RefusalError(
            f"The library in {file.parent} cannot be read ({error})", "Run `vfdesk check`"
        ) from None
