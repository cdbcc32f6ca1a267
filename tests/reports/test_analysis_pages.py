from tests.charts import noted, on
from tests.followed import file_series
from tests.pdfs import pdf_pages
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.exams.identity import Eye
from vfdesk.paper.scope import report_scope
from vfdesk.reports.patient_report import PAGE_MAKERS, write_report


def test_the_report_has_each_eye_s_analysis_and_each_series_pages(qapp, library, tmp_path):
    patient, _ = file_series(library, range(7))
    file_series(library, [2], patient, Eye.LEFT)
    library.follow_up.add_treatment(patient.key, Eye.RIGHT, on("2018-01-01"), noted("<b>Drops"))
    subject = report_scope(LoadedModels(library), library.chart(patient.key))
    assert [page.title for make in PAGE_MAKERS.values() for page in make(subject)] == [
        "Overview, 2021-06-01",
        "OD (right eye): single field analysis, 2021-06-01",
        "OS (left eye): single field analysis, 2015-06-01",
        "OD (right eye): progression, 2015-06-01 to 2021-06-01",
        "OD (right eye): overview of Humphrey 24-2, tests 1 to 6 of 7",
        "OD (right eye): overview of Humphrey 24-2, tests 7 to 7 of 7",
    ]
    write_report(tmp_path / "report.pdf", subject)
    _, single, _, trends, overview, _ = pdf_pages(tmp_path / "report.pdf")
    assert ("−6.00 dB" in single, "visualFields 24-2" in single) == (True, True)
    assert ("−1.00 dB/year" in trends, "2018-01-01: <b>Drops" in trends) == (True, True)
    assert "2020-06-01" in overview
