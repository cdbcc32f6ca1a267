"""The library's own fields and screening tests as a cohort."""

from contextlib import suppress

from vfdesk.clinic.library_cohort import real_charts
from vfdesk.clinic.pairing import SAME_VISIT_YEARS, Pairing
from vfdesk.clinic.screening.charts import screenable_fields, with_age
from vfdesk.clinic.visits import known_history, nearest, years_between
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.screening import ScreeningTest, synthesised_test
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredField
from vfdesk.perimetry.screening import as_complete_24_2
from vfdesk.training.cohort import Cohort
from vfdesk.training.screening.cohort import ScreeningExample, in_series


def screening_cohort(library: Library, pairing: Pairing) -> Cohort:
    """Real patients' Humphrey fields, each with the screening test taken within three months, if any."""
    charts = real_charts(library)
    examples = [example for chart in charts for eye in chart.eyes for example in _examples(chart, eye)]
    if not examples:
        raise RefusalError(
            "The library has no complete Humphrey 24-2 or 30-2 of an adult of known age",
            "Import some, or choose a cohort table",
        )
    return in_series(examples, pairing.kind)


def _examples(chart: Chart, eye: Eye) -> list[ScreeningExample]:
    fields, patient_id, examples = screenable_fields(chart, eye), chart.patient.identity.patient_id, []
    real = _real_tests(chart, eye, fields)
    for field in fields:
        history, name = known_history(chart, eye, field.when), f"{patient_id} {eye.value} {field.when}"
        with suppress(RefusalError):  # of an age that has no stimuli
            examples.append(
                ScreeningExample(
                    case_id=name,
                    place=f"the test {name}",
                    patient=patient_id.casefold(),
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
        field, test = nearest(fields, stored.when), with_age(chart, stored)
        gap_years = years_between(stored.when, field.when) if field else None
        if field and gap_years is not None and abs(gap_years) <= SAME_VISIT_YEARS and test.age_years:
            real[field] = test
    return real
