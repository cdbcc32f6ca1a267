"""Files a screening test that was entered by hand, or synthesised from a field."""

from collections.abc import Sequence

import numpy as np

from vfdesk.clinic.typed import add_once, checked_visit
from vfdesk.clinic.visits import known_history
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.screening import ScreeningTest, synthesised_test
from vfdesk.formats.perimeters import MAX_AGE_YEARS
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, NewExamination, Source, StoredField
from vfdesk.phrases import phrase

_AGE_SLACK_YEARS = 1.5  # ages are typed in whole years


def entered_test(answers: Sequence[bool | None], age_years: float | None) -> ScreeningTest:
    if open_points := answers.count(None):
        raise RefusalError(
            phrase("Points without an answer: {}", open_points), "Answer each, or mark the rest as seen"
        )
    if age_years is not None and not 0 <= age_years <= MAX_AGE_YEARS:
        raise RefusalError(phrase("An age of {:g} is not possible", age_years), "Give the age in years")
    return ScreeningTest(np.array(answers), age_years)


def add_entered(library: Library, chart: Chart, eye: Eye, when: VisitTime, test: ScreeningTest) -> VisitTime:
    """Returns the visit that the test was filed under. The age may be left out if the chart tells it."""
    when = checked_visit(chart, eye, when)
    age_years, known_years = test.age_years, known_history(chart, eye, when).age_years
    if age_years is None and known_years is None:
        raise RefusalError("The estimates need the age at the test", "Type it, or give the date of birth")
    if age_years is not None and known_years is not None and abs(age_years - known_years) > _AGE_SLACK_YEARS:
        raise RefusalError(
            phrase("By the chart the patient was {} then, not {:g}", int(known_years), age_years),
            "Check the date and the age",
        )
    return _add(library, chart, eye, when, test, "typed in")


def add_synthesised(library: Library, chart: Chart, field: StoredField) -> VisitTime:
    age_years = field.test.age_years or known_history(chart, field.eye, field.when).age_years
    test = synthesised_test(field.test.field, age_years)
    return _add(library, chart, field.eye, field.when, test, "synthesised from this visit's field")


def _add(
    library: Library, chart: Chart, eye: Eye, when: VisitTime, test: ScreeningTest, source: str
) -> VisitTime:
    new = NewExamination(chart.patient.key, eye, when, test, test.fingerprint, Source(source))
    return add_once(library, new, phrase("a {} with these answers", test.label))
