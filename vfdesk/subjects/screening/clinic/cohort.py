"""The library's own fields and screening tests as a cohort."""

from contextlib import suppress

from vfdesk.clinic.library_cohort import counting_unreliable, filed_as, nearest_field, real_charts
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.visits import known_history
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.screening import ScreeningTest, synthesised_test
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredField
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.progress import Report, silently
from vfdesk.perimetry.screening import as_complete_24_2
from vfdesk.subjects.screening.clinic.charts import screenable_fields, with_age
from vfdesk.subjects.screening.training.cohort import ScreeningExample, in_series


def screening_cohort(library: Library, pairing: Pairing, _report: Report = silently) -> Cohort:
    """Real patients' Humphrey fields, each with the screening test taken within three months, if any."""
    charts = real_charts(library, pairing.limits)
    examples = [example for chart in charts for eye in chart.eyes for example in _examples(chart, eye)]
    if not examples:
        raise RefusalError(
            "The library has no complete Humphrey 24-2 or 30-2 of an adult of known age",
            "Import some, or choose a cohort table",
        )
    return counting_unreliable(in_series(examples, pairing.kind), library, pairing)


def _examples(chart: Chart, eye: Eye) -> list[ScreeningExample]:
    fields, examples = screenable_fields(chart, eye), []
    real = _real_tests(chart, eye, fields)
    for field in fields:
        history = known_history(chart, eye, field.when)
        with suppress(RefusalError):  # no stimuli are defined for this age
            examples.append(
                ScreeningExample(
                    **filed_as(chart, field, "the test"),
                    eye=eye,
                    history=history,
                    field=as_complete_24_2(field.test.field),
                    when=field.when,
                    own=synthesised_test(field.test.field, field.test.age_years or history.age_years),
                    real=real.get(field),
                )
            )
    return examples


def _real_tests(chart: Chart, eye: Eye, fields: list[StoredField]) -> dict[StoredField, ScreeningTest]:
    real = {}
    for stored in chart.screenings:
        if stored.eye is not eye or stored.left_out or stored.test.synthesised:
            continue
        field, test = nearest_field(stored, fields), with_age(chart, stored)
        if field and test.age_years:
            real[field] = test
    return real
