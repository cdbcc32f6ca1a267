from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

from tests.grading.test_commands import run
from tests.grading.test_workspace import set_up
from tests.pdfs import pdf_pages
from tests.rounds import design, honest_grade, rnfl_cohort
from tests.windows import click, open_workspace
from vfdesk.exams.grading.design import CaseFields, make_items
from vfdesk.exams.grading.keys import Case
from vfdesk.exams.grading.masked import Guess, Protocol, masked
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.grading.scales import PAIRED, VORONOI
from vfdesk.exams.identity import Eye, Identity
from vfdesk.grading import plots
from vfdesk.grading.clinic.masking_check import MaskingCheck, check_pictures, look_features
from vfdesk.grading.clinic.packages import open_package
from vfdesk.grading.clinic.results import round_results
from vfdesk.grading.clinic.same_look import Lender, smoothing_weights, with_same_look
from vfdesk.grading.clinic.statistics import Statistic
from vfdesk.grading.clinic.tables import method_table
from vfdesk.grading.plots import voronoi_plot
from vfdesk.grading.ui import cases_dialog
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_G
from vfdesk.safekeeping.clinic.erasing import erase

NOISE, SMOOTH, PLAIN = Presentation


def eyes(count, grid=GRID_24_2, seed=0):
    """A patchy, noisy test with an estimate that is smooth and too shallow, and then a retest."""
    random, blur, cases = np.random.default_rng(seed), smoothing_weights(grid, 0.3), []
    for n in range(count):
        loss_db = (blur @ random.normal(0, 25, len(blur))).clip(0)
        true_db = random.uniform(14, 30) - loss_db
        test, retest = true_db + random.normal(0, 1.5 + loss_db / 5, (2, len(blur)))
        estimate = (true_db + true_db.mean()) / 2
        fields = tuple(masked(db, 30) for db in (test, estimate, retest))
        cases.append(CaseFields(Case(n + 1, f"P{n}", None, Eye.RIGHT, None), fields))
    return cases


def shown(cases, presentation=NOISE, grid=GRID_24_2, scale=VORONOI, seed=1):
    lenders = [Lender(case.case.patient_id, np.array(case.fields[0], float)) for case in cases]
    protocol = Protocol(scale, grid.name, grid.usual_scale)
    return with_same_look(cases, [1], presentation, protocol, lenders, seed)


def fields_db(cases):
    return np.array([case.fields for case in cases], float)


@pytest.mark.parametrize("grid", [GRID_24_2, GRID_10_2, GRID_G])
def test_noise_leaves_tests_alone_and_keeps_an_estimate_s_mean_and_the_place_of_its_loss(grid):
    cases = eyes(40, grid)
    made = shown(cases, grid=grid)
    before, after = fields_db(cases), fields_db(made)
    assert [case.true_fields for case in made] == [case.fields for case in cases]
    assert np.array_equal(after[:, ::2], before[:, ::2]) and (after[:, 1] != before[:, 1]).any(axis=1).all()
    assert np.array_equal(after.sum(axis=2), before.sum(axis=2)) and after.min() == 0
    shapes = [(db[:, 1] - db[:, 1].mean(axis=1, keepdims=True)).ravel() for db in (before, after)]
    assert np.corrcoef(*shapes)[0, 1] > 0.25
    assert made == shown(cases, grid=grid) != shown(cases, grid=grid, seed=2)


def test_no_estimate_gets_the_noise_of_its_own_patient():
    cases = [replace(case, fields=(case.fields[0],) * 2) for case in eyes(8)]  # its own test would fit best
    assert all(case.fields[0] != case.fields[1] for case in shown(cases))


def test_smoothing_treats_all_fields_alike_and_keeps_a_nasal_step():
    above = GRID_24_2.xy_deg[~GRID_24_2.blind_spot, 1] > 0
    [case], step = eyes(1), masked(np.where(above, 5, 30))
    [made] = shown([replace(case, fields=(case.fields[0], case.fields[0], step))], SMOOTH)
    assert made.fields[0] == made.fields[1] and made.fields[2] == step
    assert sum(made.fields[0]) == sum(case.fields[0]) and np.std(made.fields[0]) < np.std(case.fields[0])


@pytest.mark.parametrize(("presentation", "low", "high"), [(PLAIN, 0.95, 1), (NOISE, 0.35, 0.65)])
def test_a_forest_from_other_patients_and_the_round_s_own_check_agree(presentation, low, high):
    learned, scored = (shown(eyes(200, seed=seed), presentation) for seed in (1, 2))
    known, new = (look_features(fields_db(c)[:, :2].reshape(400, -1), GRID_24_2) for c in (learned, scored))
    forest = ExtraTreesClassifier(50, min_samples_leaf=3, random_state=0).fit(known, kinds := [0, 1] * 200)
    assert low <= roc_auc_score(kinds, forest.predict_proba(new)[:, 1]) <= high
    for paired in (False, True):
        cases = shown(eyes(200), presentation, scale=PAIRED if paired else VORONOI)
        check = check_pictures(make_items(cases, paired, 0.2, 1), 1, GRID_24_2)
        assert low <= check.auc.value <= high and check.pictures == (200 if paired else 400)


def test_the_check_is_not_flattered_by_a_texture_that_is_both_a_test_and_an_estimate():
    tests = [case.fields[0] for case in eyes(30)]
    cases = [replace(case, fields=(tests[n], tests[n - 1])) for n, case in enumerate(eyes(30))]
    assert 0.35 < check_pictures(make_items(cases, False, 0, 1), 1, GRID_24_2).auc.value < 0.65


