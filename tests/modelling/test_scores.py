from dataclasses import dataclass

import numpy as np
import pytest

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.calibrate import HeldOutFields, cross_calibrated, fit_calibration
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.field_scores import score_fields
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_G


@dataclass(frozen=True, eq=False, kw_only=True)
class Measured(Example):
    def input_key(self, kind):
        return self.patient


def scores(measured_db, estimated_db):
    fields = [Field.from_values(GRID_G, row) for row in measured_db]
    examples = [
        Measured(case_id="", place="", patient=str(i), eye=Eye.RIGHT, history=History(), field=field)
        for i, field in enumerate(fields)
    ]
    quantiles_db = estimated_db.mean(axis=1, keepdims=True) + MS_QUANTILE_LEVELS - 0.5
    answers = {"db": estimated_db, "low_db": estimated_db - 2, "high_db": estimated_db + 2}
    return score_fields(
        examples, answers | {"ms_quantiles_db": quantiles_db, "baseline_db": measured_db * 0 + 20}
    )


def test_figures_equal_those_of_scikit_learn_and_scipy():
    metrics = pytest.importorskip("sklearn.metrics")
    from scipy.stats import pearsonr

    random = np.random.default_rng(1)
    measured = random.uniform(8, 25, (40, 1)) + random.uniform(-4, 4, (40, 59))
    estimated = 0.7 * measured + 6 + random.normal(0, 2, (40, 1))
    found, flat = scores(measured, estimated), (measured.ravel(), estimated.ravel())
    means = measured.mean(axis=1), estimated.mean(axis=1)
    expected = {
        "mae": metrics.mean_absolute_error(*flat),
        "rmse": metrics.root_mean_squared_error(*flat),
        "r2": metrics.r2_score(*flat),
        "ms_r2": metrics.r2_score(*means),
        "ms_pearson": pearsonr(*means).statistic,
        "ms_upper_limit": np.diff(means, axis=0).mean() + 1.96 * np.diff(means, axis=0).std(ddof=1),
        "coverage": np.mean(np.abs(measured - estimated) <= 2),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=0.001)
    assert found["baseline"]["ms_pearson"] is None


def test_icc_equals_the_analysis_of_variance():
    ratings = np.array([[9, 2], [6, 1], [8, 4], [7, 1], [10, 5], [6, 2]], dtype=float)
    rows, columns = 2 * ratings.mean(axis=1).var(ddof=1), 6 * ratings.mean(axis=0).var(ddof=1)
    error = (11 * ratings.var(ddof=1) - 5 * rows - columns) / 5
    expected = (rows - error) / (rows + error + 2 * (columns - error) / 6)
    measured, estimated = (np.repeat(column[:, None], 59, axis=1) for column in ratings.T)
    assert scores(measured, estimated)["ms_icc"] == pytest.approx(expected, abs=0.001)


def test_more_photographs_of_the_same_patients_do_not_narrow_an_interval():
    values, patients = np.random.default_rng(0).normal(size=30), [f"{i:02}" for i in range(30)]
    once = PatientBootstrap(patients).mean_entry("x", values)
    assert PatientBootstrap(patients * 10).mean_entry("x", np.tile(values, 10)) == once
    assert np.ptp(once["x_interval"]) == pytest.approx(2 * 1.96 * values.std() / 30**0.5, rel=0.1)


def shrunken_estimates(count, seed):
    """As a regression gives them: right for the average eye, too mild for a severe one."""
    random = np.random.default_rng(seed)
    loss = random.gamma(1.2, 4, (count, 1)).clip(0, 24)
    measured = (26 - loss + random.normal(0, 1, (count, 59)) * (2 + 0.3 * loss)).clip(0, 40)
    raw = 24.5 - 0.65 * loss + random.normal(0, 1.2, (count, 1)) + np.zeros(59)
    return HeldOutFields(
        raw, measured, np.zeros(count), random.uniform(1, 2, count), GRID_G, measured.mean(axis=1)
    )


def test_calibration_holds_on_new_cases_and_is_wider_for_damaged_eyes():
    new = shrunken_estimates(2000, seed=1)
    result = fit_calibration(shrunken_estimates(600, seed=0)).apply(new.raw_db, new.years, new.novelty)
    covered = (result.low_db <= new.measured_db) & (new.measured_db <= result.high_db)
    assert 0.87 < covered.mean() < 0.94 and covered[new.severe].mean() > 0.82
    assert (new.raw_db - new.measured_db)[new.severe].mean() > 3.5
    assert (result.db - new.measured_db)[new.severe].mean() < 3
    widths = result.high_db - result.low_db
    assert widths[new.severe].mean() > 1.5 * widths[~new.severe].mean()


def test_an_unusual_photograph_gets_intervals_that_reach_visibly_further_toward_loss():
    cases = shrunken_estimates(300, seed=0)
    result = fit_calibration(cases).apply(np.full((2, 59), 22.0), np.zeros(2), np.array([1.5, 2.05]))
    usual, unusual = (result.db - result.low_db).mean(axis=1)
    assert unusual > 1.25 * usual


def test_a_folds_own_fields_do_not_shape_its_estimates():
    cases, folds = shrunken_estimates(150, seed=0), np.array(list("abc") * 50)
    before = cross_calibrated(cases, folds)
    cases.measured_db[folds == "a"] *= 0.5
    cases.ms_db[folds == "a"] *= 0.5
    after = cross_calibrated(cases, folds)
    assert all(np.array_equal(before[key][folds == "a"], after[key][folds == "a"]) for key in before)
    assert not np.array_equal(before["low_db"], after["low_db"])
