"""The library's own photographs and fields as a cohort."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from vfdesk.clinic.pairing import SAME_VISIT_YEARS, Pairing
from vfdesk.clinic.visits import known_history, within, years_between
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest, LeftOutReason
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.checksums import file_checksum
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, Examination, StoredField, StoredPhotograph
from vfdesk.training.cohort import Cohort
from vfdesk.training.photo_cohort import PhotoExample


def real_charts(library: Library) -> list[Chart]:
    """Without demonstration and simulated patients."""
    return [library.chart(patient.key) for patient in library.patients.search() if not patient.notice]


def simulated_charts(library: Library) -> list[Chart]:
    """For a library whose real patients have nothing to give. The two are never mixed."""
    return [library.chart(p.key) for p in library.patients.search() if p.simulated and not p.demonstration]


def unreliable_in(library: Library, pairing: Pairing) -> int:
    """How many fields of a kind that suits are left out for their false positives."""
    return sum(
        field.reason is LeftOutReason.FALSE_POSITIVES and pairing.takes(field.test.grid, field.test.scale)
        for chart in real_charts(library)
        for field in chart.fields
    )


def filed_as(chart: Chart, exam: Examination, what: str) -> dict[str, Any]:
    """How an example is named, and whose it is."""
    patient_id = chart.patient.identity.patient_id
    name = f"{patient_id} {exam.eye.value} {exam.when}"
    return {"case_id": name, "place": f"{what} {name}", "patient": patient_id.casefold()}


def left_out_of_cohort(chart: Chart, exam: Examination, what: str, refusal: RefusalError) -> Rejected:
    name = filed_as(chart, exam, what)["case_id"]
    return Rejected(name, f"{what} {name}", f"{what.capitalize()} {name}: {refusal}")


def field_beside(exam: Examination, fields: Sequence[StoredField]) -> StoredField | None:
    """The nearest of its eye within three months. Of two as near, the later."""
    return next(iter(within(reversed(fields), exam.eye, exam.when, SAME_VISIT_YEARS)), None)


def fields_of_one_kind(charts: Sequence[Chart], pairing: Pairing) -> dict[Chart, list[StoredField]]:
    """Of the commonest kind that suits, without whatever a clinician has left out."""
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


def photo_cohort(library: Library, pairing: Pairing) -> Cohort:
    usable = fields_of_one_kind([chart for chart in real_charts(library) if chart.photographs], pairing)
    examples: list[PhotoExample] = []
    for chart, fields in usable.items():
        for photograph in chart.photographs:
            if not photograph.left_out:
                examples += _examples(library, chart, photograph, fields, pairing)
    if not examples:
        when = "after it" if pairing.looks_ahead else "within three months"
        raise RefusalError(
            f"No photograph in the library has a {pairing.pattern or 'measured'} field of its eye {when}",
            "Import both, or choose a cohort table",
        )
    return Cohort(examples, (), measured_tests(usable))


def _suits(field: StoredField, pairing: Pairing) -> bool:
    return (
        pairing.takes(field.test.grid, field.test.scale)
        and field.test.field is not None
        and not field.left_out
    )


def _examples(
    library: Library, chart: Chart, photograph: StoredPhotograph, fields: list[StoredField], pairing: Pairing
) -> Iterator[PhotoExample]:
    eye, when = photograph.eye, photograph.when
    if pairing.looks_ahead:
        gaps_years = {field: years_between(when, field.when) or 0.0 for field in fields if field.eye is eye}
        chosen = {field: years for field, years in gaps_years.items() if years > SAME_VISIT_YEARS}
    else:
        chosen = dict.fromkeys(list(within(fields, eye, when, SAME_VISIT_YEARS))[:1], 0.0)
    if not chosen or photograph.source.original is None:
        return
    checksum = file_checksum(image := library.originals.path(photograph.source.original))
    for field, years_ahead in chosen.items():
        yield PhotoExample(
            **filed_as(chart, photograph, "the photograph"),
            eye=eye,
            image=image,
            file_checksums=(checksum,),
            history=known_history(chart, eye, when),
            field=field.test.field,
            years_ahead=years_ahead,
            when=field.when,
            camera=photograph.facts.camera,
            box_px=_box_px(photograph),
        )


def _box_px(photograph: StoredPhotograph) -> tuple[float, ...] | None:
    box = photograph.corrected_box
    if box is None:
        return None
    lengths = (box.centre_x - box.side / 2, box.centre_y - box.side / 2, box.side)
    return tuple(length * photograph.facts.width_px for length in lengths)
