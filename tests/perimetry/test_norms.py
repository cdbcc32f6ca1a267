import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.field_tables import healthy_g_cohort, normal_g, public_fields
from vfdesk.errors import RefusalError
from vfdesk.formats.detect import read_file
from vfdesk.modelling.training import shipped_norms as derivation
from vfdesk.perimetry.analysis import analyse_with_norms
from vfdesk.perimetry.events import derive_retest_limits, shipped_retest_limits
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_G, Scale
from vfdesk.perimetry.hemifield import Hemifield
from vfdesk.perimetry.norms import (
    Norms,
    analysed_grid,
    analysed_points,
    laid_out_on,
    levels_percent,
    shipped_norms,
)
from vfdesk.perimetry.norms_building import build_norms

NORMS = shipped_norms(GRID_24_2, Scale.HUMPHREY)


@pytest.fixture(scope="module")
def folder(public_data):
    return public_data / "visualfields"


@pytest.mark.parametrize("grid", [GRID_24_2, GRID_10_2])
def test_the_shipped_norms_are_what_the_derivation_gives(folder, grid):
    assert derivation.derive_norms(folder, grid).to_json() == shipped_norms(grid, Scale.HUMPHREY).to_json()


def test_the_shipped_retest_limits_are_what_the_derivation_gives(folder):
    derived = derive_retest_limits([series for _, series in derivation.read_retest(folder, NORMS)], "")
    assert derived.change_db == pytest.approx(shipped_retest_limits().change_db, abs=0.0051)


def test_the_documented_hemifield_false_alarm_rate(folder):
    results = derivation.hemifield_results(NORMS, derivation.read_healthy(folder, GRID_24_2))
    assert (results.count(Hemifield.OUTSIDE), len(results)) == (7, 263)


def test_stable_points_pass_their_retest_limit_one_time_in_twenty(folder):
    rates = derivation.progression_false_alarms(derivation.read_retest(folder, NORMS), shuffles=0)
    assert rates["points beyond their limit, true order"] == pytest.approx(0.05, abs=0.01)
    assert rates["series ever with likely progression, true order"] == 2 / 20


def test_norms_built_from_the_healthy_tests_agree_with_the_package_s(folder):
    built = build_norms(derivation.read_healthy(folder, GRID_24_2), "Ours", "test")
    ages_years = np.array([45.0, 65.0, 80.0])
    assert np.nanmean(np.abs(built.normal_db(ages_years) - NORMS.normal_db(ages_years))) < 0.5
    theirs_db = pd.read_csv(folder / "norms_24-2.csv")["td_5"]
    assert np.nanmean(built.td_limits_db[-1]) == pytest.approx(theirs_db.mean(), abs=0.3)


def test_the_cut_offs_flag_as_many_points_as_the_perimeter_that_they_were_fitted_to(public_data):
    table, fields = public_fields(public_data / "device-analysed" / "fields.csv")
    ours = analyse_with_norms(fields, table.age.to_numpy(), NORMS)
    for name, fitted in (("td", (0.5, 1, 2, 5)), ("pd", (0.5, 1, 2))):
        levels = np.array([getattr(analysis, f"{name}_levels") for analysis in ours])
        theirs = table.filter(regex=f"^{name}p").to_numpy() * 100
        for level in fitted:
            assert (levels <= level).sum() == pytest.approx((theirs <= level).sum(), abs=5)


def test_the_documented_agreement_with_levels_that_were_not_fitted_to(public_data):
    agreed = []
    for path in sorted((public_data / "formats" / "zeiss-forum").glob("*.dcm")):
        test = read_file(path)[0].content
        norms = laid_out_on(shipped_norms(analysed_grid(test.grid, test.scale), test.scale), test.grid)
        own, points = test.device_figures, analysed_points(test.grid, test.scale)
        total = levels_percent(own.total_deviation_db, norms.td_limits_db) == own.total_deviation_levels
        pattern = levels_percent(own.pattern_deviation_db, norms.pd_limits_db) == own.pattern_deviation_levels
        agreed += zip(total[points], pattern[points], strict=True)
    assert (len(agreed), *np.sum(agreed, axis=0)) == (344, 315, 317)


def test_built_norms_flag_new_healthy_points_as_often_as_they_claim():
    built = build_norms(healthy_g_cohort(100), "Ours", "test")
    norms = Norms.from_json(json.loads(json.dumps(built.to_json(), allow_nan=False)))
    fresh = healthy_g_cohort(400, seed=1)
    found = analyse_with_norms([t.field for t in fresh], np.array([t.age_years for t in fresh]), norms)
    assert norms.normal_db(np.array([70.0]))[0] == pytest.approx(normal_g(70), abs=0.9)
    assert np.mean([a.td_levels <= 5 for a in found]) == pytest.approx(0.05, abs=0.02)
    assert np.mean([a.defect_curve_db > norms.defect_band_db[1] for a in found]) == pytest.approx(
        0.05, abs=0.04
    )


def test_a_small_cohort_claims_no_rare_level_for_an_index():
    assert list(np.isnan(build_norms(healthy_g_cohort(60), "Ours", "test").md_limits_db)) == [1, 1, 0, 0]


def with_scotoma(test):
    return replace(test, field=Field.from_values(GRID_G, np.r_[[2.0] * 6, test.field.db[6:]]))


@pytest.mark.parametrize(
    ("cohort", "cause"),
    [
        (healthy_g_cohort(49), "at least 50"),
        (healthy_g_cohort(10) * 10, "there are 10"),
        (healthy_g_cohort(ages_years=(40, 60)), "too alike"),
        (
            [*healthy_g_cohort(ages_years=(20, 30)), replace(healthy_g_cohort()[-1], person="Old")],
            "too alike",
        ),
        ([with_scotoma(t) if t.person == "H7" else t for t in healthy_g_cohort()], "id H7"),
        ([replace(t, field=Field.from_values(GRID_G, [28] * 59)) for t in healthy_g_cohort()], "identical"),
    ],
)
def test_an_unfit_cohort_is_refused(cohort, cause):
    with pytest.raises(RefusalError, match=cause):
        build_norms(cohort, "Ours", "test")
