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
        case Kind.PICTURE:
            from vfdesk.formats.photo import read_photograph

            return [read_photograph(path, min_side_px=min_side_px)]
        case Kind.DICOM:
            return [_read_dicom(path, min_side_px)]
        case Kind.XML:
            return list(_read_xml(path))
        case Kind.WORKBOOK:
            from vfdesk.formats.field_table import read_field_table

            return list(read_field_table(path))
        case Kind.OTHER:
            return list(_read_text(path))


def _read_dicom(path: Path, min_side_px: int | None) -> Found:
    from vfdesk.formats.dicom import open_dicom
    from vfdesk.formats.dicom_perimetry import is_perimetry, read_dicom_perimetry
    from vfdesk.formats.dicom_photo import read_dicom_photograph

    dataset = open_dicom(path)
    return (
        read_dicom_perimetry(dataset)
        if is_perimetry(dataset)
        else read_dicom_photograph(dataset, min_side_px)
    )


def _read_xml(path: Path) -> Sequence[Found]:
    from vfdesk.formats.xml_tree import read_xml
    from vfdesk.formats.zeiss_summary import read_zeiss_summary
    from vfdesk.formats.zeiss_thresholds import read_zeiss_thresholds

    root = read_xml(path)
    return [read_zeiss_summary(root)] if root.tag == "CZM-XML" else read_zeiss_thresholds(root)


def _read_text(path: Path) -> Sequence[Found]:
    from vfdesk.formats.eyesuite import eyesuite_delimiter, read_eyesuite
    from vfdesk.formats.field_table import FIELD_COLUMNS, read_field_tests
    from vfdesk.formats.sheets import read_text
    from vfdesk.formats.table import table_from_text

    text = read_text(path)
    if delimiter := eyesuite_delimiter(text):
        return read_eyesuite(text, delimiter)
    return read_field_tests(table_from_text(path, text, FIELD_COLUMNS))
