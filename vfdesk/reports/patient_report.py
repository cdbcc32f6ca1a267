"""The patient's report, as a PDF or as a table of its values."""

from collections.abc import Callable, Iterable
from pathlib import Path

from vfdesk.clinic.letterhead import stored_letterhead
from vfdesk.errors import RefusalError
from vfdesk.reports.analysis_pages import single_field_pages
from vfdesk.reports.fields_page import fields_pages
from vfdesk.reports.macula.pages import macula_pages
from vfdesk.reports.oct_pages import oct_pages
from vfdesk.reports.pages import Page, Stationery, start_qt, write_pdf
from vfdesk.reports.paper import Paper
from vfdesk.reports.policy_pages import policy_pages
from vfdesk.reports.progression_pages import progression_pages
from vfdesk.reports.screening_pages import screening_pages
from vfdesk.reports.subject import Subject
from vfdesk.reports.values_table import write_values

# The sections, by the names that users pick them by, in the order of the report.
# Each gives as many pages as it has something to say on.
PAGE_MAKERS: dict[str, Callable[[Subject], Iterable[Page]]] = {
    "Fields": fields_pages,
    "Policy": policy_pages,
    "Analysis": single_field_pages,
    "Progression": progression_pages,
    "OCT": oct_pages,
    "Macula": macula_pages,
    "Screening": screening_pages,
}


def write_report(path: Path, subject: Subject, paper: Paper = Paper.A4) -> None:
    """The extension picks the form."""
    if path.suffix.lower() == ".pdf":
        start_qt()
        pages = [page for make in PAGE_MAKERS.values() for page in make(subject)]
        write_pdf(path, subject.chart.patient, pages, Stationery(paper, stored_letterhead(subject.library)))
    elif path.suffix.lower() in (".csv", ".xlsx"):
        write_values(path, subject)
    else:
        raise RefusalError(f"{path.name} is not the name of a report", "End it with .pdf, .csv or .xlsx")
    subject.library.audit.record_export(subject.chart.patient.key, f"report to {path.resolve()}")
