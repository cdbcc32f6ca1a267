from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.field_tables import normal_24_2, normal_g, table_row, write_rows
from tests.followed import file_series
from vfdesk.clinic.adopting import adopt
from vfdesk.clinic.cohorts import library_cohort
from vfdesk.clinic.installed_models import validate
from vfdesk.clinic.model_text.card import card_facts
from vfdesk.clinic.model_text.figure import all_tables
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.serving import serving_in
from vfdesk.errors import RefusalError
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.model_kind import kind_named
from vfdesk.modelling.training.evaluation import UNSEEN, evaluate
from vfdesk.modelling.training.field_pairs import FieldPairs
from vfdesk.modelling.training.request import TrainingRequest
from vfdesk.progress import unwatched
from vfdesk.subjects.forecast.training.calibrate import fit_calibration, lost
from vfdesk.subjects.forecast.training.cohort import read_follow_ups
from vfdesk.subjects.forecast.training.photo_check import blend_with_photographs
from vfdesk.subjects.oct.clinic.demonstration import add_simulated_patient


@pytest.mark.parametrize(
    ("name", "counts", "last_db", "mean_db", "goal_db"),
    [("forecast-24-2", (6538, 543), 2.98, 2.79, 2.58), ("forecast-g", (713, 49), 3.43, 3.18, 3.0)],
)
def test_the_released_cards_beat_both_baselines(name, counts, last_db, mean_db, goal_db):
    metrics = find_bundle(name).card.metrics
    assert (metrics["examples"], metrics["worsened_examples"]) == counts
    assert (metrics["last_field_mae"], metrics["baseline"]["mae"]) == pytest.approx(
        (last_db, mean_db), abs=0.006
    )
    assert metrics["mae"] <= goal_db
    assert (metrics["coverage"], metrics["ms_coverage"]) == pytest.approx((0.9, 0.9), abs=0.02)
    assert metrics["loss_calibration_error"] < 0.03


def test_a_card_s_figures_come_back_from_its_cohort_under_other_names(grape, tmp_path):
    table, bundle = pd.read_csv(grape / "fields.csv"), find_bundle("forecast-g")
    table.assign(id="x" + table.id).to_csv(tmp_path / "renamed.csv", index=False)
    result = evaluate(bundle, read_follow_ups(tmp_path / "renamed.csv").examples)
    assert result.metrics() == bundle.card.metrics


def test_calibration_repairs_a_network_that_is_too_sure():
    random = np.random.default_rng(0)
    measured_db, last_db = random.normal(25, 3, (2000, 20)), np.full((2000, 20), 26.0)
    raw = np.broadcast_to([25.0, 0.5, 0.5, 0.0], (2000, 21, 4))
    result = fit_calibration(raw, last_db, measured_db).apply(raw[:1], last_db[:1])
    assert (result.low_db[0, 0], result.high_db[0, 0]) == pytest.approx((20.07, 29.93), abs=0.1)
    assert result.ms_quantiles_db[0, 94] == pytest.approx(25 + 1.645 * 3 / 20**0.5, abs=0.1)
    assert result.loss_probability[0, 0] == pytest.approx(0.0912, abs=0.005)  # 4 dB under the mean
    assert lost(np.array([20.15, 20.15]), np.array([15.15, 15.16])).tolist() == [True, False]


def test_the_photograph_check_finds_a_gain_only_where_there_is_one(grape):
    examples, random = read_follow_ups(grape / "fields.csv").examples[:150], np.random.default_rng(0)
    pairs = FieldPairs.of(
        examples, {"db": np.array([example.earlier[-1].counted_db for example in examples])}
    )
    assert blend_with_photographs(pairs, pairs.measured_db)["mae_difference"] < -1
    noise_db = pairs.answers["db"] + random.normal(0, 5, pairs.measured_db.shape)
    assert blend_with_photographs(pairs, noise_db)["mae_difference"] > -0.01


def test_photo_check_gives_the_documented_figure_and_refuses_unlike_models(vfdesk, grape):
    fields, cohort = grape / "fields.csv", grape / "cohort.csv"
    status, [found] = vfdesk("photo-check", "forecast-g", fields, "disc", cohort)
    low, high = found["mae_difference_interval"]
    assert (status, found["examples"], len(found["weights"])) == (0, 713, 5) and low < 0 < high
    for models, cause in (
        (("disc", "forecast-g"), "takes a forecast"),
        (("forecast-24-2", "disc"), "another kind"),
    ):
        status, [refusal] = vfdesk("photo-check", models[0], fields, models[1], cohort)
        assert status == 1 and cause in refusal["error"]


def test_the_library_scores_a_model_on_the_tests_that_count_and_can_adopt_it(library):
    _, keys = file_series(library, range(5))
    library.examinations.set_left_out(keys[2], True)
    examples = library_cohort(library, Pairing("forecast")).examples
    assert [(len(e.earlier), round(e.years_ahead)) for e in examples] == [(1, 1), (2, 2), (3, 1)]
    bundle = find_bundle("forecast-24-2")
    result = validate(library, bundle, None, True, unwatched)
    assert (result.metrics["method"], result.comparison["mae_difference"]) == (UNSEEN, 0)
    adopt(library, bundle)
    assert [each.duty for each in serving_in(library).adopted] == ["forecast Humphrey 24-2"]


def test_a_small_cohort_trains_and_runs_as_torch_does(grape, tmp_path):
    pytest.importorskip("torch", reason="training is not installed")
    from vfdesk.modelling.backend import OnnxBackend
    from vfdesk.modelling.torch_backend import TorchBackend
    from vfdesk.modelling.training.trainer import train
    from vfdesk.subjects.forecast.inference.features import encode
    from vfdesk.subjects.forecast.inference.model import forecast_input

    table = pd.read_csv(grape / "fields.csv").drop(columns="age").head(130)
    table.assign(fold=table.fold % 2).to_csv(tmp_path / "few.csv", index=False)
    request, cohort = (
        TrainingRequest("forecast", tmp_path / "ours", epochs=1),
        read_follow_ups(tmp_path / "few.csv"),
    )
    bundle = train(request, cohort, lambda row: pytest.fail(row.message))
    card = bundle.card
    assert (card.inputs, card.metrics["examples"]) == (["fields", "years"], len(cohort.examples))
    assert card_facts(card) and all_tables(kind_named("forecast"), card.metrics)[0].rows
    inputs = encode(
        [forecast_input(*e.from_all(), card.input_ranges) for e in cohort.examples], card.target.grid
    )
    ours, theirs = (b.run("forecast", *inputs) for b in (OnnxBackend(bundle), TorchBackend.of(bundle, "cpu")))
    np.testing.assert_allclose(ours, theirs, atol=0.01)

    rows = [table_row(normal_24_2(), years=year) for year in (0, 1)]
    rows += [table_row(normal_g(), "G", id="B", years=year) for year in (0, 1)]
    mixed = read_follow_ups(write_rows(tmp_path / "mixed.csv", rows))
    with pytest.raises(RefusalError, match="never pooled"):
        train(replace(request, out=tmp_path / "mixed"), mixed, print)


def test_the_librarys_simulated_patient_is_in_no_forecast_cohort(library):
    add_simulated_patient(library)
    with pytest.raises(RefusalError, match="No eye in the library"):
        library_cohort(library, Pairing("forecast"))
