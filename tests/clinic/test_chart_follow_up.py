import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from tests.charts import ADA, file_exam, flat_estimate, flat_test, on
from tests.field_tables import normal_g, write_healthy_g
from tests.followed import file_series
from vfdesk.clinic.analysis import BorrowedNormals, borrowed_normals
from vfdesk.clinic.chart_follow_up import (
    analyse_stored,
    series_of_eye,
    toggle_baseline,
)
from vfdesk.clinic.estimate_analysis import analyse_estimate
from vfdesk.clinic.norms import adopt_norms
from vfdesk.clinic.typed_care import care_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest, LeftOutReason
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.series import SeriesRole
from vfdesk.exams.series_wording import progression_facts, series_indices
from vfdesk.perimetry.grids import GRID_24_2, Scale
from vfdesk.perimetry.normal_values import G_NORMALS_NAME


def series_of(library, patient):
    return series_of_eye(library, library.chart(patient.key), Eye.RIGHT)[0]


def test_the_age_comes_from_the_birth_date_when_the_file_has_none(library):
    patient, _ = file_series(library, [3])
    assert series_of(library, patient).visits[0].analysed.analysis.md_db == pytest.approx(-3, abs=0.01)


def test_correcting_the_birth_date_corrects_the_analysis(library):
    mistyped = library.patients.add(replace(ADA, birth_date=dt.date(1990, 3, 14)))
    file_series(library, [3], mistyped, age_years=25.2)
    library.patients.edit(mistyped.key, ADA)
    analysed = series_of(library, mistyped).visits[0].analysed
    assert (int(analysed.test.age_years), analysed.analysis.md_db) == (55, pytest.approx(-3, abs=0.01))
    assert "does not fit the date of birth" in analysed.notes[0]


def test_a_test_that_is_left_out_leaves_the_trend_and_comes_back(library):
    patient, keys = file_series(library, [15, 1, 2, 3, 4, 5])
    library.examinations.set_left_out(keys[0], True, LeftOutReason.LEARNING)
    series = series_of(library, patient)
    assert [visit.role for visit in series.visits[:3]] == [
        SeriesRole.LEFT_OUT,
        SeriesRole.BASELINE,
        SeriesRole.BASELINE,
    ]
    assert series.progression.md.per_year == pytest.approx(-1, abs=0.01)
    assert "Left out: 2015-06-01 (learning effect)." in series.notes
    library.examinations.set_left_out(keys[0], False)
    assert series_of(library, patient).progression.tests == 6


def test_a_new_baseline_restarts_the_trend_and_can_be_undone(library):
    patient, _ = file_series(library, [0, 4, 8, 8, 8, 8, 8])
    for tests, course in ((5, "no significant change"), (7, "worsening fast")):
        series = series_of(library, patient)
        toggle_baseline(library, library.chart(patient.key), series, series.visits[2])
        found = series_of(library, patient).progression
        assert (found.tests, found.course) == (tests, course)


def test_a_short_series_shows_no_rate_and_no_flag(library):
    patient, _ = file_series(library, [0, 3, 6, 9])
    series = series_of(library, patient)
    assert dict(progression_facts(series)).keys() == {"Tests counted", "Trend"}
    assert [index.trend for index in series_indices(series)] == [None, None]


def test_a_summary_s_figures_never_enter_our_trend(library):
    patient, _ = file_series(library, [1, 2])
    summary = FieldTest(GRID_24_2, Scale.HUMPHREY, None, device_figures=DeviceFigures(-20.0))
    file_exam(library, patient, summary, "2020-01-01")
    series = series_of(library, patient)
    assert (series.visits[-1].role, series.progression.tests) == (SeriesRole.INCOMPLETE, 2)


def test_half_a_test_does_not_count(library):
    patient, _ = file_series(library, [1, 2, np.where(np.arange(54) < 27, np.nan, 0)])
    assert series_of(library, patient).visits[-1].role is SeriesRole.INCOMPLETE


def test_an_octopus_series_rises_with_loss(library):
    patient = library.patients.add(ADA)
    for i in range(5):
        file_exam(library, patient, flat_test(normal_g() - 2 * i, normal_db=normal_g()), f"{2015 + i}-01-01")
    facts = dict(progression_facts(series_of(library, patient)))
    assert (facts["Trend"], facts["Mean defect"][:5]) == ("worsening fast", "+2.00")


def test_normal_values_are_lent_within_the_eye_and_for_two_years_only(library):
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test(normal_db=normal_g()), "2015-01-01")
    for when, eye in (("2016-06-01", Eye.RIGHT), ("2016-07-01", Eye.LEFT), ("2018-01-01", Eye.RIGHT)):
        file_exam(library, patient, flat_test(), when, eye)
    chart = library.chart(patient.key)
    _, near, other_eye, far = analyse_stored(library, chart, chart.fields)
    assert ("2015-01-01" in near.norms, other_eye.norms, far.norms) == (True, G_NORMALS_NAME, G_NORMALS_NAME)
    assert series_of(library, patient).norms == (
        G_NORMALS_NAME,
    )  # a step between norms would pass for change


def test_nothing_is_lent_to_a_distant_forecast_or_across_sorts_of_time():
    field, lender = flat_test().field, [(on("2015-01-01"), flat_test(normal_db=normal_g()))]
    assert borrowed_normals(field, on("2015-01-01"), lender, years_ahead=1)
    assert not borrowed_normals(field, on("2015-01-01"), lender, years_ahead=3)
    assert not borrowed_normals(field, VisitTime(years=on("2015-01-01").axis_years), lender)


def test_the_clinic_s_norms_judge_the_library_s_fields(library, tmp_path):
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test(normal_g() - 13))
    adopt_norms(library, write_healthy_g(tmp_path / "healthy.csv"), "Leeds")
    analysed = series_of(library, patient).visits[0].analysed
    assert (analysed.norms[:5], analysed.analysis.stage.name) == ("Leeds", "severe")


def test_an_estimate_gets_chances_and_never_a_bare_stage():
    estimate = flat_estimate(22.0)
    staged = analyse_estimate(estimate, 60, borrowed=BorrowedNormals(flat_test(28.0).field.db, "a test"))
    derived = analyse_estimate(estimate, 60)
    assert staged.chances == pytest.approx({"mild": 0.5, "moderate": 0.49, "severe": 0.01})
    assert (staged.analysis.stage, staged.chances_title) == (None, "Chance of each stage")
    assert (derived.norms, derived.chances_title) == (G_NORMALS_NAME, "Chance of each stage")


@pytest.mark.parametrize("when", ["", "year 2", "1950-01-01", "03/04/2019"])
def test_a_treatment_needs_a_possible_time_on_the_series_axis(library, when):
    patient, _ = file_series(library, [0])
    with pytest.raises(RefusalError):
        care_visit(library.chart(patient.key), when)
