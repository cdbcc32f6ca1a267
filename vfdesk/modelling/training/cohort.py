"""Cohort tables: one example a row, split by patient."""

import dataclasses
import hashlib
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest, ReliabilityLimits
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.field_details import reliability
from vfdesk.formats.field_table import read_field, read_field_table
from vfdesk.formats.history_table import read_history
from vfdesk.formats.table import Row, Table, read_table
from vfdesk.modelling.fingerprints import Fingerprints, image_mark
from vfdesk.perimetry.field import Field
from vfdesk.phrases import phrase

FOLDS = 5
_POINT_COLUMN = re.compile(r"p\d+")


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Example(ABC):
    """One row of a cohort, with what splitting and a card need. Each family adds its own inputs."""

    case_id: str
    place: str
    patient: str
    eye: Eye
    history: History
    file_checksums: tuple[str, ...] = ()  # of its images
    field: Field | None = None
    years_ahead: float = 0.0
    when: VisitTime | None = None
    fold: str | None = None
    camera: str = ""
    simulated: bool = dataclasses.field(default=False, repr=False)

    @abstractmethod
    def input_key(self, kind: str) -> str:
        """A text that two examples share only if a model of that kind gives them the same answer."""

    @property
    def is_learned_from(self) -> bool:
        """Whether training uses the example. Some are only scored."""
        return True

    def complete_field(self) -> Field:
        if self.field is None or np.isnan(self.field.counted_db).any():
            raise RefusalError("It has no complete field", "Give the pattern and a value for every point")
        return self.field

    def marks(self) -> list[str]:
        """What gives a patient away even after renaming: the ID, the image's bytes, a measured field."""
        marks = [f"patient {self.patient}", *map(image_mark, self.file_checksums)]
        # Blind or flat fields are alike in different people.
        if self.field is not None and np.nanstd(self.field.db) > 1 and np.sum(self.field.db > 0) > 15:
            values = np.nan_to_num(self.field.counted_db).round().astype(int)
            marks.append(f"field {hashlib.sha256(str(values.tolist()).encode()).hexdigest()}")
        return marks

    def rejected(self, error: RefusalError) -> Rejected:
        return Rejected(self.case_id, self.place, f"{self.place[0].upper()}{self.place[1:]}: {error}")


Ex = TypeVar("Ex", bound=Example)
Read = TypeVar("Read")


@dataclass(frozen=True, slots=True)
class Cohort:
    examples: Sequence[Example]
    rejected: Sequence[Rejected] = ()
    other_tests: Sequence[
        Reading[FieldTest]
    ] = ()  # of the same eyes: they are averaged into the training targets
    unreliable_tests: int = 0  # left out for exceeding the limits
    limits: ReliabilityLimits = ReliabilityLimits.STANDARD

    @property
    def counts(self) -> dict[str, Any]:
        """What is added to an evaluation's figures."""
        if self.limits is not ReliabilityLimits.STANDARD:
            return {"unreliable_left_out": self.unreliable_tests, "reliability_limits": self.limits.value}
        return {"unreliable_left_out": self.unreliable_tests} if self.unreliable_tests else {}


def read_examples(
    path: Path,
    inputs: Sequence[str],
    example_of: Callable[[Row], Example],
    fields: Path | None,
    limits: ReliabilityLimits,
) -> Cohort:
    """`inputs` are the columns needed besides patient and eye."""
    table = read_table(path, expect=("patient", "eye", *inputs))
    table.require("patient", "eye", *inputs)
    rows, unreliable = reliable_rows(table, example_of, limits)
    tests = read_field_table(fields) if fields else []
    examples = [row for row in rows if isinstance(row, Example)]
    check_split(examples)
    rejected = [row for row in (*rows, *tests) if isinstance(row, Rejected)]
    others = [t for t in tests if isinstance(t, Reading) and not limits.exceeded_by(t.content.reliability)]
    return Cohort(examples, rejected, others, unreliable, limits)


