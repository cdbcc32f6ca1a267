"""A patient's measured fields, for other programs. An estimate has no way in here."""

import re
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Patient
from vfdesk.reports.field_table import write_field_table


def file_stem(patient: Patient) -> str:
    """The ID, made safe for any file system."""
    return re.sub(r"[^\w-]+", "_", patient.identity.patient_id)[:60]


def export_table(library: Library, chart: Chart, path: Path) -> None:
    readings = _readings(chart)
    write_field_table(path, readings)
    library.audit.record_export(chart.patient.key, f"{len(readings)} measured fields to {path.resolve()}")


def export_dicom(library: Library, chart: Chart, folder: Path) -> list[Path | Rejected]:
    """A file for each test. No file that is already there is replaced."""
    from vfdesk.reports.dicom_perimetry import write_dicom_perimetry

    readings = _readings(chart)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise RefusalError(f"The folder cannot be made ({error.strerror})", "Choose another") from error
    outcomes: list[Path | Rejected] = []
    for reading in readings:
        path = _unused(folder, f"{file_stem(chart.patient)}_{reading.place.replace(' ', '_')}")
        try:
            write_dicom_perimetry(path, reading)
            outcomes.append(path)
        except RefusalError as refusal:
            outcomes.append(
                Rejected(chart.patient.identity.patient_id, reading.place, f"{reading.place}: {refusal}")
            )
    if written := sum(isinstance(outcome, Path) for outcome in outcomes):
        library.audit.record_export(
            chart.patient.key, f"{written} measured fields as DICOM to {folder.resolve()}"
        )
    return outcomes


def _readings(chart: Chart) -> list[Reading[FieldTest]]:
    if not chart.fields:
        raise RefusalError("This patient has no measured field to export", "Import or type one first")
    identity = chart.patient.identity
    return [Reading(f.test, identity, f.eye, f.when, f"{f.eye.value} {f.when}") for f in chart.fields]


def _unused(folder: Path, stem: str) -> Path:
    path, number = folder / f"{stem}.dcm", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}_{number}.dcm"
    return path
