"""Reads a PDF, plain or in DICOM: whose it is, and what its pages propose."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from pydicom import Dataset

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.identity_match import differences, merged
from vfdesk.exams.printout import Printout, PrintoutFacts, PrintoutOrigin, Proposal
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Pixels
from vfdesk.formats.dicom import eye_of, identity_of, open_dicom, refusing_damage, text_of, visit_of
from vfdesk.formats.files import FileKind, kind_of, of_type, read_bytes
from vfdesk.formats.pdf.cirrus import is_cirrus, propose_cirrus, scanned_eyes
from vfdesk.formats.pdf.heading import printed_identity, printed_visits
from vfdesk.formats.pdf.humphrey import is_humphrey, printed_eyes, propose_field
from vfdesk.formats.pdf.pages import MAX_PDF_MB, page_pixels, read_pages
from vfdesk.formats.pdf.spectralis import is_spectralis, named_eyes, propose_spectralis
from vfdesk.formats.pdf.words import PdfPage
from vfdesk.formats.zeiss_summary import read_private_summary
from vfdesk.phrases import phrase

_THUMBNAIL_PX = 640
_OWN_REPORT = "It is vfdesk's own report, which may show estimates, so no value is taken from it."
_OTHER_PERSON = "Its pages and its tags differ in name, birth date or sex. Check whose it is."
_SCANNED = "It has no text, so it is probably scanned. Type the values beside the page."
_UNKNOWN = "It is no report that vfdesk knows. Type any values beside the page."


class _Maker(NamedTuple):
    origin: PrintoutOrigin
    made: Callable[[PdfPage], bool]
    eyes: Callable[[PdfPage], Collection[Eye]]
    propose: Callable[[PdfPage, int], list[Proposal]]


_MAKERS = (
    _Maker(PrintoutOrigin.HUMPHREY, is_humphrey, printed_eyes, lambda *page: [propose_field(*page)]),
    _Maker(PrintoutOrigin.CIRRUS, is_cirrus, scanned_eyes, propose_cirrus),
    _Maker(PrintoutOrigin.SPECTRALIS, is_spectralis, named_eyes, propose_spectralis),
)


def first_page(path: Path) -> Pixels:
    """A small picture, by which the printout can be recognised."""
    pdf = _unwrapped(open_dicom(path)) if kind_of(path) is FileKind.DICOM else read_bytes(path, MAX_PDF_MB)
    return page_pixels(pdf, 1, _THUMBNAIL_PX)


def read_printout(path: Path) -> Reading[Printout]:
    if kind_of(path) is FileKind.DICOM:
        return read_dicom_printout(open_dicom(path))[0]
    return _read(read_bytes(path, MAX_PDF_MB))


def read_dicom_printout(dataset: Dataset) -> tuple[Reading[Printout], Reading[FieldTest] | None]:
    """The printout as its tags state it, and the summary of a Humphrey's test if they hold one."""
    with refusing_damage():
        identity, eye, when = identity_of(dataset), eye_of(dataset), visit_of(dataset)[0]
        is_own = text_of(dataset, "Manufacturer") == "vfdesk"
        is_of_both = "B" in (text_of(dataset, "Laterality"), text_of(dataset, "ImageLaterality"))
    printed = _read(_unwrapped(dataset), is_own)
    printout, summary = printed.content, None
    try:
        with refusing_damage():
            summary = read_private_summary(dataset)
    except RefusalError as refusal:
        printout = replace(
            printout, notes=(*printout.notes, phrase("Its tags give no test. {}.", refusal.cause))
        )
    if differences(identity, printed.identity):
        printout = replace(printout, notes=(_OTHER_PERSON, *printout.notes))
    is_of_both |= printout.facts.is_of_both_eyes
    printout = replace(printout, facts=replace(printout.facts, is_of_both_eyes=is_of_both))
    when = (summary and summary.when) or printed.when or when  # the tags may be dated when it was printed
    return Reading(printout, identity, None if is_of_both else eye or printed.eye, when), summary


def _unwrapped(dataset: Dataset) -> bytes:
    with refusing_damage():
        document: bytes = of_type(dataset.EncapsulatedDocument, bytes)
    if b"%PDF" not in document[:1024]:
        raise RefusalError("The DICOM file holds a document that is no PDF", "Export the report as PDF")
    return document.rstrip(b"\0")  # DICOM pads it to an even length


def _read(pdf: bytes, is_own: bool = False) -> Reading[Printout]:
    pages, creator = read_pages(pdf)
    if is_own or creator.startswith("vfdesk") or any(page.find(r"\bvfdesk\b") for page in pages):
        facts = PrintoutFacts(len(pages), PrintoutOrigin.VFDESK)
        return Reading(Printout(facts, pdf, (), (_OWN_REPORT,)), Identity(), None, None)
    known = [
        (number, page, maker)
        for number, page in enumerate(pages, start=1)
        if (maker := next((each for each in _MAKERS if each.made(page)), None))
    ]
    proposals, notes = list[Proposal](), list[str]()
    for number, page, maker in known:
        try:
            proposals += maker.propose(page, number)
        except RefusalError as refusal:
            notes.append(phrase("Page {}: {}", number, str(refusal)))
    if not known:
        notes.append(_UNKNOWN if any(page.words for page in pages) else _SCANNED)
    eyes = {eye for _, page, maker in known for eye in maker.eyes(page)}
    origins = {maker.origin for *_, maker in known}
    origin = origins.pop() if len(origins) == 1 else PrintoutOrigin.OTHER
    facts = PrintoutFacts(len(pages), origin, len(eyes) == 2, len(proposals))
    visits = [when for _, page, _ in known for when in printed_visits(page)]
    return Reading(
        Printout(facts, pdf, tuple(proposals), tuple(notes)),
        _one_patient([printed_identity(page) for _, page, _ in known]),
        eyes.pop() if len(eyes) == 1 and len(known) == len(pages) else None,
        max(visits, key=lambda when: when.axis_years, default=None),
    )


def _one_patient(identities: list[Identity]) -> Identity:
    """A PDF is kept whole, so one patient's erasure or export could not leave out another's pages."""
    if len({each.patient_id for each in identities} - {""}) > 1:
        raise RefusalError("The PDF's pages are of several patients", "Export one patient at a time")
    return (
        reduce(merged, sorted(identities, key=lambda each: not each.patient_id)) if identities else Identity()
    )
