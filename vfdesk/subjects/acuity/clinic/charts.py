"""A visit's measured acuity, and beside it the estimate from that visit's images."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from vfdesk.clinic.oct.stored import scan_files
from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.serving import serving_in
from vfdesk.clinic.visits import Exam, nearest, within
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import ScanPattern
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredPhotograph, StoredScan
from vfdesk.modelling.bundle import Bundle
from vfdesk.subjects.acuity.inference.images import DiscScanError, ImageFile
from vfdesk.subjects.acuity.inference.model import AcuityModel, EncodedImage
from vfdesk.subjects.acuity.results import DISC, MACULA, PHOTO, AcuityVisit, DatedAcuity
from vfdesk.subjects.photo.inference.anatomy import OtherEyeError

StoredImage = StoredScan | StoredPhotograph

# Acuity can change within weeks, so less counts as one visit than for a field.
SAME_ACUITY_YEARS = SAME_VISIT_YEARS / 3


def within_a_month(
    exams: Sequence[Exam], eye: Eye, when: VisitTime, preferred: Collection[int] = ()
) -> list[Exam]:
    """Within a month, and not left out. The nearest comes first, and of one visit's the latest filed."""
    gaps_years = within(reversed(exams), eye, when, SAME_ACUITY_YEARS)
    return sorted(gaps_years, key=lambda exam: (gaps_years[exam], exam.key not in preferred))


def image_file(library: Library, stored: StoredImage) -> ImageFile:
    if isinstance(stored, StoredScan):
        return ImageFile(*scan_files(library, stored), stored.source.place)
    return ImageFile(library.originals.path(stored.source.needed_original()))


def visit_images(
    library: Library, chart: Chart, eye: Eye, when: VisitTime, preferred: Collection[int] = ()
) -> dict[str, StoredImage]:
    """By input. A ring goes before another scan of the disc, and a volume before a single line."""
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


def acuity_visit(
    library: Library,
    chart: Chart,
    eye: Eye,
    when: VisitTime,
    preferred: Collection[int] = (),
    bundle: Bundle | None = None,
    device: str = "auto",
) -> AcuityVisit:
    """The measurement is a record, and is given even where there can be no estimate."""
    visit = measured_visit(chart, eye, when, preferred)
    try:
        serving = serving_in(library)
        if (bundle := bundle or serving.model("acuity", chart.patient.simulated)) is None:
            return replace(visit, refusal=str(no_model()), lacks_model=True)
        return _estimated(library, chart, visit, preferred, AcuityModel(bundle, device, serving))
    except RefusalError as refusal:
        return replace(visit, refusal=str(refusal))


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
