"""Examples whose inputs come from OCT, and their cohort tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.exams.scan import RNFL_INPUTS, DatedRnfl, Scan
from vfdesk.formats.oct.ring_files import RingFiles, read_ring_files
from vfdesk.formats.rnfl_table import read_dated_rnfl
from vfdesk.formats.table import Row
from vfdesk.modelling.training.cohort import Cohort, Example, common_columns, existing_file, read_examples
from vfdesk.subjects.oct.card import POLICY
from vfdesk.subjects.photo.training.cohort import PhotoExample, photo_columns

_QUADRANT_COLUMNS = RNFL_INPUTS[1:]


def _rnfl_key(example: Example, dated: DatedRnfl) -> str:
    return (
        f"{list(map(float, dated.rnfl.values_um.values()))} {example.history.age_years} {example.eye.value}"
    )


def _field_key(example: Example) -> str:
    """A policy's stored answer holds its errors under degraded inputs, so it suits one field only."""
    return str(example.field and example.field.db.tolist())


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class RnflExample(Example):
    dated: DatedRnfl
    humphrey_md_db: float | None = None  # in place of a field

    def input_key(self, kind: str) -> str:
        return _rnfl_key(self, self.dated)


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class PolicyExample(PhotoExample):
    dated: DatedRnfl
    humphrey_md_db: float | None = None

    def input_key(self, kind: str) -> str:
        of_photograph = PhotoExample.input_key(self, kind)
        if kind != POLICY:
            return of_photograph
        return f"{of_photograph} {_rnfl_key(self, self.dated)} {_field_key(self)}"


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class RingExample(Example):
    files: RingFiles

    def input_key(self, kind: str) -> str:
        return f"{self.file_checksums} {self.eye.value} {_field_key(self)}"

    def scan(self) -> Scan:
        return self.files.read(self.eye).content


def read_rnfl_cohort(
    path: Path, fields: Path | None, limits: ReliabilityLimits = ReliabilityLimits.STANDARD
) -> Cohort:
    return read_examples(
        path,
        _QUADRANT_COLUMNS,
        lambda row: RnflExample(**common_columns(row) | _rnfl_columns(row)),
        fields,
        limits,
    )


def read_policy_cohort(
    path: Path, fields: Path | None, limits: ReliabilityLimits = ReliabilityLimits.STANDARD
) -> Cohort:
    inputs = ("image", *_QUADRANT_COLUMNS)
    return read_examples(
        path, inputs, lambda row: PolicyExample(**_rnfl_columns(row) | photo_columns(row)), fields, limits
    )


def read_ring_cohort(
    path: Path, fields: Path | None, limits: ReliabilityLimits = ReliabilityLimits.STANDARD
) -> Cohort:
    return read_examples(path, (), _ring_example, fields, limits)


def _rnfl_columns(row: Row) -> dict[str, Any]:
    if (dated := read_dated_rnfl(row)) is None:
        raise row.refusal("it has no RNFL values", "Give the four quadrants, or leave the row out")
    md_db = row.decimal("md")
    if md_db is not None and not -40 <= md_db <= 10:
        raise row.refusal(
            f"an MD of {md_db:g} dB is not possible", "Give the Humphrey's, negative with loss", "md"
        )
    return {"dated": dated, "humphrey_md_db": md_db}


def _ring_example(row: Row) -> RingExample:
    if (files := read_ring_files(row)) is None:
        raise row.refusal("no ring scan is named", "Give a file under scan, or two under infrared and bscan")
    columns = ("infrared", "bscan") if files.infrared else ("scan",)
    checksums = tuple(existing_file(row, column)[1] for column in columns)
    return RingExample(**common_columns(row), files=files, file_checksums=checksums)
