"""The benchmark of importing: a large table of fields against one with a tenth of its rows."""

import csv
import datetime as dt
import io
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from vfdesk.console.timing import TimedPair

_VISITS = 3  # of each eye
_POINTS = 54


def benchmark_import(rows: int = 24_825, rounds: int = 2) -> TimedPair:
    """Measures processor time, which other programs disturb less. A first small import pays for start-up."""
    with tempfile.TemporaryDirectory() as folder:
        counts = (rows // 10, rows)
        warm_up, *tables = (_table(Path(folder, f"{count}.csv"), count) for count in (2, *counts))
        _imported(warm_up)
        runs = [[_imported(table) for table in tables] for _ in range(rounds)]
    small_s, large_s = (min(seconds for seconds, _ in same) for same in zip(*runs, strict=True))
    return TimedPair(
        f"importing {rows:,} fields into an empty library, beside ten times the time for {counts[0]:,}",
        large_s,
        10 * small_s,
        sum(stored for _, stored in runs[-1]) / sum(counts),
        "share of the rows that the library then holds",
        {"growth": large_s / small_s},
    )


def _imported(table: Path) -> tuple[float, int]:
    """Imports the table, and returns the seconds that it took and the number of examinations stored."""
    from vfdesk.clinic.importing.candidates import ImportAnswer
    from vfdesk.console.output import Output
    from vfdesk.importing.cli import import_and_print
    from vfdesk.library.library import Library

    with tempfile.TemporaryDirectory() as folder, Library(folder) as library:
        with redirect_stdout(io.StringIO()):
            start = time.process_time()  # without the few seconds for alerts, which would flatter the ratio
            import_and_print(library, Output(as_json=True), [table], ImportAnswer(), works_out=False)
            seconds = time.process_time() - start
        return seconds, len(library.examinations.filings())


def _table(path: Path, rows: int) -> Path:
    fields_db = np.random.default_rng(0).integers(15, 33, (rows, _POINTS))
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "eye", "age", "date", "pattern", *(f"p{i + 1}" for i in range(_POINTS))])
        for place, values_db in enumerate(fields_db.tolist()):
            patient, test = divmod(place, 2 * _VISITS)
            visit, eye = divmod(test, 2)
            date = dt.date(2015 + visit, 5, 20)
            writer.writerow([f"B{patient}", ("OD", "OS")[eye], 60 + visit, date, "24-2", *values_db])
    return path
