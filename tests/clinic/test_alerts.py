import numpy as np
import pandas as pd
import pytest

from tests.charts import flat_test
from tests.field_tables import normal_24_2, normal_g
from vfdesk.clinic.analysis import analyse_tests
from vfdesk.clinic.file_follow_up import series_in_file
from vfdesk.clinic.follow_up import Visit, build_series
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.perimetry.fall_limits import derive_fall_limits
from vfdesk.perimetry.falls import FallFinder
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_G, Scale

NORMAL = {GRID_24_2: normal_24_2(), GRID_G: normal_g(), GRID_10_2: np.full(68, 32.0)}
X, Y = GRID_24_2.xy_deg.T
LOSS = {"confirmed_loss", "sudden_drop", "fast", "accelerating"}


def visits(losses_db, grid=GRID_24_2, eye=Eye.RIGHT, age_years=60):
    """Yearly tests, each that far below normal."""
    tests = [flat_test((NORMAL[grid] - loss).clip(0), grid, age_years=age_years) for loss in losses_db]
    return [Visit(key, eye, VisitTime(years=key), test) for key, test in enumerate(analyse_tests(tests))]


def alerts(*eyes):
    return {alert.code: alert.text for alert in build_series([v for eye in eyes for v in eye])[0].alerts}


@pytest.mark.parametrize("age_years", [60, None])
@pytest.mark.parametrize("grid", NORMAL)
def test_three_tests_show_a_drop_and_four_confirm_it(grid, age_years):
    fall = 8 * (grid.xy_deg[:, 1] > 0)
    found = [alerts(visits(losses, grid, age_years=age_years)) for losses in ([0, fall], [0, 0, fall])]
    assert [set(each) & LOSS for each in found] == [set(), {"sudden_drop"}]
    text = alerts(visits([0, 0, fall, fall], grid, age_years=age_years))["confirmed_loss"]
    assert text.startswith("The upper half is 7.8 dB lower")  # 8 dB, less 2.5 years of ageing
    assert not LOSS & set(alerts(visits([0, 0, fall, 0], grid, age_years=age_years)))


def test_loss_is_found_in_an_eye_too_advanced_for_a_pattern_deviation():
    island = (Y < 0) & (np.hypot(X, Y) < 14)
    before, after = np.where(island, 3, 40), np.where(island, 15, 40)
    assert visits([before])[0].analysed.analysis.too_advanced_for_pattern
    assert "confirmed_loss" in alerts(visits([before, before, after, after]))


def test_a_poor_first_test_hides_no_later_loss_and_ageing_is_none():
    assert "confirmed_loss" in alerts(visits([6, 2, 0, 0, 0, 0, 0, 0, 4, 4]))
    assert alerts(visits(0.08 * np.arange(30))) == {}


def test_only_rates_wait_for_five_tests():
    assert "fast" not in alerts(visits(1.5 * np.arange(4)))
    steady = alerts(visits(1.5 * np.arange(9)))
    assert ("−1.5 dB a year" in steady["fast"], "accelerating" in steady) == (True, False)
    text = alerts(visits([0, 0.2, -0.1, 0.1, 0, 2, 4, 6, 8]))["accelerating"]
    assert "−2.0 dB a year in the last 5 tests, against −1.0" in text
    assert "Mean defect is changing by +1.5" in alerts(visits(1.5 * np.arange(5), GRID_G))["fast"]


@pytest.mark.parametrize("grid", NORMAL)
def test_one_test_shows_a_threat_to_fixation_or_a_vertical_step(grid):
    x, y = grid.xy_deg.T
    assert (
        "above fixation" in alerts(visits([20 * ((np.hypot(x, y) < 5) & (y > 0))], grid))["fixation_threat"]
    )
    assert "in the temporal field" in alerts(visits([15 * (x > 0)], grid))["vertical_pattern"]
    assert alerts(visits([20 * ((y > 5) & (x < 7))], grid)) == {}  # an arcuate defect crosses the midline


def test_a_shallow_defect_counts_where_both_eyes_lose_the_same_side():
    temporal, nasal = visits([6 * (X > 0)]), visits([6 * (X < 0)])
    left_temporal, left_nasal = (visits([6 * where], eye=Eye.LEFT) for where in (X > 0, X < 0))
    assert alerts(temporal) == alerts(nasal, left_nasal) == {}
    assert "right side of the field (homonymous" in alerts(temporal, left_nasal)["vertical_pattern"]
    assert "left side of the field (homonymous" in alerts(nasal, left_temporal)["vertical_pattern"]
    assert "left side of the field (homonymous" in alerts(left_temporal, nasal)["vertical_pattern"]
    assert "bitemporal" in alerts(temporal, left_temporal)["vertical_pattern"]


def test_real_falls_are_named(public_data, tmp_path):
    table = pd.read_csv(public_data / "uwhvf" / "fields.csv")
    table[table["id"].isin([5542, 4270])].to_csv(tmp_path / "two.csv", index=False)
    found = {
        (case.case_id, case.series.eye.value): {alert.code for alert in case.series.alerts} & LOSS
        for case in series_in_file(tmp_path / "two.csv")
    }
    assert found["5542", "OS"] == {"confirmed_loss", "sudden_drop"}
    assert (found["4270", "OD"], found["5542", "OD"]) == ({"sudden_drop"}, set())


def test_limits_from_other_patients_spare_stable_eyes_and_find_a_planted_fall(public_data):
    table = pd.read_csv(public_data / "visualfields" / "retest.csv")
    stable = [rows.filter(regex=r"^p\d+$").to_numpy(float).clip(0) for _, rows in table.groupby("id")]
    false_alarms, found = [], []
    for own, others in ((stable[::2], stable[1::2]), (stable[1::2], stable[::2])):
        limits = derive_fall_limits(GRID_24_2, Scale.HUMPHREY, [*others, *(db[::-1] for db in others)], "")
        for db in own:
            finder = FallFinder(GRID_24_2, Scale.HUMPHREY, np.zeros(12), db, limits)
            false_alarms += [bool(finder.confirmed(last) or finder.drop(last)) for last in range(2, 12)]
            for half in (Y > 0, Y < 0):
                planted = (db[:4] - 8 * np.outer([0, 0, 1, 1], half)).clip(0)
                found.append(
                    bool(FallFinder(GRID_24_2, Scale.HUMPHREY, np.zeros(4), planted, limits).confirmed(3))
                )
    assert np.mean(false_alarms) <= 0.05
    assert np.mean(found) >= 0.9
