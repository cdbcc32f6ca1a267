"""The rows of a report's table that the macula's page and the acuity page stand for."""

from collections.abc import Iterator

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.acuity.charts import acuity_visit
from vfdesk.exams.identity import VisitTime
from vfdesk.perimetry.macula.points import MACULAR_GRID
from vfdesk.reports.macula.pages import reported_macula
from vfdesk.reports.spreadsheet import Cell
from vfdesk.reports.subject import ReportedEye, Subject

MACULA_COLUMNS = ("gcipl_um", "gcipl_cluster", "gcipl_flag")
ACUITY_COLUMNS = (
    *("measured_acuity", "measured_letters", "measured_logmar"),
    *("estimated_letters", "estimated_low_letters", "estimated_high_letters"),
)
Record = dict[str, Cell]


def _dated(reported: ReportedEye, source: str, when: VisitTime) -> Record:
    return {"eye": reported.visit.eye.value, "source": source, "date": when.date, "years": when.years}


def macula_records(subject: Subject, reported: ReportedEye) -> Iterator[Record]:
    """As the patient sees the points. One off the scan has empty cells."""
    if (visit := reported_macula(subject, reported)) is None:
        return
    if (findings := visit.findings) is None:
        yield _dated(reported, "no macula", visit.scan.when) | {"note": visit.refusal}
        return
    prediction, common = findings.prediction, _dated(reported, "macula", visit.scan.when)
    for i, (x_deg, y_deg) in enumerate(MACULAR_GRID.xy_deg):
        record = common | {"point": i + 1, "x_deg": int(x_deg) * visit.scan.eye.x_sign, "y_deg": int(y_deg)}
        record["gcipl_um"] = round(float(findings.um[i]), 1)
        if prediction:
            record["gcipl_cluster"] = int(prediction.judgement.cluster[i])
            record["gcipl_flag"] = float(prediction.flags[i])
            record |= {"model": prediction.norms.name, "model_version": prediction.norms.version}
        yield record | {"note": (findings.unflagged or RESEARCH_NOTICE) if i == 0 else None}


def acuity_records(subject: Subject, reported: ReportedEye) -> Iterator[Record]:
    visit = acuity_visit(subject.library, subject.chart, reported.visit.eye, reported.visit.when)
    if visit.measured:
        acuity = visit.measured.acuity
        yield _dated(reported, "measured acuity", visit.measured.when) | {
            "measured_acuity": acuity.written,
            "measured_letters": None if acuity.letters is None else round(acuity.letters, 1),
            "measured_logmar": None if acuity.logmar is None else round(acuity.logmar, 2),
        }
    if estimate := visit.estimate:
        yield _dated(reported, "estimated acuity", visit.taken[estimate.inputs_used[0]]) | {
            "estimated_letters": round(estimate.letters, 1),
            "estimated_low_letters": round(estimate.low, 1),
            "estimated_high_letters": round(estimate.high, 1),
            "model": estimate.model.name,
            "model_version": estimate.model.version,
            "inputs_used": " ".join(estimate.inputs_used),
            "note": " ".join((*estimate.notes, *visit.refused_inputs.values(), RESEARCH_NOTICE)),
        }
