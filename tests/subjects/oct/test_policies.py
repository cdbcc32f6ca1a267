from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.photographs import small_cohort
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.training.evaluation import compare, evaluate
from vfdesk.modelling.training.request import TrainingRequest
from vfdesk.subjects.oct.training.cohort import read_policy_cohort, read_ring_cohort
from vfdesk.subjects.oct.training.simulator import write_cohort
from vfdesk.subjects.oct.training.spoiled_sources import CLEAN
from vfdesk.subjects.photo.training.cohort import read_photo_cohort

torch = pytest.importorskip("torch", reason="training is not installed")
from safetensors.numpy import load_file  # noqa: E402

from vfdesk.modelling.training.trainer import train  # noqa: E402
from vfdesk.subjects.oct.training.fusing_task import choice_loss  # noqa: E402
from vfdesk.subjects.oct.training.ring_task import sensitivity_weighted_loss  # noqa: E402

FINAL = "Final model (SIMULATED)"


def fail(row):
    pytest.fail(row.message)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """Of patients that the released model never saw."""
    return write_cohort(tmp_path_factory.mktemp("simulated"), 12, 1, 2, seed=7)["cohort"]


def test_the_losses_are_the_papers():
    errors = sensitivity_weighted_loss(torch.tensor([[4.0, 36.0]]), torch.tensor([[0.0, 40.0]]))
    assert errors.item() == pytest.approx((0.1**2 / 1 + 0.1**2 / 3) / 2)
    image_db, oct_db, targets_db = torch.tensor([[20.0, 20.0], [10.0, 21.0], [12.0, 20.0]])
    # The OCT is 6 dB closer at the first point, and 1 dB further at the second.
    loss = choice_loss(torch.tensor([0.8, 0.8]).logit(), image_db, oct_db, targets_db)
    assert loss.item() == pytest.approx(-(6 * np.log(0.8) + np.log(0.2)) / 2)


def test_stages_resume_where_they_stopped_and_simulated_rows_are_never_clinical(simulated, tmp_path):
    cohort, checkpoints = read_ring_cohort(simulated, None), {}
    request = TrainingRequest(
        "ring-policy", tmp_path / "whole", backbone="tiny", epochs=2, evidence=Evidence.CLINICAL
    )

    def keep(step):
        if step.stage == FINAL and step.done:
            checkpoints[step.done] = load_file(request.out / "training" / "final" / "checkpoint.safetensors")

    def stop(step):
        if (step.stage, step.done) in stops:
            stops.remove((step.stage, step.done))
            raise KeyboardInterrupt

    whole = train(request, cohort, fail, keep)
    assert whole.card.evidence is Evidence.SIMULATED
    changed = [
        {
            name.split("/")[1].partition(".")[0]
            for name, values in checkpoints[epoch].items()
            if name.startswith("network") and not np.array_equal(values, checkpoints[epoch - 1][name])
        }
        for epoch in (2, 4, 6)
    ]
    assert changed == [{"encoder-infrared", "head-infrared"}, {"encoder-bscan", "head-bscan"}, {"policy"}]
    stops = [(FINAL, 2), (FINAL, 5)]  # between two stages, and within one
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train(replace(request, out=tmp_path / "stopped"), cohort, fail, stop)
    resumed = train(replace(request, out=tmp_path / "stopped"), cohort, fail)
    assert [resumed.part_checksum(p) for p in whole.parts] == [whole.part_checksum(p) for p in whole.parts]


def test_the_noise_experiment_holds_on_the_card_and_on_new_patients(simulated):
    bundle = find_bundle("ring-policy")
    fresh = evaluate(bundle, read_ring_cohort(simulated, None).examples, device="cpu").metrics()
    assert bundle.card.evidence is Evidence.SIMULATED and fresh["patients"] == 12
    assert fresh["mae"] < 0.6 * fresh["baseline"]["mae"]
    for trials in (bundle.card.metrics["trials"], fresh["trials"]):
        for name, source in (("B-scan", "oct_mae"), ("infrared", "image_mae")):
            noisy = trials[f"{name}: heavy noise"]
            assert noisy[source] > 2 * trials[CLEAN][source]
            assert noisy["soft_mae"] < 1.15 * trials[CLEAN]["soft_mae"]
            assert noisy["hard_mae"] < 1.15 * trials[CLEAN]["hard_mae"]


def test_a_simulated_model_is_not_scored_on_real_patients(tmp_path, simulated, public_data):
    table = pd.read_csv(simulated).drop(columns=["infrared", "bscan"]).head(1)
    table.assign(scan=next(public_data.rglob("*ring*.vol")), eye="OD").to_csv(tmp_path / "real.csv")
    with pytest.raises(RefusalError, match="refuses a real patient"):
        evaluate(find_bundle("ring-policy"), read_ring_cohort(tmp_path / "real.csv", None).examples)


def test_the_released_policy_is_no_worse_than_the_better_source_and_survives_a_bad_one(grape):
    bundle = find_bundle("policy")
    evaluation = evaluate(
        bundle, read_policy_cohort(grape / "policy.csv", None).examples, cross_validation=True
    )
    trials = evaluation.metrics()["trials"]
    assert trials == bundle.card.metrics["trials"] and len(evaluation.examples) >= 490
    clean = trials.pop(CLEAN)
    assert clean["soft_less_good_source"] <= 0 and clean["soft_mae"] < clean["oct_mae"]
    assert len(trials) == 6 and all(trial["soft_less_good_source"] < 0.3 for trial in trials.values())
    assert compare(evaluation, find_bundle("ensemble"))["examples"] == len(evaluation.examples)


def test_a_policy_learns_only_from_photographs_that_its_base_held_out(grape, tmp_path):
    table = small_cohort(grape, tmp_path / "cohort.csv", "policy")
    base = TrainingRequest("disc", tmp_path / "base", ("random",), "linear", epochs=1)
    train(base, read_photo_cohort(tmp_path / "cohort.csv"), fail)
    table.loc[table.index[0], "fold"] = 1 - table.fold.iloc[0]  # the base's fold 1 has learned from them
    table.to_csv(tmp_path / "moved.csv", index=False)
    refused, request = [], TrainingRequest("policy", tmp_path / "policy", (str(base.out),), epochs=1)
    card = train(request, read_policy_cohort(tmp_path / "moved.csv", None), refused.append).card
    assert [row.place for row in refused] == ["row 2"] and "has learned from" in refused[0].message
    assert card.data.patients == 11 and card.inputs[:2] == ["image", "rnfl_mean"]
