"""What an examination becomes when it turns out to be of the other eye."""

from vfdesk.clinic.oct.stored import scan_files
from vfdesk.errors import RefusalError
from vfdesk.formats.eyesuite import eyesuite_delimiter
from vfdesk.formats.files import FileKind, kind_of
from vfdesk.formats.scan import INFRARED, read_scan
from vfdesk.formats.sheets import read_text
from vfdesk.library.kinds.table import content_of, kind_of_exam
from vfdesk.library.library import Library
from vfdesk.library.records import Content, Examination, Filed, StoredScan
from vfdesk.phrases import phrase


def is_in_right_eye_form(library: Library, exam: Filed) -> bool:
    """Whether its points came from a table, which does not say where the device printed them."""
    if not kind_of_exam(exam).is_perimetry or not exam.source.place:  # typed in, or a file's only test
        return False
    if exam.source.original is None:  # nothing shows any more that it was a perimeter's own file
        return True
    path = library.originals.path(exam.source.original)
    kind = kind_of(path)
    return kind is FileKind.WORKBOOK or (kind is FileKind.OTHER and not eyesuite_delimiter(read_text(path)))


def as_other_eye(library: Library, exam: Examination, only_label: bool) -> Content:
    """Returns the content for the other eye. `only_label` says that a table's values were right."""
    content: Content = content_of(exam)
    if is_in_right_eye_form(library, exam):
        if only_label:
            return content
        raise RefusalError(
            "It came from a table in right-eye form, which does not say where the points were printed"
            if exam.source.original
            else "Its file is no longer in the library, and may have been a table in right-eye form",
            "Compare it with the printout, and confirm that only the table's eye was wrong (--only-label)",
        )
    if isinstance(exam, StoredScan) and _states_its_eye(library, exam):
        raise RefusalError(
            phrase(
                "The OCT device recorded this scan as {}, and laid out its A-scans for that eye",
                exam.eye.label,
            ),
            "Correct the eye on the device, then remove the scan and import a new export",
        )
    mirrored: Content = kind_of_exam(exam).for_other_eye(content)
    return mirrored


def _states_its_eye(library: Library, scan: StoredScan) -> bool:
    if INFRARED in scan.facts.companions or scan.source.original is None:
        return False
    readings = read_scan(*scan_files(library, scan))
    return any(reading.eye for reading in readings if reading.place == scan.source.place)
