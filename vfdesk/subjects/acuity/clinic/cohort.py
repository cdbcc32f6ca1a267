"""The library's own images and measured acuities as a cohort. Simulated and real patients are never mixed."""

from collections.abc import Iterator

from vfdesk.clinic.library_cohort import filed_as, left_out_of_cohort, real_charts, simulated_charts
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.visits import known_history
from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredPhotograph
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.progress import Report, silently
from vfdesk.subjects.acuity.clinic.charts import image_file, visit_images
from vfdesk.subjects.acuity.results import PHOTO
from vfdesk.subjects.acuity.training.cohort import AcuityExample, checksums_of, target_letters


def acuity_cohort(library: Library, pairing: Pairing, _report: Report = silently) -> Cohort:
    charts = [chart for chart in real_charts(library) if chart.acuities] or simulated_charts(library)
    found = [each for chart in charts for each in _examples(library, chart)]
    if not (examples := [each for each in found if isinstance(each, AcuityExample)]):
        raise RefusalError(
            "No measured acuity in the library has an OCT scan or a photograph of its eye within a month",
            "Import both, or choose a cohort table",
        )
    return Cohort(examples, [each for each in found if isinstance(each, Rejected)])


def _examples(library: Library, chart: Chart) -> Iterator[AcuityExample | Rejected]:
    """Pairs each set of images only once, with the acuity that is nearest to it in time."""
    pairs = []
    for stored in reversed(chart.acuities):
        if not stored.left_out and (images := visit_images(library, chart, stored.eye, stored.when)):
            gap_years = sum(abs(each.when.axis_years - stored.when.axis_years) for each in images.values())
            pairs.append((gap_years / len(images), stored, images))
    used: set[int] = set()
    for _, stored, images in sorted(pairs, key=lambda pair: pair[0]):
        keys = {each.key for each in images.values()}
        if keys <= used:
            continue
        used |= keys
        try:
            files, photo = {key: image_file(library, each) for key, each in images.items()}, images.get(PHOTO)
            yield AcuityExample(
                **filed_as(chart, stored, "the acuity"),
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
            yield left_out_of_cohort(chart, stored, "the acuity", refusal)
