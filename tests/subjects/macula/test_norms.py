from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from tests.maculae import map_file, run
from vfdesk.errors import RefusalError
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.evaluation import evaluate
from vfdesk.modelling.training.request import TrainingRequest
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.subjects.macula.inference.model import open_norms
from vfdesk.subjects.macula.training.cohort import read_macular_cohort
from vfdesk.subjects.macula.training.norms_bundle import build
from vfdesk.subjects.macula.training.norms_fit import ageing_curve_um, fit_norms, merged
from vfdesk.subjects.macula.training.scores import paired_maculae
from vfdesk.subjects.macula.training.simulated_layers import RING_EDGES_DEG, RING_UM
from vfdesk.subjects.macula.training.simulator import write_macular_cohort

PLANTED = np.digitize(np.hypot(*MACULAR_GRID.xy_deg.T), RING_EDGES_DEG) + 1


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_macular_cohort(tmp_path_factory.mktemp("maculae") / "cohort", 56, 3, seed=7)["cohort"]


@pytest.fixture(scope="module")
def examples(cohort):
    return read_macular_cohort(cohort).examples


@pytest.fixture(scope="module")
def bundle(cohort, examples):
    return build(TrainingRequest("gcipl", cohort.parent / "norms"), Cohort(examples), pytest.fail)


def test_the_planted_clusters_are_recovered(bundle):
    pattern = open_norms(bundle).pattern(1.0)
    assert (np.array(pattern.members) == PLANTED).all()
    assert [cluster.ageing_um[-1] for cluster in pattern.clusters] == pytest.approx(RING_UM, rel=0.05)
    assert all(cluster.change_um(80) < 0 for cluster in pattern.clusters)
    assert bundle.card.evidence.value == "simulated" and bundle.card.data.patients == 42


def test_planted_defects_are_found_where_the_field_has_them(bundle):
    metrics = bundle.card.metrics
    assert metrics["defect_sensitivity"] > max(0.75, metrics["baseline"]["defect_sensitivity"])
    assert metrics["defect_specificity"] > 0.65 and 0.9 < metrics["healthy_specificity"] < 0.99


def test_the_analysis_is_of_unseen_eyes_and_agrees_with_scikit_learn(bundle, examples):
    evaluation = evaluate(bundle, examples)
    metrics, defects = evaluation.metrics(), np.array([example.defects for example in evaluation.examples])
    assert (metrics["patients"], metrics["training_patients_left_out"]) == (14, 42)
    thin = evaluation.answers["percentile"][:, 0] < 5
    assert metrics["defect_sensitivity"] == pytest.approx(thin[defects == 1].mean(), abs=1e-3)
    assert metrics["defect_specificity"] == pytest.approx(1 - thin[defects == 0].mean(), abs=1e-3)
    fifth = next(one for one in metrics["clusters"] if (one["separation"], one["cluster"]) == (1, 5))
    truth, um = (
        defects[:, PLANTED == 5].ravel(),
        evaluation.answers["corrected_um"][:, 0, PLANTED == 5].ravel(),
    )
    mistaken, found, thresholds = roc_curve(truth, -um, drop_intermediate=False)
    assert fifth["auc"] == pytest.approx(roc_auc_score(truth, -um), abs=0.003)
    assert fifth["youden_um"] == pytest.approx(-thresholds[(found - mistaken).argmax()], abs=0.06)


def test_evaluate_writes_its_figures_and_plots(bundle, cohort, examples, tmp_path, qapp, monkeypatch):
    monkeypatch.setattr(
        "vfdesk.subjects.macula.training.family.read_macular_cohort", lambda *_: Cohort(examples)
    )  # once is enough
    status, [record] = run(
        "evaluate", bundle.folder, "--cohort", cohort, "--cross-validation", "--out", tmp_path
    )
    assert status == 0 and record["healthy_eyes"] == 42 and (tmp_path / "roc.png").is_file()
    assert len(record["limit_methods"]) == 14 and "healthy_specificity_gain" in record["limit_methods"][1]


def test_two_sets_of_norms_are_compared_on_the_eyes_that_both_score(bundle, examples):
    own = evaluate(bundle, examples)
    never_thin = {example: {"percentile": np.full((4, 80), 50.0)} for example in own.examples[2:]}
    paired = paired_maculae(own.examples, own.answers, never_thin)
    expected = evaluate(bundle, own.examples[2:]).metrics()
    assert (paired["examples"], paired["other_defect_specificity"]) == (12, 1)
    assert paired["defect_sensitivity_difference"] == expected["defect_sensitivity"] > 0


