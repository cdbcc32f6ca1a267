"""Signing a patient's report, and getting a signed one back."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from vfdesk.clinic.visits import visit_written
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity, VisitTime
from vfdesk.library.library import Library
from vfdesk.library.records import Chart
from vfdesk.library.signed_reports import SignedReport
from vfdesk.paper.pages import Document
from vfdesk.paper.saving import replacing, require_pdf_name
from vfdesk.phrases import joined, phrase
from vfdesk.plots.glyphs import code_point, missing_characters
from vfdesk.reports.choices import ReportChoices, printable_text
from vfdesk.reports.patient_report import ReportDraft

MAX_SIGNER_CHARACTERS, MAX_REASON_CHARACTERS = 100, 500


@dataclass(frozen=True, slots=True)
class SigningRequest:
    signer: str
    corrects: SignedReport | None = None
    reason: str = ""  # for the correction

    def tidied(self) -> Self:
        signer = joined(" ", printable_text(self.signer).split())
        return replace(self, signer=signer, reason=printable_text(self.reason))


def sign(
    draft: ReportDraft, choices: ReportChoices, signing: SigningRequest
) -> tuple[SignedReport, Document]:
    """Signs a report. Its PDF is in the library when this returns."""
    scope = draft.scope
    signing = signing.tidied()
    _check(draft, choices, signing)
    key, reports = scope.chart.patient.key, scope.library.signed_reports
    signature = reports.next_signature(key, signing.signer, signing.corrects, signing.reason)
    document = draft.document(choices, signature, signing.corrects)
    stored = choices.to_json() | {"visit": scope.when and str(scope.when)}
    stored["patient"] = _printed(scope.chart.patient.identity)
    return reports.keep(key, signature, document.pdf(), stored), document


def sign_to_file(
    path: Path, draft: ReportDraft, choices: ReportChoices, signing: SigningRequest
) -> SignedReport:
    """A place that cannot be written to is refused before anything is signed."""
    require_pdf_name(path)
    with replacing(path) as file:
        report, _ = sign(draft, choices, signing)
        save_signed(draft.scope.library, report, file, phrase("to {}", path.resolve()))
    return report


def starting_point(chart: Chart, report: SignedReport) -> tuple[ReportChoices, VisitTime | None]:
    """Returns what a correction starts from: the report's choices, and its visit if the chart has it."""
    choices = ReportChoices.from_json(report.choices)
    grades = {eye: grade for eye, grade in choices.grades.items() if eye in chart.eyes}
    when = visit_written(chart, report.choices["visit"])
    return replace(choices, grades=grades), when


def check_same_patient(report: SignedReport, identity: Identity) -> None:
    """Refuses a report whose pages name the patient otherwise than the library now does."""
    now = _printed(identity)
    if changed := [what for what, was in report.choices.get("patient", {}).items() if now.get(what) != was]:
        raise RefusalError(
            phrase("The patient's {} changed after this report was signed", " and ".join(changed)),
            "Sign a correction, which prints the present details, and send that",
        )


def _printed(identity: Identity) -> dict[str, str]:
    """Returns the details that a report prints. Empty ones are left out: adding one contradicts no page."""
    parts = {
        "ID": identity.patient_id,
        "name": identity.name,
        "birth date": identity.birth_date,
        "sex": identity.sex and identity.sex.value,
    }
    return {what: str(value) for what, value in parts.items() if value}


def save_signed(library: Library, report: SignedReport, path: Path, purpose: str = "") -> None:
    """Saves a signed report's PDF. The audit entry gives the purpose, or else the path."""
    require_pdf_name(path)
    pdf = library.signed_reports.pdf(report)
    detail = phrase(
        "signed {} {}", report.signature.edition.lower(), purpose or phrase("to {}", path.resolve())
    )
    with replacing(path, lambda: library.audit.record_export(report.patient_key, detail)) as draft:
        draft.write_bytes(pdf)


def _check(draft: ReportDraft, choices: ReportChoices, signing: SigningRequest) -> None:
    if draft.scope.privacy.hides_identity:
        raise RefusalError("A de-identified report cannot be signed", "Sign the one that names the patient")
    patient = draft.scope.chart.patient
    texts = {
        "patient's name or ID": patient.title + patient.details,
        "comment": choices.comment,
        "letterhead": draft.letterhead.text if choices.letterhead else "",
    }
    check_signing(signing, signing.corrects is not None, texts)


def check_signing(signing: SigningRequest, is_correction: bool, texts: dict[str, str]) -> None:
    """`texts` are what else the pages print of users' own words, each under what it is."""
    if not 0 < len(signing.signer) <= MAX_SIGNER_CHARACTERS:
        raise RefusalError(
            phrase("Signing needs the signer's name, in {} characters at most", MAX_SIGNER_CHARACTERS),
            "Give it",
        )
    if is_correction and not 0 < len(signing.reason) <= MAX_REASON_CHARACTERS:
        raise RefusalError(
            phrase("A correction needs its reason, in {} characters at most", MAX_REASON_CHARACTERS),
            "Say what was wrong",
        )
    for where, text in ({"signer's name": signing.signer, "reason": signing.reason} | texts).items():
        if missing := missing_characters(text):
            raise RefusalError(
                phrase(
                    "No font on this computer has {}, in the {}",
                    joined(", ", map(code_point, missing[:5])),
                    where,
                ),
                "Install a font for that script, such as Noto, and start vfdesk again; or spell it otherwise",
            )
