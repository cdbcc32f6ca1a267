"""The look-up by the count of missed points: as the baseline, and as the answer where no network beats it."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from tests.screenings import ALL_SEEN, UPPER_MISSED, random_series, write_rows, write_series
from vfdesk.cli.app import app
from vfdesk.errors import RefusalError
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.checksums import file_checksum
from vfdesk.modelling.bundle import CARD_FILE, HELD_OUT_FILE, Bundle, find_bundle
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.subjects.screening.card import OUTPUTS
from vfdesk.subjects.screening.inference.look_up import LOOK_UP_FILE
from vfdesk.subjects.screening.inference.screener import Screener
from vfdesk.subjects.screening.training.cohort import read_screening_cohort
from vfdesk.subjects.screening.training.contest import held_out_look_up
from vfdesk.subjects.screening.training.fit_look_up import fit_look_up, patient_folds

LOWER_MISSED = [1 - seen for seen in UPPER_MISSED]
KEYS = {"md_fast": "progression_risk", "vfi_fast": "vfi_progression_risk"}


def screened(vfdesk, folder, answers, *options):
    table = write_rows(folder / "tests.csv", [[n, "OD", 60, *each] for n, each in enumerate(answers)])
    return vfdesk("screen", table, *options)[1]


def decided(metrics):
    """Which should answer, by the card's own intervals."""
    suffixes = [f"_{figure}_difference_interval" for figure in ("mae", "brier", "level_error")]
    answerers = {
        key.removesuffix(suffix): "network" if interval[1] < 0 else "count"
        for key, interval in metrics.items()
        for suffix in suffixes
        if key.endswith(suffix)
    }
    milder = metrics.get("md_bias_advanced_difference_interval")
    if milder and milder[1] < 0 and metrics["md_mae_difference"] <= 0:
        answerers["md"] = "network"
    return answerers


def test_the_released_models_serve_the_count_wherever_their_cards_show_no_gain(vfdesk, tmp_path):
    upper, lower = screened(vfdesk, tmp_path, [UPPER_MISSED, LOWER_MISSED])
    expected = decided(find_bundle("screening").card.metrics)
    expected |= decided(find_bundle("screening-progression").card.metrics)
    assert upper["answered_by"] == {KEYS.get(name, name): by for name, by in expected.items()}
    assert set(expected.values()) == {"count", "network"}
    for key, by in upper["answered_by"].items():
        for figure in {key, f"{key}_low", f"{key}_high"} & upper.keys():
            assert by == "network" or upper[figure] == lower[figure], figure
    assert (upper["where"], lower["where"]) == ("Loss is mostly upper", "Loss is mostly lower")
    assert upper["lost_points"]["upper_nasal"] > 10 > upper["lost_points"]["lower_nasal"]


def test_advanced_loss_gets_the_md_that_flatters_it_less():
    metrics = find_bundle("screening").card.metrics
    assert metrics["md_bias_advanced"] < metrics["baseline"]["md_bias_advanced"] - 1
    assert metrics["answered_by"]["md"] == "network"


def test_flips_explain_what_is_served():
    screener = Screener()
    seen = np.array(UPPER_MISSED, bool)
    tests = [ScreeningTest(each, 60) for each in (seen, *(seen ^ np.eye(28, dtype=bool)))]
    results = screener.screen(tests)
    own = results[0]
    for key, changes in screener.explain(own).flip_changes.items():
        first, *others = ({**each.present.values, **each.past.values}[key].value for each in results)
        assert changes == pytest.approx(np.subtract(others, first), abs=1e-4)
        assert (len(set(changes)) == 2) is (key in own.present.by_count | own.past.by_count)


def test_where_nearly_nothing_was_seen_the_interval_leads(vfdesk, tmp_path):
    deep, other = screened(vfdesk, tmp_path, [[1] * seen + [0] * (28 - seen) for seen in (4, 5)])
    assert (deep["beyond_range"], other["beyond_range"]) == (True, False)
    assert ["cannot measure such depth" in case["notes"][0] for case in (deep, other)] == [True, False]
    lines = CliRunner().invoke(app, ["screen", str(tmp_path / "tests.csv")]).stdout.replace("−", "-")
    firsts = [float(line.split()[1]) for line in lines.splitlines() if line.startswith("  MD:")]
    assert firsts == pytest.approx([deep["md_low"], other["md"]], abs=0.06)


def spreading_loss(patients, seed):
    """Each eye has lost a random number of points from the top down, and its two tests differ by noise."""
    random, order = np.random.default_rng(seed), np.argsort(np.argsort(-GRID_24_2.xy_deg[:, 1]))
    lost = random.integers(0, 54, patients)
    noise = random.normal(0, 1.5, (patients, 2, 1)) + random.normal(0, 1, (patients, 2, 54))
    return {f"p{n}": np.where(order < lost[n], 8, 31) + noise[n].clip(-7, 7) for n in range(patients)}


