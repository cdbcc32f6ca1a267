"""The patient and the date, as Zeiss's and Heidelberg's printouts head their pages."""

import datetime as dt
from contextlib import suppress

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity, VisitTime
from vfdesk.formats.dates import day_comes_first, parse_date
from vfdesk.formats.pdf.words import PdfPage
from vfdesk.formats.values import composed, parse_sex

_BORN = "Date of Birth:|DOB:"
_EXAMINED = r"Exam Date:|Exam\.:|Date:"


def printed_identity(page: PdfPage) -> Identity:
    family, _, given = composed(page.value("Patient:|Name:")).partition(",")
    sex = None
    with suppress(RefusalError):
        sex = parse_sex(page.value("Gender:|Sex:"))
    born = _date(page, page.value(_BORN))
    return Identity(composed(page.value("Patient ID:|ID:")), family.strip(), given.strip(), born, sex)


def printed_visits(page: PdfPage) -> list[VisitTime]:
    """The examination's date, from left to right: a Cirrus prints one for each eye."""
    texts = [part for text in page.texts_after(_EXAMINED) for part in _dates_in(text)]
    return [VisitTime(date) for text in texts if (date := _date(page, text))]


def _dates_in(text: str) -> list[str]:
    return [text] if any(map(str.isalpha, text)) else text.split()


def _date(page: PdfPage, text: str) -> dt.date | None:
    """None also where day and month could be swapped, and the page's other date does not settle it."""
    both = [*_dates_in(page.value(_BORN)), *_dates_in(page.value(_EXAMINED))]
    try:
        return parse_date(text, day_comes_first(both))
    except RefusalError:
        return None
