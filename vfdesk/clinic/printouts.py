"""Opens a filed printout, and files the values that a person has confirmed beside its page."""

from dataclasses import replace

from vfdesk.clinic.importing.equal_tests import is_summary_of
from vfdesk.clinic.importing.people import with_id
from vfdesk.clinic.oct.stored import rnfl_fingerprint
from vfdesk.clinic.typed import add_once, checked_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.gcipl import StatedGcipl
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.identity_match import differences
from vfdesk.exams.printout import Printout, PrintoutOrigin
from vfdesk.exams.scan import Rnfl
from vfdesk.formats.pdf.printout import read_printout
from vfdesk.formats.perimeters import age_on, checked_test
from vfdesk.library.corrections import correct, filed_tests
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, NewExamination, StoredPrintout
from vfdesk.phrases import phrase


def load_printout(library: Library, stored: StoredPrintout) -> Printout:
    return read_printout(library.originals.path(stored.source.needed_original())).content


def confirmed_count(chart: Chart, stored: StoredPrintout) -> int:
    sources = (exam.source for exam in chart.examinations)
    return sum(each.original == stored.source.original and each.place.startswith("page") for each in sources)


def identity_doubt(chart: Chart, printed: Identity) -> str:
    """Why a page may be another patient's; empty if nothing says so."""
    own = chart.patient.identity
    if differences(own, printed) or printed.patient_id not in ("", own.patient_id, own.issued_id):
        return phrase("The page is of {}, and this chart of {}.", with_id(printed), with_id(own))
    return ""


def file_confirmed(
    library: Library,
    chart: Chart,
    stored: StoredPrintout,
    page: int,
    visit: tuple[Eye, VisitTime],
    values: FieldTest | Rnfl | StatedGcipl,
) -> VisitTime:
    """A field takes the place of its own summary, so that a trend does not count the test twice."""
    if stored.facts.origin is PrintoutOrigin.VFDESK:
        raise RefusalError("vfdesk's own report may show estimates", "Take values from a device's printout")
    eye, when = visit[0], checked_visit(chart, *visit)
    if isinstance(values, FieldTest):
        values = checked_test(replace(values, age_years=age_on(when.date, chart.patient.identity.birth_date)))
    fingerprint = rnfl_fingerprint(values) if isinstance(values, Rnfl) else values.fingerprint
    source = replace(stored.source, place=f"page {page}")
    new = NewExamination(chart.patient.key, eye, when, values, fingerprint, source)
    with library.as_one_change():
        if stored.key not in (each.key for each in library.chart(chart.patient.key).printouts):
            raise RefusalError("Someone has just moved or removed this printout", "Open the patient again")
        for old in filed_tests(library, chart.patient.key):
            if (old.eye, old.when) == (eye, when) and is_summary_of(old.content, values):
                correct(library, old, new, "now with its points")
                return when
        return add_once(library, new, "these very values")
