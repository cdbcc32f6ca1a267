from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from tests.rounds import GRADERS, case_fields, design
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.masked import Answer, Assignment, Guess, masked
from vfdesk.exams.grading.scales import PAIRED, VORONOI
from vfdesk.grading.clinic.sitting import Sitting
from vfdesk.grading.clinic.sketches import example_of
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_G, GRIDS


def test_a_measurement_and_an_estimate_of_the_same_loss_are_the_same_picture():
    measured = Field.from_values(GRID_G, [-1, 0, 17, 44, *[25] * 55])
    assert masked(measured.db) == masked(np.array([-0.7, 0.3, 17.4, 35.2, *[24.6] * 55]))


def test_neither_number_nor_order_follows_the_kind():
    made = design(case_fields(150), repeat_share=0.1)
    kinds = {item.number: item.sources[0] for item in made.items}
    assert Counter(item.sources for item in made.items if item.is_repeat) == {(0,): 15, (1,): 15}
    for order in (sorted(kinds), *made.orders.values()):
        shown = [kinds[number] for number in order]
        assert sorted(order) == sorted(kinds)
        assert abs(np.corrcoef(shown, range(len(shown)))[0, 1]) < 0.2
        assert abs(np.corrcoef(shown[1:], shown[:-1])[0, 1]) < 0.2
    cases = {item.number: item.case for item in made.items}
    assert not any(cases[a] == cases[b] for a, b in pairwise(made.orders[GRADERS[0]][:-6]))


def test_the_seed_gives_each_grader_an_order_of_their_own():
    first, again, other = (design(case_fields(10), seed=seed) for seed in (1, 1, 2))
    assert (first.items, first.orders) == (again.items, again.orders)
    assert len({tuple(order) for made in (first, other) for order in made.orders.values()}) == 6


def test_in_pairs_no_kind_recurs_more_often_or_keeps_to_one_side():
    pairs = [item.sources for item in design(case_fields(20, models=2), scale=PAIRED, repeat_share=0).items]
    assert Counter(a for a, _ in pairs) == Counter(b for _, b in pairs) == {0: 20, 1: 20, 2: 20}


@pytest.mark.parametrize("grid", GRIDS.values())
def test_the_examples_darken_from_grade_to_grade(grid):
    means_db = [np.mean(example_of(grade, grid)) for grade in VORONOI.grades]
    assert all(milder > worse for milder, worse in pairwise(means_db))


def sitting(save, answers=None):
    made = design(case_fields(2))
    pictures = {item.number: item.picture for item in made.items[:3]}
    return Sitting(Assignment("Spring", "Grader 1", made.protocol, pictures, answers or {}), save)


def test_a_sitting_advances_undoes_skips_reviews_and_resumes():
    saved = {}
    first = sitting(saved.__setitem__)
    first.guess(Guess.MEASURED), first.flag(), first.comment(" lid ")
    assert [first.grade(3).number, first.skip().number, first.grade(0).number] == [2, 3, 2]
    assert (first.undo().number, first.review().number) == (3, 1)
    assert (first.grade(4).number, first.undo().answer.grade) == (2, 3)
    assert saved == {1: Answer(3, Guess.MEASURED, True, "lid"), 3: Answer()}
    later = sitting(saved.__setitem__, saved)
    assert (later.showing().number, later.showing().done) == (2, 1)
    assert [later.grade(1).picture is None, later.grade(1).picture is None] == [False, True]


def test_a_grade_that_could_not_be_saved_does_not_advance():
    def full_disk(*_):
        raise RefusalError("The disk is full", "Make room")

    stuck = sitting(full_disk)
    with pytest.raises(RefusalError):
        stuck.grade(1)
    assert (stuck.showing().number, stuck.showing().done, stuck.showing().can_undo) == (1, 0, False)
