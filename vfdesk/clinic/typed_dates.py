"""A date as it is typed: as the locale writes it, or as "today"."""

import datetime as dt
import re
from dataclasses import dataclass

from vfdesk.errors import RefusalError
from vfdesk.formats.dates import day_comes_first, parse_date


@dataclass(slots=True)
class _Habit:
    day_first: bool | None = None


# The window sets it from the locale. Without it, a date whose day and month could be swapped is refused.
DATE_HABIT = _Habit()


def typed_date(text: str) -> dt.date | None:
    if (days := {"today": 0, "yesterday": 1}.get(text.strip().lower())) is not None:
        return dt.date.today() - dt.timedelta(days=days)
    proven, habit = day_comes_first([text]), DATE_HABIT.day_first
    return parse_date(text, habit if proven is None else proven, habit is not None) if text.strip() else None


def with_iso_dates(text: str) -> str:
    """Rewrites the dates in a search as year-month-day, the only form that the search knows."""

    def as_iso(match: re.Match[str]) -> str:
        try:
            return str(typed_date(match[0]))
        except RefusalError:
            return match[0]

    return re.sub(r"(?<!\S)\d\d?([./-])\d\d?\1(\d{4}|\d\d)(?!\S)", as_iso, text)
