import numpy as np
import pandas as pd
import pytest

from tests.field_tables import normal_24_2, normal_g, public_fields
from vfdesk.perimetry.analysis import analyse_with_normal_values, analyse_with_norms, analyse_without_norms
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2, GRID_G, Scale
from vfdesk.perimetry.hemifield import Hemifield
from vfdesk.perimetry.norms import NORMAL_LEVEL, shipped_norms
from vfdesk.perimetry.reliability import reliability_flags

NORMS = shipped_norms(GRID_24_2, Scale.HUMPHREY)
X, Y = GRID_24_2.xy_deg.T


def analysed(values_db, grid=GRID_24_2):
    return analyse_with_norms([Field.from_values(grid, values_db)], np.array([60.0]), NORMS)[0]


def analysed_table(path, grid=GRID_24_2):
    table, fields = public_fields(path, grid)
    return table, analyse_with_norms(fields, table.age.to_numpy(float), shipped_norms(grid, Scale.HUMPHREY))


def column(analyses, name):
    return np.array([getattr(analysis, name) for analysis in analyses])


@pytest.mark.parametrize(("tests", "results"), [("retest", "expected"), ("series", "expected_series")])
def test_results_equal_those_of_visualfields(public_data, tests, results):
    _, ours = analysed_table(public_data / "visualfields" / f"{tests}.csv")
    theirs = pd.read_csv(public_data / "visualfields" / f"{results}.csv")
    for name, pattern in {
        "ms_db": "^ms$",
        "md_db": "^md$",
        "spread_db": "^psd$",
        "vfi_percent": "^vfi$",
        "general_height_db": "^gh$",
        "td_db": r"^td\d",
        "pd_db": r"^pd\d",
    }.items():
        expected = theirs.filter(regex=pattern).to_numpy().squeeze()
        np.testing.assert_allclose(column(ours, name), expected, atol=0.001, err_msg=name)


def test_results_are_close_to_the_perimeter_s_own(public_data):
    device, ours = analysed_table(public_data / "device-analysed" / "fields.csv")
    np.testing.assert_allclose(column(ours, "md_db"), device.md, atol=0.3)
    np.testing.assert_allclose(column(ours, "spread_db"), device.psd, atol=0.3)
    np.testing.assert_allclose(column(ours, "vfi_percent"), device.vfi, atol=1.5)
    flagged = column(ours, "td_levels")[:, ~GRID_24_2.blind_spot] <= 5
    assert np.mean(flagged == (device.filter(regex="^tdp").to_numpy() < 1)) > 0.85


def test_10_2_indices_have_the_package_s_spread_in_healthy_eyes(public_data):
    _, ours = analysed_table(public_data / "visualfields" / "healthy_10-2.csv", GRID_10_2)
    limits = pd.read_csv(public_data / "visualfields" / "global_limits_10-2.csv", index_col="percent")
    for name, theirs in {"md_db": "md", "general_height_db": "gh", "spread_db": "psd"}.items():
        assert np.percentile(column(ours, name), [5, 95]) == pytest.approx(
            sorted(limits.loc[[5, 95], theirs]), abs=0.001
        )
    assert {(a.stage, a.hemifield) for a in ours} == {(None, None)}


def test_about_one_healthy_point_in_twenty_is_flagged(public_data):
    _, ours = analysed_table(public_data / "visualfields" / "healthy_24-2.csv")
    for name in ("td_levels", "pd_levels"):
        assert 0.03 < np.mean(column(ours, name)[:, ~GRID_24_2.blind_spot] <= 5) < 0.07


def test_a_30_2_is_analysed_on_its_24_2_points():
    values_db = normal_24_2() - 15 * ((Y > 0) & (X < 0))
    wide_db = np.zeros(76)
    wide_db[GRID_30_2.nearest(GRID_24_2.xy_deg)] = values_db
    narrow, wide = analysed(values_db), analysed(wide_db, GRID_30_2)
    for name in ("ms_db", "md_db", "spread_db", "vfi_percent"):
        assert getattr(wide, name) == pytest.approx(getattr(narrow, name))
    assert (wide.hemifield, wide.stage, np.isnan(wide.td_db).sum()) == (narrow.hemifield, narrow.stage, 24)


