"""The patient's report, as a PDF or as a table of its values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Self

from vfdesk.clinic.deidentifying.charts import AGES_NOTE, DATES_NOTE
from vfdesk.clinic.letterhead import Letterhead, stored_letterhead
from vfdesk.declarations import declarations
from vfdesk.errors import RefusalError
from vfdesk.estimates.reports.analysis_pages import single_field_pages
from vfdesk.estimates.reports.fields_pages import fields_pages
from vfdesk.estimates.reports.policy_pages import policy_pages
from vfdesk.follow_up.reports import overview_pages, progression_pages
from vfdesk.library.signed_reports import Signature, SignedReport
from vfdesk.paper.file_dates import saving_export
from vfdesk.paper.pages import Document, Heading, Page, Stationery, start_qt
from vfdesk.paper.saving import require_pdf_name
from vfdesk.paper.scope import ReportScope
from vfdesk.phrases import joined, phrase
from vfdesk.reports.choices import OVERVIEW, ReportChoices
from vfdesk.reports.summary_pages import ROUNDS, summary_pages
from vfdesk.reports.values_table import write_values

# The sections, by the names that users pick them by, in the order of the report.
# Each gives as many pages as it has something to say on.
PAGE_MAKERS: dict[str, Callable[[ReportScope], Iterable[Page]]] = {
    OVERVIEW: overview_pages,
    "Fields": fields_pages,
    "Policy": policy_pages,
    "Analysis": single_field_pages,
    "Progression": progression_pages,
    **{
        each.title: resolve_name(each.pages)
        for declared in declarations()
        for each in declared.report_sections
    },
}
SECTIONS = (*PAGE_MAKERS, ROUNDS)


@dataclass(frozen=True, slots=True)
class ReportDraft:
    """A report's pages, which are slow to make. A document of any of its sections is then quick."""

    scope: ReportScope
    sections: Mapping[str, Sequence[Page]]
    letterhead: Letterhead

    @classmethod
    def of(cls, scope: ReportScope, names: Sequence[str] | None = None) -> Self:
        start_qt()
        sections = {
            name: list(make(scope)) for name, make in PAGE_MAKERS.items() if names is None or name in names
        }
        return cls(scope, sections, stored_letterhead(scope.library))

    @property
    def filled_sections(self) -> list[str]:
        contents = {ROUNDS: self.scope.round_grades, **self.sections}
        return [name for name, content in contents.items() if content]

    def document(
        self, choices: ReportChoices, signature: Signature | None = None, corrects: SignedReport | None = None
    ) -> Document:
        scope, patient = self.scope, self.scope.chart.patient
        if not corrects:  # a correction must be possible after examinations were moved to their true patient
            scope.require_examinations()
        if scope.privacy.hides_identity:
            choices, signature, corrects = replace(choices, comment=""), None, None
        for eye in choices.grades.keys() - scope.chart.eyes:
            raise RefusalError(
                phrase("The patient has no examination of {}", eye.value), "Leave that eye ungraded"
            )
        chosen = {name: section for name, section in self.sections.items() if choices.includes(name)}
        pages = [*chosen.pop(OVERVIEW, ()), *summary_pages(scope, choices, signature, corrects)]
        pages += [page for section in chosen.values() for page in section]
        if not pages:
            raise RefusalError("The chosen sections hold nothing for this patient", "Choose another section")
        if scope.privacy.hides_identity:
            sex = phrase(" · {}", patient.identity.sex.name.lower()) if patient.identity.sex else ""
            ages = phrase(" · {}", AGES_NOTE) if scope.hides_ages else ""
            heading = Heading(
                patient.title, phrase("De-identified{} · {}{}", sex, DATES_NOTE, ages), patient.notice
            )
            plain = Stationery(choices.paper, footnote="de-identified")
            return Document(heading, pages, replace(plain, shows_images=scope.privacy.shows_images))
        stationery = Stationery(choices.paper, self.letterhead if choices.letterhead else Letterhead())
        if signature:
            signed = phrase("{} · signed on {} by {}", signature.edition, signature.time, signature.signer)
            stationery = replace(stationery, footnote=signed)
        return Document(patient, pages, stationery)


def section_named(name: str) -> str:
    for known in SECTIONS:
        if known.casefold() == name.strip().casefold():
            return known
    raise RefusalError(
        phrase("A report has no section named {}", name), phrase("Choose from {}", joined(", ", SECTIONS))
    )


def write_report(path: Path, scope: ReportScope, choices: ReportChoices | None = None) -> None:
    """Writes a PDF or a table of values, as the extension says."""
    choices = choices or ReportChoices()
    if path.suffix.lower() == ".pdf":
        save_document(path, scope, ReportDraft.of(scope, choices.sections).document(choices))
    elif path.suffix.lower() in (".csv", ".xlsx"):
        with _saving(path, scope) as draft:
            write_values(draft, scope)
    else:
        raise RefusalError(
            phrase("{} is not the name of a report", path.name), "End it with .pdf, .csv or .xlsx"
        )


def save_document(path: Path, scope: ReportScope, document: Document) -> None:
    require_pdf_name(path)
    with _saving(path, scope) as draft:
        draft.write_bytes(document.pdf())


def _saving(path: Path, scope: ReportScope) -> AbstractContextManager[Path]:
    return saving_export(path, scope.privacy, lambda: scope.record_export(f"report to {path.resolve()}"))
