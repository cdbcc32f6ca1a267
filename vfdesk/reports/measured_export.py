"""Exports a patient's measured fields for other programs. No estimate is ever exported here."""

import re
from dataclasses import replace
from pathlib import Path

from vfdesk.clinic.deidentifying.charts import deidentified, disguise_of
from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Patient
from vfdesk.paper.file_dates import saving_export
from vfdesk.paper.saving import adding_to, unused_path
from vfdesk.reports.field_table import write_field_table


def file_stem(patient: Patient) -> str:
    """Returns the patient's ID, made safe as a file name on any system."""
    return re.sub(r"[^\w-]+", "_", patient.identity.patient_id)[:60]


def exported_chart(library: Library, chart: Chart, privacy: Privacy) -> Chart:
    """De-identifies the chart if `privacy` asks for that.

    Ages are rounded too: an age to the day would give the birth date to anyone who learns the date of one
    visit.
    """
    if not privacy.hides_identity:
        return chart
    chart = deidentified(library, chart, disguise_of(library, chart))

    def rounded(age_years: float | None) -> float | None:
        return age_years and round(age_years, 1)

    return replace(
        chart,
        fields=tuple(
            replace(each, test=replace(each.test, age_years=rounded(each.test.age_years)))
            for each in chart.fields
        ),
        screenings=tuple(
            replace(each, test=replace(each.test, age_years=rounded(each.test.age_years)))
            for each in chart.screenings
        ),
        histories={at: replace(h, age_years=rounded(h.age_years)) for at, h in chart.histories.items()},
    )


def export_table(library: Library, chart: Chart, path: Path, privacy: Privacy = Privacy.IDENTIFIED) -> None:
    chart = exported_chart(library, chart, privacy)
    readings = field_readings(chart)
    detail = f"{len(readings)} measured fields to {path.resolve()}{privacy.audit_remark(chart.patient)}"
    with saving_export(
        path, privacy, lambda: library.audit.record_export(chart.patient.key, detail)
    ) as draft:
        write_field_table(draft, readings)


def export_dicom(
    library: Library, chart: Chart, folder: Path, privacy: Privacy = Privacy.IDENTIFIED
) -> list[Path | Rejected]:
    """Writes a file for each test. No file that is already there is replaced."""
    from vfdesk.reports.dicom_perimetry import write_dicom_perimetry

    chart = exported_chart(library, chart, privacy)
    readings = field_readings(chart)
    outcomes: list[Path | Rejected] = []

    def record() -> None:
        written = sum(isinstance(outcome, Path) for outcome in outcomes)
        detail = f"{written} measured fields as DICOM to {folder.resolve()}"
        library.audit.record_export(chart.patient.key, detail + privacy.audit_remark(chart.patient))

    with adding_to(folder, record) as drafts:
        for reading in readings:
            stem = f"{file_stem(chart.patient)}_{reading.place.replace(' ', '_')}"
            path = unused_path(folder, stem, ".dcm", taken=outcomes)
            try:
                write_dicom_perimetry(drafts / path.name, reading, privacy.hides_identity)
                outcomes.append(path)
            except RefusalError as refusal:
                patient_id = chart.patient.identity.patient_id
                outcomes.append(Rejected(patient_id, reading.place, f"{reading.place}: {refusal}"))
    return outcomes


def field_readings(chart: Chart) -> list[Reading[FieldTest]]:
    if not chart.fields:
        raise RefusalError("This patient has no measured field to export", "Import or type one first")
    identity, simulated = chart.patient.identity, chart.patient.simulated
    return [
        Reading(f.test, identity, f.eye, f.when, f"{f.eye.value} {f.when}", simulated) for f in chart.fields
    ]
