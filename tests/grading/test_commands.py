import json

import openpyxl
import pytest
from sklearn.metrics import cohen_kappa_score
from typer.testing import CliRunner

from tests.rounds import honest_grade, rnfl_cohort
from vfdesk.cli.app import app
from vfdesk.errors import RefusalError
from vfdesk.grading.clinic.packages import open_package

WORDS = ["clear", "Mild", "moderate", "advanced", "SEVERE"]
SENIOR, JUNIOR = [1, 1, 2, 2, 4, 5, 5, 4], [1, 2, 2, 4, 4, 5, 4, 4]


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def grade_table(folder, *extra, spelled=str):
    graders = {"Senior": SENIOR, "Junior": JUNIOR}
    rows = [
        f"{n};{name};{spelled(grade)}" for name, grades in graders.items() for n, grade in enumerate(grades)
    ]
    (folder / "grades.csv").write_text("\n".join(["Spring grades", "Item;Grader;Grade", *rows[::-1], *extra]))
    return folder / "grades.csv"


@pytest.mark.parametrize("spelled", [str, lambda n: WORDS[n - 1]])
def test_agreement_counts_a_grade_that_nobody_gave(tmp_path, spelled):
    [record] = run("agreement", grade_table(tmp_path, "9;Junior;", spelled=spelled), "--reference", "senior")
    assert (record["grader"], record["items"], record["accuracy"]) == ("Junior", 8, 5 / 8)
    assert record["kappa"] == pytest.approx(cohen_kappa_score(SENIOR, JUNIOR))
    weighted = cohen_kappa_score(SENIOR, JUNIOR, labels=[1, 2, 3, 4, 5], weights="quadratic")
    assert record["weighted_kappa"] == pytest.approx(weighted)


@pytest.mark.parametrize(
    ("names", "levels"),
    [
        (["early", "moderate", "severe"], [0, 1, 2]),
        (["normal", "mild", "severe"], [0, 1, 3]),
        (["1", "2", "10"], [1, 2, 10]),
        (["Grade 1", "grade2", "Grade 10"], [1, 2, 10]),
        (["Stage IV", "V", "ix"], [4, 5, 9]),
        (["refer", "keep", "keep"], [0, 1, 1]),
    ],
)
def test_agreement_spaces_grades_as_their_scale_does(tmp_path, names, levels):
    place = {1: 0, 2: 1, 4: 2, 5: 2}
    [record] = run(
        "agreement", grade_table(tmp_path, spelled=lambda n: names[place[n]]), "--reference", "Senior"
    )
    senior, junior = ([levels[place[n]] for n in grades] for grades in (SENIOR, JUNIOR))
    expected = cohen_kappa_score(senior, junior, labels=range(11), weights="quadratic")
    assert record["weighted_kappa"] == pytest.approx(expected)


def test_agreement_matches_items_in_any_case_and_counts_those_left_over(tmp_path):
    table = grade_table(tmp_path, "a1;Senior;1", "A1;Junior;1", "b;Senior;1", "c;Junior;2")
    [record] = run("agreement", table, "--reference", "Senior")
    assert (record["items"], record["unmatched"]) == (9, 2) and "left out" in record["notes"][0]


def test_agreement_guesses_no_order(tmp_path):
    table = grade_table(tmp_path, spelled=lambda n: " zaxby"[n])
    [unordered] = run("agreement", table, "--reference", "Senior")
    assert unordered["weighted_kappa"] is None and "--order" in unordered["notes"][0]
    assert "'a', 'b', 'y', 'z'" in unordered["notes"][0]  # so that a misspelt grade is seen
    [ordered] = run("agreement", table, "--reference", "Senior", "--order", "z,a,x,b,y")
    [numbered] = run("agreement", grade_table(tmp_path), "--reference", "Senior")
    assert ordered == numbered


def test_agreement_refuses_bad_rows_and_goes_on(tmp_path):
    table = grade_table(tmp_path, "0;Junior;3", "8;Senior;x", "1;ｊunior.;2", "77;Third;1")
    *errors, junior, third = run("agreement", table, "--reference", "Senior", status=1)
    assert ["different grades" in error["error"] for error in errors] == [False, True, True]
    assert junior["items"] == 7
    assert (third["items"], third["kappa"]) == (0, None) and "undefined" in third["notes"][0]
    assert "no grades by Nobody" in run("agreement", table, "--reference", "Nobody", status=1)[-1]["error"]


def test_a_round_on_the_centres_scale_is_scripted_through_packages(tmp_path):
    (tmp_path / "scale.csv").write_text("grade,definition,example\nKeep,Light,clear\nRefer,Dark,Island\n")
    [scale] = run("round", "scale", "own", "--from", tmp_path / "scale.csv", "--name", "Triage")
    assert [grade["name"] for grade in scale["grades"]] == ["Keep", "Refer"]
    cohort = rnfl_cohort(tmp_path / "cohort.csv")
    start = ("round", "start", "R", "--model", "rnfl", "--cohort", cohort, "--scale", "own", "--sample", 6)
    [started] = run(*start, "--grader", "One", "--grader", "Two", "--repeats", 0, "--device", "cpu")
    assert (started["cases"], started["items"]) == (6, 12)

    def grade_away(grader, grade_of):
        run("round", "export", "R", "--grader", grader, "--out", tmp_path / f"{grader}.vfround")
        sitting = open_package(tmp_path / f"{grader}.vfround")
        sitting.comment("I know this one: Mrs Recognised")
        while picture := sitting.showing().picture:
            sitting.grade(grade_of(picture))
        run("round", "merge", tmp_path / f"{grader}.vfgrades")

    grade_away("One", lambda picture: int(honest_grade(picture) > 1))
    with pytest.raises(RefusalError, match="Two has graded 0 of 12"):
        run("round", "unmask", "R")
    grade_away("Two", lambda _: 0)
    with pytest.raises(RefusalError, match="in dispute"):
        run("round", "unmask", "R")
    assert "still masked" in run("report", "--round", "R", "--out", tmp_path / "r.pdf", status=1)[0]["error"]
    [held] = run("round", "adjudicate", "R", "--senior", "Three")
    grade_away("Three", lambda _: 1)
    assert run("round", "unmask", "R")[0]["phase"] == "unmasked"
    model, *_, pair, _ = run("round", "results", "R")
    assert model["confusion"] == run("round", "results", "R", "--grader", "One")[0]["confusion"]
    assert pair["accuracy"] == pytest.approx(1 - held["graders"][2]["total"] / 12)
    for options in ((), ("--deidentify",)):
        [written] = run("report", "--round", "R", "--out", tmp_path / "r.xlsx", *options)
        cells = str([list(sheet.values) for sheet in openpyxl.load_workbook(written["file"])])
        assert ("Recognised" in cells) != ("(withheld)" in cells)
        assert (
            ("Secret-" in cells)
            == ("Recognised" in cells)
            == ("datetime(2024, 1, 15" in cells)
            == (not options)
        )
