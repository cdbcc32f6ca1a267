import numpy as np
import pandas as pd
import pytest

from tests.charts import ADA, file_exam, flat_test, import_files, on
from tests.photographs import left_fundus
from tests.rounds import rnfl_cohort
from vfdesk.clinic.patient_grades import patient_grades
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.design import Visits
from vfdesk.exams.grading.masked import Phase, masked
from vfdesk.exams.grading.scales import HPA, VORONOI
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.grading.clinic.candidates import gather_pool, select
from vfdesk.grading.clinic.results import round_results
from vfdesk.grading.clinic.sampling import Sampling
from vfdesk.grading.clinic.setup import PreparedRound, RoundRequest, prepare
from vfdesk.grading.clinic.tables import method_table
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.training.family import family_of
from vfdesk.modelling.training.held_out import HeldOut


def prepared(library, table, scale=VORONOI, models=("rnfl",), **options):
    pool = gather_pool(library, list(map(find_bundle, models)), table)
    request = RoundRequest("Spring", scale, () if scale is HPA else ("Grader 1",), **options)
    return pool, prepare(library, request, pool, pool.candidates, "cpu").design


def test_training_patients_get_out_of_fold_estimates_or_are_left_out(library, grape, tmp_path):
    known = pd.read_csv(grape / "rnfl.csv").drop(columns="fold").drop_duplicates("patient").head(4)
    known["patient"] = [f"renamed {n}" for n in range(4)]
    changed = known.head(1).assign(patient="changed", age=known["age"].iloc[0] + 1)  # so no stored answer
    new = pd.read_csv(rnfl_cohort(tmp_path / "t.csv", 3))
    pd.concat([known, changed, new]).to_csv(tmp_path / "t.csv", index=False)
    pool, made = prepared(library, tmp_path / "t.csv")
    bundle, examples = pool.bundles[0], {c.patient_id: c.examples[0] for c in pool.candidates}
    live = family_of("rnfl").live_answers(bundle, "cpu")
    estimates = {item.case.patient_id: item.true_picture[0] for item in made.items if item.sources == (1,)}
    assert len(estimates) == 7 and made.provenance.left_out == {"a model's training patient": 1}
    for patient, field in estimates.items():
        fitted = masked(live(examples[patient])["db"], 30)
        if patient.startswith("renamed"):
            assert field == masked(HeldOut(bundle).answer(examples[patient])["db"], 30) != fitted
        else:
            assert field == fitted
    assert made.provenance.models[0].out_of_fold_cases == 4
    _, strict = prepared(library, tmp_path / "t.csv", out_of_fold=False, sampling=Sampling(2))
    assert {item.case.patient_id[:6] for item in strict.items} == {"Secret"}
    assert len({item.case for item in strict.items}) == 2


def test_no_value_is_shown_that_only_a_test_would_reach(library, tmp_path):
    _, made = prepared(library, rnfl_cohort(tmp_path / "t.csv", p1=34, p2=-1))
    assert {item.picture[0][:2] for item in made.items if item.sources == (0,)} == {(30, 0)}
    assert max(max(item.picture[0]) for item in made.items) == 30
    assert "several cases" not in PreparedRound(made, ()).summary


def test_mixed_grids_are_refused(library, tmp_path):
    table = pd.read_csv(rnfl_cohort(tmp_path / "t.csv"))
    table.loc[3, ["pattern", "p55", "p56", "p57", "p58", "p59"]] = ["24-2", *[np.nan] * 5]
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(RefusalError, match="row 5 is Humphrey 24-2 and the estimates are Octopus G"):
        prepared(library, tmp_path / "t.csv")


def test_stages_are_computed_from_the_shipped_normal_values_or_the_table_s_own(library, tmp_path):
    assert len(prepared(library, rnfl_cohort(tmp_path / "t.csv"), HPA)[1].items) == 16
    _, made = prepared(
        library, rnfl_cohort(tmp_path / "t.csv", **{f"normal{n}": 28 for n in range(1, 60)}), HPA
    )
    assert len(made.items) == 16 and not made.orders
    for item in made.items:
        loss_db = 28 - np.mean(item.picture[0])
        assert item.computed_grade in np.digitize([loss_db - 0.2, loss_db + 0.2], [6, 12])
    assert {item.computed_grade for item in made.items} == {0, 1, 2}
    assert "by mean loss" in made.protocol.scale.name  # a field's own analysis has the full rule


def test_the_perimeter_s_own_figure_does_not_stage_the_estimate(library, tmp_path):
    plain, with_figure = (
        prepared(library, rnfl_cohort(tmp_path / "t.csv", **columns), HPA, seed=1)[1].items
        for columns in ({}, {"mean_defect": 20})
    )
    assert [item.computed_grade for item in plain] == [item.computed_grade for item in with_figure]