def test_the_look_up_s_intervals_hold_on_new_eyes_and_no_fold_learns_from_itself(tmp_path):
    outputs = OUTPUTS["screening"]
    fitted, new = (
        read_screening_cohort(
            write_series(tmp_path / "t.csv", spreading_loss(200, seed)), "screening"
        ).examples
        for seed in (0, 1)
    )
    found = fit_look_up(fitted, outputs).answers(np.array([each.independent.seen for each in new]))
    md_db = np.array([each.targets["md"] for each in new])
    assert np.abs(found["values"][:, 0] - md_db).mean() < 0.4 * np.abs(md_db - np.median(md_db)).mean()
    assert 0.85 < ((found["low"][:, 0] <= md_db) & (md_db <= found["high"][:, 0])).mean() < 0.96
    folds = patient_folds(fitted) % 2
    before = held_out_look_up(fitted, folds, outputs)["baseline_values"][:, 0]
    for example in np.array(fitted)[folds == 0]:
        example.targets["md"] += 3
    moved = held_out_look_up(fitted, folds, outputs)["baseline_values"][:, 0] - before
    assert not moved[folds == 0].any() and moved[folds == 1] == pytest.approx(3, abs=0.05)


def test_a_clinic_s_network_that_has_learned_nothing_gives_way_to_its_count(vfdesk, tmp_path):
    """Its real answers say the opposite of the synthesised ones, from which the network learns."""
    table = write_series(
        tmp_path / "t.csv", random_series(12, 2), lambda _, db: ALL_SEEN if db[0] < 20 else UPPER_MISSED
    )
    _, [trained] = vfdesk("train", "screening", "--cohort", table, "--epochs", 1, "--out", tmp_path / "ours")
    metrics = trained["metrics"]
    assert metrics["answered_by"] == decided(metrics) and metrics["answered_by"]["md"] == "count"
    whole, half, blind = screened(
        vfdesk, tmp_path, [ALL_SEEN, UPPER_MISSED, [0] * 28], "--model", tmp_path / "ours"
    )
    assert whole["md"] < -8 < -2 < half["md"] and whole["answered_by"]["md"] == "count"
    assert ["are a guess" in " ".join(case["notes"]) for case in (half, blind)] == [False, True]
    _, [scored] = vfdesk("evaluate", tmp_path / "ours", "--cohort", table, "--against", "screening")
    assert scored["comparison"]["mae"] == metrics["baseline"]["md_mae"] < 0.2 * metrics["md_mae"]


def changed_copy(folder, change):
    shutil.copytree(find_bundle("screening").folder, folder)
    card = json.loads((folder / CARD_FILE).read_bytes())
    change(card)
    card["checksums"] = {name: file_checksum(folder / name) for name in card["checksums"]}
    (folder / CARD_FILE).write_text(json.dumps(card))
    return folder


def test_a_bundle_of_0_1_0_answers_by_its_network_and_is_scored_beside_a_count(vfdesk, tmp_path):
    old = tmp_path / "old"

    def as_it_was(card):
        del card["checksums"][LOOK_UP_FILE], card["metrics"]["answered_by"]
        card["screening"] |= {"medians": [-2.46, 2.445, 96.778], "shares": [0.52]}
        held_out = load_file(old / HELD_OUT_FILE)
        kept = {key: each for key, each in held_out.items() if not key.startswith(("baseline_", "by_count"))}
        save_file(kept, old / HELD_OUT_FILE)

    assert b'"medians"' in Bundle.open(changed_copy(old, as_it_was)).card.to_json()
    [case] = screened(vfdesk, tmp_path, [UPPER_MISSED], "--model", old)
    assert {case["answered_by"][key] for key in ("md", "hemifield_outside", "td")} == {"network"}
    assert vfdesk("models", old)[0] == 0
    for patients in (1, 12):
        table = write_series(tmp_path / "t.csv", random_series(patients, 2))
        status, [scored] = vfdesk("evaluate", old, "--cohort", table, "--out", tmp_path / "plots")
        assert status == 0 and "holds none" in scored["baseline"]["name"] and scored["baseline"]["md_mae"] < 1


@pytest.mark.parametrize(("key", "value"), [("low", 99), ("values", np.nan), ("chances", 2), ("classes", 7)])
def test_a_damaged_look_up_is_refused(tmp_path, key, value):
    def damage(_card):
        arrays = load_file(file := tmp_path / "bad" / LOOK_UP_FILE)
        save_file(arrays | {key: np.full_like(arrays[key], value)}, file)

    with pytest.raises(RefusalError, match="cannot be used"):
        Screener([str(changed_copy(tmp_path / "bad", damage))])
