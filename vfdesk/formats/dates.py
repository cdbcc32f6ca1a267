"""Dates as people write them. Day and month are told apart by evidence, never by the computer's locale."""

import datetime as dt
import re
from collections.abc import Iterable

from vfdesk.errors import RefusalError
from vfdesk.formats.values import quoted

_WRITE_ISO = "Write dates as year-month-day, such as 2024-03-31"
_YEARS = range(1880, 2101)
_MONTHS = (  # not calendar.month_name, which follows the locale
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_TIME = r"(?:(?:t|,?\s+)\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))" + _TIME)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)" + _TIME)
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})", r"(?P<y>\d{4}|\d\d)"
_NAMED = [
    re.compile(r"(?:[a-z]+,\s+)?" + r"[-/.,\s]*".join(parts) + r"[-/.,\s]+" + _YEAR + _TIME)
    for parts in ((_DAY, _MONTH), (_MONTH, _DAY))
]


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """The order that a column's dates prove; None if they prove neither, or contradict each other."""
    matches = [match for text in set(texts) if (match := _YEAR_LAST.fullmatch(text.strip().lower()))]
    day_first = any(int(match[3]) <= 12 < int(match[1]) <= 31 for match in matches)
    month_first = any(int(match[1]) <= 12 < int(match[3]) <= 31 for match in matches)
    if day_first or month_first:
        return None if day_first and month_first else day_first
    # Every country that writes dates with dots puts the day first.
    return True if matches and all(match[2] == "." for match in matches) else None


def parse_date(text: str, day_first: bool | None = None) -> dt.date:
    """A time of day after the date is ignored."""
    try:
        date = dt.date(*_year_month_day(text, day_first))
    except ValueError:
        raise RefusalError(f"{quoted(text)} is not a date", _WRITE_ISO) from None
    if date.year not in _YEARS:
        raise RefusalError(f"{quoted(text)} has an impossible year", _WRITE_ISO)
    return date


def _year_month_day(text: str, day_first: bool | None) -> tuple[int, int, int]:
    lowered = text.strip().lower()
    if match := _YEAR_FIRST.fullmatch(lowered):
        return int(match[1]), int(match[2] or match[4]), int(match[3] or match[5])
    if match := _YEAR_LAST.fullmatch(lowered):
        if len(match[4]) == 2:
            raise RefusalError(f"{quoted(text)} has a two-digit year, so its order is unclear", _WRITE_ISO)
        first, second = int(match[1]), int(match[3])
        if first == second or max(first, second) > 12:
            day_first = first > second
        if day_first is None:
            raise RefusalError(f"in {quoted(text)} the day and the month could be swapped", _WRITE_ISO)
        return (int(match[4]), second, first) if day_first else (int(match[4]), first, second)
    for pattern in _NAMED:
        if match := pattern.fullmatch(lowered):
            month = [name.startswith(match["m"]) for name in _MONTHS].index(True) + 1
            return _past_year(match["y"]), month, int(match["d"])
    raise ValueError(text)


def _past_year(digits: str) -> int:
    this_year = dt.date.today().year
    return int(digits) if len(digits) == 4 else this_year - (this_year - int(digits)) % 100
