import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFilter
from typer.testing import CliRunner

from tests.photographs import left_fundus
from tests.scans import ring, vol_file
from vfdesk.cli.app import app

HEALTHY = {"rnfl_temporal": 70, "rnfl_superior": 120, "rnfl_nasal": 72, "rnfl_inferior": 126}


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return [json.loads(line) for line in result.stdout.splitlines()]


def predicted(folder, cases, *arguments):
    pd.DataFrame([{"id": name} | case for name, case in cases.items()]).to_csv(folder / "t.csv", index=False)
    return {record["id"]: record for record in run("predict", "--cases", folder / "t.csv", *arguments)}


def hemifield_db(record, sign):
    return np.mean([p["db"] for p in record["points"] if p["y"] * sign > 0 and p["db"] is not None])


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    photo = left_fundus().reduce(2)
    photo.save(folder / "left.jpg", quality=95)
    photo.filter(ImageFilter.GaussianBlur(14)).save(folder / "blurred.jpg")
    rnfl = HEALTHY | {"eye": "OS", "age": 50}
    both = rnfl | {"image": "left.jpg"}
    return predicted(
        folder,
        {
            "photograph": {"eye": "OS", "age": 50, "image": "left.jpg"},
            "both": both | {"oct_device": "Cirrus"},
            "ageless": both | {"age": None},
            "aged": both | {"age": 95},
            "stale": both | {"rnfl_years": 12},
            "swollen": both | {"rnfl_superior": 290},
            "slip": both | {"rnfl_mean": 47},
            "partial": both | {"rnfl_nasal": None},
            "blurred": both | {"image": "blurred.jpg"},
            "other eye": both | {"eye": "OD"},
            "rnfl": rnfl,
            "thin below": rnfl | {"rnfl_inferior": 55},
            "swollen alone": rnfl | {"rnfl_superior": 290},
            "ahead": rnfl | {"years": 2},
        },
    )


def test_the_inputs_pick_the_model(cases):
    both, rnfl = cases["both"], cases["rnfl"]
    assert (both["model"], rnfl["model"]) == ("policy", "rnfl")
    assert both["inputs_used"] == ["image", *rnfl["inputs_used"]] and rnfl["inputs_unused"] == ["age"]
    assert all(0 <= p["choice"] <= 1 and p["low"] <= p["db"] <= p["high"] for p in both["points"])
    assert "choice" not in rnfl["points"][0] and "choice" not in cases["photograph"]["points"][0]
    assert any("may have learned from another OCT device" in note for note in both["notes"])


def test_a_thin_inferior_quadrant_takes_the_superior_field(cases):
    above, below = (hemifield_db(cases["rnfl"], s) - hemifield_db(cases["thin below"], s) for s in (1, -1))
    assert above > below + 2


@pytest.mark.parametrize("name", ["stale", "swollen", "slip", "partial"])
def test_rnfl_that_cannot_be_used_leaves_the_photograph_and_says_so(cases, name):
    assert not any(key.startswith("rnfl") for key in cases[name]["inputs_used"])
    assert cases[name]["points"] == cases["photograph"]["points"]
    assert any("RNFL values were not used" in note for note in cases[name]["notes"])


def test_the_age_plays_no_part_and_an_unfit_photograph_is_dropped(cases):
    assert cases["aged"]["points"] == cases["ageless"]["points"] == cases["both"]["points"]
    assert cases["aged"]["inputs_unused"] == ["age"]
    blurred = cases["blurred"]
    assert blurred["points"] == cases["rnfl"]["points"] and blurred["inputs_unused"] == ["image", "age"]
    assert "RNFL values alone" in blurred["notes"][0]


def test_what_has_no_fallback_is_refused(cases):
    assert "other eye" in cases["other eye"]["error"]
    assert "outside" in cases["swollen alone"]["error"] and "present field" in cases["ahead"]["error"]


def test_the_simulated_model_takes_simulated_scans_and_no_others(tmp_path):
    [written] = run("simulate", "--patients", 1, "--visits", 1, "--out", tmp_path)
    pair = pd.read_csv(written["cohort"]).iloc[0][["eye", "infrared", "bscan"]].to_dict()
    for name in ("infrared", "bscan"):
        Image.fromarray(np.asarray(Image.open(tmp_path / pair[name]))).save(tmp_path / f"plain-{name}.png")
        Image.effect_noise((64, 64), 200).save(tmp_path / f"noise-{name}.png")
    vol_file(tmp_path / "real.vol", ring())
    rows = {
        "simulated": pair,
        "unmarked": pair | {"infrared": "plain-infrared.png", "bscan": "plain-bscan.png"},
        "real": {"scan": "real.vol", "simulated": "yes"},
        "swapped": pair | {"infrared": pair["bscan"], "bscan": pair["infrared"]},
        "one noisy": pair | {"bscan": "noise-bscan.png"},
        "both noisy": pair
        | {"infrared": "noise-infrared.png", "bscan": "noise-bscan.png", "simulated": "yes"},
    }
    cases = predicted(tmp_path, rows, "--model", "ring-policy")
    assert (cases["simulated"]["evidence"], cases["simulated"]["pattern"]) == ("simulated", "24-2")
    assert cases["one noisy"]["ms"] == pytest.approx(cases["simulated"]["ms"], abs=1.5)
    assert all("refuses a real patient" in cases[name]["error"] for name in ("unmarked", "real"))
    assert "B-scan is blank, noisy or unusual" in cases["one noisy"]["notes"][-1]
    assert "Both images" in cases["both noisy"]["error"] and "swapped" in cases["swapped"]["error"]


def test_a_real_ring_scan_is_estimated_from_its_rnfl(public_data):
    [record] = run("predict", next(public_data.rglob("*ring*.vol")))
    assert (record["model"], record["evidence"], record["eye"]) == ("rnfl", "clinical", "OD")
