import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tests.field_tables import normal_24_2, normal_g, table_row, write_rows
from vfdesk.cli.app import app
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2


@pytest.fixture
def forecast(tmp_path):
    def run(rows, years=2, status=0):
        table = write_rows(tmp_path / "fields.csv", rows)
        result = CliRunner().invoke(app, ["forecast", str(table), f"--years={years}", "--json"])
        assert result.exit_code == status, result.output
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run


def series(losses_db=(0, 1, 2), **columns):
    return [table_row(normal_24_2() - loss, years=year, **columns) for year, loss in enumerate(losses_db)]


def values(case, key="db"):
    return np.array([point[key] for point in case["points"]], float)


def test_a_defect_stays_where_the_patient_sees_it_and_inside_its_interval(forecast):
    x, y = GRID_24_2.xy_deg.T
    field = np.where((x < 0) & (y > 0), 0, normal_24_2())
    [case] = forecast([table_row(field, years=year, eye="OS") for year in range(3)])
    db, low, high, chance = (values(case, key) for key in ("db", "low", "high", "loss_probability"))
    blind = (values(case, "x") > 0) & (values(case, "y") > 0)
    assert (db[blind].mean() < 4, np.nanmean(db[~blind]) > 24) == (True, True)
    assert np.array_equal(np.isnan(db), GRID_24_2.blind_spot)
    assert not (low > db).any() and not (db > high).any()
    assert (chance[blind] == 0).all() and 0 < np.nanmean(chance[~blind]) < 0.5
    assert (case["estimated"], case["model"], case["tests"]) == (True, "forecast-24-2", 3)
    assert case["ms_low"] < case["ms"] < case["ms_high"]


def test_further_ahead_is_lower_and_less_certain(forecast):
    [near], [far] = forecast(series(), 1), forecast(series(), 8)
    assert far["ms"] < near["ms"]
    assert far["ms_high"] - far["ms_low"] > near["ms_high"] - near["ms_low"]


def test_neither_the_order_of_rows_nor_the_company_changes_a_forecast(forecast):
    own, other = series(), [table_row(normal_g(), "G", id="B", years=0), *series([5], id="C")]
    [alone], mixed = forecast(own), forecast([other[0], own[2], other[1], own[0], own[1]])
    assert [(case["id"], case["pattern"]) for case in mixed] == [("B", "G"), ("A", "24-2"), ("C", "24-2")]
    np.testing.assert_allclose(values(mixed[1]), values(alone), atol=0.011)


def test_a_30_2_is_forecast_on_its_24_2_points_and_says_so(forecast):
    field, wide = normal_24_2() - np.arange(54) / 4, np.full(76, 3.0)
    wide[GRID_30_2.nearest(GRID_24_2.xy_deg)] = field
    narrow, case = forecast([table_row(field, years=0), table_row(wide, "30-2", id="B", years=0)])
    np.testing.assert_allclose(values(case), values(narrow), atol=0.011)
    assert (case["pattern"], "30-2" in case["notes"][0]) == ("24-2", True)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (table_row(normal_g(), "G", years=3), "mixes patterns"),
        (table_row(normal_24_2(), years=3, age=150), "age of 150"),
        (table_row(normal_24_2(), years=3) | {"p7": "abc"}, "Row 5, column p7"),
        (table_row(normal_24_2()), "no time"),
        (table_row(normal_24_2(), date="2020-01-01"), "dates and years"),
        (series()[2], "repeats row 4"),
    ],
)
def test_a_faulty_series_is_refused_whole_and_the_other_eye_goes_on(forecast, last, cause):
    refused, other = forecast([*series(), last, *series(eye="OS")], status=1)
    assert (refused["id"], cause in refused["error"], other["eye"]) == ("A", True, "OS")


def test_a_row_of_no_known_eye_stops_both_of_that_patient_s(forecast):
    cases = forecast([*series(), *series([3], eye="both"), *series(id="B")], status=1)
    assert ["error" in case for case in cases] == [True, True, False]


def test_a_kind_without_a_model_is_refused(forecast):
    rows = [table_row(np.full(len(GRID_10_2), 30), "10-2", years=0), *series(id="B", scale="Octopus")]
    assert all("cannot be forecast" in case["error"] for case in forecast(rows, status=1))


def test_each_model_keeps_to_its_own_horizon(forecast):
    rows = [*series(), table_row(normal_g(), "G", id="B", years=0)]
    assert ["error" in case for case in forecast(rows, 7, status=1)] == [False, True]
    for years in (-1, 30, "nan"):
        assert all("outside the range" in case["error"] for case in forecast(rows, years, status=1))


def test_an_unusual_age_falls_back_to_the_fields_alone(forecast):
    old, unknown, usual = forecast([*series(age=110), *series(id="B", age=""), *series(id="C")])
    np.testing.assert_allclose(values(old), values(unknown), atol=0.011)
    assert (old["inputs_unused"], "age of 110" in old["notes"][-1]) == (["age"], True)
    assert ("age" in old["inputs_used"], "age" in usual["inputs_used"]) == (False, True)


def test_a_long_series_uses_its_latest_tests_and_says_so(forecast):
    whole, latest = forecast([*series([20, 20, 0, 1, 2, 1, 2]), *series([0, 1, 2, 1, 2], id="B")])
    np.testing.assert_allclose(values(whole), values(latest), atol=0.011)
    assert "latest 5 of 7" in whole["notes"][0]


def test_it_beats_the_last_field_on_a_set_that_it_never_saw(forecast, public_data):
    table = pd.read_csv(public_data / "lei-sfd" / "reliable.csv")
    fields = np.zeros((len(table), 54))
    fields[:, ~GRID_24_2.blind_spot] = table.filter(regex=r"^vf_\d")
    rows = [table_row(fields[i], id=row.eye_id, years=row.visit / 2, age="") for i, row in table.iterrows()]
    cases = forecast([row for row in rows if row["years"] <= 2.5], 2.5)
    errors_db = np.array([values(case) for case in cases]) - fields[table.visit == 10]
    last_errors_db = (fields[table.visit == 5] - fields[table.visit == 10])[:, ~GRID_24_2.blind_spot]
    assert np.nanmean(np.abs(errors_db)) < np.abs(last_errors_db).mean() - 0.15


@pytest.mark.parametrize(
    ("losses_db", "warning"),
    [
        ((0, 2, 4, 6, 8), "goes on at −2.0 dB a year"),
        ((0, 15), "expects MS to recover"),
        ((3, 3, 4, 3, 3), None),
        ((9, 6, 3, 0), None),
    ],
)
def test_a_forecast_that_is_milder_than_the_eye_s_own_tests_says_so(forecast, losses_db, warning):
    [case] = forecast(series(losses_db))
    assert warning in case["notes"][0] if warning else not case["notes"]


def test_an_unreliable_test_is_left_out_and_named(forecast):
    rows = [row | {"false_pos": rate} for row, rate in zip(series([0] * 3), ("2%", "40%", ""), strict=True)]
    [case] = forecast(rows)
    assert case["notes"] == ["Left out for false positives over 15%: year 1.00."]


def test_a_confirmed_fall_is_not_given_back(forecast):
    [case] = forecast(series([0, 0, 0, 8, 8]))
    assert case["ms"] <= case["last_ms"] + 0.05 and "confirmed a fall" in " ".join(case["notes"])
    [once] = forecast(series([0, 0, 0, 0, 8]))
    assert once["ms"] > once["last_ms"] + 1
