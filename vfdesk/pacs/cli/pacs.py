"""`vfdesk pacs`: test the connection, find, retrieve and send."""

import datetime as dt
import sys
from typing import Annotated

import typer

from vfdesk.clinic.importing.questions import Reply
from vfdesk.console.commands import Commands
from vfdesk.console.output import Device, DeviceOption, JsonOption, LibraryOption, Output, as_usage_error
from vfdesk.console.progress import progress_bar
from vfdesk.console.visit_options import (
    ConfirmOption,
    DateOption,
    PatientOption,
    RepliesOption,
    UnstatedEyeOption,
    YearsOption,
    answer_option,
    visit_asked,
    visit_option,
)
from vfdesk.errors import RefusalError
from vfdesk.importing.cli import import_and_print
from vfdesk.pacs.cli.setup import clinical_library, setup

pacs = Commands("Find, retrieve and send through the clinic's PACS.")
pacs.command()(setup)


@pacs.command("test")
def check(as_json: JsonOption = False) -> None:
    """See whether the PACS answers, and what it offers."""
    from vfdesk.pacs.clinic.finding import check_connection
    from vfdesk.pacs.clinic.settings import load_settings

    connection = check_connection(load_settings())
    Output(as_json).case({"ok": True, "services": connection.services}, connection.summary)


@pacs.command()
def find(
    patient: Annotated[str, typer.Option(help="The patient's whole ID.", show_default=False)] = "",
    name: Annotated[str, typer.Option(help="'Family, Given', or how they begin.", show_default=False)] = "",
    born: Annotated[str, typer.Option(help="The birth date, as YYYY-MM-DD.", show_default=False)] = "",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a patient's eye studies in the PACS."""
    from vfdesk.pacs.clinic.finding import find_studies
    from vfdesk.pacs.clinic.settings import load_settings

    clinical_library(library).close()
    studies = find_studies(load_settings(), patient, name, _date(born, "--born"))
    shown = [study for study in studies if study.may_be_of_eyes]
    for study in shown:
        identity = study.identity
        record = {
            "patient": identity.patient_id,
            "issuer": identity.issued_by or None,
            "name": identity.name,
            "born": identity.birth_date and identity.birth_date.isoformat(),
            "date": study.date and study.date.isoformat(),
            "modalities": study.modalities,
            "description": study.description,
            "study": study.uid,
        }
        issued = identity.issuers and f"issued by {identity.issued_by}"
        texts = (identity.patient_id, issued, identity.name, f"born {record['born'] or '?'}", record["date"])
        line = "  ".join(map(str, filter(None, (*texts, study.holds, study.description, study.uid))))
        Output(as_json).case(record, "".join(c if c.isprintable() else " " for c in line))
    if not shown:
        print(f"No eye study matches. Other studies that do: {len(studies)}.", file=sys.stderr)


@pacs.command()
def retrieve(
    patient: Annotated[str, typer.Option("--patient", help="The patient's ID in the PACS.")],
    study: Annotated[list[str] | None, typer.Option(help="Only this study's UID. May be repeated.")] = None,
    since: Annotated[str, typer.Option(help="Only studies from this date on.", show_default=False)] = "",
    into: Annotated[str, typer.Option(help="Their ID here, if it is another.", show_default=False)] = "",
    eye: UnstatedEyeOption = "",
    date: DateOption = "",
    confirm_identity: ConfirmOption = False,
    replies: RepliesOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import a patient's photographs, OCT and fields from the PACS."""
    from vfdesk.pacs.clinic import retrieving
    from vfdesk.pacs.clinic.finding import chosen_studies
    from vfdesk.pacs.clinic.settings import load_settings

    answer = answer_option(into or patient, eye, date, None, confirm_identity, replies)
    first, settings = _date(since, "--since"), load_settings()
    with clinical_library(library) as opened, Output(as_json) as output:
        studies = chosen_studies(
            settings, patient, study or (), first, one_person=Reply.IDENTITY in answer.replies
        )
        with progress_bar("Retrieving") as progress:
            retrieved = retrieving.retrieve(settings, studies, progress)
        with retrieved:
            import_and_print(opened, output, [retrieved.folder], answer)
        if retrieved.caution:
            output.refusal(patient, retrieved.caution)


@pacs.command()
def send(
    patient: PatientOption,
    date: DateOption = "",
    years: YearsOption = None,
    signed: Annotated[
        int | None, typer.Option(help="Send the signed report of this number, unchanged.")
    ] = None,
    confirm_identity: ConfirmOption = False,
    device: DeviceOption = Device.AUTO,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Send a patient's report to the PACS, as an encapsulated PDF. It cannot be taken back from here."""
    from vfdesk.clinic.loaded_models import LoadedModels
    from vfdesk.library.library import Library
    from vfdesk.pacs.clinic.settings import load_settings
    from vfdesk.pacs.clinic.storing import identity_doubt
    from vfdesk.pacs.reports.encapsulated_pdf import check_real
    from vfdesk.pacs.reports.sending import fresh_report, send_report, signed_report
    from vfdesk.paper.scope import report_scope

    asked, settings = visit_option(date, years), load_settings()
    if asked and signed is not None:
        raise typer.BadParameter("a signed report has its own visit", param_hint="--signed")
    with Library(library) as opened, Output(as_json) as output, output.refusing(patient):
        chart = opened.chart(opened.patients.with_id(patient).key)
        check_real(chart.patient)
        when = visit_asked(chart, asked) if asked else None
        if not confirm_identity and (doubt := identity_doubt(settings, chart.patient.identity)):
            raise RefusalError(doubt.removesuffix("."), "If you are sure, give --confirm-identity")
        if signed is None:
            document = fresh_report(report_scope(LoadedModels(opened, device), chart, when))
        else:
            document = signed_report(opened, chart.patient, signed)
        instance = send_report(opened, settings, document)
        output.case({"id": patient, "instance": instance}, f"Stored by {settings.pacs} as {instance}")


def _date(text: str, option: str) -> dt.date | None:
    from vfdesk.clinic.typed_dates import typed_date

    with as_usage_error(option):
        return typed_date(text)
