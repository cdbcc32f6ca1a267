"""What a reading centre asks of a round: its sample, its controls, its graders' standing and its report."""

import json
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from tests.grading.test_commands import run
from tests.pdfs import pdf_pages
from tests.rounds import certification_table, grade_all, honest_grade, rnfl_cohort, start_round
from tests.servers import PASSWORD, add_user, on_both, on_postgresql, opened_as
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.adjudication import Basis, verdicts
from vfdesk.exams.grading.keys import CERTIFICATION, RETEST
from vfdesk.exams.grading.masked import UNGRADABLE, Answer, Guess
from vfdesk.exams.grading.scales import PAIRED
from vfdesk.grading.clinic.packages import open_package
from vfdesk.grading.reports.package_file import write_package
from vfdesk.library.roles import Role
from vfdesk.safekeeping.clinic.erasing import erase

pytestmark = pytest.mark.usefixtures("qapp")  # else a PDF starts an application without widgets
POINTS = [f"p{n}" for n in range(1, 60)]


@pytest.fixture
def command(library):
    return lambda *arguments, status=0: run(*arguments, "--library", library.file, status=status)


@pytest.fixture
def start(command, library):
    def started(cohort, *options, graders=()):
        named = [word for name in graders for word in ("--grader", name)]
        command(
            "round", "start", "R", "--model", "rnfl", "--cohort", cohort, "--device", "cpu", *named, *options
        )
        return library.grading.round_named("R")

    return started


def bases(library, held):
    return Counter(verdict.basis for verdict in verdicts(library.rounds.record(held.key)).values())


def sheet(path, name):
    header, *rows = openpyxl.load_workbook(path)[name].values
    return pd.DataFrame(rows, columns=header)


def with_retests(path, months):
    """Each eye again after its number of months, with the points in another order: the same mean loss."""
    first = pd.read_csv(rnfl_cohort(path, len(months)))
    again = first.assign(date=[pd.Timestamp("2024-01-15") + pd.DateOffset(months=n) for n in months])
    again[POINTS] = first[POINTS[::-1]].to_numpy()
    pd.concat([first, again.assign(date=again["date"].dt.date)]).to_csv(path, index=False)
    return path


def test_the_export_gives_the_round_s_own_fleiss_kappa(command, library, tmp_path):
    held = start_round(library, 20, senior="Senior")
    odd = [*dict.fromkeys(library.grading.assignment(held.seats[0].key).pictures.values())][:2]
    for shift, seat in enumerate(held.seats):
        grade_all(library, seat, lambda p, shift=shift: (honest_grade(p) + shift * (p in odd)) % 5)
    grade_all(library, library.rounds.adjudicate(held.key).seat("Senior"))
    record = library.rounds.record(library.rounds.unmask(held.key).key)
    grades = [
        [record.answers[s][i.number].grade for s in record.round.seats[:3]]
        for i in record.items
        if not i.is_repeat
    ]
    expected = fleiss_kappa(aggregate_raters(grades)[0])
    command("report", "--round", "Spring", "--out", workbook := tmp_path / "r.xlsx")
    as_before = sheet(workbook, "Answers")[
        ["case", "item", "field", "grader", "grade"]
    ]  # the columns of 0.1.0
    as_before.to_csv(tmp_path / "old.csv", index=False)
    own = command("round", "results", "Spring")[-1]
    new, old = (
        run("agreement", file, "--reference", "Grader 1") for file in (workbook, tmp_path / "old.csv")
    )
    for found in (own, *new, *old):
        assert found["fleiss_kappa"] == pytest.approx(expected) and 0.8 < expected < 1
        assert found["items"] == found["fleiss_items"] == 40
        assert found["fleiss_graders"] == ["Grader 1", "Grader 2", "Grader 3"]
    assert new[0]["left_out"] == old[0]["left_out"] and new[0]["left_out"]["repeat"] == 24
    assert new[0]["fleiss_kappa_interval"] and not old[0]["fleiss_kappa_interval"]