def test_age_correction_brings_the_old_to_age_50(examples):
    def aged(example):
        um = 100 - 10 * PLANTED - 0.3 * (example.age_years - 50) + example.tilt_deg / 100
        return replace(example, um=um, by_tilt_um=np.tile(um, (6, 1)))

    pattern = fit_norms([aged(example) for example in examples]).pattern(1.0)
    judged = pattern.judge(100 - 10 * PLANTED - 9.0, age_years=80, tilt_deg=7)
    assert judged.corrected_um == pytest.approx(100 - 10 * PLANTED, abs=0.1)


def test_a_parabola_is_taken_only_where_ageing_curves():
    rng, years = np.random.default_rng(0), np.linspace(-30, 30, 80)
    straight = [len(ageing_curve_um(years, 80 - 0.2 * years + rng.normal(0, 4, 80))) for _ in range(200)]
    assert 2 <= straight.count(3) <= 20
    assert ageing_curve_um(years, 80 - 0.01 * years**2 + rng.normal(0, 1, 80))[0] == pytest.approx(-0.01, 0.1)


def test_clusters_merge_until_they_are_d_prime_apart():
    profiles_um = np.array([[mean - 1, mean + 1] for mean in (50, 60, 61.8)])  # each of spread 1
    assert merged(profiles_um, np.arange(3), 1.5).tolist() == [3, 2, 1]
    assert merged(profiles_um, np.arange(3), 2.0).tolist() == [2, 1, 1]


def test_healthy_maps_of_a_stated_and_an_unstated_device_are_not_pooled(examples, tmp_path):
    mixed = Cohort([replace(examples[0], device=""), *examples[1:]])
    with pytest.raises(RefusalError, match="one that is not stated"):
        build(TrainingRequest("gcipl", tmp_path), mixed, pytest.fail)


def test_a_cohort_of_one_age_gives_no_norms(examples):
    with pytest.raises(RefusalError, match="decades"):
        fit_norms([example for example in examples if example.age_years > 60])


def table_of(tmp_path, *lines):
    for number in range(3):
        map_file(tmp_path, f"{number}.csv", eye="OS" if number == 1 else "OD", tilt=number)
    (tmp_path / "t.csv").write_text("\n".join(lines))
    return tmp_path / "t.csv"


@pytest.mark.parametrize("column", ["scan", "macula", "image", "File"])
def test_a_plain_list_is_a_healthy_cohort_and_its_reading_shows_progress(tmp_path, column):
    steps, table = [], table_of(tmp_path, f"patient,eye,age,{column}", "a,OD,50,0.csv", "b,OS,60,1.csv")
    assert [example.healthy for example in read_macular_cohort(table, steps.append).examples] == [True] * 2
    assert [(step.done, step.total) for step in steps] == [(1, 2), (2, 2)]


def test_a_diagnosis_under_another_name_does_not_let_glaucoma_into_the_norms(tmp_path):
    with pytest.raises(RefusalError, match="column group, but none named diagnosis"):
        read_macular_cohort(table_of(tmp_path, "patient,eye,age,scan,Group", "a,OD,50,0.csv,glaucoma"))


@pytest.mark.parametrize("fellow", ["a,OS,50,1.csv,OAG", "a,OS,50,gone.csv,OAG", "a,OS,50,1.csv,glaucoma"])
def test_the_fellow_of_a_diseased_eye_is_not_healthy_even_if_that_row_is_refused(tmp_path, fellow):
    lines = "patient,eye,age,scan,diagnosis", "a,OD,50,0.csv,normal", "b,OD,50,2.csv,normal", fellow
    examples = read_macular_cohort(table_of(tmp_path, *lines)).examples
    assert [example.patient for example in examples if example.healthy] == ["b"]


def test_rows_of_one_scan_years_apart_are_refused(tmp_path):
    cohort = read_macular_cohort(table_of(tmp_path, "patient,eye,age,scan", "a,OD,50,0.csv", "a,OD,56,0.csv"))
    assert not cohort.examples and "over a year apart" in cohort.rejected[0].message
