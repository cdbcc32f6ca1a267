"""The library's own photographs and fields as a cohort."""

from collections.abc import Iterator

from vfdesk.clinic.library_cohort import fields_of_one_kind, filed_as, measured_tests, real_charts
from vfdesk.clinic.pairing import SAME_VISIT_YEARS, Pairing
from vfdesk.clinic.visits import known_history, within, years_between
from vfdesk.errors import RefusalError
from vfdesk.formats.checksums import file_checksum
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredField, StoredPhotograph
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.progress import Report, silently
from vfdesk.phrases import phrase
from vfdesk.subjects.photo.training.cohort import PhotoExample


def photo_cohort(library: Library, pairing: Pairing, _report: Report = silently) -> Cohort:
    usable = fields_of_one_kind(
        [chart for chart in real_charts(library, pairing.limits) if chart.photographs], pairing
    )
    examples: list[PhotoExample] = []
    for chart, fields in usable.items():
        for photograph in chart.photographs:
            if not photograph.left_out:
                examples += _examples(library, chart, photograph, fields, pairing)
    if not examples:
        when = "after it" if pairing.looks_ahead else "within three months"
        raise RefusalError(
            phrase(
                "No photograph in the library has a {} field of its eye {}",
                pairing.pattern or "measured",
                when,
            ),
            "Import both, or choose a cohort table",
        )
    return Cohort(examples, (), measured_tests(usable))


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
