"""Sending a patient's report to the PACS, with its entries in the audit trail."""

import datetime as dt
from pathlib import Path

from vfdesk.clinic.pacs.places import temporary_folder
from vfdesk.clinic.pacs.settings import Settings
from vfdesk.clinic.pacs.storing import store
from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.library.library import Library
from vfdesk.reports.pacs.encapsulated_pdf import Document, encapsulate
from vfdesk.reports.patient_report import write_report
from vfdesk.reports.subject import Subject


def fresh_report(subject: Subject) -> Document:
    with temporary_folder() as folder:
        path = Path(folder, "report for the PACS.pdf")
        write_report(path, subject)
        return Document(subject.chart.patient, path.read_bytes(), dt.datetime.now().astimezone())


def send_report(
    library: Library, settings: Settings, document: Document, progress: Progress = unwatched
) -> str:
    """Gives its instance UID. It is audited before it leaves: a PACS may keep what it never confirms."""
    dataset = encapsulate(document)
    what = f"{'signed ' if document.signed else ''}report {dataset.SOPInstanceUID}"

    def record(text: str) -> None:
        library.audit.record_export(document.patient.key, text)

    store(settings, dataset, lambda: record(f"{what} sent to the PACS {settings.pacs}"), progress)
    record(f"{what} confirmed by the PACS")
    return str(dataset.SOPInstanceUID)
