"""A patient's acuity: the images and the measurement that belong to a visit, and the estimate from them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.clinic.oct.stored import scan_files
from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.visits import Exam, nearest, within
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.photograph import OtherEyeError
from vfdesk.exams.reading import Rejected
from vfdesk.exams.scan import ScanPattern
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredPhotograph, StoredScan, time_order
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import Serving
from vfdesk.subjects.acuity.card import ACUITY
from vfdesk.subjects.acuity.inference.images import DiscScanError, ImageFile
from vfdesk.subjects.acuity.inference.model import AcuityModel, EncodedImage
from vfdesk.subjects.acuity.results import DISC, MACULA, PHOTO, AcuityCase, AcuityVisit, DatedAcuity

StoredImage = StoredScan | StoredPhotograph

# Acuity can change within weeks, so one visit is a shorter span than it is for a field.
SAME_ACUITY_YEARS = SAME_VISIT_YEARS / 3


def within_a_month(
    exams: Sequence[Exam], eye: Eye, when: VisitTime, preferred: Collection[int] = ()
) -> list[Exam]:
    """The eye's examinations within a month, except those left out.

    The nearest comes first, and within one visit the one filed last.
    """
    gaps_years = within(reversed(exams), eye, when, SAME_ACUITY_YEARS)
    return sorted(gaps_years, key=lambda exam: (gaps_years[exam], exam.key not in preferred))


def image_file(library: Library, stored: StoredImage) -> ImageFile:
    if isinstance(stored, StoredScan):
        return ImageFile(*scan_files(library, stored), stored.source.place)
    return ImageFile(library.originals.path(stored.source.needed_original()))


def visit_images(
    library: Library, chart: Chart, eye: Eye, when: VisitTime, preferred: Collection[int] = ()
) -> dict[str, StoredImage]:
    """The visit's image for each input. A ring is preferred to another disc scan, a volume to a line."""
    found: dict[str, StoredImage] = {}
    for name, stored in _candidates(library, within_a_month(chart.scans, eye, when, preferred)):
        found.setdefault(name, stored)
    for photograph in within_a_month(chart.photographs, eye, when, preferred)[:1]:
        found[PHOTO] = photograph
    return {name: found[name] for name in (MACULA, DISC, PHOTO) if name in found}


def _candidates(library: Library, scans: list[StoredScan]) -> Iterator[tuple[str, StoredScan]]:
    for pattern in (ScanPattern.RING, ScanPattern.VOLUME, ScanPattern.LINE):
        for scan in (scan for scan in scans if scan.facts.pattern is pattern):
            yield DISC if pattern is ScanPattern.RING or _is_of_disc(library, scan) else MACULA, scan


def _is_of_disc(library: Library, scan: StoredScan) -> bool:
    with suppress(RefusalError):  # any other fault is told when the scan is used
        try:
            image_file(library, scan).read(MACULA, None)
        except DiscScanError:
            return True
    return False


def no_model() -> RefusalError:
    return RefusalError(
        "No acuity model for real eyes is released, and none has been adopted",
        "Train one on your clinic's images and acuities, in the Models workspace or with "
        "`vfdesk train acuity --cohort TABLE --out DIR`; then adopt it, or give that folder as --model",
    )


def measured_visit(chart: Chart, eye: Eye, when: VisitTime, preferred: Collection[int] = ()) -> AcuityVisit:
    own = [each for each in chart.acuities if each.eye is eye and not each.left_out]
    dated = {each: DatedAcuity(each.acuity, each.when) for each in own}
    shown = dated[closest] if (closest := nearest(own, when, preferred)) else None
    return AcuityVisit(eye, when, shown, bool(within_a_month(own, eye, when)), tuple(dated.values()))


class AcuityModels:
    """The models that serve real and simulated patients. Each loads on first use and is then kept."""

    def __init__(self, device: str, serving: Serving) -> None:
        self._device, self._serving = device, serving
        self.for_patients = cache(self._load_serving)

    def load(self, bundle: Bundle) -> AcuityModel:
        return AcuityModel(bundle, self._device, self._serving)

    def _load_serving(self, simulated: bool) -> AcuityModel | None:
        bundle = self._serving.model(ACUITY, simulated)
        return self.load(bundle) if bundle else None


def acuity_visit(
    models: LoadedModels,
    chart: Chart,
    eye: Eye,
    when: VisitTime,
    preferred: Collection[int] = (),
    named: Bundle | None = None,
) -> AcuityVisit:
    """Estimates with the `named` model, else the one that serves. A refusal still gives the measurement."""
    visit = measured_visit(chart, eye, when, preferred)
    try:
        acuity_models = models.serving(AcuityModels)
        model = acuity_models.load(named) if named else acuity_models.for_patients(chart.patient.simulated)
        if model is None:
            return replace(visit, refusal=str(no_model()), lacks_model=True)
        return _estimated(models.library, chart, visit, preferred, model)
    except RefusalError as refusal:
        return replace(visit, refusal=str(refusal))


def estimate_patient(
    location: str | None, patient_id: str, named: Bundle | None, device: str
) -> Iterator[AcuityCase | Rejected]:
    """Estimates each eye at its latest visit that has an image."""
    with Library(location) as library:
        models, chart = LoadedModels(library, device), library.chart(library.patients.with_id(patient_id).key)
        images: list[StoredImage] = [*chart.scans, *chart.photographs]
        latest = {each.eye: each.when for each in sorted(images, key=lambda each: time_order(each.when))}
        if not latest:
            yield Rejected(patient_id, "", "This patient has no OCT scan or photograph. Import one.")
        for eye in (eye for eye in Eye if eye in latest):
            visit = acuity_visit(models, chart, eye, latest[eye], named=named)
            if visit.estimate is None:
                yield Rejected(patient_id, eye.value, f"{eye.value}: {visit.refusal}")
                continue
            estimate = replace(visit.estimate, notes=(*visit.estimate.notes, *visit.refused_inputs.values()))
            measured = visit.measured.acuity if visit.measured and visit.is_comparable else None
            yield AcuityCase(
                patient_id, eye, estimate, measured, list(visit.heatmaps), chart.patient.simulated
            )


def _estimated(
    library: Library, chart: Chart, visit: AcuityVisit, preferred: Collection[int], model: AcuityModel
) -> AcuityVisit:
    images = visit_images(library, chart, visit.eye, visit.when, preferred)
    if not images:
        raise RefusalError(
            "This eye has no OCT scan or photograph within a month of the visit",
            "Import one, or choose another visit",
        )
    encoded: dict[str, EncodedImage] = {}
    refusals = {}
    for name in model.subset_for(images):
        try:
            encoded[name] = model.encode(name, image_file(library, images[name]), visit.eye)
        except OtherEyeError:
            raise
        except RefusalError as refusal:
            refusals[name] = refusal
    if not encoded:
        raise next(iter(refusals.values()))
    return replace(
        visit,
        estimate=model.estimate(encoded, images),
        heatmaps=tuple(model.heatmaps(encoded)),
        taken={name: stored.when for name, stored in images.items()},
        refused_inputs={name: str(refusal) for name, refusal in refusals.items()},
    )
