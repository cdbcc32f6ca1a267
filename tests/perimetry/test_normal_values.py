import numpy as np
import pytest

from tests.charts import flat_test
from vfdesk.clinic.analysis import analyse_tests
from vfdesk.formats.detect import read_file
from vfdesk.perimetry.normal_values import g_normal_db


def test_g_normal_values_agree_with_the_perimeters_own(public_data):
    test = read_file(public_data / "formats" / "octopus-eyesuite" / "eyesuite_4_tests.csv")[0].content
    np.testing.assert_allclose(g_normal_db(test.age_years), test.normal_db, atol=0.4)


def test_g_normal_values_age_as_published():
    assert g_normal_db(70).mean() == pytest.approx(26.72)
    loss_db_per_year = g_normal_db(60) - g_normal_db(61)
    assert loss_db_per_year.min() == pytest.approx(0.036) and 0.095 < loss_db_per_year.max() < 0.107


@pytest.mark.parametrize(("age_years", "stage"), [(70, "moderate"), (9, None), (None, None)])
def test_a_g_field_of_an_adult_gets_a_mean_defect_and_a_stage(age_years, stage):
    [analysed] = analyse_tests([flat_test(20, age_years=age_years)])
    assert (analysed.analysis.stage and analysed.analysis.stage.name) == stage
    assert analysed.analysis.mean_defect_db == pytest.approx(6.72 if stage else np.nan, nan_ok=True)