def test_a_paired_round_s_export_gives_its_own_kappa_too(command, library, tmp_path):
    held = start_round(library, 10, scale=PAIRED)
    for step, seat in enumerate(held.seats, start=4):
        grade_all(library, seat, lambda p, step=step: int(np.mean(p[0]) // step % 3))
    library.rounds.unmask(held.key)
    command("report", "--round", "Spring", "--out", workbook := tmp_path / "r.xlsx")
    own = command("round", "results", "Spring")[-1]
    assert run("agreement", workbook, "--reference", "Grader 1")[0]["fleiss_kappa"] == own["fleiss_kappa"]
    assert "Worse: measured field" in set(sheet(workbook, "Answers").meaning)


def test_an_ungradable_field_has_no_grade_and_is_counted(command, library, tmp_path):
    held = start_round(library, repeat_share=0)
    for seat, limit in zip(held.seats, (4, 4, 9), strict=True):
        grade_all(
            library, seat, lambda p, limit=limit: UNGRADABLE if honest_grade(p) == limit else honest_grade(p)
        )
    command("round", "unmask", "Spring")
    items = library.rounds.record(held.key).items
    worst = [item for item in items if honest_grade(item.picture) == 4]
    assert bases(library, held) == {Basis.UNGRADABLE: len(worst), Basis.UNANIMOUS: 12 - len(worst)}
    found = command("round", "results", "Spring")
    assert found[0]["items"] == 6 - len({item.case for item in worst}) and not any(found[0]["confusion"][4])
    assert [each["ungradable"] for each in found if each["kind"] == "grader"] == [len(worst)] * 2 + [0]
    command("report", "--round", "Spring", "--out", tmp_path / "r.xlsx")
    second, _ = run("agreement", tmp_path / "r.xlsx", "--reference", "Grader 1")
    assert second["left_out"] == {"ungradable": 2 * len(worst)} and second["items"] == found[-1]["items"]


@pytest.mark.parametrize(
    ("senior", "option", "basis"),
    [
        ("", "--unfinished", Basis.LONE),
        ("", "--accept-lone-grades", Basis.SINGLE),
        ("Other", "--unfinished", Basis.SENIOR),
    ],
)
def test_a_lone_grade_is_final_only_if_checked_or_accepted(command, library, senior, option, basis):
    held = start_round(library, graders=["One"])
    grade_all(library, held.seats[0])
    with pytest.raises(RefusalError, match="only one grader graded, without a final grade: 12"):
        command("round", "unmask", "Spring")
    with pytest.raises(RefusalError, match="lone grade by another"):
        command("round", "adjudicate", "Spring", "--senior", "one")
    if senior:
        grade_all(library, library.rounds.adjudicate(held.key, senior).seat(senior))
    command("round", "unmask", "Spring", option)
    assert bases(library, held) == {basis: 12}


def test_a_sample_by_stage_is_even_until_a_stage_runs_out(start, library, tmp_path):
    cohort = rnfl_cohort(tmp_path / "t.csv", 30, **{f"normal{n}": 28 for n in range(1, 60)})
    stages = Counter(np.digitize(28 - pd.read_csv(cohort)[POINTS].mean(axis=1), [6, 12]))
    for size, expected in ((9, {0: 3, 1: 3, 2: 3}), (28, {0: stages[0], 1: stages[1], 2: stages[2] - 2})):
        held = start(cohort, "--scale", "hpa", "--sample", size, "--by-stage")
        record = library.rounds.record(held.key)
        assert Counter(item.computed_grade for item in record.items if item.sources == (0,)) == expected
        assert (
            f"({stages[0]} mild, {stages[1]} moderate, {stages[2]} severe)"
            in record.provenance.facts["Sampling"]
        )
        library.rounds.delete(held.key)


@pytest.mark.parametrize("scale", ["hpa", "voronoi", "paired"])
def test_the_control_arm_scores_retests_and_models_on_the_same_cases(
    start, command, library, tmp_path, scale
):
    cohort, graders = (
        with_retests(tmp_path / "t.csv", [1, 2, 3, 4, 5, 9, 9, 9]),
        ["A", "B"] * (scale != "hpa"),
    )
    options = ("--scale", scale, "--retest-months", 6)
    with pytest.raises(RefusalError, match="not itself selected"):
        start(cohort, *options, graders=graders)
    held = start(cohort, *options, "--visits", "first", graders=graders)
    for seat in held.seats:
        grade_all(
            library, seat, (lambda p: int(sum(p[0]) != sum(p[1]))) if scale == "paired" else honest_grade
        )
    if graders:
        command("round", "unmask", "R")
    model, retest, beside = (each for each in command("round", "results", "R") if "grades_by" in each)
    assert (model["items"], retest["items"], beside["items"]) == (8, 5, 5)
    assert (retest["model"], retest["accuracy"]) == ("Retest", 1)
    assert beside["gain"] == pytest.approx(beside["accuracy"] - 1)
    record = library.rounds.record(held.key)
    assert all(RETEST in item.sources for item in record.controls)
    assert record.provenance.facts["Control arm"].startswith("5 of 8 cases")
    command("report", "--round", "R", "--out", tmp_path / "r.pdf")
    assert "Control arm: test against retest" in " ".join(pdf_pages(tmp_path / "r.pdf"))


@on_both
def test_a_grader_who_fails_certification_does_not_count_and_is_replaced(library, tmp_path):
    def command(*arguments):
        return run(*arguments, "--library", library.location)

    options = (
        "--cohort",
        rnfl_cohort(tmp_path / "t.csv"),
        "--certification",
        certification_table(tmp_path / "c.csv"),
    )
    command(
        "round", "start", "R", "--model", "rnfl", *options, "--grader", "A", "--grader", "B", "--repeats", 0
    )
    held = library.grading.round_named("R")
    grade_all(library, held.seats[0], lambda picture: min(honest_grade(picture), 3))
    library.grading.answer(held.seats[1].key, 1, Answer(0))
    scores = [seat["certification"] for seat in command("round", "list")[0]["graders"]]
    assert scores == [{"right": 4, "total": 5, "passed": True}, None]
    grade_all(library, held.seats[1], lambda _: 0)
    with pytest.raises(RefusalError, match=r"B has not passed certification.*only one grader graded.*: 16"):
        command("round", "unmask", "R")
    with pytest.raises(RefusalError, match="B has not passed"):
        library.rounds.adjudicate(held.key, "B")
    write_package(library, held.seats[1], package := tmp_path / "b.vfround")
    assert not any(word in package.read_text().lower() for word in ("certif", "reference", "pass"))
    open_package(package).undo()

    with pytest.raises(RefusalError, match="has, or had, a seat"):
        command("round", "replace", "R", "--grader", "B", "--by", "a", "--reason", "Failed")
    command("round", "replace", "R", "--grader", "B", "--by", "C", "--reason", "Failed")
    with pytest.raises(RefusalError, match="has been replaced"):
        library.grading.answer(held.seats[1].key, 1, Answer(0))
    assert (
        "replaced"
        in run("round", "merge", tmp_path / "b.vfgrades", "--library", library.location, status=1)[0]["error"]
    )
    grade_all(library, library.grading.round_named("R").seat("C"), lambda p: min(honest_grade(p), 3))
    command("round", "unmask", "R")
    assert bases(library, held) == {Basis.UNANIMOUS: 16}
    record = library.rounds.record(held.key)
    assert [item.sources for item in record.controls] == [(CERTIFICATION,)] * 5
    assert record.provenance.facts["Replaced"].startswith("B by C")
    command("report", "--round", "R", "--out", tmp_path / "r.xlsx")
    assert Counter(sheet(tmp_path / "r.xlsx", "Answers")["role"]) == {
        "grading": 32,
        "certification": 10,
        "replaced": 21,
    }


@pytest.mark.parametrize(
    ("columns", "cause"), [({"grade": "Bad"}, "not on the round's scale"), ({"scale": "Humphrey"}, "Row 2")]
)
def test_a_faulty_certification_set_is_refused(start, tmp_path, columns, cause):
    faulty = certification_table(tmp_path / "c.csv", **columns)
    with pytest.raises(RefusalError, match=cause):
        start(rnfl_cohort(tmp_path / "t.csv"), "--certification", faulty, graders=["A"])


def in_dispute(library, senior, shows_answers=True):
    held = start_round(library, 2, graders=["Alder", "Birch"], repeat_share=0)
    for seat, answer in zip(held.seats, (Answer(3, Guess.ESTIMATED, True, "rim?"), Answer(1)), strict=True):
        for position in range(1, 5):
            library.grading.answer(seat.key, position, answer)
    return library.rounds.adjudicate(held.key, senior, shows_answers).seat(senior)


@on_both
def test_an_adjudicator_sees_grades_and_comments_but_no_name_guess_or_key(library, tmp_path):
    name = add_user(library, "Gil", Role.GRADER)
    first = in_dispute(library, "First")
    library.grading.answer(first.key, 1, Answer(0))
    held = library.rounds.replace_grader(first.key, name, "On leave")
    seat, expected = held.seat(name), dict.fromkeys(range(1, 5), (Answer(1), Answer(3, None, True, "rim?")))
    with opened_as(library, name) as senior:
        assert senior.grading.assignment(seat.key).opinions == expected
        grade_all(senior, seat, lambda _: 2)
        for unmasking in (senior.rounds.certification, senior.rounds.losses, senior.round_reports.of):
            with pytest.raises(RefusalError, match="is a grader"):
                unmasking(held.key)
    write_package(library, seat, package := tmp_path / "s.vfround")
    assert open_package(package).assignment.opinions == expected
    assert not any(word in package.read_text() for word in ("Alder", "Birch", "estimated"))
    record = library.rounds.record(library.rounds.unmask(held.key).key)
    assert {verdict.grade for verdict in verdicts(record).values()} == {2}


def test_an_adjudicator_can_be_kept_from_the_answers(library):
    seat = in_dispute(library, "First", shows_answers=False)
    successor = library.rounds.replace_grader(seat.key, "Second", "On leave").seat("Second")
    assert library.grading.assignment(successor.key).opinions == {}


@on_postgresql
def test_the_server_gives_a_grader_nothing_of_the_adjudicator_s_view(library, server):
    name = add_user(library, "Gil", Role.GRADER)
    held = start_round(library, 2, graders=[name, "Other"])
    for grade, seat in enumerate(held.seats):
        grade_all(library, seat, lambda _, grade=grade: grade)
    library.rounds.adjudicate(held.key, "Senior")
    with server.connect(library.location.database, name, PASSWORD) as direct:
        assert direct.execute("SELECT count(*), count(opinions) FROM grading_turns").fetchone() == (6, 0)


def test_the_export_has_the_fields_the_times_and_the_corrections(command, library, tmp_path):
    held = start_round(library, 2, graders=["One"], repeat_share=0)
    steps = [(1, Answer(1)), (1, Answer()), (1, Answer(2)), (1, Answer(2, flagged=True)), (2, Answer(0))]
    for position, answer in steps:
        library.grading.answer(held.seats[0].key, position, answer)
    record = library.rounds.record(library.rounds.unmask(held.key).key)
    command("report", "--round", "Spring", "--out", workbook := tmp_path / "r.xlsx")
    answers, saved = sheet(workbook, "Answers").set_index("grade"), record.history[record.round.seats[0]]
    assert answers["corrections"].to_dict() == {"Moderate": 1, "Clear": 0}
    assert answers.loc["Moderate", "time"] == saved[2].at.isoformat(timespec="seconds")
    assert answers.loc["Clear", "seconds"] == round((saved[4].at - saved[2].at).total_seconds(), 1)
    assert sheet(workbook, "Corrections")[["was", "changed to"]].to_numpy().tolist() == [["Mild", "Moderate"]]
    fields = {row[1]: tuple(row[4:]) for row in sheet(workbook, "Fields").to_numpy().tolist()}
    assert fields == {item.number: item.picture[0] for item in record.items}


def test_a_signed_report_is_kept_corrected_and_erased_with_a_patient(command, library, tmp_path):
    held = start_round(library)
    for seat in held.seats:
        grade_all(library, seat)
    library.rounds.unmask(held.key)
    sign = ("report", "--round", "Spring", "--sign", "Dr Signer", "--out")
    assert "error" in command(*sign, tmp_path / "r.xlsx", status=1)[0]
    assert "no signed report" in command("round", "signed", "Spring", status=1)[0]["error"]
    [first] = command(*sign, tmp_path / "1.pdf")
    pages = pdf_pages(tmp_path / "1.pdf")
    assert all("by Dr Signer" in page for page in pages) and "Example cases" in " ".join(pages)
    assert "needs its reason" in command(*sign, tmp_path / "2.pdf", status=1)[0]["error"]
    command(*sign, tmp_path / "2.pdf", "--reason", "New letterhead")
    assert "It replaces version 1: New letterhead" in " ".join(pdf_pages(tmp_path / "2.pdf"))
    assert [each["version"] for each in command("round", "signed", "Spring")] == [2, 1]
    [copy] = command("round", "signed", "Spring", "--version", 1, "--out", tmp_path / "copy.pdf")
    assert (tmp_path / "copy.pdf").read_bytes() == (tmp_path / "1.pdf").read_bytes()
    assert copy["sha256"] == first["sha256"] in json.dumps([e.detail for e in library.audit.entries()])
    erase(library, library.patients.with_id("P2"))
    assert library.round_reports.of(held.key) == []
