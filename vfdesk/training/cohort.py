"""Cohort tables: one example a row, split by patient."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.field_table import read_field, read_field_table
from vfdesk.formats.history_table import read_history
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.table import Row, read_table
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.imaging.views import Fundus
from vfdesk.inference.anatomy import PHOTO_SIDE_PX, Anatomy
from vfdesk.inference.bundle import file_checksum
from vfdesk.inference.fingerprints import Fingerprints
from vfdesk.perimetry.field import Field

FOLDS = 5
_BOX_COLUMNS = ("disc_left", "disc_top", "disc_side")


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    case_id: str
    place: str
    patient: str
    eye: Eye
    image: Path
    image_checksum: str
    history: History
    field: Field | None = None
    years_ahead: float = 0.0
    when: VisitTime | None = None
    fold: str | None = None
    camera: str = ""
    box_px: tuple[float, ...] | None = None  # left, top and side in the full-size photograph
    outline: Path | None = None

    def photograph(self) -> Photograph:
        return read_photograph(self.image, min_side_px=PHOTO_SIDE_PX).content

    def box(self, photo: Photograph) -> DiscBox | None:
        if self.box_px is None:
            return None
        left, top, side = (length / photo.full_width_px for length in self.box_px)
        return DiscBox(left + side / 2, top + side / 2, side)

    def locate(self, anatomy: Anatomy) -> Fundus:
        photo = self.photograph()
        return anatomy.locate(photo, self.eye, self.box(photo))

    def complete_field(self) -> Field:
        if self.field is None or np.isnan(self.field.db[~self.field.grid.blind_spot]).any():
            raise RefusalError("It has no complete field", "Give the pattern and a value for every point")
        return self.field

    def marks(self) -> list[str]:
        """What gives a patient away even after renaming: the ID, the image's bytes, a measured field."""
        marks = [f"patient {self.patient}", f"image {self.image_checksum}"]
        # Blind or flat fields are alike in different people.
        if self.field is not None and np.nanstd(self.field.db) > 1 and np.sum(self.field.db > 0) > 15:
            values = np.nan_to_num(self.field.db[~self.field.grid.blind_spot]).round().astype(int)
            marks.append(f"field {hashlib.sha256(str(values.tolist()).encode()).hexdigest()}")
        return marks

    def rejected(self, error: RefusalError) -> Rejected:
        return Rejected(self.case_id, self.place, f"{self.place[0].upper()}{self.place[1:]}: {error}")


@dataclass(frozen=True, slots=True)
class Cohort:
    examples: Sequence[Example]
    rejected: Sequence[Rejected] = ()
    other_tests: Sequence[Reading[FieldTest]] = ()  # of the same eyes: they steady the training targets


def read_cohort(path: Path, fields: Path | None = None) -> Cohort:
    table = read_table(path, expect=("patient", "eye", "image"))
    table.require("patient", "eye", "image")
    examples, rejected = [], []
    checksums: dict[Path, str] = {}
    for row in table:
        try:
            examples.append(_example(row, checksums))
        except RefusalError as error:
            rejected.append(row.rejected(error))
    check_split(examples)
    tests = read_field_table(fields) if fields else []
    rejected += [test for test in tests if isinstance(test, Rejected)]
    return Cohort(examples, rejected, [test for test in tests if isinstance(test, Reading)])


def _example(row: Row, checksums: dict[Path, str]) -> Example:
    patient, eye, image = row.text("patient"), row.eye("eye"), row.path("image")
    if patient is None or eye is None or image is None:
        raise row.refusal("the patient, the eye or the image is missing", "Fill in all three")
    if not image.is_file():
        raise row.refusal(f"there is no file {image.name}", "Give its path relative to the table", "image")
    if image not in checksums:
        checksums[image] = file_checksum(image)
    date, visit_years, years_ahead = row.date("date"), row.decimal("visit_years"), row.decimal("years") or 0.0
    if years_ahead < 0:
        raise row.refusal("the field is older than the photograph", "Give 0 or more years ahead", "years")
    box_px = tuple(value for column in _BOX_COLUMNS if (value := row.decimal(column)) is not None)
    if box_px and (len(box_px) < len(_BOX_COLUMNS) or box_px[2] <= 0):
        raise row.refusal("the disc box is incomplete", f"Give all of {', '.join(_BOX_COLUMNS)}, or none")
    return Example(
        case_id=row.text("id") or image.name,
        place=row.place,
        patient=patient.casefold(),
        eye=eye,
        image=image,
        image_checksum=checksums[image],
        history=read_history(row),
        field=read_field(row) if "p1" in row.table.columns else None,
        years_ahead=years_ahead,
        when=VisitTime(date=date) if date else None if visit_years is None else VisitTime(years=visit_years),
        fold=row.text("fold"),
        camera=row.text("camera") or "",
        box_px=box_px or None,
        outline=row.path("outline"),
    )


def check_split(examples: Sequence[Example]) -> None:
    """Visits of one patient are alike, so one on both sides of a split would flatter every figure."""
    by_patient: dict[str, Example] = {}
    by_image: dict[str, Example] = {}
    for example in examples:
        first = by_patient.setdefault(example.patient, example)
        if first.fold != example.fold:
            raise RefusalError(
                f"One patient is on both sides of a split: in fold {first.fold or 'none'} in {first.place}, "
                f"and in fold {example.fold or 'none'} in {example.place}",
                "Give all of a patient's rows one fold, or leave the fold column out",
            )
        first = by_image.setdefault(example.image_checksum, example)
        if (first.patient, first.eye) != (example.patient, example.eye):
            raise RefusalError(
                f"The same photograph is under two patients or eyes, in {first.place} and {example.place}",
                "Correct the patient or the eye, or remove one of the rows",
            )


def with_folds(examples: Sequence[Example]) -> list[Example]:
    """The table's folds, or else five by patient that are balanced by severity."""
    if unassigned := [example for example in examples if example.fold is None]:
        if len(unassigned) < len(examples):
            raise RefusalError(
                f"The fold is empty in {unassigned[0].place}", "Give every row a fold, or none"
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
