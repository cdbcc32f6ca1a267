"""`acuity`, `train acuity` and `evaluate`, as a researcher runs them."""

import csv
import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from tests.scans import noise, picture_file, vol_file, volume
from vfdesk.cli.app import app
from vfdesk.clinic.pairing import Pairing
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Layer, ScanPattern, line_path_mm
from vfdesk.formats.oct.simulated_pictures import write_simulated_picture
from vfdesk.formats.scan import read_scan
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.simulator.eyes import random_patient
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training.request import TrainingRequest
from vfdesk.subjects.acuity.clinic.cohort import acuity_cohort
from vfdesk.subjects.acuity.inference.forward import AcuityForward
from vfdesk.subjects.acuity.inference.images import DiscScanError, ImageFile
from vfdesk.subjects.acuity.inference.model import AcuityModel
from vfdesk.subjects.acuity.results import site_of
from vfdesk.subjects.acuity.training.cohort import read_acuity_cohort
from vfdesk.subjects.acuity.training.simulator import CentralVision

pytestmark = pytest.mark.usefixtures("qapp")  # or a plot would start a Qt that can show no window

MODEL, INPUTS = "acuity-simulated", ("macula", "disc", "image")


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"])
    return result, [json.loads(line) for line in result.stdout.splitlines() if line.startswith('{"')]


def rows_of(table):
    rows = list(csv.DictReader(table.read_text().splitlines()))
    return [row | {name: table.parent / row[name] for name in INPUTS} for row in rows]


