import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.photographs import small_cohort
from tests.screenings import random_series, write_series
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.perimetry.screening import SCREENING_GRID
from vfdesk.subjects.acuity.training.simulator import write_acuity_cohort
from vfdesk.subjects.oct.training.simulator import write_cohort
from vfdesk.subjects.photo.training import mledl


def rows_of(result):
    return {row["name"]: row for row in result["rows"]}


def figure(result, row, measure="mae"):
    return rows_of(result)[row]["figures"][measure]


@pytest.fixture
def deepisp(vfdesk, tmp_path):
    def run(*options, patients=24, real=None):
        table = write_series(tmp_path / "fields.csv", random_series(patients, 2), real)
        return vfdesk("reproduce", "deepisp", "--cohort", table, "--out", tmp_path / "out", *options)

    return run


def test_deepisp_without_real_answers_is_scored_on_a_stand_in_and_never_clinical(deepisp, tmp_path):
    status, [result] = deepisp("--epochs", 4)

    assert status == 0
    assert (result["data"], result["patients"], result["examples"]) == ("derived", 12, 24)
    assert [row["is_baseline"] for row in result["rows"]] == [True, False, False, False]
    a1, a2 = (figure(result, arm, "md_mae") for arm in ("A1", "A2"))
    assert (a1["paper"], a2["paper"]) == (2.629, 1.869)
    assert a1["difference"] == pytest.approx(a1["value"] - a2["value"], abs=0.002)
    card = Bundle.open(tmp_path / "out" / "A1-0").card
    assert a1["value"] == card.metrics["md_mae"]
    assert card.evidence.value == "derived"
    assert result["limits"][0] in card.limits
    assert "are real" not in card.metrics["note"]


def test_a_clinics_real_answers_are_used_as_they_are(deepisp, tmp_path):
    def answers(_patient, db):
        return [int(y < 0 or db.min() > 20) for _, y in SCREENING_GRID.xy_deg]

    status, [result] = deepisp("--epochs", 1, "--only", "A1", real=answers)

    assert (status, result["data"], result["examples"], result["limits"]) == (0, "real", 48, [])
    assert Bundle.open(tmp_path / "out" / "A1-0").card.evidence.value == "clinical"
    assert rows_of(result)["A1"]["against"] is None


def test_arms_of_separate_runs_are_not_trained_again_and_their_seeds_are_averaged(deepisp, tmp_path):
    options = ("--epochs", 1, "--only", "A2")
    singles = [figure(deepisp(*options, "--seed", seed)[1][0], "A2", "md_mae")["value"] for seed in (0, 1)]
    for folder in (tmp_path / "out").glob("*/training"):
        shutil.rmtree(folder)

    status, [result] = deepisp(*options, "--seed", 0, "--seed", 1)

    both = figure(result, "A2", "md_mae")
    assert status == 0 and not list((tmp_path / "out").glob("*/training"))
    assert both["value_by_seed"] == singles and singles[0] != singles[1]
    assert both["value"] == pytest.approx(np.mean(singles), abs=0.002)
    for status, [refusal] in (deepisp("--epochs", 2, "--only", "A2"), deepisp(*options, patients=26)):
        assert status == 1 and "A2-0 was trained with another cohort or other settings" in refusal["error"]


@pytest.mark.parametrize("options", [("--only", "A4"), ("--backbone", "tiny")])
def test_a_wrong_choice_is_a_usage_error_and_trains_nothing(deepisp, tmp_path, options):
    assert deepisp(*options) == (2, [])
    assert not (tmp_path / "out").exists()


def test_mledl_needs_one_start_and_draws_the_historys_map(vfdesk, grape, tmp_path):
    small_cohort(grape, table := tmp_path / "cohort.csv")
    command = ("reproduce", "mledl", "--cohort", table, "--out", tmp_path / "out", "--backbone", "linear")
    assert vfdesk(*command) == (2, [])

    arms = ("--only", "crop-history", "--only", "crop-then-outlines")
    status, [result] = vfdesk(*command, *arms, "--start-from", "random", "--epochs", 1)

    assert (status, result["data"]) == (0, "real")
    assert list(rows_of(result)) == ["median field", "crop", "crop-history", "crop-then-outlines"]
    metrics = Bundle.open(tmp_path / "out" / "crop-0").card.metrics
    for measure in ("mae", "rmse", "ms_rmse"):
        assert figure(result, "crop", measure)["value_interval"] == metrics[f"{measure}_interval"]
        assert figure(result, "median field", measure)["value"] == metrics["baseline"][measure]
    assert Bundle.open(tmp_path / "out" / "crop-then-outlines-0").card.recipe["epochs"] == 3
    assert [Image.open(file).width for file in result["files"]] == [1040, 880]


def test_mledls_three_inputs_share_one_recipe():
    from vfdesk.modelling.model_kind import kind_of_task

    assert len({kind_of_task(task).tasks[task].recipe for task in ("photo", "disc", "disc-contours")}) == 1


def test_stages_go_by_mean_loss_and_leave_out_a_field_without_normal_values():
    md_db, gaps_db = np.array([-2, -5, -8, -8, -20, np.nan]), np.array([1, -2, 1, 3, 7, 0.0])

    found = mledl.field_figures(np.tile(gaps_db[:, None], 59), md_db, PatientBootstrap(list("abcdef")))

    shares = [found[f"{name}_accuracy"][0] for name in ("stage", "mild", "moderate", "severe")]
    assert shares == pytest.approx([0.6, 0.5, 0.5, 1])


def test_policy_fusion_on_ring_scans_is_simulated_and_agrees_with_the_card(vfdesk, tmp_path):
    table = write_cohort(tmp_path / "rings", patients=10, visits=1, folds=2, seed=3)["cohort"]
    options = ("--cohort", table, "--out", tmp_path / "out", "--backbone", "tiny", "--epochs", 1)

    status, [result] = vfdesk("reproduce", "policy-fusion", *options)

    assert (status, result["data"], len(result["files"])) == (0, "simulated", 2)
    as_given = next(iter(Bundle.open(tmp_path / "out" / "policy-0").card.metrics["trials"].values()))
    for row in ("image alone", "OCT alone", "hard policy", "soft policy"):
        stated = as_given[f"{row.split()[0].lower()}_mae"]
        assert figure(result, row)["value"] == pytest.approx(stated, abs=0.005)


def test_bcva_trains_each_fusion_and_scores_the_rows_that_every_arm_has(vfdesk, tmp_path):
    table = write_acuity_cohort(tmp_path / "eyes", patients=11, folds=2, seed=3)["cohort"]
    rows = pd.read_csv(table)
    rows.assign(disc=rows.disc[1:]).to_csv(table, index=False)
    arms = ("disc", "disc-maximum", "disc+image-concatenation")
    only = [word for arm in arms for word in ("--only", arm)]

    status, [refusal, result] = vfdesk(
        "reproduce", "bcva", "--cohort", table, "--out", tmp_path / "out", "--epochs", 1, *only
    )

    assert status == 1 and "none of the model's inputs" in refusal["error"]
    assert (result["data"], result["examples"]) == ("simulated", 21)
    recipes = [
        json.loads((tmp_path / "out" / f"{arm}-0" / "card.json").read_text())["recipe"] for arm in arms
    ]
    assert [(each["inputs"], each["frame_fusion"], each["fusion"]) for each in recipes] == [
        (["disc"], "average", "average"),
        (["disc"], "maximum", "average"),
        (["disc", "image"], "average", "concatenation"),
    ]
