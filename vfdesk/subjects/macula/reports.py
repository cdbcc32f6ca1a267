"""The macula's page of a report, and the same values as rows of the report's table."""

from collections.abc import Iterator

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.visits import EyeVisit
from vfdesk.paper.pages import Page
from vfdesk.paper.scope import ReportScope, ValueRows
from vfdesk.paper.spreadsheet import Record, dated_record
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.phrases import phrase
from vfdesk.plots.arrangement import Column, PlotRow, even_row
from vfdesk.subjects.macula.clinic.charts import MacularVisit, first_examinable, scans_of_visit
from vfdesk.subjects.macula.plots.panels import macula_facts, map_plot, point_plots


def reported_macula(scope: ReportScope, shown: EyeVisit) -> MacularVisit | None:
    scans = scans_of_visit(scope.chart, shown.eye, shown.when)
    kept = [scan for scan in scans if not scan.left_out]
    return first_examinable(scope.library, scope.chart, kept) if kept else None


def macula_pages(scope: ReportScope) -> Iterator[Page]:
    for visit in filter(None, (reported_macula(scope, shown) for shown in scope.visits)):
        if visit.findings is None:
            body = Column([(macula_facts(visit), 90)])
        else:
            predicted, measured, agreement = point_plots(visit, visit.findings)
            body = Column(
                [
                    (PlotRow([(map_plot(visit), 440), (macula_facts(visit), None)]), 400),
                    (even_row([predicted, measured]), 270),
                    (even_row([agreement]), None),
                ]
            )
        yield Page(phrase("{}: macular ganglion cells, {}", visit.scan.eye.label, visit.scan.when), body)


_COLUMNS = ("gcipl_um", "gcipl_cluster", "gcipl_flag")


def macula_records(scope: ReportScope, shown: EyeVisit) -> Iterator[Record]:
    """A row for each point, as the patient sees it. A point off the scan has empty cells."""
    if (visit := reported_macula(scope, shown)) is None:
        return
    if (findings := visit.findings) is None:
        yield dated_record(shown.eye, "no macula", visit.scan.when) | {"note": visit.refusal}
        return
    prediction, common = findings.prediction, dated_record(shown.eye, "macula", visit.scan.when)
    for i, (x_deg, y_deg) in enumerate(MACULAR_GRID.xy_deg):
        record = common | {"point": i + 1, "x_deg": int(x_deg) * visit.scan.eye.x_sign, "y_deg": int(y_deg)}
        record["gcipl_um"] = round(float(findings.um[i]), 1)
        if prediction:
            record["gcipl_cluster"] = int(prediction.judgement.cluster[i])
            record["gcipl_flag"] = float(prediction.flags[i])
            record |= {"model": prediction.norms.name, "model_version": prediction.norms.version}
        yield record | {"note": (findings.unflagged or RESEARCH_NOTICE) if i == 0 else None}


VALUE_ROWS = ValueRows(_COLUMNS, macula_records)