def table_of(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_on_new_patients_three_inputs_beat_each_alone_and_the_median(simulated, tmp_path):
    result, [*_, figures] = run("evaluate", MODEL, "--cohort", simulated, "--out", tmp_path / "plots")
    assert (result.exit_code, figures["method"]) == (0, "patients that the model never saw")
    assert figures["mae"] < 0.7 * min(figures["subsets"][name]["mae"] for name in INPUTS)
    assert figures["mae"] < 0.6 * figures["baseline"]["mae"]
    assert figures["coverage"] >= 0.75 and len(figures["files"]) == 2


def test_any_subset_gets_an_estimate_and_fewer_inputs_a_wider_interval(simulated, tmp_path):
    row = rows_of(simulated)[0]
    cases = table_of(tmp_path / "t.csv", [row, row | {"id": "../one", "macula": "", "image": ""}])
    result, [whole, one] = run("acuity", "--cases", cases, "--model", MODEL, "--out", tmp_path / "maps")
    assert (result.exit_code, whole["inputs_used"], one["inputs_used"]) == (0, list(INPUTS), ["disc"])
    assert whole["low"] < whole["letters"] < whole["high"]
    assert whole["high"] - whole["low"] < one["high"] - one["low"]
    assert whole["logmar"] == pytest.approx((85 - whole["letters"]) / 50, abs=0.011)
    assert whole["measured"]["letters"] == int(row["letters"])
    assert {Path(file).parent for file in one["files"]} == {tmp_path / "maps"}
    assert set(np.load(whole["files"][-1])) == {*INPUTS, "simulated"}


def test_what_cannot_be_judged_is_refused_and_the_others_go_on(simulated, tmp_path):
    right, left = rows_of(simulated)[:2]
    bscan = read_scan(right["macula"])[0].content.bscans[0]
    write_simulated_picture(tmp_path / "line.png", bscan)
    write_simulated_picture(tmp_path / "noise.png", noise(128, 160))
    wrong = {
        "of the disc, not of the macula": {"macula": right["disc"]},
        "Disc OCT: It is too unlike": {"disc": right["macula"]},
        "Disc OCT: It has one B-scan, and": {"disc": tmp_path / "line.png"},
        "not an OCT B-scan": {"macula": right["image"]},
        "blank, noise": {"disc": tmp_path / "noise.png"},
        "OCT scan, not a photograph": {"image": right["macula"]},
        "shows OS": {"macula": left["macula"]},
        "refuses a real patient": {"disc": picture_file(tmp_path / "real.png", bscan)},
        "no file": {"image": "gone.png"},
        "names no image": dict.fromkeys(INPUTS, ""),
    }
    cases = table_of(tmp_path / "t.csv", [*(right | change for change in wrong.values()), left])
    result, [*refused, last] = run("acuity", "--cases", cases, "--model", MODEL)
    assert (result.exit_code, last["id"]) == (1, left["id"])
    for cause, case in zip(wrong, refused, strict=True):
        assert cause in case["error"]


@pytest.mark.parametrize("deeper", [{Layer.RNFL: 40.0}, {Layer.BM: 0.0}])
def test_a_volume_of_the_disc_is_known_by_its_layers(tmp_path, deeper):
    layers_px = {layer: np.full((5, 40), px) for layer, px in ({Layer.ILM: 12.0} | deeper).items()}
    with pytest.raises(DiscScanError):
        ImageFile(vol_file(tmp_path / "v.vol", replace(volume(), layers_px=layers_px))).read("macula", None)


def test_real_scans_of_the_disc_and_of_the_macula_are_told_apart(public_data, tmp_path):
    ring, line = (
        read_scan(public_data / "formats/heidelberg-vol" / name)[0].content
        for name in ("ring_716_2.vol", "line_716_0.vol")
    )
    across_disc_mm = line_path_mm(np.array([3.6, 4.0]), np.array([7.6, 4.0]), 768)[None]
    rings = {"bscans": ring.bscans[[0, 0]], "paths_mm": ring.paths_mm[[0, 0]], "pattern": ScanPattern.VOLUME}
    assert site_of(replace(ring, layers_px={}, infrared=None, **rings)) == "disc"
    assert site_of(replace(line, layers_px={}, infrared=ring.infrared, paths_mm=across_disc_mm)) == "disc"
    picture = ImageFile(picture_file(tmp_path / "ring.png", ring.bscans[0]))
    with pytest.raises(DiscScanError, match="seems a ring"):
        picture.read("macula", None)
    through_fovea = ImageFile(public_data / "formats/heidelberg-vol/line_716_0.vol")
    with pytest.raises(RefusalError, match="of the macula, not of the disc"):
        through_fovea.read("disc", None)
    assert picture.read("disc", None).count == through_fovea.read("macula", None).count == 1


def test_without_an_eye_the_files_must_still_be_of_one(simulated, tmp_path):
    right, left = ({name: row[name] for name in INPUTS} for row in rows_of(simulated)[:2])
    cases = table_of(tmp_path / "t.csv", [right | {"disc": left["disc"]}, left])
    _, [mixed, own] = run("acuity", "--cases", cases, "--model", MODEL)
    assert "shows OS" in mixed["error"] and own["eye"] == "OS"


@pytest.mark.parametrize(
    ("start", "backbone"),
    [((), "tiny"), (("imagenet",), "mobilenet-v3"), (("disc",), "convnext-atto"), ((MODEL,), "tiny")],
)
def test_the_default_backbone_needs_no_download_or_fits_the_starting_weights(tmp_path, start, backbone):
    assert TrainingRequest("acuity", tmp_path, start).recipe.backbone == backbone


def test_a_folder_is_one_scan_in_the_order_of_its_numbers(simulated, tmp_path):
    bscan = read_scan(rows_of(simulated)[0]["macula"])[0].content.bscans[0].copy()
    for number in (10, 9, 1):
        bscan[0, 0] = number
        picture_file(tmp_path / f"b{number}.png", bscan)
    assert ImageFile(tmp_path).read("macula", None).bscans[:, 0, 0].tolist() == [1, 9, 10]


def test_without_a_model_the_command_says_how_to_train_one(tmp_path):
    result, _ = run("acuity", "--cases", table_of(tmp_path / "t.csv", [{"id": "a", "macula": "a.vol"}]))
    assert "vfdesk train acuity" in str(result.exception)


def test_a_cohort_with_gaps_trains_a_bundle_that_onnx_and_torch_agree_on(simulated, tmp_path):
    rows = [row | ({"image": ""} if n % 3 == 0 else {}) for n, row in enumerate(rows_of(simulated))]
    rows[0]["letters"], rows[1]["letters"] = "CF", "LP"
    options = "--epochs 1 --side-px 32 --fusion maximum --frame-fusion 3d --inputs image,macula"
    cohort = table_of(tmp_path / "t.csv", rows)
    _, records = run("train", "acuity", "--cohort", cohort, "--out", tmp_path / "m", *options.split())
    assert any("light perception has no number" in each.get("error", "") for each in records)
    bundle = Bundle.open(tmp_path / "m")
    assert (bundle.card.evidence.value, bundle.card.inputs) == ("simulated", ["macula", "image"])
    assert set(bundle.card.acuity.intervals) == {"macula", "image", "macula+image"}
    assert (bundle.card.metrics["examples"], bundle.card.limits[2].split()[-4]) == (23, "0")
    forwards = (
        AcuityModel(bundle).forward,
        AcuityForward(TorchBackend.of(bundle, "cpu"), bundle.card.architecture),
    )
    views = {name: ImageFile(rows[2][name]).read(name, None).views(32) for name in bundle.card.inputs}
    onnx, torch = ({name: forward.cells(name, each) for name, each in views.items()} for forward in forwards)
    assert onnx["macula"] == pytest.approx(torch["macula"], abs=1e-4)
    assert forwards[0].letters(onnx) == pytest.approx(forwards[1].letters(torch), abs=1e-3)


@pytest.mark.parametrize("arguments", ["acuity --fusion 3d", "acuity --inputs lens", "disc --fusion maximum"])
def test_a_wrong_option_is_wrong_usage(tmp_path, arguments):
    assert run("train", *arguments.split(), "--out", tmp_path / "m")[0].exit_code == 2


def test_an_imported_cohort_is_the_librarys_cohort_and_gives_the_same_estimate(simulated, tmp_path, library):
    rows = rows_of(simulated)[:2]
    table = table_of(tmp_path / "t.csv", rows)
    assert run("import", table)[0].exit_code == 0
    examples = {example.eye: example for example in acuity_cohort(library, Pairing("acuity")).examples}
    own, listed = examples[Eye.RIGHT], read_acuity_cohort(table).examples[0]
    assert (own.letters, own.input_key("acuity")) == (listed.letters, listed.input_key("acuity"))
    assert run("acuity", "--patient", rows[0]["patient"])[1] == [
        case | {"id": rows[0]["patient"]} for case in run("acuity", "--cases", table)[1]
    ]


def test_the_macular_hole_table_hides_the_box_and_bscans_may_be_listed_as_images(public_data, tmp_path):
    source = public_data / "macular-hole"
    (tmp_path / "images").mkdir()
    lines = (source / "cases.csv").read_text().splitlines()[:3]
    (tmp_path / "cases.csv").write_text("\n".join(lines).replace("images/", f"{source}/images/"))
    script = runpy.run_path(Path(__file__).parents[3] / "packaging" / "macular_hole_cohort.py")
    table = script["write_cohort"](tmp_path, tmp_path / "out")
    table.write_text(table.read_text().replace("macula", "image"))
    example = read_acuity_cohort(table).examples[1]
    assert (example.letters, example.fold, list(example.files)) == (33, "test", ["macula"])
    corner = np.s_[240:, :110]
    assert np.asarray(Image.open(source / "images" / "mh001.jpg"))[corner].max() > 200
    assert np.asarray(Image.open(example.files["macula"].path))[corner].max() < 70


def test_only_the_disc_s_lines_that_cross_the_temporal_side_show_its_loss():
    """So the fusions of frames have something to differ on."""
    for eye in random_patient("p", np.random.default_rng(0)).eyes:
        healthy, lost = (
            CentralVision(eye, 0, loss, 0).disc_scan(np.random.default_rng(1)).layers_px[Layer.ILM]
            for loss in (0, 1)
        )
        sunk_px = (lost - healthy)[:, :: eye.side.x_sign]  # a right eye's temporal side is on the left
        temporal, nasal, vertical = sunk_px[0, :70], sunk_px[0, 90:], sunk_px[2]
        assert temporal.mean() > 5 and nasal.max() < 0.1 and vertical.mean() < temporal.mean() / 10