@pytest.mark.parametrize(
    ("auc", "verdict"),
    [
        (None, "too few"),
        (Statistic(0.55, (0.47, 0.63)), "masked"),
        (Statistic(0.55, (0.40, 0.70)), "uncertain"),
        (Statistic(0.30, (0.15, 0.45)), "uncertain"),
        (Statistic(1.0), "not masked"),
    ],
)
def test_only_a_whole_interval_gives_a_verdict(auc, verdict):
    assert MaskingCheck(40, 20, auc).verdict == verdict


def start(name, cohort, *options):
    common = ("--model", "rnfl", "--cohort", cohort, "--grader", "One", "--seed", 3, "--device", "cpu")
    return run("round", "start", name, *common, "--repeats", 50, *options)[0]


def test_a_round_states_its_presentation_and_masking_on_the_first_page(qapp, tmp_path):
    cohort, found = rnfl_cohort(tmp_path / "t.csv", 16), {}
    for name, options in (("noise", ()), ("plain", ("--presentation", "plain"))):
        assert start(name, cohort, *options, "--grader", "Two")["presentation"] == name
        for grader in ("One", "Two"):
            run(
                "round",
                "export",
                name,
                "--grader",
                grader,
                "--out",
                package := tmp_path / f"{name}{grader}.vfround",
            )
            assert "true_picture" not in package.read_text()
            sitting = open_package(package)
            assert len(set(sitting.assignment.pictures.values())) == 32  # a repeat is the same picture
            while picture := sitting.showing().picture:
                sitting.guess(Guess.MEASURED)
                sitting.grade(honest_grade(picture))
            run("round", "merge", package.with_suffix(".vfgrades"))
        run("round", "unmask", name)
        [found[name]] = [each for each in run("round", "results", name) if each["kind"] == "masking"]
        assert (found[name]["presentation"], found[name]["pictures"]) == (name, 32)
        run("report", "--round", name, "--out", tmp_path / "r.pdf")
        pages = pdf_pages(tmp_path / "r.pdf")
        first, whole = " ".join(pages[0].split()), " ".join(pages)
        if name == "noise":  # each example has its test and estimate, and the picture that got the grade
            assert 2 * whole.count("as graded") == whole.count("true values") > 0
        said = (
            Presentation(name).in_words.lower(),
            f"32 {found[name]['auc']:.2f}",
            "of Two 32 0.50",
            "Overall",
        )
        assert all(words in first for words in said), first
    assert found["plain"]["verdict"] == "not masked" and found["noise"]["auc"] < found["plain"]["auc"]


def test_a_round_is_plain_where_too_few_patients_could_lend_noise(tmp_path):
    assert start("R", rnfl_cohort(tmp_path / "t.csv", 4))["presentation"] == "plain"


def test_nobody_outside_the_round_lends_noise(tmp_path):
    assert start("R", rnfl_cohort(tmp_path / "t.csv", 8), "--sample", 4)["presentation"] == "plain"


@pytest.mark.parametrize("scale", ["voronoi", "paired"])
def test_erasing_a_patient_takes_the_pictures_that_are_made_from_their_test(library, tmp_path, scale):
    start("R", cohort := rnfl_cohort(tmp_path / "t.csv", 8), "--scale", scale)
    key = library.rounds.unmask(library.grading.round_named("R").key).key
    tests_db = pd.read_csv(cohort, index_col="patient").loc[:, "p1":"p59"]

    fine = np.eye(59) - smoothing_weights(GRID_G, 0.3).T

    def likest(field):
        return tests_db.index[np.corrcoef(field @ fine, tests_db.to_numpy() @ fine)[0, 1:].argmax()]

    for patient_id in tests_db.index[:4]:
        before = library.rounds.record(key).items
        erase(library, library.patients.add(Identity(patient_id)))
        after = library.rounds.record(key)
        assert after.items == [
            i for i in before if patient_id not in (i.case.patient_id, *map(likest, i.picture))
        ]
    assert "Erased" in [row[0].value for row in method_table(round_results(after)).rows]


def test_the_window_offers_plain_pictures(qtbot, window, tmp_path):
    dialog = set_up(qtbot, window, open_workspace(qtbot, window, "Grading"), rnfl_cohort(tmp_path / "t.csv"))
    dialog.name.setText("Spring")
    dialog.graders.setPlainText("One")
    dialog.presentation.setCurrentText(PLAIN.in_words)
    click(qtbot, window, dialog.check)
    assert dialog.prepared.design.provenance.presentation is PLAIN
    assert "graders can tell them apart" in dialog.summary.text()
    dialog.reject()


def test_an_unmasked_case_shows_its_true_fields_first(qtbot, window, library, monkeypatch):
    cases = shown([replace(case, fields=case.fields[:2]) for case in eyes(6, GRID_G)], grid=GRID_G)
    held = library.rounds.unmask(library.rounds.start(design(cases)).key)
    results, drawn = round_results(library.rounds.record(held.key)), []
    assert [check.verdict for check in results.masking] == ["too few"]
    monkeypatch.setattr(
        plots, "voronoi_plot", lambda field, *rest: drawn.append(field) or voronoi_plot(field, *rest)
    )
    dialog = cases_dialog.CasesDialog(window.session, results, "Cases", (1,), window)
    dialog.as_graded.click()
    assert drawn == [*cases[0].true_fields, *cases[0].fields]
