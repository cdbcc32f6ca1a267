"""Reads a file of any supported kind. Readers are imported on need, since some are slow to load."""

from collections.abc import Sequence
from pathlib import Path

from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.files import Kind, kind_of

Found = Reading[Photograph | FieldTest] | Rejected


def read_file(path: Path, *, min_side_px: int | None = None) -> list[Found]:
    """The file's examinations in order. Raises `RefusalError` only if the file as a whole is unreadable."""
    match kind_of(path):
        case Kind.PICTURE | Kind.DICOM:
            from vfdesk.formats.photo import read_photograph

            return [read_photograph(path, min_side_px=min_side_px)]
        case _:
            return list(_read_rows(path))


def _read_rows(path: Path) -> Sequence[Found]:
    from vfdesk.formats.field_table import read_field_table

    return read_field_table(path)
