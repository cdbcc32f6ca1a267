"""A chart under a code, with moved dates and no free text.

The chart is built anew from what is known to be harmless, and each kind of examination says what it keeps.
The keys remain, for models to find the images by; no export writes them.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from vfdesk.clinic.chart_follow_up import analyse_stored
from vfdesk.clinic.patient_grades import PatientGrade
from vfdesk.clinic.visits import known_history, years_between
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import History
from vfdesk.exams.identity import Identity, VisitTime
from vfdesk.exams.screening import ScreeningTest
from vfdesk.library.kinds.table import by_chart_attribute, content_of, kind_of_exam, with_content
from vfdesk.library.library import Library
from vfdesk.library.records import (
    Chart,
    Examination,
    Patient,
    Source,
    Treatment,
)

# Before any automated perimeter, so that nobody takes a moved date for a true one.
FIRST_VISIT = dt.date(1950, 1, 1)
DATES_NOTE = f"dates are moved, as if the first visit had been on {FIRST_VISIT}"
AGES_NOTE = "over 89, so ages and the figures that need them are withheld"
_GROUPED_FROM_YEARS = 90
_Aged = TypeVar("_Aged", FieldTest, History, ScreeningTest)


@dataclass(frozen=True, slots=True)
class Disguise:
    code: str
    shift: dt.timedelta
    hides_ages: bool

    def moved(self, when: VisitTime) -> VisitTime:
        return VisitTime(when.date + self.shift) if when.date else when


def disguise_of(library: Library, chart: Chart) -> Disguise:
    first = min((when.date for when in chart.visits() if when.date), default=None)
    pseudonym = library.pseudonyms.of(chart.patient.key, first)
    # Without a dated visit, only a treatment or a history can have a date, and those are left out.
    return Disguise(pseudonym.code, FIRST_VISIT - (pseudonym.first_date or FIRST_VISIT), is_over_89(chart))


def is_over_89(chart: Chart) -> bool:
    """Whether the patient is over 89 anywhere in the chart. Any one age would then give all the others."""
    visits = {*chart.histories, *((e.eye, e.when) for e in (*chart.examinations, *chart.treatments))}
    ages = [(when, known_history(chart, eye, when).age_years) for eye, when in visits]
    ages += [(e.when, content_of(e).age_years) for e in chart.examinations if kind_of_exam(e).is_perimetry]
    return any(
        age_years + (years_between(then, when) or 0) >= _GROUPED_FROM_YEARS
        for then, age_years in ages
        if age_years is not None
        for _, when in visits
    )


def deidentified(library: Library, chart: Chart, disguise: Disguise) -> Chart:
    """Ages take the birth date's place, so every figure comes out as from the true chart, up to 89."""
    patient, moved = chart.patient, disguise.moved

    def aged(record: _Aged) -> _Aged:
        return replace(record, age_years=None) if disguise.hides_ages else record

    def is_movable(when: VisitTime) -> bool:
        return when.date is None or any(visit.date for visit in chart.visits())

    def planned(history: History) -> History:
        due = history.next_review
        is_moved = due and is_movable(VisitTime(due))
        return replace(history, next_review=due + disguise.shift if due and is_moved else None)

    def disguised(exam: Examination) -> Examination:
        kind = kind_of_exam(exam)
        content = kind.deidentified(tests.get(exam.key) or content_of(exam), aliases)
        place = exam.source.place if kind.is_image else ""  # "scan 2", to find it in its file
        exam = with_content(exam, aged(content) if kind.is_perimetry else content)
        return replace(exam, when=moved(exam.when), source=Source("", place, exam.source.original))

    aliases: dict[str, str] = {}
    analysed = analyse_stored(library, chart, chart.fields)
    tests = {field.key: each.test for field, each in zip(chart.fields, analysed, strict=True)}
    visits = {*chart.histories, *((exam.eye, exam.when) for exam in chart.examinations)}
    identity = Identity(disguise.code, sex=patient.identity.sex)
    return Chart(
        Patient(patient.key, identity, patient.demonstration, simulated=patient.simulated),
        histories={
            (eye, moved(when)): aged(planned(known_history(chart, eye, when)))
            for eye, when in visits
            if is_movable(when)
        },
        treatments=tuple(
            Treatment(each.key, each.eye, moved(each.when), each.therapy.without_free_text())
            for each in chart.treatments
            if is_movable(each.when)
        ),
        baselines=chart.baselines,
        **by_chart_attribute(map(disguised, chart.examinations)),
    )


def deidentified_grades(grades: Sequence[PatientGrade], disguise: Disguise) -> list[PatientGrade]:
    """Numbers the rounds, since a round's name is free text that may hold a date or a patient's name."""
    rounds = list(dict.fromkeys(grade.round_name for grade in grades))
    return [
        replace(
            grade,
            round_name=f"Round {rounds.index(grade.round_name) + 1}",
            when=disguise.moved(grade.when) if grade.when and disguise.shift else None,
        )
        for grade in grades
    ]
