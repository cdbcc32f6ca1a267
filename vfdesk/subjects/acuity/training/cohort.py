"""Examples of images with a measured acuity, and their cohort table."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.formats.acuity_table import ACUITY_COLUMNS, acuity_columns, read_acuity
from vfdesk.formats.table import Row, read_table
from vfdesk.modelling.training.cohort import Cohort, Example, check_split, common_columns
from vfdesk.phrases import phrase
from vfdesk.subjects.acuity.inference.images import ImageFile, read_image_files, require_image_columns
from vfdesk.subjects.acuity.results import INPUTS, PHOTO


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class AcuityExample(Example):
    files: Mapping[str, ImageFile]  # by input
    letters: float
    disease: str = ""

    def input_key(self, kind: str) -> str:
        return f"{list(self.files)} {self.file_checksums}"


def target_letters(acuity: Acuity | None) -> float:
    if acuity is None:
        raise RefusalError("It has no measured acuity", "Give one, or leave the row out")
    if acuity.letters is None:
        raise RefusalError(phrase("An acuity of {} has no number to learn", acuity.written), "Leave it out")
    return acuity.letters


def checksums_of(files: Mapping[str, ImageFile], eye: Eye) -> tuple[str, ...]:
    """The files' checksums, with the photograph's first, since a card counts its cameras by that one."""
    return tuple(files[name].checksum(eye) for name in sorted(files, key=lambda name: name != PHOTO))


def read_acuity_cohort(path: Path) -> Cohort:
    table = read_table(path, expect=("patient", "eye", *INPUTS, *ACUITY_COLUMNS))
    table.require("patient", "eye")
    require_image_columns(table)
    if not acuity_columns(table):
        raise RefusalError(
            "The table has no column of measured acuity",
            phrase("Name one {}", " or ".join(ACUITY_COLUMNS[1:])),
        )
    rows = table.read_each(_example)
    examples = [row for row in rows if isinstance(row, AcuityExample)]
    check_split(examples)
    return Cohort(examples, [row for row in rows if isinstance(row, Rejected)])


def _example(row: Row) -> AcuityExample:
    common, acuity, files = common_columns(row), read_acuity(row), read_image_files(row)
    try:
        letters, checksums = target_letters(acuity), checksums_of(files, common["eye"])
    except RefusalError as error:
        raise row.refusal(error.cause, error.remedy) from None
    common["field"] = None
    return AcuityExample(
        **common,
        files=files,
        file_checksums=checksums,
        letters=letters,
        disease=row.parsed("disease", str) or "",
    )
