import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, cohen_kappa_score, confusion_matrix
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from tests.rounds import case_fields, design, honest_grade
from vfdesk.exams.grading.keys import Record
from vfdesk.exams.grading.masked import Answer, Guess, Phase, Round, Seat
from vfdesk.exams.grading.scales import A_WORSE, B_WORSE, PAIRED, SAME
from vfdesk.grading.clinic.results import round_results
from vfdesk.grading.clinic.statistics import UNDEFINED_KAPPA, Sample, Statistic
from vfdesk.grading.clinic.tables import model_tables

LABELS = list(range(5))


def graded(made, answer_of):
    """`answer_of(grader's place, item)` gives each answer."""
    seats = [Seat(n, name, Phase.GRADING, False, 0, 0) for n, name in enumerate(made.orders)]
    held = Round(1, made.name, Phase.UNMASKED, made.protocol, "", True, None, None, tuple(seats), True)
    answers = {seat: {item.number: answer_of(seat.key, item) for item in made.items} for seat in seats}
    return round_results(Record(held, made.provenance, made.items, answers))


@pytest.mark.filterwarnings("ignore")  # both libraries warn of what is undefined
@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 3, 4])] * 3), min_size=1, max_size=30))
def test_kappas_equal_those_of_scikit_learn_and_statsmodels(grades):
    first, second, _ = zip(*grades, strict=True)
    ours = Sample(None).agreement(first, second, 5, LABELS)
    for figure, expected in (
        (ours.accuracy, accuracy_score(first, second)),
        (ours.kappa, cohen_kappa_score(first, second)),
        (ours.weighted_kappa, cohen_kappa_score(first, second, labels=LABELS, weights="quadratic")),
        (Sample(None).fleiss_kappa(grades, 5), fleiss_kappa(aggregate_raters(grades)[0])),
    ):
        assert figure.value == (None if np.isnan(expected) else pytest.approx(expected, abs=1e-12))


def test_intervals_resample_patients_and_not_items():
    random = np.random.default_rng(1)
    first, second = random.integers(2, size=(2, 40)).tolist()
    patients = [f"{n:02}" for n in range(40)]
    once = Sample(patients).agreement(first, second, 2, None)
    assert (
        Sample(patients * 5).agreement(first * 5, second * 5, 2, None).kappa.interval == once.kappa.interval
    )
    assert Sample(patients).agreement(first, first, 2, None).kappa == Statistic(1.0, None)
    share = once.accuracy.value
    binomial = share + np.array([-1.96, 1.96]) * np.sqrt(share * (1 - share) / 40)
    assert once.accuracy.interval == pytest.approx(binomial, abs=0.02)


@pytest.mark.parametrize(("right", "count"), [(0, 1), (5, 5), (0, 7), (2, 3), (6, 7), (13, 20), (40, 40)])
def test_a_small_count_has_its_exact_interval(right, count):
    grades, exact = [1] * right + [0] * (count - right), tuple(binomtest(right, count).proportion_ci())
    for sample in (Sample(None), Sample([str(n) for n in range(count)])):
        found = sample.agreement([1] * count, grades, 2, None)
        assert found.accuracy.interval == found.by_grade[1].interval == pytest.approx(exact, abs=1e-4)


def test_an_exact_interval_is_widened_where_patients_recur():
    right, patients = [1, 0] * 50, [str(n) for n in range(10)] * 10
    assert binomtest(50, 100).proportion_ci().low > 0.39 > 0.25 > Sample(patients).share(right).interval[0]


def test_a_grader_who_had_hardly_begun_does_not_narrow_fleiss_kappa():
    made = design(case_fields(20))
    results = graded(
        made, lambda n, i: Answer(honest_grade(i.picture) if n < 2 else {1: 0, 2: 4}.get(i.number))
    )
    group = results.group
    assert (group.kappa.value, group.items, group.graders) == (1, 40, ["Grader 1", "Grader 2"])
    assert "Left out, with under half as many items: Grader 3." in str(group)


def test_a_rounds_figures_are_those_of_its_grades():
    made = design(case_fields(30, models=2))

    def answer_of(grader, item):
        slips = grader == 2 and item.number % 3 == 0
        guess = Guess.MEASURED if item.sources == (0,) or item.number % 4 == 0 else Guess.ESTIMATED
        return Answer((honest_grade(item.picture) + slips) % 5, guess)

    results = graded(made, answer_of)
    firsts = sorted((item for item in made.items if not item.is_repeat), key=lambda item: item.case.number)
    measured, *estimates = ([honest_grade(i.picture) for i in firsts if i.sources == (s,)] for s in range(3))
    for model, estimated in zip(results.models[""], estimates, strict=True):
        counts = [[len(cell) for cell in row] for row in model.matrix]
        assert counts == confusion_matrix(measured, estimated, labels=LABELS).tolist()
        recalls = confusion_matrix(measured, estimated, labels=LABELS, normalize="true").diagonal()
        assert [figure.value for figure in model.agreement.by_grade] == pytest.approx(recalls)
        weighted = cohen_kappa_score(measured, estimated, labels=LABELS, weights="quadratic")
        assert model.agreement.weighted_kappa.value == pytest.approx(weighted)
        assert model.understates.value == pytest.approx(np.less(estimated, measured).mean())
        assert model.baseline.value == pytest.approx(np.bincount(measured).max() / 30)
    assert results.models[""][0].matrix[4][4][-1] == 30
    gain = accuracy_score(measured, estimates[1]) - accuracy_score(measured, estimates[0])
    assert results.models[""][1].gain.value == pytest.approx(gain)

    by_item = [[answer_of(grader, item).grade for grader in range(3)] for item in firsts]
    assert results.group.kappa.value == pytest.approx(fleiss_kappa(aggregate_raters(by_item)[0]))
    assert results.within["Grader 1"].agreement.count == 18
    assert (
        results.within["Grader 1"].agreement.accuracy.value
        == 1
        > results.within["Grader 3"].agreement.accuracy.value
    )
    truths, guesses = (
        [i.sources == (0,) for i in firsts],
        [answer_of(0, i).guess == "measured" for i in firsts],
    )
    assert results.guessing["Grader 1"].right.value == pytest.approx(balanced_accuracy_score(truths, guesses))


def test_a_pair_is_read_by_which_side_the_estimate_was_on():
    made = design(case_fields(30, models=2), scale=PAIRED, graders=["Grader 1"])

    def judgement(_grader, item):
        gap_db = np.mean(item.picture[0]) - np.mean(item.picture[1])
        return Answer(SAME if abs(gap_db) < 2 else A_WORSE if gap_db < 0 else B_WORSE)

    for source, model in enumerate(graded(made, judgement).models[""], start=1):
        gaps_db = np.array(
            [np.mean(c.fields[source]) - np.mean(c.fields[0]) for c in case_fields(30, models=2)]
        )
        expected = [(abs(gaps_db) < 2).sum(), (gaps_db >= 2).sum(), (gaps_db <= -2).sum()]
        assert [len(cases) for cases in model.matrix[0]] == expected
        assert model.understates.value == pytest.approx(expected[1] / 30) and expected[1] > expected[2] > 0


@pytest.mark.parametrize("grade", [2, None])
def test_an_undefined_kappa_says_so(grade):
    results = graded(design(case_fields(6)), lambda *_: Answer(grade))
    [table] = [each for each in model_tables(results) if each.title == "Models side by side"]
    assert results.models[""][0].agreement.kappa == results.group.kappa == Statistic()
    assert ["Cohen's kappa", "undefined"] in [[str(cell.value) for cell in row] for row in table.rows]
    assert UNDEFINED_KAPPA in table.note
