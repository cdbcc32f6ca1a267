import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.field_tables import normal_24_2, public_fields
from vfdesk.perimetry.analysis import analyse_with_norms, analyse_without_norms
from vfdesk.perimetry.events import EventAlert
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_G, Scale
from vfdesk.perimetry.norms import shipped_norms
from vfdesk.perimetry.poplr import poplr
from vfdesk.perimetry.progression import analyse_progression
from vfdesk.perimetry.trends import fit_slopes, fit_trend

NORMS = shipped_norms(GRID_24_2, Scale.HUMPHREY)
YEARS = np.array([0, 0.4, 1.1, 1.5, 2.6, 3.0])


def followed(losses_db, years=None, grid=GRID_24_2):
    norms = shipped_norms(grid, Scale.HUMPHREY)
    normal_db = np.nan_to_num(norms.normal_db(np.array([60.0]))[0])
    fields = [Field.from_values(grid, normal_db - loss_db) for loss_db in losses_db]
    years = np.arange(len(fields), dtype=float) if years is None else np.array(years, float)
    return analyse_progression(years, analyse_with_norms(fields, np.full(len(fields), 60.0), norms))


def at(*points, loss_db=8):
    return loss_db * np.isin(np.arange(54), points)


def test_trends_equal_those_of_visualfields(public_data):
    folder = public_data / "visualfields"
    tables = {name: public_fields(folder / f"{name}.csv") for name in ("series", "retest")}
    for theirs in pd.read_csv(folder / "expected_progression.csv").itertuples():
        table, fields = tables["series" if theirs.id == "sample1" else "retest"]
        rows = table[(table.id.astype(str) == theirs.id) & (table.eye == theirs.eye)].head(theirs.tests)
        years = (pd.to_datetime(rows.date) - pd.Timestamp(0)).dt.days.to_numpy() / 365.25
        ours = analyse_progression(
            years, analyse_with_norms([fields[i] for i in rows.index], rows.age.to_numpy(), NORMS)
        )
        assert (ours.md.per_year, ours.md.p_decline, ours.vfi.per_year, ours.poplr.s) == pytest.approx(
            (theirs.md_slope, theirs.md_p, theirs.vfi_slope, theirs.poplr_s), abs=0.001
        )
        assert ours.poplr.exact == theirs.exact
        # The package does not count the true order among the orders, and so can reach p = 0.
        others_p = ours.poplr.p - 1 / theirs.permutations
        assert others_p == pytest.approx(theirs.poplr_p, abs=1e-5 if theirs.exact else 0.025)


def test_slopes_equal_scipy_s_and_skip_gaps():
    values = np.random.default_rng(0).normal(size=(6, 3))
    values[2, 1] = np.nan
    ours = fit_slopes(2020 + YEARS, values)
    for i, column in enumerate(values.T):
        known = ~np.isnan(column)
        theirs = stats.linregress(YEARS[known], column[known], alternative="less")
        assert (ours.per_year[i], ours.error_per_year[i], ours.p_decline[i]) == pytest.approx(
            (theirs.slope, theirs.stderr, theirs.pvalue)
        )


def test_the_confidence_band_at_time_zero_is_that_of_the_intercept():
    values = np.array([-2.0, -2.9, -2.4, -3.8, -3.6, -5.0])
    theirs, ours = stats.linregress(YEARS, values), fit_trend(YEARS, values)
    assert ours.margin_per_year == pytest.approx(2.776 * theirs.stderr, rel=1e-3)
    assert np.ravel(ours.line(np.zeros(1))) == pytest.approx(
        [theirs.intercept, 2.776 * theirs.intercept_stderr], rel=1e-3
    )


def test_a_point_that_never_changes_is_no_evidence():
    constant = np.full((6, 2), 27.3)
    assert list(fit_slopes(YEARS, constant).p_decline) == [0.5, 0.5]
    assert (poplr(YEARS, constant).s, poplr(YEARS, constant).p) == pytest.approx((2 * np.log(2), 1))


def test_sampled_orders_give_the_same_p_every_time_and_never_zero():
    years, noise = np.arange(10.0), np.random.default_rng(0).normal(size=(10, 52))
    assert poplr(years, noise) == poplr(years, noise.copy())
    assert poplr(years, noise - years[:, None]).p == 1 / 5040


@pytest.mark.parametrize(
    ("years", "enough"),
    [([0, 1, 2, 3], False), ([0, 0.5, 1, 1.5, 1.9], False), ([0, 0.5, 1, 1.5, 730 / 365.25], True)],
)
def test_a_course_needs_five_tests_over_two_years(years, enough):
    found = followed(2 * np.array(years), years)
    assert found.md.per_year == pytest.approx(-2)
    assert (found.enough_data, found.course) == (enough, "worsening fast" if enough else None)


def test_a_noisy_series_is_not_called_stable():
    assert followed([1, 6, 0, 7, 2]).course == "uncertain, and may be fast"
    assert followed([1, 1.4, 0.8, 1.2, 1]).course == "no significant change"


@pytest.mark.parametrize("years", [[1], [1, 1, 1]])
def test_tests_of_one_day_have_no_trend(years):
    found = followed(range(len(years)), years)
    assert (found.md, found.poplr) == (None, None)


def test_the_same_three_points_raise_the_alert_step_by_step():
    found = followed([0, 0, at(5, 6, 7), at(5, 6, 7), at(5, 6, 7), 0])
    assert found.changes[:2] == [None, None]
    assert [c.alert for c in found.changes[2:]] == [
        EventAlert.NONE,
        EventAlert.POSSIBLE,
        EventAlert.LIKELY,
        EventAlert.NONE,
    ]


@pytest.mark.parametrize("later", [[at(5, 6)] * 3, [at(5, 6, 7), at(8, 9, 10), at(11, 12, 13)], [8] * 3])
def test_two_points_wandering_points_and_even_loss_raise_no_alert(later):
    assert followed([0, 0, *later]).alert is EventAlert.NONE


def test_a_damaged_point_must_fall_further_and_a_blind_one_is_not_judged():
    baseline_db = at(5, loss_db=12) + at(6, loss_db=normal_24_2()[6] - 1)
    [*_, change] = followed([baseline_db, baseline_db, baseline_db + at(5, 6, 7)]).changes
    assert (list(change.runs[5:8]), list(change.out_of_range[5:8])) == ([0, 0, 1], [False, True, False])


def test_retest_limits_are_not_lent_to_a_10_2_or_used_in_end_stage_fields():
    assert not any(followed([0, 0, 0], grid=GRID_10_2).changes)
    assert not any(followed([22, 22, 23]).changes)


def test_kinds_of_field_are_never_pooled():
    series = [analyse_without_norms([Field.from_values(g, [25] * len(g))])[0] for g in (GRID_G, GRID_24_2)]
    with pytest.raises(ValueError, match="different kinds"):
        analyse_progression(np.arange(2.0), series)
