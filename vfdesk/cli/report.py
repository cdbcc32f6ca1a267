"""The commands that write a patient to files: report and export."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from vfdesk.cli.library_commands import DateOption, PatientOption, YearsOption, visit_option
from vfdesk.cli.output import Device, DeviceOption, JsonOption, LibraryOption, ModelOption, Output
from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected


def report(
    patient: PatientOption,
    out: Annotated[Path, typer.Option(help="A .pdf, or a .csv or .xlsx for the values.")],
    date: DateOption = "",
    years: YearsOption = None,
    model: ModelOption = None,
    device: DeviceOption = Device.AUTO,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a patient's report, of each eye's latest visit unless a date is given."""
    from vfdesk.clinic.estimating import Estimating
    from vfdesk.library.library import Library
    from vfdesk.reports.patient_report import write_report
    from vfdesk.reports.subject import gather

    asked = visit_option(date, years)
    with Library(library) as opened, Output(as_json) as output:
        try:
            chart = opened.chart(opened.patients.with_id(patient).key)
            when = next((visit for visit in chart.visits() if str(visit) == str(asked)), None)
            if asked and when is None:
                raise RefusalError(
                    f"This patient has no visit at {asked}", "See `vfdesk list` for their visits"
                )
            estimating = Estimating(opened, model, device)
            if model:
                estimating.estimator()  # a mistyped name is an error, not a report without estimates
            subject = gather(opened, estimating, chart, when)
            write_report(out, subject)
        except RefusalError as refusal:
            output.refusal(patient, refusal)
            return
        for eye in subject.eyes:
            if eye.visit.photograph and eye.refusal:
                print(f"{eye.visit.eye.value} has no estimate. {eye.refusal}", file=sys.stderr)
        output.case({"id": patient, "file": str(out)}, str(out))


def export(
    patient: PatientOption,
    out: Annotated[Path, typer.Option(help="A .csv or .xlsx table; with --dicom, a folder.")],
    dicom: Annotated[bool, typer.Option("--dicom", help="Write a DICOM file for each test.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export a patient's measured fields. Estimates are never included."""
    from vfdesk.library.library import Library
    from vfdesk.reports.measured_export import export_dicom, export_table

    with Library(library) as opened, Output(as_json) as output:
        outcomes: list[Path | Rejected] = [out]
        try:
            chart = opened.chart(opened.patients.with_id(patient).key)
            if dicom:
                outcomes = export_dicom(opened, chart, out)
            else:
                export_table(opened, chart, out)
        except RefusalError as refusal:
            outcomes = [Rejected(patient, "", str(refusal))]
        for outcome in outcomes:
            if isinstance(outcome, Rejected):
                output.refusal(patient, outcome.message)
            else:
                output.case({"id": patient, "file": str(outcome)}, str(outcome))
