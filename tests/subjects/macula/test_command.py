import re

import numpy as np
import pytest

from tests.maculae import gcipl_um, map_file, map_text, run, volume
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.reading import Reading
from vfdesk.formats.scan import write_vol


def thin_points(record):
    return {(np.sign(point["x"]), np.sign(point["y"])) for point in record["points"] if point["um"] < 70}


@pytest.mark.parametrize(("eye", "nasal_x"), [("OD", -1), ("OS", 1)])
@pytest.mark.parametrize("first_row", ["superior", "inferior"])
@pytest.mark.parametrize("first_column", ["temporal", "nasal"])
def test_points_are_as_the_patient_sees_them(tmp_path, eye, nasal_x, first_row, first_column):
    status, [record] = run(
        "macula", map_file(tmp_path, eye=eye, first_row=first_row, first_column=first_column)
    )
    assert status == 0 and record["eye"] == eye and thin_points(record) == {(nasal_x, 1)}


def test_simulated_norms_flag_only_a_simulated_eye(tmp_path):
    real, made_up = map_file(tmp_path), map_file(tmp_path, "made-up.csv", simulated="yes")
    status, (unflagged, flagged) = run("macula", real, made_up, "--age", 60, "--norms", "gcipl")
    assert status == 0 and "simulated" in unflagged["note"] and unflagged["disc"]["origin"] == "assumed"
    assert {(point["flag"], point["cluster"]) for point in unflagged["points"]} == {(None, None)}
    assert [point["um"] for point in unflagged["points"]] == [point["um"] for point in flagged["points"]]
    flags = {(point["x"], point["y"]): point["flag"] for point in flagged["points"]}
    assert (flags[-1, 1], flags[1, 1], flags[-9, 9]) == (1, 0, 0)  # 50 µm is normal far out


@pytest.mark.parametrize(
    ("lines", "options", "reason"),
    [
        ({}, [], "need the age"),
        ({}, ["--age", 8], "age of 8"),
        ({}, ["--age", 60, "--tilt", 28], "tilt of 28"),
        ({"device": "Topcon"}, ["--age", 60], "this scan is of another device"),
    ],
)
def test_norms_that_do_not_suit_give_no_flags(tmp_path, lines, options, reason):
    _, [record] = run("macula", map_file(tmp_path, simulated="yes", **lines), *options)
    assert reason in record["note"] and all(point["flag"] is None for point in record["points"])


def test_a_point_off_the_map_is_null_and_the_dates_give_the_age(tmp_path):
    path = map_file(tmp_path, side_mm=6, simulated="yes", birth_date="1960-01-01", date="2020-01-01")
    _, [record] = run("macula", path, "--fovea", "3.6,3")
    missing = [point for point in record["points"] if point["um"] is None]
    assert record["age"] == pytest.approx(60, abs=0.1) and record["fovea"]["origin"] == "placed"
    assert {point["x"] for point in missing} == {9} and {point["flag"] for point in missing} == {None}


def test_a_batch_goes_on_past_scans_that_are_refused(tmp_path, public_data):
    write_vol(tmp_path / "os.vol", Reading(volume(nasal_is_right=False, rows=-1), Identity(), Eye.LEFT, None))
    real = [public_data / "formats/heidelberg-vol" / name for name in ("ring_716_2.vol", "line_716_0.vol")]
    status, (ring, line, left) = run("macula", *real, tmp_path / "os.vol")
    assert status == 1 and "round the disc" in ring["error"] and "single line" in line["error"]
    assert thin_points(left) == {(1, 1)}
    assert "not OD" in run("macula", tmp_path / "os.vol", "--eye", "R")[1][0]["error"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";").replace("7.2", "7,2").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        lambda text: (text.replace("\n", ",\n").replace("first_row,s", "\nFirst Row, S") + ",,\n").encode(),
    ],
)
def test_a_map_as_spreadsheets_save_it(tmp_path, saved):
    (tmp_path / "saved.txt").write_bytes(saved(map_text()))
    _, (clean, other) = run("macula", map_file(tmp_path), tmp_path / "saved.txt")
    assert other["points"] == clean["points"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (map_text().replace("first_row,superior\n", ""), "does not state its first_row"),
        (map_text(first_column="left"), "Write temporal or nasal"),
        (map_text(side_mm=7200), "width_mm"),
        (map_text().replace("7.2", "7,2"), "more than one value"),
        (map_text().replace(",90\n", ",,,\n"), "at its edge"),
        (re.sub(r"(,\d+),\d+\n", r"\1,\n", map_text()), "an empty column at its edge"),
        (re.sub(r"(,\d+),\d+\n", r"\1,\n", map_text()).replace("\n", ",\n"), "an empty column at its edge"),
        (map_text() + "," * 71 + "\n", "an empty row at its edge"),
        (map_text()[:-30], "Row 78"),
        (map_text().replace(",90,", ",thick,", 1), "Row 7: 'thick'"),
        (map_text(um=lambda x, y: 3.3 * gcipl_um(x, y)), "not that of the ganglion cell layers"),
    ],
    ids=range(11),
)
def test_a_faulty_map_is_refused_by_its_fault(tmp_path, text, reason):
    (tmp_path / "map.csv").write_text(text)
    status, [record] = run("macula", tmp_path / "map.csv")
    assert status == 1 and reason in record["error"]
