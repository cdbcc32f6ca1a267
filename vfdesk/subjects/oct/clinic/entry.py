"""OCT that is entered by hand: RNFL values from a printout, and a scan as two pictures."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from vfdesk.clinic.oct.stored import kept_scan, rnfl_fingerprint, scan_fingerprint
from vfdesk.clinic.typed import add_once, checked_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import QUADRANTS, Rnfl, RnflOrigin, ScanPattern
from vfdesk.formats.scan import INFRARED, read_image_pair
from vfdesk.formats.values import parse_decimal
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, NewExamination, Source
from vfdesk.phrases import joined, phrase


def typed_rnfl(texts: Mapping[str, str], device: str) -> Rnfl:
    """`texts` has the mean and the quadrants. The mean is a check on the typing, so it is needed too."""
    if empty := [name for name, text in texts.items() if not text.strip()]:
        raise RefusalError(
            phrase("There is no value for {}", joined(", ", empty)), "Type all five from the printout"
        )
    mean, temporal, superior, nasal, inferior = (
        parse_decimal(texts[name], ("um",)) for name in ("mean", *QUADRANTS)
    )
    rnfl = Rnfl(mean, temporal, superior, nasal, inferior, RnflOrigin.PRINTOUT, device.strip())
    rnfl.check_consistent()
    return rnfl


def add_typed_rnfl(library: Library, chart: Chart, eye: Eye, when: VisitTime, rnfl: Rnfl) -> VisitTime:
    """Returns the visit that the values were filed under."""
    when = checked_visit(chart, eye, when)
    new = NewExamination(chart.patient.key, eye, when, rnfl, rnfl_fingerprint(rnfl), Source("typed in"))
    return add_once(library, new, "these very RNFL values")


def add_image_pair(
    library: Library,
    chart: Chart,
    eye: Eye,
    when: VisitTime,
    *,
    infrared: Path,
    bscan: Path,
    pattern: ScanPattern,
    device: str,
) -> VisitTime:
    """Files two pictures as one scan, and returns the visit that it was filed under."""
    scan = replace(read_image_pair(infrared, bscan, pattern).content, device=device.strip())
    when = checked_visit(chart, eye, when, scan.simulated)
    for twin in library.examinations.alike([scan_fingerprint(scan)], []):
        where = phrase("patient {}, {}, {}", twin.patient.identity.patient_id, twin.eye.value, twin.when)
        raise RefusalError(phrase("This B-scan is already filed under {}", where), "Check the images")
    visit = (chart.patient.key, eye, when)
    library.examinations.add([kept_scan(library, visit, scan, bscan, {INFRARED: infrared})])
    return when