def reliable_rows(
    table: Table, read: Callable[[Row], Read], limits: ReliabilityLimits = ReliabilityLimits.STANDARD
) -> tuple[list[Read | Rejected], int]:
    """Reads the rows with reliable tests, and counts the other tests. One test may fill several rows."""
    named = [name for name in table.columns if name in ("patient", "eye") or _POINT_COLUMN.fullmatch(name)]
    unreliable = set()

    def if_reliable(row: Row) -> Read | None:
        if not limits.exceeded_by(rates := reliability(row)):
            return read(row)
        unreliable.add((rates, *map(row.text, named)))
        return None

    return [each for each in table.read_each(if_reliable) if each is not None], len(unreliable)


def common_columns(row: Row) -> dict[str, Any]:
    """The arguments of `Example` that any cohort's row gives."""
    patient, eye = row.text("patient"), row.eye("eye")
    if patient is None or eye is None:
        raise row.refusal("the patient or the eye is missing", "Fill in both")
    date, visit_years, years_ahead = row.date("date"), row.decimal("visit_years"), row.decimal("years") or 0.0
    if years_ahead < 0:
        raise row.refusal("the field is older than the inputs", "Give 0 or more years ahead", "years")
    has_field = any(row.text(column) for column in row.table.columns if _POINT_COLUMN.fullmatch(column))
    by_years = None if visit_years is None else VisitTime(years=visit_years)
    return {
        "case_id": row.text("id") or row.place,
        "place": row.place,
        "patient": patient.casefold(),
        "eye": eye,
        "history": read_history(row),
        "field": read_field(row) if has_field else None,
        "years_ahead": years_ahead,
        "when": VisitTime(date=date) if date else by_years,
        "fold": row.text("fold"),
        "camera": row.text("camera") or "",
        "simulated": bool(row.yes_no("simulated")),
    }


def existing_file(row: Row, column: str) -> tuple[Path, str]:
    """The file that a cell names, and its checksum."""
    path = row.path(column)
    if path is None or not path.is_file():
        cause = f"there is no file {path.name}" if path else "no file is named"
        raise row.refusal(cause, "Give its path, relative to the table", column)
    return path.resolve(), file_checksum(path)


def check_split(examples: Sequence[Example]) -> None:
    """Refuses a patient or an image on both sides of a split, which would flatter every figure."""
    by_patient: dict[str, Example] = {}
    by_image: dict[str, Example] = {}
    for example in examples:
        first = by_patient.setdefault(example.patient, example)
        if first.fold != example.fold:
            raise RefusalError(
                phrase(
                    "One patient is on both sides of a split: in fold {} in {}, and in fold {} in {}",
                    first.fold or "none",
                    first.place,
                    example.fold or "none",
                    example.place,
                ),
                "Give all of a patient's rows one fold, or leave the fold column out",
            )
        for checksum in example.file_checksums:
            first = by_image.setdefault(checksum, example)
            if (first.patient, first.eye) != (example.patient, example.eye):
                raise RefusalError(
                    phrase(
                        "The same image is under two patients or eyes, in {} and {}",
                        first.place,
                        example.place,
                    ),
                    "Correct the patient or the eye, or remove one of the rows",
                )


def with_folds(examples: Sequence[Example]) -> list[Example]:
    """Keeps the table's folds, or else assigns five by patient, balanced by severity."""
    if unassigned := [example for example in examples if example.fold is None]:
        if len(unassigned) < len(examples):
            raise RefusalError(
                phrase("The fold is empty in {}", unassigned[0].place), "Give every row a fold, or none"
            )
        severities = defaultdict(list)
        for example in examples:
            severities[example.patient].append(example.field.mean_sensitivity_db if example.field else 0.0)
        ranked = sorted(severities, key=lambda patient: (np.mean(severities[patient]), patient))
        folds = {patient: str(rank % FOLDS + 1) for rank, patient in enumerate(ranked)}
        return [replace(example, fold=folds[example.patient]) for example in examples]
    if len({example.fold for example in examples}) < 2:
        raise RefusalError("All rows are in one fold", "Give two folds or more, or leave the fold column out")
    return list(examples)


def fingerprints_of(examples: Iterable[Example]) -> Fingerprints:
    return Fingerprints.of(mark for example in examples for mark in example.marks())


def patients_known(examples: Iterable[Example], fingerprints: Sequence[Fingerprints]) -> set[str]:
    return {example.patient for example in examples if any(f.knows(example.marks()) for f in fingerprints)}
