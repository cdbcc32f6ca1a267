"""What belongs together at a visit: an eye's photograph, field and history."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from vfdesk.exams.history import CARE_LABELS, MEASUREMENTS, SYMPTOMS, History
from vfdesk.exams.identity import DAYS_PER_YEAR, Eye, VisitTime
from vfdesk.library.records import Chart, Examination, StoredField, StoredPhotograph, time_order
from vfdesk.library.stored_form import history_from
from vfdesk.perimetry.grids import GRID_10_2
from vfdesk.phrases import phrase

Exam = TypeVar("Exam", bound=Examination)


@dataclass(frozen=True, slots=True)
class EyeVisit:
    """An eye at a visit. For a missing photograph or field, the nearest in time stands in."""

    eye: Eye
    when: VisitTime
    photograph: StoredPhotograph | None
    field: StoredField | None


def eye_visit(chart: Chart, eye: Eye, when: VisitTime, preferred: Collection[int] = ()) -> EyeVisit:
    """`preferred` holds the keys of examinations chosen among several of one visit."""
    return EyeVisit(
        eye,
        when,
        nearest([photo for photo in chart.photographs if photo.eye is eye], when, preferred),
        nearest([field for field in chart.fields if field.eye is eye], when, preferred),
    )


def nearest(exams: Sequence[Exam], when: VisitTime, preferred: Collection[int] = ()) -> Exam | None:
    """The examination nearest in time.

    One that was left out shows at its own visit only, and a 10-2 gives way to a wider test of the same day.
    """

    def distance(exam: Exam) -> tuple[float, bool, bool, bool]:
        gap_years = years_between(when, exam.when)
        is_central = isinstance(exam, StoredField) and exam.test.grid.size_iii is GRID_10_2
        return (
            float("inf") if gap_years is None else abs(gap_years),
            exam.key not in preferred,
            exam.left_out,
            is_central,
        )

    usable = [exam for exam in reversed(exams) if exam.when == when or not exam.left_out]
    return min(usable, key=distance, default=None)


def within(exams: Iterable[Exam], eye: Eye, when: VisitTime, years: float) -> dict[Exam, float]:
    """The eye's examinations within `years` that are not left out, nearest first, with their distances."""
    gaps_years = {
        exam: abs(gap_years)
        for exam in exams
        if exam.eye is eye and not exam.left_out and (gap_years := years_between(when, exam.when)) is not None
        if abs(gap_years) <= years
    }
    return dict(sorted(gaps_years.items(), key=lambda pair: pair[1]))


def visit_written(chart: Chart, text: str | None, eye: Eye | None = None) -> VisitTime | None:
    """Finds the chart's visit that is written as `text`. Its years may have more decimals."""
    return next((visit for visit in chart.visits(eye) if str(visit) == text), None)


def years_between(start: VisitTime, end: VisitTime) -> float | None:
    """The time from start to end, or None when one has a date and the other only years."""
    return end.axis_years - start.axis_years if (start.date is None) == (end.date is None) else None


def span_text(years: float) -> str:
    days = round(abs(years) * DAYS_PER_YEAR)
    if days < 60:
        return "1 day" if days == 1 else phrase("{} days", days)
    return (
        phrase("{:.0f} months", abs(years) * 12) if abs(years) < 1.95 else phrase("{:.1f} years", abs(years))
    )


def known_history(chart: Chart, eye: Eye, when: VisitTime) -> History:
    """What was saved for the visit, with the age and sex that the record itself states.

    Nothing is carried over from another visit.
    """
    saved = chart.histories.get((eye, when), History())
    return replace(
        saved, age_years=known_age_years(chart, eye, when), sex=saved.sex or chart.patient.identity.sex
    )


def known_age_years(chart: Chart, eye: Eye, when: VisitTime) -> float | None:
    saved = chart.histories.get((eye, when))
    return recorded_age(chart, eye, when) if saved is None or saved.age_years is None else saved.age_years


def recorded_age(chart: Chart, eye: Eye, when: VisitTime) -> float | None:
    """The age from the birth date, else counted from the age in the eye's nearest field test."""
    born = chart.patient.identity.birth_date
    if born and when.date:
        age_years = (when.date - born).days / DAYS_PER_YEAR
    else:
        aged = nearest([f for f in chart.fields if f.eye is eye and f.test.age_years is not None], when)
        if aged is None or aged.test.age_years is None or (gap := years_between(aged.when, when)) is None:
            return None
        age_years = aged.test.age_years + gap
    return round(age_years, 1) if 0 <= age_years <= MEASUREMENTS["age"].highest else None


def lasting_history(chart: Chart, eye: Eye, when: VisitTime) -> History:
    """Proposes the items of earlier visits that seldom change: never symptoms, age or IOP."""
    earlier = [then for side, then in chart.histories if side is eye and (years_between(then, when) or 0) > 0]
    items: dict[str, float | str | bool] = {}
    for then in sorted(earlier, key=time_order):
        items |= chart.histories[eye, then].chart_items()
    passing = ("age", "iop", *SYMPTOMS, *CARE_LABELS)
    return history_from({key: value for key, value in items.items() if key not in passing})
