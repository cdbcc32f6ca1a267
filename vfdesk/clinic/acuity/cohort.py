"""The library's own images and measured acuities as a cohort. Simulated and real patients are never mixed."""

from collections.abc import Iterator

from vfdesk.clinic.acuity.visits import image_file, visit_images
from vfdesk.clinic.library_cohort import real_charts
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.visits import known_history
from vfdesk.errors import RefusalError
from vfdesk.exams.acuity.estimate import PHOTO
from vfdesk.exams.reading import Rejected
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredPhotograph
from vfdesk.training.acuity.cohort import AcuityExample, checksums_of, target_letters
from vfdesk.training.cohort import Cohort


def acuity_cohort(library: Library, pairing: Pairing) -> Cohort:
    charts = [chart for chart in real_charts(library) if chart.acuities] or [
        library.chart(each.key)
        for each in library.patients.search()
        if each.simulated and not each.demonstration
    ]
    found = [each for chart in charts for each in _examples(library, chart)]
    if not (examples := [each for each in found if isinstance(each, AcuityExample)]):
        raise RefusalError(
            "No measured acuity in the library has an OCT scan or a photograph of its eye within a month",
            "Import both, or choose a cohort table",
        )
    return Cohort(examples, [each for each in found if isinstance(each, Rejected)])


def _examples(library: Library, chart: Chart) -> Iterator[AcuityExample | Rejected]:
    """One set of images serves once, with the acuity that is nearest to it."""
    patient_id, pairs = chart.patient.identity.patient_id, []
    for stored in reversed(chart.acuities):
        if not stored.left_out and (images := visit_images(library, chart, stored.eye, stored.when)):
            gap_years = sum(abs(each.when.axis_years - stored.when.axis_years) for each in images.values())
            pairs.append((gap_years / len(images), stored, images))
    used: set[int] = set()
    for _, stored, images in sorted(pairs, key=lambda pair: pair[0]):
        keys, name = {each.key for each in images.values()}, f"{patient_id} {stored.eye.value} {stored.when}"
        if keys <= used:
            continue
        used |= keys
        try:
            files, photo = {key: image_file(library, each) for key, each in images.items()}, images.get(PHOTO)
            yield AcuityExample(
                case_id=name,
                place=f"the acuity {name}",
                patient=patient_id.casefold(),
                eye=stored.eye,
                history=known_history(chart, stored.eye, stored.when),
                file_checksums=checksums_of(files, stored.eye),
                when=stored.when,
                camera=photo.facts.camera if isinstance(photo, StoredPhotograph) else "",
                simulated=chart.patient.simulated,
                files=files,
                letters=target_letters(stored.acuity),
            )
        except RefusalError as refusal:
            yield Rejected(name, f"the acuity {name}", f"The acuity {name}: {refusal}")
