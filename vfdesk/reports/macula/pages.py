"""A page for each eye's macular scan of the visit, or of the nearest visit that has one."""

from collections.abc import Iterator

from vfdesk.clinic.macula.charts import first_examinable, scans_of_visit
from vfdesk.plots.arrangement import Column, Row, even_row
from vfdesk.reports.macula.panels import macula_facts, map_plot, point_plots
from vfdesk.reports.pages import Page
from vfdesk.reports.subject import Subject


def macula_pages(subject: Subject) -> Iterator[Page]:
    for reported in subject.eyes:
        eye = reported.visit.eye
        scans = [
            scan for scan in scans_of_visit(subject.chart, eye, reported.visit.when) if not scan.left_out
        ]
        if not scans:
            continue
        visit = first_examinable(subject.library, subject.chart, scans)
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
        yield Page(f"{eye.label}: macular ganglion cells, {visit.scan.when}", body)
