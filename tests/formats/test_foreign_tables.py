import datetime as dt

import numpy as np
import pandas as pd
import pytest

from tests.field_tables import normal_24_2, table_row, write_rows
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import Reliability
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.formats.detect import read_file
from vfdesk.formats.point_order import in_printed_order
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2

AS_PRINTED = np.lexsort((-GRID_24_2.xy_deg[:, 0], -GRID_24_2.xy_deg[:, 1]))


def numbered(prefix, values):
    return {f"{prefix}{i}": value for i, value in enumerate(values, start=1)}


@pytest.mark.parametrize("date", ["1997-08-29", "10102.0"])
@pytest.mark.parametrize(("points", "grid"), [(54, GRID_24_2), (68, GRID_10_2)])
def test_a_table_of_visualfields(tmp_path, date, points, grid):
    row = {"": 1, "id": "sample1", "eye": "OD", "date": date, "time": "08:50:38", "age": 64, "type": "pwg"}
    row |= {"fpr": 0.0, "fnr": 0.06, "fl": 0.0, "duration": "00:06:42"}
    [read] = read_file(write_rows(tmp_path / "t.csv", [row | numbered("l", [-2, *[30] * (points - 1)])]))
    test = read.content
    assert (read.identity.patient_id, read.when.date, test.grid) == ("sample1", dt.date(1997, 8, 29), grid)
    assert (test.reliability, test.duration_s, test.field.not_seen[0]) == (Reliability(0, 0.06, 0), 402, True)


def test_a_table_of_vfprogression_with_52_points(tmp_path):
    row = {
        "eyeid": 2,
        "yearsfollowed": 1.5,
        "age": 60,
        "righteye": 0,
        "falseposrate": 0.02,
        "md": -3,
        "mdprob": 3,
    }
    [read] = read_file(
        write_rows(tmp_path / "t.csv", [row | numbered("s", [28] * 52) | numbered("td", [-3] * 52)])
    )
    test = read.content
    assert (read.eye, read.when.years, test.device_figures.mean_deviation_level) == (Eye.LEFT, 1.5, 2)
    for values in (test.field.db, test.device_figures.total_deviation_db):
        assert (np.isnan(values) == GRID_24_2.blind_spot).all()


def test_their_table_of_deviations_is_not_taken_for_a_blind_eye(tmp_path):
    with pytest.raises(RefusalError, match="deviations, not thresholds"):
        read_file(write_rows(tmp_path / "t.csv", [{"id": 1, "eye": "OD"} | numbered("l", [-3.2, *[1] * 53])]))


def test_a_left_eye_in_printout_order_is_refused(tmp_path):
    printed, proper = table_row(normal_24_2()[AS_PRINTED], eye="OS"), table_row(normal_24_2(), eye="OS")
    damaged = table_row(np.full(54, 5), eye="OS")
    found = read_file(write_rows(tmp_path / "one.csv", [printed, proper, damaged]))
    assert [isinstance(each, Rejected) for each in found] == [True, False, False]
    assert "printout's order" in found[0].message
    found = read_file(write_rows(tmp_path / "all.csv", [printed] * 3 + [damaged, damaged | {"eye": "OD"}]))
    assert [isinstance(each, Rejected) for each in found] == [True] * 4 + [False]


def test_the_documented_rates_of_the_blind_spot_check(public_data):
    tables = (
        pd.read_csv(public_data / "visualfields" / f"{n}.csv") for n in ("retest", "series", "healthy_24-2")
    )
    values_db = np.vstack([table.filter(regex=r"^p\d+$") for table in tables])
    noticed = (in_printed_order(values, GRID_24_2).sum() for values in (values_db, values_db[:, AS_PRINTED]))
    assert (len(values_db), *noticed) == (545, 0, 386)
