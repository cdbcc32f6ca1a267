"""The command that exports a patient's examinations, and the options of de-identification."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.console.output import JsonOption, LibraryOption, Output
from vfdesk.console.visit_options import PatientOption
from vfdesk.exams.reading import Rejected

if TYPE_CHECKING:
    from vfdesk.library.library import Library
    from vfdesk.library.records import Chart

DeidentifyOption = Annotated[
    bool, typer.Option("--deidentify", help="A code for the patient, moved dates, no free text, no images.")
]
WithImagesOption = Annotated[
    bool, typer.Option("--with-images", help="Keep the images too: you have seen that they bear no writing.")
]


def privacy_option(deidentify: bool, with_images: bool) -> Privacy:
    if with_images and not deidentify:
        raise typer.BadParameter("it goes with --deidentify", param_hint="--with-images")
    return Privacy.of(deidentify, with_images)


def code_json(library: "Library", chart: "Chart", privacy: Privacy) -> dict[str, str]:
    """The patient's code as a JSON member, if the export is de-identified."""
    from vfdesk.clinic.deidentifying.charts import disguise_of

    return {"code": disguise_of(library, chart).code} if privacy.hides_identity else {}


def export(
    patient: PatientOption,
    out: Annotated[Path, typer.Option(help="A .csv or .xlsx table; with --dicom or --research, a folder.")],
    dicom: Annotated[bool, typer.Option("--dicom", help="Write a DICOM file for each test.")] = False,
    research: Annotated[
        bool, typer.Option("--research", help="Write a de-identified folder of all their examinations.")
    ] = False,
    deidentify: DeidentifyOption = False,
    with_images: WithImagesOption = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export a patient's measured fields, or a folder for research. Estimates are never included."""
    from vfdesk.library.library import Library

    if dicom and research:
        raise typer.BadParameter("give --dicom or --research, not both")
    if with_images and not research:
        raise typer.BadParameter("it goes with --research", param_hint="--with-images")
    privacy = Privacy.of(deidentify or research, with_images)
    with Library(library) as opened, Output(as_json) as output, output.refusing(patient):
        chart = opened.chart(opened.patients.with_id(patient).key)
        outcomes = _written(opened, chart, out, dicom, research, privacy)
        code = code_json(opened, chart, privacy)
        for outcome in outcomes:
            if isinstance(outcome, Rejected):
                output.refusal(patient, outcome.message)
            else:
                output.case({"id": patient, "file": str(outcome)} | code, str(outcome))


def _written(
    library: "Library", chart: "Chart", out: Path, dicom: bool, research: bool, privacy: Privacy
) -> list[Path | Rejected]:
    from vfdesk.reports.measured_export import export_dicom, export_table

    if research:
        from vfdesk.reports.research_folder import export_research_folder

        folder, missing = export_research_folder(library, chart, out, privacy.shows_images)
        return [folder, *(Rejected("", "", message) for message in missing)]
    if dicom:
        return export_dicom(library, chart, out, privacy)
    export_table(library, chart, out, privacy)
    return [out]
