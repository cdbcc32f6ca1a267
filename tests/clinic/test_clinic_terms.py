"""Estimates on a clinic's own pattern, the verdict on them, and their recalibration."""

from dataclasses import replace

import numpy as np
import pytest

from tests.charts import ADA, file_exam, flat_estimate, flat_test
from tests.field_tables import normal_24_2
from vfdesk.clinic.analysis import analyse_tests
from vfdesk.clinic.estimate_analysis import ClinicTerms, analyse_estimate
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.track_record.pairs import Pair
from vfdesk.estimates.clinic.track_record.recalibration import offers
from vfdesk.estimates.clinic.track_record.record import before_and_after, track_record
from vfdesk.exams.history import History
from vfdesk.exams.identity import Identity
from vfdesk.exams.scan import DatedRnfl, Rnfl, RnflOrigin
from vfdesk.exams.verdict import verdict_on
from vfdesk.follow_up.clinic.overview.eyes import whole_summaries
from vfdesk.perimetry.grids import GRID_24_2, GRID_G, Scale
from vfdesk.perimetry.normal_values import g_normal_db
from vfdesk.subjects.oct.inference.estimator import Estimator

HUMPHREY = ClinicTerms((GRID_24_2, Scale.HUMPHREY))
UPPER = GRID_24_2.xy_deg[:, 1] > 0


def estimate_of(loss_db):
    return flat_estimate(g_normal_db(45) - loss_db, normal_age_years=45)


def measured(loss_db):
    return analyse_tests([flat_test(normal_24_2() - loss_db, GRID_24_2, age_years=60)])[0]


def rnfl(mean_um):
    return Rnfl(mean_um, *mean_um * np.array([0.72, 1.24, 0.74, 1.3]), RnflOrigin.TABLE)


@pytest.mark.parametrize("age_years", [None, 30, 80])
def test_loss_crosses_as_loss_and_needs_no_age(age_years):
    own, crossed = (analyse_estimate(estimate_of(6), age_years, terms) for terms in (ClinicTerms(), HUMPHREY))
    assert crossed.estimate.field.grid is GRID_24_2
    assert crossed.analysis.md_db == pytest.approx(-6, abs=0.3)
    assert np.ptp(crossed.md_interval_db) > 1.1 * np.ptp(own.md_interval_db)
    assert sum(crossed.chances.values()) == pytest.approx(1)


def test_no_loss_crosses_the_horizontal_midline():
    td_db = analyse_estimate(estimate_of(12 * (GRID_G.xy_deg[:, 1] > 0)), 60, HUMPHREY).analysis.td_db
    assert np.nanmax(np.abs(td_db[~UPPER])) < 0.01 and np.nanmax(td_db[UPPER]) < -9


@pytest.mark.parametrize(
    ("loss_db", "words"),
    [
        (9, "No disagreement"),
        (20, "12 dB worse than the structure explains. Consider the wrong patient or eye"),
        (0, "8 dB better than the structure explains"),
        (np.where(UPPER, 20, -2), "worse than the structure explains in the superior hemifield"),
    ],
)
def test_the_verdict_says_how_the_field_differs(loss_db, words):
    assert words in verdict_on(analyse_estimate(estimate_of(8), 60, HUMPHREY), measured(loss_db)).text


def test_agreement_is_not_claimed_from_a_vague_or_a_distant_estimate():
    estimate = estimate_of(10)
    vague = replace(estimate, ms_quantiles_db=np.linspace(2, 30, len(estimate.ms_quantiles_db)))
    assert "too uncertain" in verdict_on(analyse_estimate(vague, 60, HUMPHREY), measured(10)).text
    assert "too far apart" in verdict_on(analyse_estimate(estimate, 60, HUMPHREY), measured(25), 3).text


def test_a_thinner_layer_never_gives_a_better_point():
    models = Estimator(None, "cpu").oct
    estimates = [models.from_rnfl(DatedRnfl(rnfl(um)), History()) for um in (105, 100, 85, 75, 55, 40)]
    assert (np.diff([each.field.db for each in estimates], axis=0) <= 1e-4).all()
    md_db = [analyse_estimate(each, None, HUMPHREY).analysis.md_db for each in estimates]
    assert md_db[1] > -2.5 and md_db[1] - md_db[2] > 0.5 and md_db[2] - md_db[3] > 1 and md_db[-1] < -12


def test_the_summary_raises_a_field_that_its_rnfl_does_not_explain(library, vfdesk):
    patient = library.patients.add(ADA)
    file_exam(library, patient, rnfl(100))
    file_exam(library, patient, flat_test(normal_24_2() - 24, GRID_24_2))
    _, [eye] = vfdesk("summary", "--patient", "A17")
    assert "structure_mismatch" in [alert["code"] for alert in eye["alerts"]]
    assert "worse than the structure" in eye["verdict"]


def pairs_with(offset_db, patients=40):
    random = np.random.default_rng(0)
    for number, loss_db in enumerate(random.uniform(4, 14, patients)):
        test = measured(loss_db - offset_db + random.normal(0, 1))
        yield Pair(str(number), "photographs", "camera", estimate_of(loss_db), 60, test, HUMPHREY)


def test_a_planted_offset_is_recovered_on_patients_that_the_fit_did_not_see():
    [offer] = offers(list(pairs_with(-4)))
    before, after = before_and_after(offer)
    assert (before.md_bias_db, after.md_bias_db) == pytest.approx((4, 0), abs=0.5)
    assert not offer.objection and after.md_coverage >= 0.9 > before.md_coverage


def test_no_recalibration_is_offered_without_need_or_without_enough_patients():
    assert "no better" in offers(list(pairs_with(0)))[0].objection
    assert offers(list(pairs_with(-4, patients=29))) == []


def file_clinic(library, patients=30):
    """Its fields are about 7 dB worse than its RNFL explains."""
    for number in range(patients):
        patient = library.patients.add(Identity(f"P{number}", birth_date=ADA.birth_date))
        file_exam(library, patient, replace(rnfl(90 + number / 3), device="Cirrus"))
        file_exam(library, patient, flat_test(normal_24_2(64) - 8 - number % 3, GRID_24_2))
    return patient


def test_a_recalibration_serves_only_while_it_is_adopted(library, vfdesk):
    patient = file_clinic(library)

    def gap_db():
        return whole_summaries(LibraryEstimator(library), library.chart(patient.key), None)[0].verdict.gap_db

    status, [record] = vfdesk("recalibrate")
    groups = {each["group"]: each for each in record["figures"]}
    assert (status, groups["From OCT: Cirrus"]["pairs"], groups["Moderate"]["pairs"]) == (0, 30, 30)
    assert groups["All"]["md_bias_db"] > 5 and (unaided_db := gap_db()) < -5
    assert vfdesk("recalibrate", "--adopt")[0] == 0 and abs(gap_db()) < 2.5
    assert vfdesk("recalibrate", "--undo")[0] == 0 and gap_db() == unaided_db


def test_an_empty_library_says_what_a_first_training_needs(library):
    record = track_record(LibraryEstimator(library))
    assert [(each.task, each.records, each.patients_needed) for each in record.readiness] == [
        ("ring-policy", 0, 10),
        ("gcipl", 0, 30),
        ("acuity", 0, 10),
    ]
    assert "No test has a photograph" in next(record.sections())[0]
