import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from typer.testing import CliRunner

from tests.field_tables import normal_24_2, normal_g, table_row, write_healthy_g, write_rows
from tests.formats.samples import eyesuite_row, humphrey_xml, saved
from vfdesk.cli.app import app
from vfdesk.cli.benchmark_fields import benchmark_analyse, benchmark_table
from vfdesk.console.analysis_json import json_arrays
from vfdesk.subjects.forecast.inference.series_table import read_field_series


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def table(tmp_path):
    return lambda *rows: write_rows(tmp_path / "fields.csv", rows)


def test_the_retest_set_in_order_and_as_the_patient_sees_it(public_data):
    cases = run("analyse", public_data / "visualfields" / "retest.csv")
    expected = pd.read_csv(public_data / "visualfields" / "expected.csv")
    assert [(c["id"], c["date"]) for c in cases] == list(
        zip(expected.id.astype(str), expected.date, strict=True)
    )
    for key in ("ms", "md", "psd", "vfi"):
        np.testing.assert_allclose([c[key] for c in cases], expected[key], atol=0.006)
    for key in ("td", "pd"):
        ours = np.array([[p[key] for p in c["points"]] for c in cases], float)
        np.testing.assert_allclose(ours, expected.filter(regex=rf"^{key}\d"), atol=0.006)
    assert {(c["eye"], c["points"][25]["x"]) for c in cases} == {("OD", 15), ("OS", -15)}
    assert all("visualFields" in c["norms"] and "Hodapp" in c["stage_rule"] for c in cases)


def test_an_eyesuite_file_is_analysed_against_its_own_normal_values(public_data):
    cases = run("analyse", public_data / "formats" / "octopus-eyesuite" / "eyesuite_4_tests.csv", status=1)
    assert [(c["ms"], c["mean_defect"], c["psd"]) for c in cases[:2]] == [
        (25.75, 2.69, None),
        (27.37, 1.07, None),
    ]
    assert (len(cases[0]["clusters"]), "perimeter's normal values" in cases[0]["norms"]) == (10, True)
    assert ["error" in c for c in cases] == [False, False, True, True]


def test_a_summary_gives_only_the_device_s_figures(public_data):
    [case] = run("analyse", public_data / "formats" / "zeiss-czm-xml" / "summary_right.xml")
    assert (case["md"], case["points"], case["device"]["md"]) == (-0.52, [], -0.52)
    assert case["reliability_flags"][0] == "false positives 20%"


@pytest.mark.parametrize(
    ("row", "note"),
    [
        (table_row(normal_24_2(), age=""), "need the age"),
        (table_row(normal_24_2(), age=9), "too far outside"),
        (table_row(normal_24_2(), scale="Octopus"), "none are borrowed"),
        (table_row(normal_g(), "G", scale="Humphrey"), "none are borrowed"),
    ],
)
def test_without_normal_values_there_is_a_band_and_a_reason(table, row, note):
    [case] = run("analyse", table(row))
    assert (case["md"], case["stage"], case["norms"], case["points"][0]["td"]) == (None,) * 4
    assert case["band"].startswith("high")
    assert note in case["notes"][0]


def test_extrapolated_norms_and_a_30_2_are_labelled(table):
    young, wide = run("analyse", table(table_row(normal_24_2(30), age=30), table_row([30] * 76, "30-2")))
    assert (young["md"], "extrapolated" in young["notes"][0]) == (0, True)
    assert (len(wide["points"]), "24-2 points" in wide["notes"][0]) == (76, True)


def test_bad_cases_keep_their_place_and_stop_nothing(table, tmp_path):
    Image.new("RGB", (300, 300), "red").save(tmp_path / "photo.png")
    good = normal_24_2()
    path = table(
        table_row([99, *good[1:]], id="1"), table_row(good, id='"2'), table_row(good, id="3", eye="")
    )
    cases = run("analyse", tmp_path / "photo.png", tmp_path / "absent.csv", path, status=1)
    assert [(c["id"], "error" in c) for c in cases] == [
        ("photo.png", True),
        ("absent.csv", True),
        ("1", True),
        ('"2', False),
        ("3", True),
    ]


