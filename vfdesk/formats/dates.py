"""Dates as people write them. Day and month are told apart by evidence, never by the computer's locale."""

import datetime as dt
import re
from collections.abc import Iterable
from dataclasses import dataclass

from vfdesk.errors import RefusalError
from vfdesk.formats.values import quoted
from vfdesk.phrases import phrase

_WRITE_ISO = "Write dates as year-month-day, such as 2024-03-31"
_YEARS = range(1880, 2101)
_MONTHS = (  # not calendar.month_name, which follows the locale
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_TIME = r"(?:(?:t|,?\s+)\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))" + _TIME)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(?P<y>\d{4}|\d\d)" + _TIME)
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})", r"(?P<y>\d{4}|\d\d)"
_NAMED = [
    re.compile(r"(?:[a-z]+,\s+)?" + r"[-/.,\s]*".join(parts) + r"[-/.,\s]+" + _YEAR + _TIME)
    for parts in ((_DAY, _MONTH), (_MONTH, _DAY))
]


_WORKBOOK_DATE = re.compile(r"\d{4}-(\d\d)-(\d\d)T[\d:.]+")


@dataclass(frozen=True, slots=True)
class DateOrder:
    """How a column writes its dates, as far as its table proves it."""

    day_first: bool | None = None
    year_last: bool = False  # which 13/03/20 alone leaves open
    contradiction: str = ""  # two dates that prove opposite orders


def date_order(heading: str, texts: Iterable[str], others: Iterable[str], is_birth: bool) -> DateOrder:
    """Works out the order of a column's dates.

    `others` are the table's other dates, which count where the heading and the column prove nothing.
    """
    own, beside = _year_last(texts), _year_last(others)
    if stated := re.search(r"(dd\W?mm|mm\W?dd)\W?yy", heading.lower()):
        return DateOrder(stated[0].startswith("d"), year_last=True)
    beside = [match for match in beside if own and match[2] == own[0][2]]
    last_year = dt.date.today().year % 100
    year_last = any(map(_cannot_start_with_year, own + beside)) or (
        not is_birth and any(int(match[1]) > last_year for match in own)
    )
    proofs = [
        [m[0] for m in own if int(m[month]) <= 12 < int(m[day]) <= 31] for day, month in ((1, 3), (3, 1))
    ]
    if all(proofs):
        return DateOrder(None, year_last, " and ".join(quoted(min(each)) for each in proofs))
    day_first = day_comes_first(match[0] for match in own)
    return DateOrder(day_comes_first(m[0] for m in beside) if day_first is None else day_first, year_last)


def _year_last(texts: Iterable[str]) -> list[re.Match[str]]:
    return [match for text in sorted(set(texts)) if (match := _YEAR_LAST.fullmatch(text.strip().lower()))]


def _cannot_start_with_year(match: re.Match[str]) -> bool:
    return match[2] == "." or len(match[1]) == 1 or int(match[3]) > 12 or not 1 <= int(match[4]) <= 31


def half_converted(texts: Iterable[str]) -> RefusalError | None:
    """The refusal for a column whose dates a spreadsheet has half converted, or None.

    A spreadsheet that expects the other order swaps the dates that it can, and leaves the rest as text.
    """
    distinct = set(texts)
    left = _year_last(distinct)
    made = [(int(m[1]), int(m[2])) for text in distinct if (m := _WORKBOOK_DATE.fullmatch(text))]
    if not left or any(max(int(match[1]), int(match[3])) <= 12 for match in left):
        return None
    if any(day > 12 for _, day in made) or all(month == day for month, day in made):
        return None
    written, taken = ("day", "month") if int(left[0][1]) > 12 else ("month", "day")
    return RefusalError(
        phrase(
            "a spreadsheet has turned some of these {}-first dates into {}-first ones, and left others, "
            "such as {}, as text",
            written,
            taken,
            quoted(left[0][0]),
        ),
        "Import the file that the workbook was made from, or correct the column's dates",
    )


def has_short_year(text: str) -> bool:
    lowered = text.strip().lower()
    match = next(filter(None, (pattern.fullmatch(lowered) for pattern in (_YEAR_LAST, *_NAMED))), None)
    return match is not None and len(match["y"]) == 2


def parse_column_date(text: str, order: DateOrder) -> dt.date:
    try:
        return parse_date(text, order.day_first, order.year_last)
    except RefusalError as error:
        if not order.contradiction:
            raise
        cause = f"{error.cause}: the column's dates {order.contradiction} contradict each other"
        raise RefusalError(cause, error.remedy) from None


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """The order that a column's dates prove; None if they prove neither, or contradict each other."""
    matches = _year_last(texts)
    day_first = any(int(match[3]) <= 12 < int(match[1]) <= 31 for match in matches)
    month_first = any(int(match[1]) <= 12 < int(match[3]) <= 31 for match in matches)
    if day_first or month_first:
        return None if day_first and month_first else day_first
    # Every country that writes dates with dots puts the day first.
    return True if matches and all(match[2] == "." for match in matches) else None


def parse_date(text: str, day_first: bool | None = None, year_last: bool = False) -> dt.date:
    """A time of day after the date is ignored."""
    try:
        date = dt.date(*_year_month_day(text, day_first, year_last))
    except ValueError:
        raise RefusalError(phrase("{} is not a date", quoted(text)), _WRITE_ISO) from None
    if date.year not in _YEARS:
        raise RefusalError(phrase("{} has an impossible year", quoted(text)), _WRITE_ISO)
    return date


def _year_month_day(text: str, day_first: bool | None, year_last: bool) -> tuple[int, int, int]:
    lowered = text.strip().lower()
    if match := _YEAR_FIRST.fullmatch(lowered):
        return int(match[1]), int(match[2] or match[4]), int(match[3] or match[5])
    if match := _YEAR_LAST.fullmatch(lowered):
        if len(match[4]) == 2 and not year_last:
            raise RefusalError(
                phrase("{} has a two-digit year, so its order is unclear", quoted(text)), _WRITE_ISO
            )
        first, second = int(match[1]), int(match[3])
        if first == second or max(first, second) > 12:
            day_first = first > second
        if day_first is None:
            raise RefusalError(
                phrase("in {} the day and the month could be swapped", quoted(text)), _WRITE_ISO
            )
        return (_past_year(match[4]), *((second, first) if day_first else (first, second)))
    for pattern in _NAMED:
        if match := pattern.fullmatch(lowered):
            month = [name.startswith(match["m"]) for name in _MONTHS].index(True) + 1
            return _past_year(match["y"]), month, int(match["d"])
    raise ValueError(text)


def month_number(name: str) -> int | None:
    return next((i for i, month in enumerate(_MONTHS, 1) if month.startswith(name.lower())), None)


def _past_year(digits: str) -> int:
    this_year = dt.date.today().year
    return int(digits) if len(digits) == 4 else this_year - (this_year - int(digits)) % 100
