"""Screening cohorts, calibration, archetypes and the three training variants."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.screenings import ALL_SEEN, UPPER_MISSED, random_series, upper_loss_db, write_series
from vfdesk.clinic.model_text.figure import all_tables
from vfdesk.clinic.model_text.sentences import comparison_text
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.screening import ScreeningTest
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.evaluation import compare, evaluate
from vfdesk.modelling.training.request import TrainingRequest
from vfdesk.modelling.training.trainer import train
from vfdesk.subjects.screening.card import OUTPUTS
from vfdesk.subjects.screening.inference.atlas import Atlas, archetype_name, convex_shares
from vfdesk.subjects.screening.inference.screener import Screener
from vfdesk.subjects.screening.training.atlas import fit_archetypes
from vfdesk.subjects.screening.training.calibrate import fit_calibration
from vfdesk.subjects.screening.training.cohort import read_screening_cohort


def test_independent_answers_never_come_from_the_field_itself(tmp_path):
    series = {"a": [upper_loss_db(0), upper_loss_db(20)], "alone": [upper_loss_db(0)]}
    cohort = read_screening_cohort(write_series(tmp_path / "t.csv", series), "screening")
    assert [(e.own.missed, e.independent.missed) for e in cohort.examples] == [(0, 14), (14, 0)]
    assert [row.case_id for row in cohort.rejected] == ["alone"]


def test_a_cohort_table_s_visit_years_place_its_fields(tmp_path):
    table = write_series(tmp_path / "t.csv", {"a": [upper_loss_db(0), upper_loss_db(20)]})
    table.write_text(table.read_text().replace(",years,", ",visit_years,"))
    assert "visit_years" in table.read_text()
    assert [e.independent.missed for e in read_screening_cohort(table, "screening").examples] == [14, 0]


def test_the_past_slope_takes_five_fields_and_none_from_later(tmp_path):
    falling = [np.full(54, db) for db in (30, 28, 26, 24, 22, 2.0)]
    table = write_series(tmp_path / "t.csv", {"a": falling, "short": falling[:4]})
    fifth, sixth = read_screening_cohort(table, "screening-progression").examples
    assert fifth.targets["md_slope"] == pytest.approx(-2, abs=0.1)  # ageing accounts for a little
    assert sixth.targets["md_slope"] < -4
    later = [e.targets.get("later_md_slope") for e in read_screening_cohort(table, "screening").examples]
    assert later[2] == pytest.approx(-11, abs=0.1) and later[3] is None


def test_calibration_mends_narrow_intervals_and_bold_chances():
    random, count = np.random.default_rng(0), 4000
    logits, ones = random.normal(-1, 1, (count, 2)), np.ones((count, 2))
    happened = random.random((count, 2)) < 1 / (1 + np.exp(-logits))
    raw = {"values": 0 * ones, "below": ones, "above": ones, "logits": 3 * logits + 2}
    calibration = fit_calibration(raw, random.normal(0, 2, (count, 2)), happened)
    found = calibration.apply(raw, OUTPUTS["screening-progression"])
    assert [*-found["low"][0], *found["high"][0]] == pytest.approx([2 * 1.645] * 4, abs=0.2)
    assert np.abs(found["chances"] - 1 / (1 + np.exp(-logits))).mean() < 0.02


def test_the_auc_is_scikit_learns_with_ties_and_a_subset():
    random = np.random.default_rng(0)
    scores, among = random.integers(0, 6, 90).astype(float), random.random(90) < 0.7
    positive = random.random(90) < scores / 6
    auc = PatientBootstrap([str(n // 3) for n in range(90)]).auc(scores, positive, among)
    assert auc[0] == pytest.approx(roc_auc_score(positive[among], scores[among]))


def test_archetypes_are_the_corners_of_the_data():
    random = np.random.default_rng(0)
    corners, shares = np.kron(np.eye(7), np.ones(4)), random.dirichlet(np.ones(7), 50)
    found = fit_archetypes(np.vstack([corners, shares @ corners]))
    assert np.abs(found[found.argmax(axis=1).argsort()] - corners).max() < 0.02
    assert convex_shares(corners, shares @ corners) == pytest.approx(shares, abs=1e-4)
    assert archetype_name(1.0 - np.array(UPPER_MISSED)) == "upper half"


def test_an_eye_is_placed_among_its_like_and_flips_are_true():
    screener = Screener()
    tests = [ScreeningTest(np.array(seen, bool), 60) for seen in (ALL_SEEN, [0, *ALL_SEEN[1:]], [0] * 28)]
    whole, flipped, blind = screener.screen(tests)
    change_db = flipped.present.values["md"].value - whole.present.values["md"].value
    assert screener.explain(whole).flip_changes["md"][0] == pytest.approx(change_db, abs=1e-4)
    atlas = Atlas.of(find_bundle("screening"))
    for screened, (low_db, high_db) in ((whole, (-2, 2)), (blind, (-33, -12))):
        near = np.linalg.norm(atlas.xy - screener.explain(screened).own_xy, axis=1).argsort()[:10]
        assert low_db < np.median(atlas.md_db[near]) < high_db


@pytest.fixture(scope="module")
def contrary(tmp_path_factory):
    """Real answers that say the opposite of the fields, which shows what each variant learned from."""
    path = tmp_path_factory.mktemp("cohort") / "t.csv"
    write_series(path, random_series(12, 2), lambda _, db: ALL_SEEN if db[0] < 20 else UPPER_MISSED)
    cohort = read_screening_cohort(path, "screening")
    return replace(cohort, examples=[replace(e, fold=str(n // 12)) for n, e in enumerate(cohort.examples)])


@pytest.mark.parametrize(
    ("variant", "learns_real", "evidence"),
    [
        ("synthesised", False, Evidence.DERIVED),
        ("real", True, Evidence.CLINICAL),
        ("both", True, Evidence.DERIVED),
    ],
)
def test_each_variant_learns_from_its_own_answers(contrary, tmp_path, variant, learns_real, evidence):
    epochs = None if variant == "both" else 4  # it must first unlearn the opposite
    request = TrainingRequest(
        "screening", tmp_path / "m", epochs=epochs, options={"variant": variant}, device="cpu"
    )
    card = train(request, contrary, pytest.fail).card
    assert card.evidence is evidence
    assert "real screening tests" in card.metrics["note"]
    assert (card.metrics["md_mae"] < card.metrics["md_mae_same_test"]) is learns_real
    assert all_tables(request.kind, card.metrics)
    if variant == "real":
        comparison = compare(
            evaluate(find_bundle(str(request.out)), contrary.examples), find_bundle("screening")
        )
        assert "m is better" in comparison_text(request.kind, "m", comparison)


def test_variants_that_need_real_answers_say_so(tmp_path):
    cohort = read_screening_cohort(write_series(tmp_path / "t.csv", random_series(12, 2)), "screening")
    with pytest.raises(RefusalError, match="real screening answers of 0 patients"):
        train(TrainingRequest("screening", tmp_path / "m", options={"variant": "both"}), cohort, pytest.fail)
    with pytest.raises(RefusalError, match="disc does not take --variant"):
        _ = TrainingRequest("disc", tmp_path / "m", options={"variant": "real"}).recipe
