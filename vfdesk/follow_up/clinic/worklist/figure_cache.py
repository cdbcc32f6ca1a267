"""A figure for each patient, worked out once and again only after a change. It is kept beside the library."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from vfdesk import __version__
from vfdesk.atomic_files import write_whole
from vfdesk.clinic.progress import Progress
from vfdesk.errors import explained
from vfdesk.library.library import Library
from vfdesk.library.records import Chart

Figure = TypeVar("Figure")


@dataclass(frozen=True)
class FigureCache(Generic[Figure]):
    name: str
    stored: TypeAdapter[dict[str, Figure]]
    work_out: Callable[[Chart], Figure]
    failure: Callable[[str], Figure]  # stands for a patient whose figure could not be worked out
    reads_estimates: bool = False

    def of(self, library: Library, patient_keys: Iterable[int], progress: Progress) -> dict[int, Figure]:
        """Gives each patient's figure by their key. What is done before a cancel is cached too."""
        changes = library.audit.last_changes(self.reads_estimates)
        basis = f"{__version__} {changes.get(None)}"  # a changed setting or model empties the cache
        entries = {key: f"{key} {changes.get(key)}" for key in patient_keys}
        current = {*entries.values(), *(f"{key} {mark}" for key, mark in changes.items())}
        known = {entry: figure for entry, figure in self._read(library, basis).items() if entry in current}
        due, failed = [key for key, entry in entries.items() if entry not in known], {}
        try:
            for done, key in enumerate(due):
                progress(done, len(due))
                try:
                    known[entries[key]] = self.work_out(library.chart(key))
                except Exception as error:  # not cached, since the fault may pass
                    failed[key] = self.failure(explained(error))
        finally:
            if due:
                self._write(library, basis, known)
        return {key: failed[key] if key in failed else known[entry] for key, entry in entries.items()}

    def _read(self, library: Library, basis: str) -> Mapping[str, Figure]:
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            kept = json.loads((library.folder / f"library.worklist-{self.name}.json").read_bytes())
            if kept["basis"] == basis:
                return self.stored.validate_python(kept["standings"])
        return {}

    def _write(self, library: Library, basis: str, known: dict[str, Figure]) -> None:
        """Writes the cache owner-only, like the library beside it. Failing to write costs only time."""
        content = {"basis": basis, "standings": self.stored.dump_python(known, mode="json")}
        with suppress(OSError):
            write_whole(library.folder / f"library.worklist-{self.name}.json", [json.dumps(content).encode()])
