"""What is typed into the window: dates, numbers, and whole fields."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from vfdesk.clinic.importing.review import check_visit
from vfdesk.clinic.typed_dates import typed_date
from vfdesk.clinic.visits import visit_written
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.formats.field_details import parse_share
from vfdesk.formats.perimeters import age_on
from vfdesk.formats.values import MISSING, parse_decimal, quoted
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, NewExamination, Source
from vfdesk.perimetry.field import MAX_SENSITIVITY_DB, Field
from vfdesk.perimetry.grids import Grid, Scale
from vfdesk.phrases import phrase

_MAX_YEARS = 100


def typed_number(text: str) -> float | None:
    return parse_decimal(text) if text.strip() else None


def visit_in_years(years: float) -> VisitTime:
    if not abs(years) <= _MAX_YEARS:
        raise RefusalError(
            phrase("{:g} years is not possible", years), "Give the years since the eye's first visit"
        )
    return VisitTime(years=years)


def typed_visit(text: str) -> VisitTime | None:
    """Reads a date, or "year 1.5" as the window itself writes a visit that has no date."""
    if match := re.fullmatch(r"years?\s*(\S+)", text.strip(), re.IGNORECASE):
        return visit_in_years(parse_decimal(match[1]))
    return VisitTime(date) if (date := typed_date(text)) else None


def checked_visit(chart: Chart, eye: Eye, when: VisitTime, simulated: bool = False) -> VisitTime:
    """Checks a typed visit, and gives the chart's own visit if one is written the same."""
    check_visit(chart.patient, chart.patient.identity, when, simulated)
    return visit_written(chart, str(when), eye) or when


def add_once(library: Library, new: NewExamination, what: str) -> VisitTime:
    """Files an examination unless the visit has it already. Returns the visit."""
    if not library.examinations.add([new])[0]:
        raise RefusalError(phrase("This visit already has {}", what), "Check the eye and the date")
    return new.when


def typed_sensitivity_db(text: str) -> float:
    """Reads one point. Empty text gives NaN, and not seen gives −1."""
    if not text.strip():
        return math.nan
    if text.replace(" ", "") in ("<", "<0", "-", "-1", "-2"):
        return -1.0
    if not 0 <= (value := parse_decimal(text)) <= MAX_SENSITIVITY_DB:
        raise RefusalError(
            phrase("{} is not a sensitivity", quoted(text)),
            f"Type 0 to {MAX_SENSITIVITY_DB:g}, or < for not seen",
        )
    return value


def typed_field(grid: Grid, scale: Scale, texts: Sequence[str]) -> Field:
    """Reads `texts` in the grid's order. Only the blind spot may stay empty."""
    values_db = [typed_sensitivity_db(text) for text in texts]
    if empty := sum(
        math.isnan(db) and not blind for db, blind in zip(values_db, grid.blind_spot, strict=True)
    ):
        raise RefusalError(
            phrase("Points without a value: {}", empty), "Fill every point; type < where nothing was seen"
        )
    return Field.from_values(grid, values_db, scale)


def typed_share(text: str, name: str) -> float | None:
    """Reads a share as a printout has it: 3/14, or 15%. A plain number from 1 up is a percentage."""
    if not (text := text.strip()) or text.lower() in MISSING | {"off"}:
        return None
    try:
        share = parse_share(text, 1 if re.fullmatch(r"0?[.,][0-9]+", text) else 100)
    except RefusalError:
        share = None
    if share is None and not re.fullmatch(r"0 ?/ ?0", text):
        raise RefusalError(
            phrase("{}: {} is not a possible share", name, quoted(text)), "Type it as 3/14, or as 15%"
        )
    return share


def add_typed_field(library: Library, chart: Chart, eye: Eye, when: VisitTime, test: FieldTest) -> VisitTime:
    patient = chart.patient
    when = checked_visit(chart, eye, when)
    test = replace(test, age_years=age_on(when.date, patient.identity.birth_date))
    new = NewExamination(patient.key, eye, when, test, test.fingerprint, Source("typed in"))
    return add_once(library, new, "a field with these very values")
