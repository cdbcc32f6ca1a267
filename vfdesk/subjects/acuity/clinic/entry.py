"""Files an acuity that was typed in."""

from vfdesk.clinic.typed import add_once, checked_visit
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, NewExamination, Source


def add_typed_acuity(library: Library, chart: Chart, eye: Eye, when: VisitTime, acuity: Acuity) -> VisitTime:
    """Returns the visit that the acuity was filed under."""
    when = checked_visit(chart, eye, when)
    new = NewExamination(chart.patient.key, eye, when, acuity, acuity.fingerprint, Source("typed in"))
    return add_once(library, new, "this acuity")
