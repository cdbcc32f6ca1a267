"""Which of a chart's OCT goes with a photograph, a field or a visit."""

from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.visits import nearest, years_between
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import DatedRnfl, ScanPattern
from vfdesk.library.records import Chart, StoredRnfl, StoredScan


def rnfl_by(chart: Chart, eye: Eye, when: VisitTime) -> StoredRnfl | None:
    """The nearest RNFL values known by then. Later ones would show loss that had not yet happened."""
    known = [
        stored
        for stored in chart.rnfl
        if stored.eye is eye
        and not stored.left_out
        and (years_old := years_between(stored.when, when)) is not None
        and years_old >= -SAME_VISIT_YEARS
    ]
    return nearest(known, when)


def dated_rnfl(stored: StoredRnfl, when: VisitTime) -> DatedRnfl:
    return DatedRnfl(stored.rnfl, max(0.0, years_between(stored.when, when) or 0.0))


def ring_scans(chart: Chart, eye: Eye) -> list[StoredScan]:
    rings = (scan for scan in chart.scans if scan.eye is eye and scan.facts.pattern is ScanPattern.RING)
    return [scan for scan in rings if not scan.facts.is_outer_ring]
