"""Which of an eye's images and measured acuities belong together."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from vfdesk.clinic.oct.stored import scan_files
from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.visits import Exam, within
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import ScanPattern
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredPhotograph, StoredScan
from vfdesk.subjects.acuity.inference.images import DiscScanError, ImageFile
from vfdesk.subjects.acuity.results import DISC, MACULA, PHOTO

StoredImage = StoredScan | StoredPhotograph

# Acuity can change within weeks, so less counts as one visit than for a field.
SAME_ACUITY_YEARS = SAME_VISIT_YEARS / 3


def near(exams: Sequence[Exam], eye: Eye, when: VisitTime, preferred: Collection[int] = ()) -> list[Exam]:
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
    for name, stored in _candidates(library, near(chart.scans, eye, when, preferred)):
        found.setdefault(name, stored)
    for photograph in near(chart.photographs, eye, when, preferred)[:1]:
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
