"""The rows of a report's table that the macula's page stands for."""

from collections.abc import Iterator

from vfdesk import RESEARCH_NOTICE
from vfdesk.perimetry.macula.points import MACULAR_GRID
from vfdesk.reports.macula.pages import reported_macula
from vfdesk.reports.spreadsheet import Record, dated_record
from vfdesk.reports.subject import ReportedEye, Subject

MACULA_COLUMNS = ("gcipl_um", "gcipl_cluster", "gcipl_flag")


def macula_records(subject: Subject, reported: ReportedEye) -> Iterator[Record]:
    """As the patient sees the points. One off the scan has empty cells."""
    if (visit := reported_macula(subject, reported)) is None:
        return
    if (findings := visit.findings) is None:
        yield dated_record(reported.visit.eye, "no macula", visit.scan.when) | {"note": visit.refusal}
        return
    prediction, common = findings.prediction, dated_record(reported.visit.eye, "macula", visit.scan.when)
    for i, (x_deg, y_deg) in enumerate(MACULAR_GRID.xy_deg):
        record = common | {"point": i + 1, "x_deg": int(x_deg) * visit.scan.eye.x_sign, "y_deg": int(y_deg)}
        record["gcipl_um"] = round(float(findings.um[i]), 1)
        if prediction:
            record["gcipl_cluster"] = int(prediction.judgement.cluster[i])
            record["gcipl_flag"] = float(prediction.flags[i])
            record |= {"model": prediction.norms.name, "model_version": prediction.norms.version}
        yield record | {"note": (findings.unflagged or RESEARCH_NOTICE) if i == 0 else None}
