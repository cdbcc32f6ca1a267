"""Reads the columns that say whose a row is, and of which visit."""

import datetime as dt
import re

from vfdesk.exams.identity import DAYS_PER_YEAR, Identity, VisitTime
from vfdesk.formats.dates import has_short_year
from vfdesk.formats.table import Row
from vfdesk.formats.values import composed, quoted

IDENTITY_COLUMNS = ("id", "name", "family_name", "given_name", "birth_date", "sex")
VISIT_COLUMNS = ("date", "years")

_MAX_YEARS = 100
_NEWBORN_DAYS = 7
_OLDEST_YEARS = 110  # of those who are taken to be possible when a year of birth has two digits
_ROUNDED = re.compile(r"\d([.,]\d+E\+?|E\+)\d+", re.IGNORECASE)
_MADE_A_DATE = re.compile(r"\d{4}-\d\d-\d\dT00:00:00")


def read_identity(row: Row) -> Identity:
    family_name, _, given_name = (row.text("name") or "").partition(",")
    return Identity(
        patient_id=read_id(row),
        family_name=composed(row.text("family_name") or family_name.strip()),
        given_name=composed(row.text("given_name") or given_name.strip()),
        birth_date=read_birth_date(row),
        sex=row.sex("sex"),
    )


def read_id(row: Row, column: str = "id") -> str:
    text = row.text(column) or ""
    if (rounded := _ROUNDED.fullmatch(text)) or _MADE_A_DATE.fullmatch(text):
        harm = f"rounded this ID to {quoted(text)}" if rounded else "turned this ID into a date"
        raise row.refusal(
            f"a spreadsheet has {harm}, so several patients may share it",
            "Export the table again, and keep the column as text if you open it",
            column,
        )
    return composed(text)


def read_birth_date(row: Row) -> dt.date | None:
    if (born := row.date("birth_date")) is None:
        return None
    visit, text = row.date("date"), row.text("birth_date") or ""
    if has_short_year(text):
        born = _with_century(row, born, visit or dt.date.today())
    if visit and (days := (visit - born).days) < _NEWBORN_DAYS:
        effect = "is after" if days < 0 else f"makes the patient {days} day{'s' * (days != 1)} old at"
        raise row.refusal(f"{born} {effect} the visit of {visit}", "Check both dates", "birth_date")
    return born


def _with_century(row: Row, born: dt.date, visit: dt.date) -> dt.date:
    """Chooses the century of a two-digit birth year.

    Between an infant and a centenarian the row's age decides, and without one the row is refused.
    """
    earlier = born.replace(year=born.year - 100, day=28 if born == dt.date(2000, 2, 29) else born.day)
    if born > visit:
        return earlier
    young_years = (visit - born).days / DAYS_PER_YEAR
    if young_years + 100 > _OLDEST_YEARS:
        return born
    if (age_years := row.decimal("age")) is not None:
        return earlier if age_years > young_years + 50 else born
    raise row.refusal(
        f"the year of {quoted(row.text('birth_date') or '')} could be {earlier.year} or {born.year}",
        "Write the year with four digits, or give the age",
        "birth_date",
    )


def read_visit_time(row: Row, years_column: str = "years") -> VisitTime | None:
    """The `date`, else the `years` since the eye's first visit."""
    if (date := row.date("date")) is not None:
        return VisitTime(date)
    years = row.decimal(years_column)
    if years is not None and abs(years) > _MAX_YEARS:
        raise row.refusal(
            f"{years:g} years is not possible",
            "Give the years since the eye's first visit, or a date",
            years_column,
        )
    return None if years is None else VisitTime(years=years)
