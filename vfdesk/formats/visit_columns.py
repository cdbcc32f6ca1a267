"""The columns that say whose row it is, and from when."""

from vfdesk.exams.identity import Identity, VisitTime
from vfdesk.formats.table import Row
from vfdesk.formats.values import composed

IDENTITY_COLUMNS = ("id", "name", "family_name", "given_name", "birth_date", "sex")
VISIT_COLUMNS = ("date", "years")

_MAX_YEARS = 100


def read_identity(row: Row) -> Identity:
    family_name, _, given_name = (row.text("name") or "").partition(",")
    return Identity(
        patient_id=composed(row.text("id") or ""),
        family_name=composed(row.text("family_name") or family_name.strip()),
        given_name=composed(row.text("given_name") or given_name.strip()),
        birth_date=row.date("birth_date"),
        sex=row.sex("sex"),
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