def test_humphrey_norms_never_judge_an_octopus_field():
    with pytest.raises(ValueError, match="does not apply"):
        analyse_with_norms([Field.from_values(GRID_24_2, [25] * 54, Scale.OCTOPUS)], np.array([60.0]), NORMS)


@pytest.mark.parametrize(
    ("loss_db", "expected"),
    [
        (0, Hemifield.WITHIN),
        (12 * ((Y == 9) & (abs(X) < 10)), Hemifield.OUTSIDE),
        (12 * ((Y == -9) & (abs(X) < 10)), Hemifield.OUTSIDE),
        (12 * ((abs(Y) == 9) & (abs(X) < 10)), Hemifield.OUTSIDE),
        (6, Hemifield.REDUCED),
        (-8, Hemifield.HIGH),
        (25 * (X == 21), Hemifield.WITHIN),  # no zone lies temporal to the blind spot
    ],
)
def test_hemifield_test(loss_db, expected):
    assert analysed(normal_24_2() - loss_db).hemifield is expected


@pytest.mark.parametrize(
    ("changed", "to_db", "stage", "reason"),
    [
        (X > 99, 0, "early", "minimum criteria for a defect are not met"),
        ((Y == 15) & (abs(X) < 10), 15, "early", "every criterion"),
        ((X == 3) & (Y == 3), 14, "moderate", "central"),
        ((X == 3) & (abs(Y) == 3), 14, "advanced", "central"),
        ((X == 3) & (Y == 3), 0, "advanced", "central"),
        (Y >= 15, 12, "moderate", "depressed points"),
        ((Y >= 9) | (X <= -21), 16, "advanced", "depressed points"),
    ],
)
def test_the_full_rule_raises_the_stage_above_that_by_md(changed, to_db, stage, reason):
    found = analysed(np.where(changed, to_db, normal_24_2())).stage
    assert (found.name, found.by_mean_alone) == (stage, "early")
    assert reason in found.reason


@pytest.mark.parametrize(("loss_db", "stage"), [(5.9, "early"), (6.1, "moderate"), (12.1, "advanced")])
def test_even_loss_is_staged_by_md(loss_db, stage):
    assert analysed(normal_24_2() - loss_db).stage.name == stage


def test_a_blind_field():
    blind = analysed([-1] * 54)
    assert (blind.ms_db, blind.vfi_percent, blind.pattern_deviation_shown) == (-2, 0, False)


def test_an_untested_point_is_not_taken_for_loss():
    values_db = normal_24_2() - 1
    values_db[0] = np.nan
    found = analysed(values_db)
    assert (found.untested_points, found.hemifield, found.md_db) == (1, None, pytest.approx(-1))
    assert np.isnan(found.td_levels[0])
    assert found.td_levels[1] == NORMAL_LEVEL


def test_half_a_test_gets_no_indices():
    found = analysed(np.where(Y > 0, np.nan, normal_24_2()))
    assert np.isnan([found.md_db, found.spread_db, found.vfi_percent]).all()
    assert (found.stage, found.has_deviations) == (None, True)


def test_octopus_indices_from_the_device_s_normal_values():
    defects_db = np.r_[np.zeros(29), np.full(30, 14.0)]
    [found] = analyse_with_normal_values(
        [Field.from_values(GRID_G, normal_g() - defects_db)], normal_g()[None]
    )
    assert (found.mean_defect_db, found.spread_db) == pytest.approx((7.119, 7.059), abs=0.001)
    assert found.defect_curve_db == pytest.approx(defects_db)
    assert found.stage.name == "moderate"
    assert np.isnan([*found.td_levels, found.md_level, found.vfi_percent]).all()


def test_without_norms_there_is_only_sensitivity():
    [found] = analyse_without_norms([Field.from_values(GRID_G, [20] * 59)])
    assert (found.ms_db, found.has_deviations, found.stage) == (20, False, None)


def test_reliability_flags():
    assert reliability_flags(0.14, 0.19, 0.32, 0) == reliability_flags(None, None, None, 0) == ()
    assert reliability_flags(0.15, 0.2, 0.4, 2) == (
        "false positives 15%",
        "fixation losses 20%",
        "false negatives 40%",
        "2 points above 40 dB",
    )
