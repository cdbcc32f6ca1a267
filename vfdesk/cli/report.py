"""The commands for a patient's report: report, signed and letterhead."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.cli.export import DeidentifyOption, WithImagesOption, code_json, privacy_option
from vfdesk.console.output import (
    Device,
    DeviceOption,
    JsonOption,
    LibraryOption,
    ModelOption,
    Output,
    as_usage_error,
)
from vfdesk.console.visit_options import DateOption, PatientOption, YearsOption, visit_asked, visit_option
from vfdesk.exams.identity import Eye
from vfdesk.grading.cli.round_results import report_round
from vfdesk.paper.sizes import Paper

if TYPE_CHECKING:
    from vfdesk.library.signed_reports import SignedReport
    from vfdesk.reports.choices import ReportChoices

_GRADE_HELP = "Your grade of {}: Clear, Mild, Moderate, Advanced, Severe, or none."


def report(
    out: Annotated[Path, typer.Option(help="A .pdf, or a .csv or .xlsx for the values.")],
    patient: PatientOption = "",
    round_name: Annotated[
        str, typer.Option("--round", help="In place of a patient: an unmasked round.", show_default=False)
    ] = "",
    date: DateOption = "",
    years: YearsOption = None,
    section: Annotated[
        list[str] | None, typer.Option(help="Only this section, such as fields. May be repeated.")
    ] = None,
    one_page: Annotated[bool, typer.Option("--one-page", help="Only the Overview.")] = False,
    paper: Annotated[Paper | None, typer.Option(case_sensitive=False, help="A4 unless given.")] = None,
    letterhead: Annotated[bool | None, typer.Option(help="The library's, on the first page.")] = None,
    grade_od: Annotated[str | None, typer.Option(help=_GRADE_HELP.format("OD"))] = None,
    grade_os: Annotated[str | None, typer.Option(help=_GRADE_HELP.format("OS"))] = None,
    comment: Annotated[str | None, typer.Option(help="Plain text, for the summary.")] = None,
    sign: Annotated[
        str | None, typer.Option(help="Sign under this name, and keep it in the library.")
    ] = None,
    corrects: Annotated[
        int | None, typer.Option(help="Replace the signed report of this number. Its choices are kept.")
    ] = None,
    reason: Annotated[str, typer.Option(help="Why it is corrected.", show_default=False)] = "",
    deidentify: DeidentifyOption = False,
    with_images: WithImagesOption = False,
    model: ModelOption = None,
    device: DeviceOption = Device.AUTO,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a patient's report, of each eye's latest visit unless a date is given; or a round's."""
    if bool(patient) == bool(round_name):
        raise typer.BadParameter("give either --patient or --round")
    if one_page and section:
        raise typer.BadParameter("give either --one-page or --section")
    section = ["overview"] if one_page else section
    if round_name:
        of_patients = (years, section, grade_od, grade_os, comment, corrects, model, letterhead)
        if date or with_images or (reason and sign is None) or any(each is not None for each in of_patients):
            raise typer.BadParameter(
                "a round's report takes only --paper, --deidentify, --sign and its --reason"
            )
        what = (round_name, out, paper or Paper.A4, not deidentify)
        report_round(*what, signer=sign, reason=reason, library=library, as_json=as_json)
        return
    from vfdesk.clinic.loaded_models import LoadedModels
    from vfdesk.estimates.clinic.photographs import LibraryEstimator
    from vfdesk.estimates.reports.reported_eyes import reported_eyes
    from vfdesk.library.library import Library
    from vfdesk.paper.scope import report_scope
    from vfdesk.plots.glyphs import missing_font_notes, watching_for_missing
    from vfdesk.reports import signing
    from vfdesk.reports.choices import ReportChoices
    from vfdesk.reports.patient_report import ReportDraft, write_report

    asked, privacy = visit_option(date, years), privacy_option(deidentify, with_images)
    given = _given(section, paper, letterhead, comment)
    grades = {eye: text for eye, text in zip(Eye, (grade_od, grade_os), strict=True) if text is not None}
    if (given or grades or sign is not None) and out.suffix.lower() != ".pdf":
        raise typer.BadParameter("sections, grades, comments and signatures need a .pdf", param_hint="--out")
    if deidentify and (comment or letterhead or sign is not None):
        raise typer.BadParameter("a de-identified report has no comment, letterhead or signature")
    if (corrects is not None and sign is None) or (reason and corrects is None):
        raise typer.BadParameter("a correction takes --corrects, --reason and --sign together")
    with Library(library) as opened, Output(as_json) as output, output.refusing(patient):
        record: dict[str, Any] = {"id": patient, "file": str(out)}
        chart = opened.chart(opened.patients.with_id(patient).key)
        earlier = None if corrects is None else opened.signed_reports.numbered(chart.patient.key, corrects)
        choices, when = signing.starting_point(chart, earlier) if earlier else (ReportChoices(), None)
        choices = _graded(replace(choices, **given), grades)
        when = visit_asked(chart, asked) if asked else when
        estimating = LibraryEstimator(opened, model, device)
        if model:
            estimating.loaded()  # a mistyped name is an error, not a report without estimates
        scope = report_scope(LoadedModels(opened, device, estimating), chart, when, privacy=privacy)
        with watching_for_missing() as spelt:
            if sign is None:
                write_report(out, scope, choices)
            else:
                signer = signing.SigningRequest(sign, earlier, reason)
                kept = signing.sign_to_file(out, ReportDraft.of(scope, choices.sections), choices, signer)
                record |= _signed_json(kept)
        if notes := missing_font_notes(spelt):
            record["notes"] = notes
            print(*notes, file=sys.stderr)
        for eye in reported_eyes(scope):
            if eye.visit.photograph and eye.refusal:
                print(f"{eye.visit.eye.value} has no estimate. {eye.refusal}", file=sys.stderr)
        output.case(record | code_json(opened, chart, privacy), str(out))


