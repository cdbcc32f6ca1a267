"""`screen`, `read`, `import`, `list` and `evaluate` with the released screening models."""

import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.screenings import ALL_SEEN, HEADER, UPPER_MISSED, write_rows
from vfdesk.cli.app import app
from vfdesk.modelling.bundle import find_bundle
from vfdesk.subjects.screening.training.cohort import read_screening_cohort


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return result.exit_code, [json.loads(line) for line in result.stdout.splitlines()]


def test_more_misses_mean_more_loss(tmp_path):
    rows = [[n, "OD", 60, *answers] for n, answers in enumerate([ALL_SEEN, UPPER_MISSED, [0] * 28])]
    status, (whole, half, blind) = run("screen", write_rows(tmp_path / "t.csv", rows))
    assert status == 0
    assert whole["md"] > -1.5 > -5 > half["md"] > -15 > blind["md"]
    assert whole["hemifield_outside"] < 0.15 < 0.85 < half["hemifield_outside"]  # by the count alone
    assert whole["progression_risk"] < half["progression_risk"]
    assert whole["archetypes"][0] > 0.95 and blind["archetypes"][6] > 0.9
    for case in (whole, half, blind):
        assert sum(case["archetypes"]) == pytest.approx(1, abs=1e-3)
        assert (case["evidence"], case["vfi_high"] <= 100) == ("derived", True)
        for key in ("md", "psd", "vfi", "md_slope", "vfi_slope"):
            assert case[f"{key}_low"] <= case[key] <= case[f"{key}_high"]


def test_a_left_eye_is_read_in_right_eye_form_and_shown_mirrored(tmp_path):
    nasal_missed = [0] * 10 + [1] * 18
    table = write_rows(tmp_path / "t.csv", [["a", eye, 60, *nasal_missed] for eye in ("OD", "OS")])
    _, (right, left) = run("screen", table, "--maps")
    assert right["md"] == left["md"]
    for case, nasal_x in ((right, -27), (left, 27)):
        levels = {(p["x"], p["y"]): (p["td_level"], p["pd_level"]) for p in case["points"]}
        assert (levels[nasal_x, 3], levels[-nasal_x // 3, 3]) == ((0.5, 0.5), (5, 100))
    _, (_, read) = run("read", table)
    assert (read["kind"], read["points"][0]) == ("screening", {"x": 27, "y": 3, "seen": False})


def test_bad_rows_are_refused_with_their_reasons_and_the_others_go_on(tmp_path):
    bad = {
        "27 answers": ["OD", 60, *ALL_SEEN[1:]],
        "'2' is not an answer": ["OD", 60, 2, *ALL_SEEN[1:]],
        "age of 12 is outside": ["OD", 12, *ALL_SEEN],
        "age of 104 is outside": ["OD", 104, *ALL_SEEN],
        "age is missing": ["OD", "", *ALL_SEEN],
        "eye is missing": ["", 60, *ALL_SEEN],
    }
    good = [[f"good {n}", "OD", 60, *(UPPER_MISSED if n % 2 else ALL_SEEN)] for n in range(300)]
    rows = [*good[:253], *([reason, *row] for reason, row in bad.items()), *good[253:]]  # across two batches
    status, cases = run("screen", write_rows(tmp_path / "t.csv", rows))
    assert (status, [case["id"] for case in cases]) == (1, [row[0] for row in rows])
    assert all(case["id"] in case["error"] for case in cases[253:259])
    assert [case["md"] < -5 for case in cases if "md" in case] == [n % 2 == 1 for n in range(300)]


def test_an_age_that_only_the_model_of_the_past_lacks_gets_every_key_and_a_note(tmp_path):
    rows = [[age, "OD", age, *UPPER_MISSED] for age in (21.5, 25)]
    status, (young, known) = run("screen", write_rows(tmp_path / "t.csv", rows))
    assert (status, young.keys(), young["estimated"]) == (0, known.keys(), True)
    assert [young[key] == known[key] for key in ("vfi_slope", "progression_risk", "psd")] == [
        True,
        True,
        False,
    ]
    assert ["nearest age" in case["notes"][-1] for case in (young, known)] == [True, False]


def test_a_table_that_cannot_be_screened_at_all_is_refused_under_its_name(tmp_path):
    status, [case] = run(
        "screen", write_rows(tmp_path / "t.csv", [["a", "OD", 60, *ALL_SEEN[1:]]], HEADER[:-1])
    )
    assert (status, case["id"], "p28" in case["error"]) == (1, "t.csv", True)


def test_screening_needs_neither_torch_nor_scikit_learn(tmp_path):
    table = write_rows(tmp_path / "t.csv", [["a", "OD", 60, *ALL_SEEN]])
    command = [sys.executable, "-X", "importtime", "-m", "vfdesk", "screen", table, "--device", "cpu"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "ESTIMATES" in result.stdout
    assert {"torch", "sklearn"}.isdisjoint(line.split()[-1] for line in result.stderr.splitlines())


def test_equal_answers_are_duplicates_only_within_a_visit(tmp_path):
    visits = [("2020-01-02", "no"), ("2021-01-02", "no"), ("2021-01-02", "yes"), ("2020-01-02", "no")]
    rows = [["a", "OD", 60, *ALL_SEEN, *visit] for visit in visits]
    _, imported = run("import", write_rows(tmp_path / "t.csv", rows, [*HEADER, "date", "synthesised"]))
    assert [case["status"] for case in imported] == ["added", "added", "added", "duplicate"]
    listed = [(case["kind"], case.get("synthesised", False)) for case in run("list")[1]]
    assert listed == [("screening", False), ("screening", False), ("screening", True)]


def test_the_released_cards_keep_their_promises():
    present, past = find_bundle("screening").card, find_bundle("screening-progression").card
    assert present.metrics["md_mae_same_test"] <= 1.6 < present.metrics["md_mae"]
    for card, key in ((present, "md"), (past, "md_slope")):
        assert 0.88 < card.metrics[f"{key}_coverage"] < 0.92
        assert "UWHVF" in card.data.credit
        assert "recovered by calculation" in " ".join(card.limits)


def test_network_and_count_both_beat_the_median_on_another_hospitals_eyes(public_data, tmp_path):
    with (public_data / "visualfields" / "retest.csv").open() as file:
        header, *rows = csv.reader(file)
    _, [figures] = run("evaluate", "screening", "--cohort", write_rows(tmp_path / "t.csv", rows, header))
    assert (figures["patients"], figures["training_patients_left_out"]) == (20, 0)
    md_db = [
        example.targets["md"] for example in read_screening_cohort(tmp_path / "t.csv", "screening").examples
    ]
    median_mae = np.abs(np.subtract(md_db, -2.46)).mean()  # UWHVF's median MD
    assert max(figures["md_mae"], figures["baseline"]["md_mae"]) < 0.6 * median_mae
