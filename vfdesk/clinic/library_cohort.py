"""Helpers for making a cohort from the library's own patients."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from vfdesk.clinic.pairing import SAME_VISIT_YEARS, Pairing
from vfdesk.clinic.visits import within
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest, LeftOutReason, ReliabilityLimits
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Examination, StoredField
from vfdesk.modelling.training.cohort import Cohort


def real_charts(library: Library, limits: ReliabilityLimits = ReliabilityLimits.STANDARD) -> list[Chart]:
    """Every patient's chart, apart from demonstration and simulated patients."""
    charts = [library.chart(patient.key) for patient in library.patients.search() if not patient.notice]
    if limits is ReliabilityLimits.STANDARD:  # the library's own, from which a person may exempt a test
        return charts
    return [
        replace(chart, fields=tuple(_judged(field, limits) for field in chart.fields)) for chart in charts
    ]


def _judged(field: StoredField, limits: ReliabilityLimits) -> StoredField:
    if field.left_out and field.reason is not LeftOutReason.FALSE_POSITIVES:
        return field
    exceeds = limits.exceeded_by(field.test.reliability)
    return replace(field, left_out=exceeds, reason=LeftOutReason.UNRELIABLE if exceeds else None)


def simulated_charts(library: Library) -> list[Chart]:
    """The simulated patients' charts, for where real patients have nothing. The two are never mixed."""
    return [library.chart(p.key) for p in library.patients.search() if p.simulated and not p.demonstration]


def counting_unreliable(cohort: Cohort, library: Library, pairing: Pairing) -> Cohort:
    """Adds how many fields of a kind that suits are left out for exceeding the limits."""
    unreliable = sum(
        field.left_out
        and pairing.limits.exceeded_by(field.test.reliability)
        and pairing.takes(field.test.grid, field.test.scale)
        for chart in real_charts(library, pairing.limits)
        for field in chart.fields
    )
    return replace(cohort, unreliable_tests=unreliable, limits=pairing.limits)


def filed_as(chart: Chart, exam: Examination, what: str) -> dict[str, Any]:
    """The arguments of `Example` that name it, and say whose it is."""
    patient_id = chart.patient.identity.patient_id
    name = f"{patient_id} {exam.eye.value} {exam.when}"
    return {"case_id": name, "place": f"{what} {name}", "patient": patient_id.casefold()}


def left_out_of_cohort(chart: Chart, exam: Examination, what: str, refusal: RefusalError) -> Rejected:
    name = filed_as(chart, exam, what)["case_id"]
    return Rejected(name, f"{what} {name}", f"{what.capitalize()} {name}: {refusal}")


def nearest_field(exam: Examination, fields: Sequence[StoredField]) -> StoredField | None:
    """The eye's nearest field within three months. If two are as near, it is the later one."""
    return next(iter(within(reversed(fields), exam.eye, exam.when, SAME_VISIT_YEARS)), None)


def fields_of_one_kind(charts: Sequence[Chart], pairing: Pairing) -> dict[Chart, list[StoredField]]:
    """Each chart's fields of the commonest grid and scale that suit, without those that are left out."""
    usable = {chart: [field for field in chart.fields if _suits(field, pairing)] for chart in charts}
    kinds = Counter((field.test.grid, field.test.scale) for fields in usable.values() for field in fields)
    return {
        chart: [
            field for field in fields if (field.test.grid, field.test.scale) == kinds.most_common(1)[0][0]
        ]
        for chart, fields in usable.items()
    }


def measured_tests(usable: dict[Chart, list[StoredField]]) -> list[Reading[FieldTest]]:
    return [Reading(f.test, chart.patient.identity, f.eye, f.when) for chart in usable for f in usable[chart]]


def _suits(field: StoredField, pairing: Pairing) -> bool:
    return (
        pairing.takes(field.test.grid, field.test.scale)
        and field.test.field is not None
        and not field.left_out
    )