def _given(
    sections: list[str] | None, paper: Paper | None, letterhead: bool | None, comment: str | None
) -> dict[str, Any]:
    from vfdesk.reports.choices import printable_text
    from vfdesk.reports.patient_report import section_named

    with as_usage_error("--section"):
        names = tuple(section_named(name) for listed in sections or () for name in listed.split(","))
    words = comment and printable_text(comment)
    given = {"sections": names or None, "paper": paper, "letterhead": letterhead, "comment": words}
    return {name: value for name, value in given.items() if value is not None}


def _graded(choices: "ReportChoices", typed: dict[Eye, str]) -> "ReportChoices":
    grades = {**choices.grades, **{eye: text.strip().capitalize() for eye, text in typed.items()}}
    return replace(choices, grades={eye: grade for eye, grade in grades.items() if grade not in ("", "None")})


def signed(
    patient: PatientOption,
    number: Annotated[int | None, typer.Option(help="With --out: the report to write.")] = None,
    version: Annotated[int | None, typer.Option(help="With --out: an earlier version of it.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write the signed PDF here, unchanged.")] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a patient's signed reports, or write one of them to a file."""
    from vfdesk.library.library import Library

    if (out is None) != (number is None) or (version is not None and number is None):
        raise typer.BadParameter("give --number and --out together")
    with Library(library) as opened, Output(as_json) as output, output.refusing(patient):
        key = opened.patients.with_id(patient).key
        if out and number is not None:
            from vfdesk.reports.signing import save_signed

            found = opened.signed_reports.numbered(key, number, version)
            save_signed(opened, found, out)
            output.case({"id": patient, "file": str(out)} | _signed_json(found), str(out))
            return
        for each in (reports := opened.signed_reports.of(key)):
            signature = each.signature
            parts = (signature.edition, signature.time, signature.signer, "replaced" * each.replaced)
            output.case({"id": patient} | _signed_json(each), "  ".join(parts).rstrip())
        if not reports:
            print("There is no signed report. Sign one with `vfdesk report --sign NAME`.", file=sys.stderr)


def _signed_json(report: "SignedReport") -> dict[str, Any]:
    signature = report.signature
    return {
        "number": signature.number,
        "version": signature.version,
        "signer": signature.signer,
        "signed_at": signature.signed_at.isoformat(timespec="seconds"),
        "reason": signature.reason,
        "replaced": report.replaced,
        "sha256": report.checksum,
    }


def letterhead(
    line: Annotated[
        list[str] | None, typer.Option(help="A line of it, the clinic's name first. May be repeated.")
    ] = None,
    logo: Annotated[Path | None, typer.Option(help="A PNG, JPEG, BMP or TIFF picture.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the text and the logo first.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show or set the letterhead of the library's reports."""
    from vfdesk.clinic.letterhead import Letterhead, read_logo, store_letterhead, stored_letterhead
    from vfdesk.library.documents import ShownSetting
    from vfdesk.library.library import Library
    from vfdesk.reports.choices import printable_text

    with Library(library) as opened, Output(as_json) as output:
        before = ShownSetting(stored_letterhead(opened))
        head = Letterhead() if clear else before.value
        if line or logo or clear:
            text = printable_text("\n".join(line)) if line else head.text
            head = Letterhead(text, read_logo(logo) if logo else head.logo_png)
            store_letterhead(opened, head, before)
        shown = "\n".join(filter(None, (head.text, "With a logo." if head.logo_png else "")))
        output.case({"text": head.text, "logo": bool(head.logo_png)}, shown or "There is no letterhead.")