def test_text_for_people_names_the_sign_convention_and_the_norms(table):
    path = table(table_row(normal_24_2() - 7, false_pos=0.3))
    text = CliRunner().invoke(app, ["analyse", str(path)]).stdout
    for expected in (
        "A OD Humphrey 24-2",
        "MD −7.00 dB",
        "moderate by MD",
        "false positives 30%",
        "visualFields",
    ):
        assert expected in text


def test_clinic_norms_are_built_used_on_request_and_removed(table, tmp_path):
    listed = run("norms", "--build", write_healthy_g(tmp_path / "healthy.csv"), "--name", "Leeds G")
    assert [n["name"] for n in listed] == ["visualFields 24-2", "visualFields 10-2", "Leeds G"]
    path = table(table_row(normal_g() - 8, "G"))
    [case] = run("analyse", path, "--clinic-norms")
    assert (case["mean_defect"], case["stage"]) == (pytest.approx(8, abs=0.4), "moderate")
    assert case["norms"].startswith("Leeds G")
    assert not run("analyse", path)[0]["norms"].startswith("Leeds G")
    assert len(run("norms", "--remove", "Leeds G")) == 2
    assert "holds no norms" in run("analyse", path, "--clinic-norms", status=1)[0]["error"]


def test_an_octopus_file_keeps_its_own_normal_values_beside_clinic_norms(tmp_path):
    run("norms", "--build", write_healthy_g(tmp_path / "healthy.csv"), "--name", "Leeds G")
    [case] = run("analyse", saved(tmp_path, eyesuite_row()), "--clinic-norms")
    assert "perimeter's normal values" in case["norms"]
    assert case["mean_defect"] == pytest.approx(29 - case["ms"])


def test_a_file_that_is_no_table_is_called_by_its_name_in_every_command(tmp_path):
    path = saved(tmp_path, humphrey_xml(), "left.xml")
    for command in ("read", "analyse", "progression", "import"):
        assert [(case["id"], case["patient"]) for case in run(command, path)] == [("left.xml", "007")]


def test_patients_without_an_id_are_told_apart_by_name(tmp_path):
    path = saved(tmp_path, "\n".join(eyesuite_row({1: "", 2: name}) for name in ("Roth", "Weiß")))
    assert [case["name"] for case in run("progression", path)] == ["Roth", "Weiß"]


def test_an_age_that_contradicts_the_date_of_birth_gives_way_with_a_note(table):
    dates = {"birth_date": "1950-01-01", "date": "2020-01-01"}
    wrong, floored = run(
        "analyse", table(*(table_row(normal_24_2(70), age=age, **dates) for age in (45, 69)))
    )
    assert (wrong["md"], "does not fit the date of birth" in wrong["notes"][0]) == (0, True)
    assert (floored["age"], floored["notes"]) == (69, [])


def test_too_small_a_cohort_is_refused_and_nothing_is_kept(tmp_path):
    [case] = run(
        "norms", "--build", write_healthy_g(tmp_path / "few.csv", people=12), "--name", "X", status=1
    )
    assert "at least 50" in case["error"]
    assert len(run("norms")) == 2


def test_progression_of_the_long_series(public_data):
    right, left = run("progression", public_data / "visualfields" / "series.csv")
    assert (right["eye"], right["tests"], right["enough_data"], right["course"]) == (
        "OD",
        27,
        True,
        "worsening",
    )
    assert (right["md_slope"], left["vfi_slope"]) == pytest.approx((-0.17989, -0.54016), abs=1e-4)
    assert left["poplr_p"] < 0.001


def yearly(values_db, pattern="24-2", first=0, **columns):
    return [table_row(values_db - year, pattern, years=year, **columns) for year in range(first, 5)]


