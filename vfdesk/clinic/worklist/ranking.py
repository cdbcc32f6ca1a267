"""Every patient's standing, worked out once and again only after a change."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from pydantic import FiniteFloat, TypeAdapter

from vfdesk import __version__
from vfdesk.clinic.estimating import Estimating
from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.clinic.worklist.standings import Order, Standing, Standings, most_urgent_first
from vfdesk.errors import explained
from vfdesk.library.durable import write_whole
from vfdesk.library.library import Library
from vfdesk.library.records import Patient

_STORED = TypeAdapter(dict[str, tuple[FiniteFloat | None, str, str]])


def all_standings(
    library: Library, estimating: Estimating, order: Order, progress: Progress = unwatched
) -> dict[int, Standing]:
    """By the patient's key. What is done before a cancel is remembered too."""
    file, changes = library.folder / f"library.worklist-{order}.json", library.audit.last_changes()
    basis = f"{__version__} {changes.get(None)}"  # an adoption renews the second, like any setting
    known, patients = _remembered(file, basis), library.patients.search()
    entries = {p.key: f"{p.key} {changes.get(p.key)}" for p in patients}
    known = {entry: known[entry] for entry in entries.values() if entry in known}
    due = [key for key, entry in entries.items() if entry not in known]
    standings, failed = Standings(library, estimating), {}
    try:
        for done, key in enumerate(due):
            progress(done, len(due))
            try:
                known[entries[key]] = standings.of(library.chart(key), order)
            except Exception as error:  # not remembered: it may pass
                failed[key] = Standing(None, "", explained(error))
    finally:
        if due:
            _remember(file, {"basis": basis, "standings": {k: astuple(v) for k, v in known.items()}})
    return {key: failed.get(key) or known[entry] for key, entry in entries.items()}


def ranked(patients: Sequence[Patient], standings: Mapping[int, Standing]) -> list[Patient]:
    """Those without a figure come last, in the order given."""
    unknown = Standing(None, "", "")
    return sorted(patients, key=lambda patient: most_urgent_first(standings.get(patient.key, unknown)))


def _remembered(file: Path, basis: str) -> dict[str, Standing]:
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        stored = json.loads(file.read_bytes())
        if stored["basis"] == basis:
            standings = _STORED.validate_python(stored["standings"])
            return {entry: Standing(*values) for entry, values in standings.items()}
    return {}


def _remember(file: Path, content: dict[str, Any]) -> None:
    """Owner-only, like the library beside it. Failing to write costs only time."""
    with suppress(OSError):
        write_whole(file, [json.dumps(content).encode()])
