"""What an import has to say beside its records: what it left out, and what it could not tell."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from vfdesk.formats.patient_column import IdQuestion


@dataclass(frozen=True, slots=True)
class UnusedColumn:
    file: Path
    heading: str
    number: int  # from 1
    first_value: str
    beside_records: bool  # else its table was refused or left out whole, which is said elsewhere
    is_known: bool  # so there is no need to ask what it is

    @property
    def label(self) -> str:
        return " ".join(self.heading.split()) or f"column {self.number} (no heading)"


@dataclass(slots=True)
class Remarks:
    notes: list[tuple[Path, str]] = field(default_factory=list)
    unused: list[UnusedColumn] = field(default_factory=list)
    questions: list[tuple[Path, IdQuestion]] = field(default_factory=list)
    id_by_layout: dict[str, str] = field(default_factory=dict)  # the answers to those questions, so far

    def add(self, other: "Remarks") -> None:
        self.notes += other.notes
        self.unused += other.unused
        self.questions += other.questions
        self.id_by_layout |= other.id_by_layout

    def unused_by_file(self) -> dict[Path, list[str]]:
        """The labels of each file's unused columns. A run of numbered columns is shortened to its ends."""
        labels = defaultdict(list)
        for column in self.unused:
            if column.beside_records:
                labels[column.file].append(column.label)
        return {file: _shortened(list(dict.fromkeys(own))) for file, own in labels.items()}

    def by_file(self) -> dict[Path, dict[str, list[str]]]:
        """The remarks on each file, under the keys of the JSON output."""
        about = {file: {"unused_columns": labels} for file, labels in self.unused_by_file().items()}
        for file, note in dict.fromkeys(self.notes):
            about.setdefault(file, {}).setdefault("file_notes", []).append(note)
        return about

    def sentences(self) -> list[str]:
        unused = [
            (file, f"Columns not used: {', '.join(own)}.") for file, own in self.unused_by_file().items()
        ]
        return [f"{file.name}: {text}" for file, text in dict.fromkeys([*self.notes, *unused])]


def _shortened(labels: list[str]) -> list[str]:
    runs = (list(run) for _, run in groupby(labels, key=lambda label: re.sub(r"\d+$", "#", label)))
    return [label for run in runs for label in (run if len(run) < 4 else [f"{run[0]} to {run[-1]}"])]
