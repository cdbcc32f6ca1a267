"""A page for each eye's macular scan of the visit, or of the nearest visit that has one."""

from collections.abc import Iterator

from vfdesk.clinic.macula.charts import MacularVisit, first_examinable, scans_of_visit
from vfdesk.plots.arrangement import Column, Row, even_row
from vfdesk.reports.macula.panels import macula_facts, map_plot, point_plots
from vfdesk.reports.pages import Page
from vfdesk.reports.subject import ReportedEye, Subject


def reported_macula(subject: Subject, reported: ReportedEye) -> MacularVisit | None:
    scans = scans_of_visit(subject.chart, reported.visit.eye, reported.visit.when)
    kept = [scan for scan in scans if not scan.left_out]
    return first_examinable(subject.library, subject.chart, kept) if kept else None


def macula_pages(subject: Subject) -> Iterator[Page]:
    for visit in filter(None, (reported_macula(subject, reported) for reported in subject.eyes)):
        if visit.findings is None:
            body = Column([(macula_facts(visit), 90)])
        else:
            predicted, measured, agreement = point_plots(visit, visit.findings)
            body = Column(
                [
                    (Row([(map_plot(visit), 440), (macula_facts(visit), None)]), 400),
                    (even_row([predicted, measured]), 270),
                    (even_row([agreement]), None),
                ]
            )
        yield Page(f"{visit.scan.eye.label}: macular ganglion cells, {visit.scan.when}", body)
