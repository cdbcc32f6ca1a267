"""Which of an eye's OCT examinations belong to a visit."""

from collections.abc import Collection

from vfdesk.clinic.visits import nearest
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import Rnfl, ScanPattern
from vfdesk.library.records import Chart, StoredRnfl, StoredScan, time_order

OctExam = StoredScan | StoredRnfl

_LEAST_TELLING_FIRST = (ScanPattern.MAP, ScanPattern.LINE, ScanPattern.VOLUME, None, ScanPattern.RING)


def rnfl_of(exam: OctExam) -> Rnfl | None:
    return exam.facts.rnfl if isinstance(exam, StoredScan) else exam.rnfl


def _is_map(exam: OctExam) -> bool:
    """Whether it is a thickness map, which the macula's page shows."""
    return isinstance(exam, StoredScan) and exam.facts.pattern is ScanPattern.MAP


def oct_exams(chart: Chart, eye: Eye) -> list[OctExam]:
    """The eye's OCT, oldest first. Within a visit, what says most about glaucoma comes last."""

    def order(exam: OctExam) -> tuple[tuple[bool, float], int]:
        pattern = exam.facts.pattern if isinstance(exam, StoredScan) else None
        return time_order(exam.when), _LEAST_TELLING_FIRST.index(pattern)

    exams: list[OctExam] = [*chart.scans, *chart.stated_rnfl]
    return sorted((exam for exam in exams if exam.eye is eye), key=order)


def shown_oct(chart: Chart, eye: Eye, when: VisitTime, preferred: Collection[int] = ()) -> OctExam | None:
    return nearest(oct_exams(chart, eye), when, preferred)


def reported_oct(chart: Chart, eye: Eye, when: VisitTime) -> list[OctExam]:
    """The OCT of the nearest visit that has any, without maps and what was left out."""
    exams = [exam for exam in oct_exams(chart, eye) if not exam.left_out and not _is_map(exam)]
    closest = nearest(exams, when)
    return [exam for exam in reversed(exams) if closest and exam.when == closest.when]