def test_a_round_from_the_library_is_frozen_and_linked_to_its_patients(library):
    patient = library.patients.add(ADA)
    file_exam(library, patient, Rnfl(95, 70, 120, 70, 120, RnflOrigin.PRINTOUT))
    key = file_exam(library, patient, flat_test(20, normal_db=np.full(59, 28.0)))
    file_exam(library, patient, flat_test(10), "2025-01-15")  # it borrows the normal values
    pool, made = prepared(library, None, HPA)
    assert [str(c.when) for c in select(pool.candidates, Visits.LATEST, ["a17"])] == ["2025-01-15"]
    assert library.rounds.start(made).phase is Phase.UNMASKED
    library.examinations.remove(key)
    grades = {
        str(grade.when): grade.grade for grade in patient_grades(library, patient.key) if grade.is_measured
    }
    assert grades == {"2024-01-15": "Moderate", "2025-01-15": "Severe"}
    with pytest.raises(RefusalError, match="already a round"):
        prepared(library, None)


def rows_of(grape, name, patient="GRAPE-1"):
    rows = pd.read_csv(grape / name).query("patient == @patient and eye == 'OD'")
    return rows.assign(image=[(grape / image).resolve() for image in rows["image"]])


def test_a_later_field_is_one_case_under_its_own_date_however_many_photographs_precede_it(
    library, grape, tmp_path
):
    rows = rows_of(grape, "future.csv")
    rows.to_csv(table := tmp_path / "t.csv", index=False)
    tested_years = sorted({round(years, 1) for years in rows["visit_years"] + rows["years"]})
    _, made = prepared(library, table, models=("future", "history"), repeat_share=0)
    measured = [item for item in made.items if item.sources == (0,)]
    assert len({item.picture for item in measured}) == len(measured) == len(tested_years) < len(rows)
    assert sorted(round(item.case.when.years, 1) for item in measured) == tested_years
    assert [model.out_of_fold_cases for model in made.provenance.models] == [len(measured)] * 2
    assert "several cases: 1." in PreparedRound(made, ()).summary
    held = library.rounds.unmask(library.rounds.start(made).key)
    assert f"0.8 to {tested_years[-1]} years after" in str(
        method_table(round_results(library.rounds.record(held.key)))
    )
    with pytest.raises(RefusalError, match="no model looks ahead"):
        gather_pool(library, [find_bundle("history")], table)


def test_a_policy_s_round_is_out_of_fold(library, grape, tmp_path):
    rows_of(grape, "policy.csv").to_csv(tmp_path / "t.csv", index=False)
    pool, made = prepared(library, tmp_path / "t.csv", models=("policy",), repeat_share=0)
    stored = {masked(HeldOut(pool.bundles[0]).answer(c.examples[0])["db"], 30) for c in pool.candidates}
    assert {item.picture[0] for item in made.items if item.sources == (1,)} == stored


def test_a_training_patient_is_known_by_a_field_that_is_in_no_case(library, grape):
    patient = library.patients.add(ADA)
    file_exam(library, patient, Rnfl(95, 70, 120, 70, 120, RnflOrigin.PRINTOUT))
    file_exam(library, patient, flat_test(20))
    assert prepared(library, None)[1].items
    trained_db = pd.read_csv(grape / "rnfl.csv").loc[0, "p1":"p59"].to_numpy(float)
    file_exam(library, patient, flat_test(trained_db), "2015-01-15")  # before any RNFL values
    with pytest.raises(RefusalError, match="learned from every patient"):
        prepared(library, None)


def test_a_new_patient_of_the_library_is_estimated_now_and_ahead(library, tmp_path):
    patient = library.patients.add(ADA)
    left_fundus().save(photo := tmp_path / "a.png")
    import_files(library, photo, patient_id=ADA.patient_id, eye=Eye.LEFT, when=on("2020-01-15"))
    file_exam(library, patient, Rnfl(95, 70, 120, 70, 120, RnflOrigin.PRINTOUT), "2020-01-15", Eye.LEFT)
    for db, date in ((22, "2020-01-15"), (20, "2022-01-15"), (15, "2025-12-15")):
        file_exam(library, patient, flat_test(db), date, Eye.LEFT)
    _, now = prepared(library, None, models=("history", "policy"), repeat_share=0)
    assert [str(item.case.when) for item in now.items] == ["2020-01-15"] * 3
    _, ahead = prepared(library, None, models=("future",), repeat_share=0)
    assert [str(item.case.when) for item in ahead.items] == ["2022-01-15"] * 2
    assert ahead.provenance.left_out == {"refused by a model": 1}  # beyond its horizon
    assert not any(model.out_of_fold_cases for made in (now, ahead) for model in made.provenance.models)
