"""The rows of a report's table that the acuity page stands for."""

from collections.abc import Iterator

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.acuity.charts import acuity_visit
from vfdesk.reports.spreadsheet import Record, dated_record
from vfdesk.reports.subject import ReportedEye, Subject

ACUITY_COLUMNS = (
    *("measured_acuity", "measured_letters", "measured_logmar"),
    *("estimated_letters", "estimated_low_letters", "estimated_high_letters"),
)


def acuity_records(subject: Subject, reported: ReportedEye) -> Iterator[Record]:
    visit = acuity_visit(subject.library, subject.chart, reported.visit.eye, reported.visit.when)
    if visit.measured:
        acuity = visit.measured.acuity
        yield dated_record(reported.visit.eye, "measured acuity", visit.measured.when) | {
            "measured_acuity": acuity.written,
            "measured_letters": None if acuity.letters is None else round(acuity.letters, 1),
            "measured_logmar": None if acuity.logmar is None else round(acuity.logmar, 2),
        }
    if estimate := visit.estimate:
        yield dated_record(reported.visit.eye, "estimated acuity", visit.taken[estimate.inputs_used[0]]) | {
            "estimated_letters": round(estimate.letters, 1),
            "estimated_low_letters": round(estimate.low, 1),
            "estimated_high_letters": round(estimate.high, 1),
            "model": estimate.model.name,
            "model_version": estimate.model.version,
            "inputs_used": " ".join(estimate.inputs_used),
            "note": " ".join((*estimate.notes, *visit.refused_inputs.values(), RESEARCH_NOTICE)),
        }
