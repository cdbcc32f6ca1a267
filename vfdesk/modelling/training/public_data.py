"""Reads the tables of a public data set, and writes what is made from them."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from vfdesk.atomic_files import write_whole
from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

_REMEDY = "Give the folder that holds the data set's tables"


def read_public_table(path: Path, *columns: str) -> pd.DataFrame:
    """Refuses a table that is missing or empty, or that lacks one of those columns."""
    try:
        table = pd.read_csv(path)
    except (OSError, ValueError):
        raise RefusalError(phrase("There is no readable table {}", path.name), _REMEDY) from None
    if missing := [column for column in columns if column not in table]:
        raise RefusalError(phrase("The table {} has no column {}", path.name, missing[0]), _REMEDY)
    if table.empty:
        raise RefusalError(phrase("The table {} has no rows", path.name), _REMEDY)
    return table


def write_texts(folder: Path, texts: Mapping[str, str]) -> list[Path]:
    """Writes each text under its file name, in a folder that is made if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            write_whole(folder / name, [text.encode()], owner_only=False)
    except OSError as error:
        raise RefusalError(
            phrase("The folder {} cannot be written to ({})", folder.name, error.strerror),
            "Choose one that you may write to",
        ) from error
    return [folder / name for name in texts]
