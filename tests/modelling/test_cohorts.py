import shutil

import pandas as pd
import pytest

from release_models import write_with_hygd
from tests.photographs import as_new_patients, small_cohort
from vfdesk.errors import RefusalError
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.training.cohort import patients_known, with_folds
from vfdesk.modelling.training.evaluation import CROSS_VALIDATION, UNSEEN, compare, evaluate
from vfdesk.subjects.photo.training.cohort import read_photo_cohort


def cohort_of(table, tmp_path):
    table.to_csv(tmp_path / "edited.csv", index=False)
    return read_photo_cohort(tmp_path / "edited.csv").examples


@pytest.fixture
def table(grape, tmp_path):
    return small_cohort(grape, tmp_path / "cohort.csv", patients=6, rows_each=2)


def test_a_patient_in_two_folds_is_refused(table, tmp_path):
    table.loc[table.index[1], ["fold", "patient"]] = [1, table.patient.iloc[0].lower()]
    with pytest.raises(RefusalError, match=r"both sides of a split.*row 2.*row 3"):
        cohort_of(table, tmp_path)


def test_one_photograph_under_two_patients_is_refused(table, tmp_path):
    table.loc[table.index[-1], "image"] = shutil.copy(table.image.iloc[0], tmp_path / "renamed.jpg")
    with pytest.raises(RefusalError, match="same image"):
        cohort_of(table, tmp_path)


def test_folds_that_are_not_given_keep_each_patient_whole(table, tmp_path):
    examples = with_folds(cohort_of(table.drop(columns="fold"), tmp_path))
    assert len({(example.patient, example.fold) for example in examples}) == 6
    assert len({example.fold for example in examples}) == 5


@pytest.mark.parametrize("kept", ["patient", "image", "p1"])
def test_a_training_patient_is_known_by_id_or_photograph_or_field(table, tmp_path, kept):
    known, disguised = find_bundle("disc").card.training_patients, as_new_patients(table, tmp_path)
    assert not patients_known(cohort_of(disguised, tmp_path), known)
    assert len(patients_known(cohort_of(disguised.assign(**{kept: table[kept]}), tmp_path), known)) == 6


def test_training_patients_are_left_out_of_an_evaluation(table, tmp_path):
    newcomers = table.patient.isin(table.patient.unique()[:2])
    mixed = pd.concat([as_new_patients(table[newcomers], tmp_path), table[~newcomers]])
    metrics = evaluate(find_bundle("disc"), cohort_of(mixed, tmp_path), device="cpu").metrics()
    assert (metrics["method"], metrics["patients"], metrics["training_patients_left_out"]) == (UNSEEN, 2, 4)


@pytest.fixture(scope="module")
def everyone(grape):
    return read_photo_cohort(grape / "cohort.csv").examples


@pytest.mark.parametrize("name", ["disc", "ensemble", "history"])
def test_a_card_holds_what_evaluate_gives_and_meets_the_bar(everyone, grape, public_data, name):
    bundle = find_bundle(name)
    if name != "history":
        write_with_hygd(public_data / "hygd", grape)
        everyone = read_photo_cohort(grape / "cohort-hygd.csv").examples
    metrics = evaluate(bundle, everyone, cross_validation=True).metrics()
    assert metrics == bundle.card.metrics and metrics["method"] == CROSS_VALIDATION
    assert metrics["examples"] >= 0.98 * 521
    assert metrics["baseline"]["mae"] == pytest.approx(5.18, abs=0.02)
    assert metrics["mae"] <= 4.30 and metrics["severe"]["ms_bias"] < 3
    for coverage in ("coverage", "ms_coverage"):
        assert 0.85 <= metrics[coverage] <= 0.95 and metrics["severe"][coverage] >= 0.8


def test_the_ensemble_has_a_shape_and_does_not_reassure_falsely():
    metrics = find_bundle("ensemble").card.metrics
    assert metrics["mae"] <= 4.10 and metrics["severe"]["ms_bias"] < 2
    assert (
        metrics["inferior_found"] >= 0.7
        and metrics["superior_found"] >= 0.8
        and metrics["hemifield_slope"] >= 0.4
    )
    assert metrics["moderate_sensitivity"] >= 0.9 and metrics["sensitivity"] >= 0.8
    assert metrics["healthy_md"] >= -1.5 and metrics["md_auc"] >= 0.9


def test_the_finder_meets_its_bar(grape):
    metrics = evaluate(find_bundle("finder"), read_photo_cohort(grape / "boxes.csv").examples).metrics()
    assert metrics["examples"] == 521 and metrics["found_share"] >= 0.98 > metrics["baseline"]["found_share"]


def test_a_comparison_is_paired(everyone):
    evaluation = evaluate(find_bundle("ensemble"), everyone)
    assert compare(evaluation, find_bundle("ensemble"))["mae_difference_interval"] == [0, 0]
    paired = compare(evaluation, find_bundle("disc"))
    assert paired["mae_difference"] == pytest.approx(paired["mae"] - paired["other_mae"], abs=0.002)
    low, high = paired["mae_difference_interval"]
    assert high - low < 0.5 * (
        evaluation.metrics()["mae_interval"][1] - evaluation.metrics()["mae_interval"][0]
    )
