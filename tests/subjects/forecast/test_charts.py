import datetime as dt

import numpy as np
import pytest

from tests.charts import ADA, file_exam, flat_test, on
from tests.field_tables import normal_g
from tests.followed import file_series
from tests.pdfs import pdf_pages
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.clinic.visits import eye_visit
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.series_wording import series_indices
from vfdesk.library.records import Series
from vfdesk.paper.scope import report_scope
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, Scale
from vfdesk.reports.patient_report import write_report
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster
from vfdesk.subjects.forecast.inference.model import Forecaster
from vfdesk.subjects.forecast.results import PastTest, fan_of, outlook_facts


def outlook(library, patient):
    [pair] = LibraryForecaster(library).outlooks(library.chart(patient.key), Eye.RIGHT).items()
    return pair


def years_used(forecast):
    return [test.when.date.year for test in forecast.tests]


def test_only_the_tests_that_count_feed_the_forecast(library):
    patient, keys = file_series(library, [15, 1, 2, 25, 2])
    library.follow_up.set_baseline(patient.key, Series(Eye.RIGHT, GRID_24_2, Scale.HUMPHREY), keys[1])
    library.examinations.set_left_out(keys[3], True)
    assert years_used(outlook(library, patient)[1].main) == [2016, 2017, 2019]


def test_the_fan_goes_on_from_the_measured_deviation_and_widens(library):
    series, found = outlook(library, file_series(library, [4] * 5)[0])
    fan = fan_of(series, series_indices(series)[0], found)
    assert fan.axis_years[0] == series.visits[-1].when.axis_years
    assert fan.values[2, 0] == pytest.approx(-4, abs=1)
    assert (np.diff(fan.values, axis=0) > 0).all()
    assert np.ptp(fan.values[:, -1]) > np.ptp(fan.values[:, 0])


def test_on_an_octopus_mean_defect_the_fan_s_loss_is_positive(library):
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test(normal_g() - 6, normal_db=normal_g()))
    series, found = outlook(library, patient)
    worst, _, median, _, best = fan_of(series, series_indices(series)[0], found).values[:, 0]
    assert worst > median > best and median == pytest.approx(6, abs=2)


def test_a_series_without_a_model_says_why(library):
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test(30, GRID_10_2))
    assert "10-2 fields cannot be forecast" in outlook(library, patient)[1]


def test_at_a_visit_no_later_test_is_used_and_the_years_count_from_the_visit(library):
    chart = library.chart(file_series(library, range(5))[0].key)

    def ahead(date):
        return LibraryForecaster(library).at_visit(chart, eye_visit(chart, Eye.RIGHT, on(date)), 1.0)

    between = ahead("2017-03-01")  # the nearest test is a later one
    assert years_used(between.forecast) == [2015, 2016]
    assert between.forecast.estimate.years_ahead == pytest.approx(1.75, abs=0.01)
    assert ahead("2015-05-31") is None and ahead("2040-01-01") is None


def test_the_report_marks_the_forecast_and_leaves_the_rate_alone(qapp, library, tmp_path):
    chart = library.chart(file_series(library, range(5))[0].key)
    write_report(tmp_path / "report.pdf", report_scope(LoadedModels(library), chart))
    [page] = [page for page in pdf_pages(tmp_path / "report.pdf") if "Slope at each point" in page]
    for text in ("−1.00 dB/year", "ESTIMATE", "2 years after test of 2019-06-01", "forecast-24-2"):
        assert text in page
    assert "above the last test" in outlook_facts(outlook(library, chart.patient)[1])["MS change"]


@pytest.mark.parametrize("per_year_db", [0, 2])
def test_the_fan_of_a_fast_falling_eye_is_marked_as_hopeful(library, per_year_db):
    series, found = outlook(library, file_series(library, per_year_db * np.arange(5))[0])
    assert fan_of(series, series_indices(series)[0], found).discounts_loss == (per_year_db > 0)


def test_two_calendar_years_without_a_leap_day_are_enough_for_that_warning():
    days = [dt.date(year, 3, 1) for year in (2021, 2022, 2023)]
    tests = [
        PastTest(VisitTime(day), Field.from_values(GRID_24_2, np.full(54, 30 - 2 * place)), 60, ())
        for place, day in enumerate(days)
    ]
    [forecast] = Forecaster().model_for(tests[0].field).forecast([(tests, 3.0)])
    assert "if MS goes on at −2.0 dB a year" in " ".join(forecast.estimate.notes)
