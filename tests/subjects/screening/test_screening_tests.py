"""The screening points, their synthesis and their tables."""

import csv

import numpy as np
import pytest

from tests.screenings import ALL_SEEN, HEADER, UPPER_MISSED, upper_loss_db, write_rows
from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected
from vfdesk.exams.screening import synthesised_test
from vfdesk.formats.detect import read_file
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2, GRID_G, Scale
from vfdesk.perimetry.screening import SCREENING_GRID, stimulus_db


def seen_at(values_db, age_years=65, grid=GRID_24_2):
    test = synthesised_test(Field.from_values(grid, values_db), age_years)
    assert test.synthesised
    return dict(zip(map(tuple, SCREENING_GRID.xy_deg), test.seen, strict=True))


def test_points_and_stimuli_are_the_published_ones(public_data):
    with (public_data / "isp" / "points.csv").open() as file:
        published = np.array([row[1:9] for row in list(csv.reader(file))[1:]], dtype=float)
    assert (SCREENING_GRID.xy_deg == published[:, :2]).all()
    for age_years, decade in {20: 0, 29.9: 0, 30: 1, 45: 2, 59.9: 3, 60: 4, 70: 5, 95: 5}.items():
        assert (stimulus_db(age_years) == published[:, 2 + decade]).all()


def test_a_value_equal_to_the_stimulus_is_seen():
    assert all(seen_at(np.full(54, 26.0)).values())  # the dimmest stimulus of the sixties
    assert not seen_at(np.full(54, 25.9))[-7, 5]


def test_loss_never_crosses_the_horizontal_midline():
    assert list(seen_at(upper_loss_db(30)).values()) == UPPER_MISSED


def test_a_central_point_follows_its_nearest_neighbours():
    values_db = np.full(54, 30.0)
    values_db[GRID_24_2.nearest(np.array([[-9.0, 3]]))] = 20  # 4/9 of (−7, 5): 25.6 against 26
    assert [point for point, seen in seen_at(values_db).items() if not seen] == [(-7, 5)]


def test_a_30_2_gives_the_answers_of_its_24_2():
    values_db = np.where(GRID_30_2.xy_deg[:, 1] > 0, 0.0, 30.0)
    assert list(seen_at(values_db, grid=GRID_30_2).values()) == UPPER_MISSED


@pytest.mark.parametrize(
    ("grid", "scale", "age_years", "cause"),
    [
        (GRID_G, None, 60, "Humphrey 24-2"),
        (GRID_10_2, None, 60, "Humphrey 24-2"),
        (GRID_24_2, Scale.OCTOPUS, 60, "Humphrey 24-2"),
        (GRID_24_2, None, None, "age"),
        (GRID_24_2, None, 19.5, "under 20"),
    ],
)
def test_nothing_is_synthesised_from_what_cannot_give_it(grid, scale, age_years, cause):
    with pytest.raises(RefusalError, match=cause):
        synthesised_test(Field.from_values(grid, np.full(len(grid), 30.0), scale), age_years)


@pytest.mark.parametrize("words", [("0.0", "1.0"), ("FALSE", "TRUE"), ("Not seen", "seen"), ("0,0", " 1 ")])
def test_other_spellings_of_the_answers(tmp_path, words):
    [reading] = read_file(write_rows(tmp_path / "t.csv", [["a", "L", 60, *(words[a] for a in UPPER_MISSED)]]))
    assert reading.content.seen.tolist() == UPPER_MISSED


@pytest.mark.parametrize("answer", ["2", "-1", "0.5", "10", "x", "+"])
def test_an_answer_is_never_guessed(tmp_path, answer):
    [rejected] = read_file(write_rows(tmp_path / "t.csv", [["a", "OD", 60, answer, *ALL_SEEN[1:]]]))
    assert f"column p1: '{answer}' is not an answer" in rejected.message


def test_a_later_column_never_poses_as_the_last_answer(tmp_path):
    rows = [["whole", "OD", 60, *ALL_SEEN, 1], ["short", "OD", 60, *ALL_SEEN[1:], 1]]
    whole, short = read_file(write_rows(tmp_path / "t.csv", rows, [*HEADER, "fold"]))
    assert whole.content.missed == 0
    assert isinstance(short, Rejected)


def test_a_29th_answer_and_a_missing_column_are_refused(tmp_path):
    [rejected] = read_file(write_rows(tmp_path / "t.csv", [["a", "OD", 60, *ALL_SEEN, 1]], [*HEADER, "p29"]))
    assert "29 answers" in rejected.message
    with pytest.raises(RefusalError, match="no column named p28"):
        read_file(write_rows(tmp_path / "t.csv", [["a", "OD", 60, *ALL_SEEN[1:]]], HEADER[:-1]))
