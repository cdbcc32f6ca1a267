"""What the benchmarks time gives the same answers as their baselines. No test judges a time."""

import json

import pytest
from typer.testing import CliRunner

from tests.photographs import as_photograph, estimator, left_fundus
from vfdesk.cli import benchmark_window
from vfdesk.cli.app import app
from vfdesk.estimates.cli.benchmark_explanations import benchmark_heatmaps, correlations, dense_occlusion
from vfdesk.estimates.cli.benchmark_photograph import benchmark_batch
from vfdesk.exams.identity import Eye
from vfdesk.library import made_up_patients
from vfdesk.library.library import Library
from vfdesk.subjects.photo.inference.occlusion import occlusion


def test_without_torch_each_benchmark_says_what_it_needs(monkeypatch):
    monkeypatch.setattr("vfdesk.edition.torch_is_installed", lambda: False)
    names = ["estimate", "heatmaps", "occlusion", "batch", "photograph"]
    done = CliRunner().invoke(app, ["benchmark", *names, "--json"], catch_exceptions=False)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.exit_code == 1 and [record["id"] for record in records] == names
    assert all("vfdesk[train]" in record["error"] for record in records)


@pytest.fixture
def with_torch(monkeypatch):
    pytest.importorskip("torch", reason="training is not installed")
    monkeypatch.setattr("vfdesk.modelling.network.eager_baselines.use_threads", lambda _: None)


def test_heatmaps_are_grad_cams(with_torch):
    assert benchmark_heatmaps("disc", rounds=1).details["worst_point_fidelity"] > 0.99


def test_a_batch_gives_what_a_full_decode_and_eager_torch_do(with_torch):
    record = benchmark_batch(count=1, rounds=1).record
    assert {"ours_s", "baseline_s", "speedup"} < set(record) and 0 < record["fidelity"] < 0.05


def test_a_few_masks_give_the_maps_of_dense_ones():
    examined = estimator("disc").examine(as_photograph(left_fundus()), Eye.LEFT)
    assert correlations(occlusion(examined).maps_db, dense_occlusion(examined, picture_px=128)).mean() > 0.95


def test_the_windows_tour_reaches_every_tab_and_workspace(tmp_path):
    with Library(tmp_path / "library") as library:
        made_up_patients.fill(library.database, 3)
    tour = benchmark_window.run(str(tmp_path), benchmark_window.OUR_WINDOW, 1)
    steps = {"Fields of patient 1", "hover in Examinations of patient 1", "Grading", "Models"}
    assert steps < set(tour["stalls_s"]) and tour["problems"] == []
