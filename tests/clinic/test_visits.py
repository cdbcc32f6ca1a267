import numpy as np
import pytest

from tests.charts import ADA, file_exam, flat_estimate, flat_test, on
from vfdesk.clinic.analysis import analyse_tests
from vfdesk.clinic.comparison import compare, gap_text
from vfdesk.clinic.estimate_analysis import analyse_estimate
from vfdesk.clinic.visits import eye_visit, known_history, lasting_history
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_G, Scale


def test_a_photograph_is_paired_with_the_nearest_field_of_its_eye_that_counts(library):
    patient = library.patients.add(ADA)
    file_exam(library, patient, when="2024-01-15")
    file_exam(library, patient, flat_test(), "2024-01-15", Eye.LEFT)
    far, near, unreliable = (
        file_exam(library, patient, flat_test(), f"2024-0{month}-01") for month in (9, 5, 2)
    )
    library.examinations.set_left_out(unreliable, True)
    chart = library.chart(patient.key)
    shown = [eye_visit(chart, Eye.RIGHT, on(f"2024-0{day}")).field.key for day in ("1-15", "2-01", "9-01")]
    assert shown == [near, unreliable, far]


def test_only_the_age_reaches_another_visit_unasked(library):
    patient = library.patients.add(Identity("no birth date"))
    file_exam(library, patient, flat_test(age_years=60), "2020-01-01")
    earlier = History(iop_mmhg=30, cct_um=520, findings={"eye_pain": True, "glaucoma_surgery": True})
    library.follow_up.set_history(patient.key, Eye.RIGHT, on("2020-01-01"), earlier)
    chart = library.chart(patient.key)
    assert known_history(chart, Eye.RIGHT, on("2022-07-02")) == History(age_years=62.5)
    assert lasting_history(chart, Eye.RIGHT, on("2022-07-02")).known_items() == {
        "cct": 520,
        "glaucoma_surgery": True,
    }
    assert lasting_history(chart, Eye.RIGHT, on("2019-01-01")) == History()


def test_the_difference_is_estimate_minus_test_with_not_seen_as_zero():
    [test] = analyse_tests([flat_test(np.r_[-1, np.nan, np.full(57, 25)])])
    difference = compare(test, analyse_estimate(flat_estimate(22), None))
    np.testing.assert_array_equal(difference.db[:3], [22, np.nan, -3])
    assert (difference.points, difference.points_inside) == (58, 57)
    assert difference.mean_absolute_db == pytest.approx((22 + 57 * 3) / 58)


def test_one_grid_on_another_scale_is_not_subtracted():
    humphrey_scale = Field.from_values(GRID_G, np.full(59, 25), Scale.HUMPHREY)
    [test] = analyse_tests([FieldTest(GRID_G, Scale.HUMPHREY, humphrey_scale)])
    assert compare(test, analyse_estimate(flat_estimate(), None)) is None


@pytest.mark.parametrize(
    ("tested", "years_ahead", "text"),
    [
        (on("2024-01-14"), 0, "Tested 1 day before the photo"),
        (on("2027-01-15"), 0, "Tested 3.0 years after the photo"),
        (on("2024-01-15"), 1, "Tested 12 months before the time estimated"),
        (VisitTime(years=0), 0, "Time between test and photo unknown"),
    ],
)
def test_the_gap_in_time_is_said(tested, years_ahead, text):
    assert gap_text(on("2024-01-15"), tested, years_ahead) == text
