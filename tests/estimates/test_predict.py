import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageOps
from typer.testing import CliRunner

from tests.photographs import left_fundus
from vfdesk.cli.app import app


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return result.exit_code, [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photographs")
    left_fundus().save(folder / "left.jpg", quality=95)
    ImageOps.mirror(left_fundus()).save(folder / "right.jpg", quality=95)
    (folder / "cut.jpg").write_bytes((folder / "left.jpg").read_bytes()[:50_000])
    (folder / "empty.jpg").touch()
    return folder


def test_one_bad_case_never_stops_a_batch(folder):
    rows = [
        "Clinic list",
        "ID;Image;Eye;Age;Years",
        "cut;cut.jpg;OS;;",
        "left;left.jpg;L;;",
        "empty;empty.jpg;OS;;",
        "gone;gone.jpg;OS;;",
        "eyeless;left.jpg;;;",
        "swapped;left.jpg;OD;;",
        "ancient;left.jpg;OS;300;",
        "far;left.jpg;OS;;30",
        "right;right.jpg;right;;",
        "ahead;right.jpg;OD;50,5;1,5",
    ]
    (folder / "cases.csv").write_text("\n".join(rows))
    status, records = run("predict", "--cases", folder / "cases.csv")
    cases = {record["id"]: record for record in records}
    assert status == 1 and list(cases) == [row.split(";")[0] for row in rows[2:]]
    assert [name for name, case in cases.items() if "error" not in case] == ["left", "right", "ahead"]
    assert "which eye" in cases["eyeless"]["error"] and "other eye" in cases["swapped"]["error"]
    assert (cases["ahead"]["inputs_used"], cases["ahead"]["inputs_unused"]) == (["image", "years"], ["age"])
    left, right = cases["left"], cases["right"]
    assert (left["eye"], left["pattern"], len(left["points"])) == ("OS", "G", 59)
    assert [point["x"] for point in left["points"]] == [-point["x"] for point in right["points"]]
    assert min(point["y"] for point in left["points"] if point["x"] == -22) == -4  # beside the blind spot
    assert left["ms"] == pytest.approx(np.mean([point["db"] for point in left["points"]]), abs=0.01)
    assert left["ms_low"] < left["ms"] < left["ms_high"] and sum(left["bands"].values()) == pytest.approx(
        1, abs=0.01
    )


def test_wrong_usage_has_its_own_status(folder):
    assert run("predict")[0] == run("predict", folder / "left.jpg", "--eye", "both")[0] == 2
    assert run("train", "nonsense", "--cohort", "x.csv", "--out", folder)[0] == 2


def test_predicting_never_imports_torch(folder):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "vfdesk",
        "predict",
        folder / "left.jpg",
        "--eye",
        "OS",
    ]
    done = subprocess.run([*command, "--device", "cpu"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "ESTIMATED" in done.stdout and "onnxruntime" in imported
    assert not imported & {"torch", "PySide6", "sqlalchemy", "pandas"}


def test_explain_writes_a_map_for_every_point_and_cluster(folder, tmp_path, qapp):
    status, (record,) = run("explain", folder / "left.jpg", "--eye", "OS", "--out", tmp_path / "maps")
    arrays = np.load(record["files"][-1])
    assert status == 0 and len(record["files"]) == 1 + 10 + 59 + 1
    assert all(0 <= point["peak_angle"] <= 360 for point in record["points"])
    assert arrays["xy_deg"].tolist() == [[point["x"], point["y"]] for point in record["points"]]
    assert np.abs(arrays["maps_db"]).max() <= record["scale_db"] and len(arrays["cluster_maps_db"]) == 10
    assert Image.open(record["files"][20]).tobytes() != Image.open(record["files"][50]).tobytes()


def test_models_and_evaluate_give_the_same_figures(grape, tmp_path, qapp):
    listed = {record["name"]: record for record in run("models")[1]}["disc"]
    status, (scored,) = run("evaluate", "disc", "--cohort", grape / "cohort.csv", "--out", tmp_path)
    assert (status, listed["task"], listed["evidence"]) == (0, "disc", "clinical")
    # The card's cohort also has eyes without a field, which add their own figures and change none of these.
    same = ("mae", "mae_interval", "coverage", "hemifield_slope", "baseline", "severe", "groups")
    assert [listed["metrics"][key] for key in same] == [scored[key] for key in same]
    assert [Image.open(path).format for path in scored["files"]] == ["PNG"] * 3


def test_a_photograph_alone_gets_the_field_that_it_gets_in_a_batch(folder):
    left = folder / "left.jpg"
    (alone,), (first, _) = (run("predict", *[left] * count, "--eye", "OS")[1] for count in (1, 2))
    for key in ("db", "low", "high"):
        assert [p[key] for p in alone["points"]] == pytest.approx([p[key] for p in first["points"]], abs=0.02)
