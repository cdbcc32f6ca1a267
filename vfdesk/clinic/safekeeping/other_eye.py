"""What an examination becomes when it turns out to be of the other eye."""

from dataclasses import replace

import numpy as np

from vfdesk.clinic.oct.stored import scan_files
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.formats.eyesuite import eyesuite_delimiter
from vfdesk.formats.files import Kind, kind_of
from vfdesk.formats.scan import INFRARED, read_scan
from vfdesk.formats.sheets import read_text
from vfdesk.library.library import Library
from vfdesk.library.records import Examination, StoredField, StoredScan, StoredScreening
from vfdesk.perimetry.grids import Grid, Indices
from vfdesk.perimetry.screening import SCREENING_GRID

_TEST_AGAIN = "If the eye was wrong at the perimeter, remove the test; if it was mistyped, type it again"


def is_in_right_eye_form(library: Library, exam: Examination) -> bool:
    """Whether its points came from a table, which does not say where the device printed them."""
    if not isinstance(exam, StoredField | StoredScreening) or not exam.source.place.startswith("row"):
        return False
    if exam.source.original is None:
        return True
    path = library.originals.path(exam.source.original)
    return kind_of(path) is Kind.WORKBOOK or not eyesuite_delimiter(read_text(path))


def as_other_eye(library: Library, exam: Examination, only_label: bool) -> FieldTest | None:
    """The new content, or None where it stays as it is. `only_label` vouches for a table's values."""
    if is_in_right_eye_form(library, exam):
        if only_label:
            return None
        raise RefusalError(
            "It came from a table in right-eye form, which does not say where the points were printed",
            "Compare it with the printout, and confirm that only the table's eye was wrong (--only-label)",
        )
    if isinstance(exam, StoredField):
        return _as_printed(exam.test)
    if isinstance(exam, StoredScreening):
        raise _lopsided(SCREENING_GRID)
    if isinstance(exam, StoredScan) and _states_its_eye(library, exam):
        raise RefusalError(
            f"The OCT device recorded this scan as {exam.eye.label}, and laid out its A-scans for that eye",
            "Correct the eye on the device, then remove the scan and import a new export",
        )
    return None


def _as_printed(test: FieldTest) -> FieldTest:
    """Each value stays where the patient saw it, so in right-eye form it changes sides."""
    if test.field is None:
        raise RefusalError("This test has only indices, which were computed for the other eye", _TEST_AGAIN)
    order = _mirror_order(test.grid)
    field = replace(test.field, db=test.field.db[order], not_seen=test.field.not_seen[order])
    return replace(test, field=field, normal_db=None, device_figures=None)


def _mirror_order(grid: Grid) -> Indices:
    mirrored = grid.xy_deg * (-1, 1)
    order = grid.nearest(mirrored)
    if not np.array_equal(grid.xy_deg[order], mirrored):
        raise _lopsided(grid)
    return order


def _lopsided(grid: Grid) -> RefusalError:
    return RefusalError(
        f"The {grid.name} pattern differs between the eyes, so the points cannot stay where they were tested",
        _TEST_AGAIN,
    )


def _states_its_eye(library: Library, scan: StoredScan) -> bool:
    if INFRARED in scan.facts.companions or scan.source.original is None:
        return False
    readings = read_scan(*scan_files(library, scan))
    return any(reading.eye for reading in readings if reading.place == scan.source.place)
