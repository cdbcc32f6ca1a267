from dataclasses import replace

import numpy as np
import pytest

from tests.photographs import as_new_patients, as_photograph, left_fundus, small_cohort
from vfdesk.errors import RefusalError
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.training.evaluation import compare, evaluate
from vfdesk.modelling.training.request import TrainingRequest
from vfdesk.perimetry.grids import GRID_24_2, Scale
from vfdesk.subjects.oct.inference.estimator import Estimator
from vfdesk.subjects.photo.training.cohort import read_photo_cohort

torch = pytest.importorskip("torch", reason="training is not installed")
from vfdesk.modelling.training.trainer import train  # noqa: E402


def trained(request, table, report=lambda _: None):
    path = request.out.with_suffix(".csv")
    table.to_csv(path, index=False)
    return train(request, read_photo_cohort(path), lambda row: pytest.fail(row.message), report)


def examined_by(bundle):
    return Estimator(str(bundle.folder), "cpu").examine(as_photograph(left_fundus()), Eye.LEFT)


@pytest.fixture(scope="module")
def table(grape, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinic")
    return as_new_patients(small_cohort(grape, folder / "cohort.csv", patients=20), folder)


@pytest.fixture(scope="module")
def linear(table, tmp_path_factory):
    request = TrainingRequest(
        "disc", tmp_path_factory.mktemp("runs") / "linear", ("random",), "linear", epochs=3
    )
    return request, trained(request, table)


def test_a_run_that_was_stopped_ends_with_the_same_weights(linear, table, tmp_path):
    def stop(step):
        if (step.stage, step.done) == ("Final model", 1):
            raise KeyboardInterrupt

    request, steps = replace(linear[0], out=tmp_path / "stopped"), []
    with pytest.raises(KeyboardInterrupt):
        trained(request, table, stop)
    resumed = trained(request, table, steps.append)
    assert [(step.stage, step.done) for step in steps if step.training_loss] == [
        ("Final model", 2),
        ("Final model", 3),
    ]
    assert resumed.part_checksum("head-disc") == linear[1].part_checksum("head-disc")


def test_a_run_refused_for_want_of_weights_leaves_its_folder_free(table, tmp_path):
    request = TrainingRequest("disc", tmp_path / "run", backbone="densenet-121")
    with pytest.raises(RefusalError, match="--start-from imagenet"):
        trained(request, table)
    assert not request.out.exists()


def test_a_folder_with_another_run_is_left_alone(linear, table):
    request, bundle = linear
    with pytest.raises(RefusalError, match="other settings"):
        trained(replace(request, epochs=2), table)
    assert find_bundle(str(request.out)).card == bundle.card


def test_a_card_names_no_patient_and_no_path(linear, table):
    stored = b"".join(path.read_bytes() for path in linear[1].folder.rglob("*.*")).lower()
    assert b"new-grape" not in stored and str(table.image.iloc[0].parent).lower().encode() not in stored


def test_a_clinics_own_history_items_are_learned(linear, table, tmp_path):
    has_floaters = np.arange(len(table)) % 4 < 2
    table = table.assign(floaters=np.where(has_floaters, "yes", "no"), dry_eye="no")
    table.loc[:, "p1":"p59"] = np.where(has_floaters[:, None], 8, 28) + np.random.default_rng(0).integers(
        0, 4, (20, 59)
    )
    bundle = trained(
        TrainingRequest("history", tmp_path / "history", (str(linear[1].folder),), epochs=60), table
    )
    assert "floaters" in bundle.card.inputs and "dry_eye" not in bundle.card.inputs
    examined = examined_by(bundle)
    with_them, without = (
        examined.estimate(History(findings={"floaters": answer})) for answer in (True, False)
    )
    assert with_them.field.mean_sensitivity_db < without.field.mean_sensitivity_db - 0.5


def test_a_released_model_is_fine_tuned_to_humphrey_fields_offline(table, tmp_path, monkeypatch):
    monkeypatch.setattr("timm.models._builder.load_pretrained", lambda *_, **__: pytest.fail("a download"))
    table = table.head(10).drop(columns=[f"p{i}" for i in range(55, 60)]).assign(pattern="24-2")
    bundle = trained(TrainingRequest("disc", tmp_path / "humphrey", epochs=1), table)
    field = examined_by(bundle).estimate().field
    assert (field.grid, field.scale) == (GRID_24_2, Scale.HUMPHREY)
    assert np.isnan(field.db).tolist() == GRID_24_2.blind_spot.tolist()
    assert bundle.card.recipe["started_from"].startswith("ensemble") and "GRAPE" in bundle.card.data.credit
    examples = read_photo_cohort(tmp_path / "humphrey.csv").examples
    assert compare(evaluate(bundle, examples), find_bundle("disc"))["instead_of"] == "disc"
    with pytest.raises(RefusalError, match="cannot be subtracted"):
        evaluate(find_bundle("disc"), examples)


def test_patients_that_the_starting_model_knows_cannot_score_the_new_one(grape, tmp_path):
    table = small_cohort(grape, tmp_path / "known.csv", patients=10)
    with pytest.raises(RefusalError, match="0 usable patients that are new"):
        trained(TrainingRequest("disc", tmp_path / "leaky", ("disc",), epochs=1), table)


@pytest.mark.parametrize(
    ("task", "cohort", "figure"),
    [
        ("finder", "boxes", "found_share"),
        ("outlines", "outlines", "disc_dice"),
        ("disc-contours", "cohort", "mae"),
    ],
)
def test_the_other_tasks_make_bundles_that_can_be_scored(grape, tmp_path, task, cohort, figure):
    table = small_cohort(grape, tmp_path / "all.csv", cohort, patients=13)
    backbone = "linear" if task == "disc-contours" else None
    bundle = trained(TrainingRequest(task, tmp_path / task, ("random",), backbone, epochs=1), table.head(10))
    metrics = evaluate(bundle, read_photo_cohort(tmp_path / "all.csv").examples, device="cpu").metrics()
    assert (metrics["patients"], metrics["training_patients_left_out"]) == (3, 10)
    assert np.isfinite([metrics[figure], metrics["baseline"][figure]]).all()


def test_an_ensemble_takes_each_view_from_the_model_of_that_view(table, tmp_path):
    members = {name: find_bundle(name) for name in ("disc", "surround", "arcades")}
    ensemble = trained(
        TrainingRequest("ensemble", tmp_path / "joined", tuple(members), epochs=0), table.tail(10)
    )
    for name, member in members.items():
        file = f"encoder-{name}.safetensors"
        assert ensemble.card.checksums[file] == member.card.checksums[file]
