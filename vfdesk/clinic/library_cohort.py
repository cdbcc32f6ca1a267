"""The library's own photographs and fields as a cohort."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vfdesk.clinic.pairing import SAME_VISIT_YEARS, Pairing
from vfdesk.clinic.visits import known_history, years_between
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.reading import Reading
from vfdesk.formats.checksums import file_checksum
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredField, StoredPhotograph
from vfdesk.training.cohort import Cohort
from vfdesk.training.photo_cohort import PhotoExample


def real_charts(library: Library) -> list[Chart]:
    """Without demonstration and simulated patients."""
    return [library.chart(patient.key) for patient in library.patients.search() if not patient.notice]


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
    test = field.test
    wanted = (pairing.pattern or test.grid.name).upper() == test.grid.name and pairing.scale in (
        None,
        test.scale,
    )
    return wanted and test.field is not None and not field.left_out


def _examples(
    library: Library, chart: Chart, photograph: StoredPhotograph, fields: list[StoredField], pairing: Pairing
) -> Iterator[PhotoExample]:
    gaps = {
        field: gap_years
        for field in fields
        if field.eye is photograph.eye
        and (gap_years := years_between(photograph.when, field.when)) is not None
    }
    if pairing.looks_ahead:
        chosen = [field for field, gap_years in gaps.items() if gap_years > SAME_VISIT_YEARS]
    else:
        close = [field for field, gap_years in gaps.items() if abs(gap_years) <= SAME_VISIT_YEARS]
        chosen = sorted(close, key=lambda field: abs(gaps[field]))[:1]
    if not chosen or photograph.source.original is None:
        return
    image, patient_id = library.originals.path(photograph.source.original), chart.patient.identity.patient_id
    checksum, name = file_checksum(image), f"{patient_id} {photograph.eye.value} {photograph.when}"
    for field in chosen:
        yield PhotoExample(
            case_id=name,
            place=f"the photograph {name}",
            patient=patient_id.casefold(),
            eye=photograph.eye,
            image=image,
            file_checksums=(checksum,),
            history=known_history(chart, photograph.eye, photograph.when),
            field=field.test.field,
            years_ahead=gaps[field] if pairing.looks_ahead else 0.0,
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
