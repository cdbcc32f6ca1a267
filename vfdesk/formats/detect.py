"""Reads a file of any supported kind. Readers are imported on need, since some are slow to load."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.gcipl import StatedGcipl
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.printout import Printout
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.scan import Rnfl, Scan
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.files import FileKind, kind_of

if TYPE_CHECKING:
    from vfdesk.formats.table import Table

FileContent = Photograph | FieldTest | Scan | Rnfl | StatedGcipl | ScreeningTest | Acuity | Printout
Found = Reading[FileContent] | Rejected


def read_file(path: Path, *, min_side_px: int | None = None) -> list[Found]:
    """The file's examinations in order. Raises `RefusalError` only if the file as a whole is unreadable."""
    match kind_of(path):
        case FileKind.PICTURE:
            from vfdesk.formats.photo import read_photograph

            return [read_photograph(path, min_side_px=min_side_px)]
        case FileKind.DICOM:
            return list(_read_dicom(path, min_side_px))
        case FileKind.PDF:
            from vfdesk.formats.pdf.printout import read_printout

            return [read_printout(path)]
        case FileKind.XML:
            return list(_read_xml(path))
        case FileKind.WORKBOOK:
            from vfdesk.formats.table import read_table

            return list(_read_rows(read_table(path, expect=_table_columns())))
        case FileKind.VOL | FileKind.E2E | FileKind.FDA | FileKind.THICKNESS_MAP:
            return list(_read_scans(path))
        case FileKind.OTHER:
            return list(_read_text(path))


def _read_scans(path: Path) -> Sequence[Found]:
    from vfdesk.formats.scan import read_each_scan

    return read_each_scan(path)


def _read_dicom(path: Path, min_side_px: int | None) -> Sequence[Found]:
    from vfdesk.formats.dicom import is_document, open_dicom
    from vfdesk.formats.dicom_perimetry import is_perimetry, read_dicom_perimetry
    from vfdesk.formats.dicom_photo import read_dicom_photograph
    from vfdesk.formats.oct.dicom_tomography import is_tomography

    dataset = open_dicom(path)
    if is_document(dataset):
        from vfdesk.formats.pdf.printout import read_dicom_printout

        printout, summary = read_dicom_printout(dataset)
        return [printout, summary] if summary else [printout]
    if is_perimetry(dataset):
        return [read_dicom_perimetry(dataset)]
    return _read_scans(path) if is_tomography(dataset) else [read_dicom_photograph(dataset, min_side_px)]


def _read_xml(path: Path) -> Sequence[Found]:
    from vfdesk.formats.oct.heyex_xml import is_heyex
    from vfdesk.formats.xml_tree import read_xml
    from vfdesk.formats.zeiss_summary import read_zeiss_summary
    from vfdesk.formats.zeiss_thresholds import read_zeiss_thresholds

    root = read_xml(path)
    if is_heyex(root):
        return _read_scans(path)
    if root.tag == "dicom":
        from vfdesk.formats.dicom_xml import read_tag_dump

        return [read_tag_dump(root)]
    return [read_zeiss_summary(root)] if root.tag == "CZM-XML" else read_zeiss_thresholds(root)


def _read_text(path: Path) -> Sequence[Found]:
    from vfdesk.formats.eyesuite import eyesuite_delimiter, read_eyesuite
    from vfdesk.formats.sheets import read_text
    from vfdesk.formats.table import table_from_text

    text = read_text(path)
    if delimiter := eyesuite_delimiter(text):
        return read_eyesuite(text, delimiter)
    return _read_rows(table_from_text(path, text, _table_columns()))


def _table_columns() -> tuple[str, ...]:
    from vfdesk.formats.acuity_table import ACUITY_COLUMNS
    from vfdesk.formats.field_table import FIELD_COLUMNS
    from vfdesk.formats.gcipl_table import GCIPL_MEAN
    from vfdesk.formats.rnfl_table import RNFL_COLUMNS

    return (*FIELD_COLUMNS, *RNFL_COLUMNS, GCIPL_MEAN, *ACUITY_COLUMNS)


def _read_rows(table: "Table") -> Sequence[Found]:
    from vfdesk.formats.acuity_table import read_acuity_rows
    from vfdesk.formats.field_table import read_field_tests
    from vfdesk.formats.gcipl_table import read_gcipl_rows
    from vfdesk.formats.rnfl_table import holds_rnfl, read_rnfl_rows
    from vfdesk.formats.screening_table import holds_screening, read_screening_tests

    if holds_screening(table):
        return list(read_screening_tests(table))
    if "p1" not in table.columns and (gcipl := read_gcipl_rows(table)):
        return [*read_rnfl_rows(table), *gcipl]
    if "p1" not in table.columns and not holds_rnfl(table) and (acuities := read_acuity_rows(table)):
        return acuities
    if "p1" in table.columns or not holds_rnfl(table):
        return read_field_tests(table)
    if not (found := read_rnfl_rows(table)):
        raise RefusalError("The table's RNFL columns are empty", "Fill in the four quadrants, in µm")
    return found