def test_series_are_split_by_id_eye_and_kind_in_the_table_s_order(table):
    rows = [
        *reversed(yearly(normal_24_2(), id="B")),
        *yearly(normal_24_2(), eye="OS", first=3),
        *yearly(normal_g(), "G", id="B"),
    ]
    humphrey, short, octopus = run("progression", table(*rows))
    assert [c["id"] for c in (humphrey, short, octopus)] == ["B", "A", "B"]
    assert (humphrey["md_slope"], short["md_slope"], octopus["ms_slope"]) == (-1, -1, -1)
    assert (short["enough_data"], short["poplr_p"], octopus["md_slope"]) == (False, None, -1)
    assert any("followed apart" in note for note in humphrey["notes"])


def test_dated_and_undated_visits_are_not_mixed(table):
    undated, dated = run(
        "progression", table(*yearly(normal_24_2()), table_row(normal_24_2(), date="2020-01-01"))
    )
    assert (undated["tests"], dated["tests"]) == (5, 1)
    assert any("known only by years" in note for note in dated["notes"])


def test_a_row_without_a_time_or_given_twice_is_refused_and_the_series_says_so(table):
    rows = yearly(normal_24_2())
    series, timeless, twice = run("progression", table(*rows, table_row(normal_24_2()), rows[0]), status=1)
    assert (series["tests"], "row 7, row 8" in series["notes"][-1]) == (5, True)
    assert ("no time" in timeless["error"], "count twice" in twice["error"]) == (True, True)


@pytest.mark.parametrize(
    ("stranger", "cause"),
    [
        ({"name": "Roth, Eva"}, "another name"),
        ({"birth_date": "1931-01-01"}, "another birth date"),
        ({"id": "", "name": ""}, "the id is not given"),
    ],
)
def test_another_person_s_test_never_joins_a_series(table, stranger, cause):
    rows = yearly(normal_24_2(), name="Roth, Ada", birth_date="1950-01-01")
    path = table(*rows, rows[0] | {"years": 9} | stranger)
    series, refused = run("progression", path, status=1)
    assert (series["tests"], cause in refused["error"]) == (5, True)
    assert cause in read_field_series(path)[-1].rejected.message


def test_an_age_given_once_serves_that_eye_s_whole_series(table):
    rows = [table_row(normal_24_2(60 + year) - year, years=year, age="") for year in range(5)]
    rows[1]["age"] = 61
    followed, other_eye = run("progression", table(*rows, *yearly(normal_24_2(), eye="OS", age="")))
    assert (followed["md_slope"], other_eye["md_slope"]) == (pytest.approx(-1, abs=0.001), None)


def test_a_change_of_strategy_is_marked(table):
    strategies = ["SITA Standard", "", "sita-standard", "SITA Fast", "SITA Fast"]
    rows = [row | {"strategy": name} for row, name in zip(yearly(normal_24_2()), strategies, strict=True)]
    [series] = run("progression", table(*rows))
    assert [visit["strategy_changed"] for visit in series["visits"]] == [False, False, False, True, False]


@given(arrays(float, (3, 2), elements=st.floats(-60, 100) | st.just(np.nan)), arrays(bool, (3, 2)))
def test_fast_json_says_what_plain_json_would(values, flags):
    texts = json_arrays([{"x": 1}, {"x": "é"}], {"db": values, "unseen": flags})
    assert [json.loads(text) for text in texts] == [
        [
            {"x": x, "db": None if np.isnan(value) else np.round(value, 2)}
            | ({"unseen": True} if flag else {})
            for x, value, flag in zip((1, "é"), *row, strict=True)
        ]
        for row in zip(values, flags, strict=True)
    ]


def test_analysing_loads_no_heavy_library(table):
    command = [sys.executable, "-X", "importtime", "-m", "vfdesk", "analyse", table(table_row(normal_24_2()))]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "numpy" in loaded
    assert loaded.isdisjoint({"scipy.special._ufuncs", "pandas", "sqlalchemy", "pydicom", "PySide6"})


@pytest.mark.parametrize("benchmark", [benchmark_analyse, benchmark_table])
def test_the_benchmark_checks_what_it_times(benchmark):
    record = benchmark(fields=20, rounds=1).record
    assert record["fidelity"] == 1
    assert record["speedup"] == pytest.approx(record["baseline_s"] / record["ours_s"], rel=0.01)
