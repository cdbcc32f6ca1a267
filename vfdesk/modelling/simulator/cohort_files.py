"""Writes simulated patients into a new folder, with tables in which every row is marked as simulated."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.modelling.training.progress import Progress, Report
from vfdesk.perimetry.field import Field
from vfdesk.phrases import phrase

Record = dict[str, object]
Rows = Iterable[tuple[str, Record]]  # each with the name of its table


def write_patients(
    out: Path, subfolder: str, patients: int, rows_of: Callable[[int], Rows], report: Report
) -> dict[str, Path]:
    """Returns the tables by name. `rows_of` takes a patient's number, and writes their images too."""
    if out.is_file() or any(out.glob("*")):
        raise RefusalError(phrase("{} already holds files", out.name), "Choose a new or an empty folder")
    tables: dict[str, list[Record]] = defaultdict(list)
    try:
        (out / subfolder).mkdir(parents=True)
        for number in range(patients):
            for table, record in rows_of(number):
                tables[table].append({"simulated": "yes"} | record)
            report(Progress("Simulating", number + 1, patients))
        return {name: _write_table(out / f"{name}.csv", records) for name, records in tables.items()}
    except OSError as error:
        raise RefusalError(
            phrase("{} cannot be written ({})", out.name, error.strerror),
            "Choose a folder that you may write to",
        ) from error


def _write_table(path: Path, records: list[Record]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        fullest = max(records, key=len)
        writer = csv.DictWriter(file, list(fullest))
        writer.writeheader()
        writer.writerows(records)
    return path


def point_columns(field: Field) -> Record:
    values_db = np.where(field.not_seen, -1, field.db).astype(int).tolist()
    return {"pattern": field.grid.name} | {f"p{n}": db for n, db in enumerate(values_db, start=1)}
