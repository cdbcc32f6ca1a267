import numpy as np
import pytest

from tests.formats.samples import VALUES, field_csv, saved
from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Reading
from vfdesk.formats.detect import read_file
from vfdesk.perimetry.grids import GRID_24_2, GRID_G, Scale


def read(folder, *changes):
    return read_file(saved(folder, field_csv(*changes)))


def package_table(folder, points, **columns):
    columns |= {"id": 7, "eye": "OD", "date": 12839, "age": 60, "fpr": 0.03}
    columns |= {f"l{point}": 30 for point in range(1, points + 1)}
    return saved(folder, "\n".join(",".join(map(str, row)) for row in (columns, columns.values())))


@pytest.mark.parametrize(("points", "pattern"), [(54, "24-2"), (68, "10-2"), (76, "30-2")])
def test_a_research_package_s_table_is_read_as_it_is(tmp_path, points, pattern):
    [reading] = read_file(package_table(tmp_path, points))
    assert (reading.content.grid.name, str(reading.when)) == (pattern, "2005-02-25")
    assert reading.content.reliability.false_positives == 0.03


def test_64_points_are_not_taken_for_24_2c_unless_the_table_says_so(tmp_path):
    with pytest.raises(RefusalError, match="PC26"):
        read_file(package_table(tmp_path, 64))
    assert read_file(package_table(tmp_path, 64, pattern="24-2C"))[0].content.grid.name == "24-2C"


def test_not_seen_and_an_empty_blind_spot(tmp_path):
    [reading] = read(tmp_path, {"p1": "<0", "p2": "-2", "p3": "0", "p4": "−1", "p26": "", "p35": "NA"})
    field = reading.content.field
    assert field.not_seen[:5].tolist() == [True, True, False, True, False]
    assert field.db[:5].tolist() == [0, 0, 0, 0, float(VALUES[4])]
    assert np.flatnonzero(np.isnan(field.db)).tolist() == [25, 34]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"p7": "99"}, "column p7: 99 dB"),
        ({"p7": "-99"}, "column p7: -99 dB"),
        ({"p7": "inf"}, "column p7: 'inf' is not a number"),
        ({"p54": ""}, "54 points, but the row has 53"),
        ({"p55": "20"}, "54 points, but the row has 55"),
        ({"pattern": "10-2"}, "68 points"),
        ({"pattern": "60-4"}, "'60-4' is not a known pattern"),
        ({"pattern": "2-Oct"}, "68 points"),
        ({"perimeter": "Humphrey Matrix"}, "frequency-doubling"),
        ({"strategy": "SITA-SWAP"}, "blue-on-yellow"),
        ({"pattern": ""}, "pattern is not given"),
        ({"age": "615"}, "age of 615"),
        ({"date": "03/04/2020"}, "swapped"),
        ({"eye": "1"}, "not one eye"),
        ({"false_pos": "1"}, "1% or 100%"),
    ],
)
def test_a_bad_row_is_named_and_the_others_go_on(tmp_path, change, cause):
    first, bad, last = read(tmp_path, {}, change | {"id": "bad"}, {})
    assert isinstance(first, Reading)
    assert isinstance(last, Reading)
    assert (bad.case_id, bad.message[:5]) == ("bad", "Row 3")
    assert cause in bad.message


def test_a_dropped_value_does_not_let_another_column_pose_as_a_point(tmp_path):
    header, good, short = field_csv({"false_pos": "0"}, {"false_pos": "0"}).splitlines()
    found = read_file(saved(tmp_path, "\n".join([header, good, short.replace(",12,", ",", 1)])))
    assert "a point may be missing" in found[1].message


def test_full_width_letters_and_separate_accents(tmp_path):
    [reading] = read(tmp_path, {"eye": "ＯＳ", "p1": "２５", "name": "Mu\u0308ller"})
    assert (reading.eye.value, reading.content.field.db[0], reading.identity.name) == ("OS", 25, "M\xfcller")


def test_patterns_and_scales_mix(tmp_path):
    g = {"pattern": "G1"} | {f"p{i}": "20" for i in range(55, 60)}
    tests = [reading.content for reading in read(tmp_path, {}, g, {"scale": "Octopus"})]
    assert [(test.grid, test.scale) for test in tests] == [
        (GRID_24_2, Scale.HUMPHREY),
        (GRID_G, Scale.OCTOPUS),
        (GRID_24_2, Scale.OCTOPUS),
    ]


@pytest.mark.parametrize("cells", [("0.01", "0.2"), ("1", "20"), ("1%", "20 %"), ("1/100", "3/15 xx")])
def test_reliability_in_any_notation(tmp_path, cells):
    readings = read(tmp_path, *({"false_pos": cell} for cell in cells))
    assert [reading.content.reliability.false_positives for reading in readings] == [0.01, 0.2]


def test_the_perimeter_gives_the_scale_that_no_column_states(tmp_path):
    readings = read(tmp_path, {"perimeter": "OCTOPUS 900"}, {"perimeter": "HFA3"}, {"perimeter": "room 2"})
    assert [reading.content.scale for reading in readings] == [Scale.OCTOPUS, Scale.HUMPHREY, Scale.HUMPHREY]


@pytest.mark.parametrize(
    "pattern", ["24-Feb", "24. Feb", "2026-02-24T00:00:00", "Central 24-2 Threshold Test"]
)
def test_a_pattern_as_a_spreadsheet_or_a_printout_writes_it(tmp_path, pattern):
    [reading] = read(tmp_path, {"pattern": pattern, "false_neg": "OFF"})
    assert (reading.content.grid, reading.content.reliability.false_negatives) == (GRID_24_2, None)


@pytest.mark.parametrize(
    ("cells", "percents"), [(("0.97", "1"), [97, 100]), (("97", "1"), [97, 1]), (("0.5", "1%"), [50, 1])]
)
def test_the_device_s_vfi_as_a_share_or_a_percentage(tmp_path, cells, percents):
    readings = read(tmp_path, *({"vfi": cell} for cell in cells))
    assert [reading.content.device_figures.vfi_percent for reading in readings] == percents


def test_age_comes_from_the_birth_date_of_each_visit(tmp_path):
    visits = ({"age": "", "DOB": "1960-03-04", "date": f"{year}-03-04"} for year in (2020, 2024))
    assert [reading.content.age_years for reading in read(tmp_path, *visits)] == [60, 64]


def test_the_devices_own_figures(public_data):
    test = read_file(public_data / "device-analysed/fields.csv")[0].content
    figures = test.device_figures
    assert (figures.mean_deviation_db, figures.psd_db, figures.vfi_percent) == (-0.69, 1.63, 99)
    assert (figures.hemifield, test.duration_s) == ("Within normal limits", 287)
    np.testing.assert_array_equal(figures.total_deviation_db[24:27], [1, np.nan, 2])


@pytest.mark.parametrize(
    ("name", "count"), [("uwhvf/fields.csv", 8275), ("visualfields/healthy_10-2.csv", 55)]
)
def test_real_tables_read_whole(public_data, name, count):
    assert sum(isinstance(item, Reading) for item in read_file(public_data / name)) == count
