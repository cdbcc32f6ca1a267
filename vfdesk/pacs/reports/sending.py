"""Sending a patient's report to the PACS, with its entries in the audit trail."""

import datetime as dt

from vfdesk.errors import RefusalError
from vfdesk.library.library import Library
from vfdesk.library.records import Patient
from vfdesk.pacs.clinic.settings import Settings
from vfdesk.pacs.clinic.storing import store
from vfdesk.pacs.reports.encapsulated_pdf import PdfObject, encapsulate
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched
from vfdesk.reports.choices import ReportChoices
from vfdesk.reports.patient_report import ReportDraft
from vfdesk.reports.signing import check_same_patient


def fresh_report(subject: ReportScope) -> PdfObject:
    pdf = ReportDraft.of(subject).document(ReportChoices()).pdf()
    return PdfObject(subject.chart.patient, pdf, dt.datetime.now().astimezone())


def signed_report(library: Library, patient: Patient, number: int) -> PdfObject:
    """The standing version of a signed report, in the very bytes that were signed."""
    report = library.signed_reports.numbered(patient.key, number)
    signature = report.signature
    check_same_patient(report, patient.identity)
    return PdfObject(patient, library.signed_reports.pdf(report), signature.signed_at, signature.edition)


def send_report(
    library: Library, settings: Settings, document: PdfObject, progress: Progress = unwatched
) -> str:
    """Sends a report, and gives its instance UID.

    It is audited before it leaves: a PACS may keep what it never confirms.
    """
    dataset, patient = encapsulate(document), document.patient
    if library.chart(patient.key).patient != patient:  # the PACS was asked about the old details
        raise RefusalError("This patient has just been edited or removed", "Open them again, and then send")

    def record(fate: str) -> None:
        library.audit.record_export(
            document.patient.key, f"{document.label} {fate} ({dataset.SOPInstanceUID})"
        )

    store(settings, dataset, lambda: record(phrase("sent to the PACS {}", settings.pacs)), progress)
    record("confirmed by the PACS")
    return str(dataset.SOPInstanceUID)
