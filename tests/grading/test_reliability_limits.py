"""Unreliable tests stay out of rounds, training and evaluations, and are counted."""

import pandas as pd
import pytest

from tests.charts import ADA, file_exam, flat_test
from tests.grading.test_commands import run
from tests.rounds import rnfl_cohort
from vfdesk.clinic.cohorts import library_cohort
from vfdesk.clinic.pairing import Pairing
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import Reliability, ReliabilityLimits
from vfdesk.exams.scan import Rnfl, RnflOrigin

RATES = [(0.15, 0), (0.16, 0), (0.30, 0.30), (0.31, 0), (0, 0.31), (0, 0.6), (0, 0.9)]
LEFT_OUT = {"standard": {1, 2, 3}, "mledl": {3, 4, 5, 6}}
WORDS = {"standard": "false positives over 15%", "mledl": "false positives or negatives over 30%"}


@pytest.fixture
def cohort(tmp_path):
    table = pd.read_csv(rnfl_cohort(tmp_path / "t.csv", 30))
    table[["false_pos", "false_neg"]] = pd.DataFrame(RATES)
    pd.concat([table, table.loc[[3]]]).to_csv(tmp_path / "t.csv", index=False)  # one test in two rows
    return tmp_path / "t.csv"


@pytest.mark.parametrize("limits", LEFT_OUT)
def test_a_table_s_unreliable_tests_are_left_out_and_counted(library, cohort, tmp_path, limits):
    options = ("--cohort", cohort, "--library", library.file, "--device", "cpu")
    options += ("--reliability", limits) * (limits != "standard")
    count = len(LEFT_OUT[limits])
    [started] = run("round", "start", "R", "--model", "rnfl", "--scale", "hpa", *options)
    assert started["left_out"] == {WORDS[limits]: count} and WORDS[limits] in started["method"]["Reliability"]
    kept = {item.case.patient_id for item in library.rounds.record(library.grading.rounds()[0].key).items}
    assert kept == {f"Secret-{n + 1}" for n in range(30) if n not in LEFT_OUT[limits]}
    [scored] = run("evaluate", "rnfl", *options)
    assert (scored["examples"], scored["unreliable_left_out"]) == (30 - count, count)
    pytest.importorskip("torch", reason="training is not installed")
    *_, trained = run("train", "rnfl", "--out", tmp_path / "model", "--epochs", 1, *options)
    assert (trained["metrics"]["examples"], trained["unreliable_left_out"]) == (30 - count, count)
    assert (WORDS["mledl"] in (tmp_path / "model" / "card.json").read_text()) == (limits == "mledl")


@pytest.mark.parametrize(("kind", "not_scored"), [("rnfl", 0), ("forecast", 1)])
@pytest.mark.parametrize("limits", ReliabilityLimits)
def test_the_library_s_unreliable_tests_are_left_out_and_counted(library, limits, kind, not_scored):
    patient = library.patients.add(ADA)
    file_exam(library, patient, Rnfl(95, 70, 120, 70, 120, RnflOrigin.PRINTOUT))
    for n, rates in enumerate(RATES):
        file_exam(library, patient, flat_test(20 + n, reliability=Reliability(*rates)), f"2024-0{n + 1}-15")
    found = library_cohort(library, Pairing(kind, limits=limits))
    kept = [n for n in range(len(RATES)) if n not in LEFT_OUT[limits]]
    assert [example.field.mean_sensitivity_db - 20 for example in found.examples] == kept[not_scored:]
    assert found.unreliable_tests == len(LEFT_OUT[limits])


def test_a_task_with_limits_of_its_own_refuses_others(tmp_path):
    (table := tmp_path / "t.csv").write_text("patient,eye,age,scan\nA,OD,50,missing.vol\n")
    with pytest.raises(RefusalError, match="no choice of reliability limits"):
        run("evaluate", "gcipl", "--cohort", table, "--reliability", "mledl")
