"""Estimates for photographs that are given as files, without a library."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.formats.history_table import read_history
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.table import Row, read_table
from vfdesk.inference.bundle import file_checksum
from vfdesk.inference.estimator import PHOTO_SIDE_PX, Estimator, Examined

_RNFL_COLUMNS = tuple(f"rnfl_{part}" for part in ("mean", "superior", "nasal", "inferior", "temporal"))


@dataclass(frozen=True, slots=True)
class Case:
    case_id: str
    image: Path
    eye: Eye | None  # may be left to a DICOM file's tags
    history: History = field(default_factory=History)
    years_ahead: float = 0.0
    other_inputs: tuple[str, ...] = ()  # given, and taken by no model


def read_cases(path: Path) -> Iterator[Case | Rejected]:
    table = read_table(path, expect=("id", "image", "eye"))
    table.require("image")
    for row in table:
        try:
            yield _case(row)
        except RefusalError as error:
            rejected = row.rejected(error)
            yield replace(rejected, case_id=rejected.case_id or Path(row.text("image") or row.place).name)


def _case(row: Row) -> Case:
    image = row.path("image")
    if image is None:
        raise row.refusal("no image is named", "Give its path, relative to the table", "image")
    return Case(
        case_id=row.text("id") or image.name,
        image=image,
        eye=row.eye("eye"),
        history=read_history(row),
        years_ahead=row.decimal("years") or 0.0,
        other_inputs=tuple(column for column in _RNFL_COLUMNS if row.text(column)),
    )


def examine_case(estimator: Estimator, case: Case) -> Examined:
    reading = read_photograph(case.image, min_side_px=PHOTO_SIDE_PX)
    if case.eye and reading.eye and case.eye is not reading.eye:
        raise RefusalError(
            f"The file says that it shows {reading.eye.label}, not {case.eye.label}",
            "Check which eye is meant",
        )
    eye = case.eye or reading.eye
    if eye is None:
        raise RefusalError(
            "Nothing says which eye this is", "Give OD or OS, with --eye or in a column named eye"
        )
    return estimator.examine(reading.content, eye, file_checksum=file_checksum(case.image))


def estimate_case(examined: Examined, case: Case) -> FieldEstimate:
    estimate = examined.estimate(case.history, case.years_ahead)
    return replace(estimate, inputs_unused=estimate.inputs_unused + case.other_inputs)
