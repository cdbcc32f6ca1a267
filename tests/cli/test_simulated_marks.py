"""Every record, picture, array file and table that comes from simulated data says so, and no other does."""

import csv
import shutil

import numpy as np
import pandas as pd
import pydicom
import pytest
from PIL import Image
from typer.testing import CliRunner

from tests.screenings import ALL_SEEN, HEADER, write_rows
from tests.windows import click, open_workspace
from vfdesk import SIMULATED_NOTICE
from vfdesk.cli.app import app
from vfdesk.formats.oct.simulated_pictures import is_simulated_picture
from vfdesk.library.library import Library
from vfdesk.plots.palette import PRINT


def text_of(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def rows_of(table):
    with table.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def simulate(folder, *options):
    text_of("simulate", "--seed", 7, "--out", folder, *options)
    return folder / "cohort.csv"


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("simulated") / "rings", "--patients", 3, "--visits", 2)


def is_marked(file):
    if file.suffix == ".npz":
        return "simulated" in np.load(file)
    with Image.open(file) as picture:
        top = np.asarray(picture.convert("RGB"), dtype=int)[:20]
    in_banner = np.abs(top - PRINT.warning.getRgb()[:3]).max(axis=2) < 16  # a GIF's colours are near
    has_words = not in_banner.all()
    return in_banner.mean() > 0.7 and has_words and (file.suffix == ".gif" or is_simulated_picture(file))


def test_every_record_of_a_simulated_table_is_marked_and_none_of_another(vfdesk, cohort, tmp_path):
    screening = write_rows(tmp_path / "s.csv", [["a", "OD", 60, *ALL_SEEN, "yes"]], [*HEADER, "simulated"])
    rnfl = [f"rnfl_{part}" for part in ("superior", "nasal", "inferior", "temporal")]
    cases = write_rows(tmp_path / "r.csv", [["OD", 100, 70, 110, 60, "yes"]], ["eye", *rnfl, "simulated"])
    fields = cohort.with_name("fields.csv")
    commands = [("read", fields), ("analyse", fields), ("progression", fields), ("screen", screening)]
    commands += [("forecast", "--years", 1, fields), ("predict", "--cases", cases), ("read", cases)]
    for *command, table in commands:
        status, records = vfdesk(*command, table)
        assert (status, {record["simulated"] for record in records}) == (0, {True}), command
        assert text_of(*command, table).count(SIMULATED_NOTICE) == len(records), command
        (plain := tmp_path / "plain.csv").write_text(table.read_text().replace("yes", "no"))
        status, records = vfdesk(*command, plain)
        assert (status, {record.get("simulated") for record in records}) == (0, {None}), command


def test_a_simulated_scan_marks_its_estimate_and_every_file_of_its_explanation(vfdesk, cohort, tmp_path):
    row = rows_of(cohort)[0]
    scan = cohort.parent / (row.get("scan") or row["bscan"])
    infrared = ("--infrared", cohort.parent / row["infrared"]) if row.get("infrared") else ()
    _, [record] = vfdesk("explain", scan, *infrared, "--eye", row["eye"], "--out", tmp_path / "out")
    files = sorted((tmp_path / "out").iterdir())
    assert record["simulated"] and {"structure-function.png", "occlusion.gif"} < {file.name for file in files}
    assert [file.name for file in files if not is_marked(file)] == []
    assert vfdesk("read", scan)[1][0]["simulated"]
    assert {record["simulated"] for record in vfdesk("predict", "--cases", cohort)[1]} == {True}


def test_simulated_norms_mark_their_figures_and_plots(vfdesk, tmp_path):
    table = simulate(tmp_path / "maculae", "--macula", "--patients", 6)
    _, [record] = vfdesk("evaluate", "gcipl", "--cohort", table, "--out", tmp_path / "out")
    assert record["simulated"] and record["files"] and all(map(is_marked, (tmp_path / "out").iterdir()))
    assert SIMULATED_NOTICE in text_of("evaluate", "gcipl", "--cohort", table)
    assert [SIMULATED_NOTICE in text_of("models", name) for name in ("gcipl", "screening")] == [True, False]


@pytest.mark.parametrize("simulated", [True, False])
def test_a_real_model_s_figures_follow_their_cohort(vfdesk, cohort, tmp_path, simulated):
    table = shutil.copyfile(cohort.with_name("fields.csv"), tmp_path / "fields.csv")
    table.write_text(table.read_text().replace("yes", "yes" if simulated else "no"))
    *_, record = vfdesk("evaluate", "screening", "--cohort", table, "--out", tmp_path / "out")[1]
    assert record.get("simulated", False) is simulated
    assert [bool(is_marked(file)) for file in (tmp_path / "out").iterdir()] == [simulated] * 3


def test_a_simulated_acuity_marks_its_heatmaps(vfdesk, tmp_path):
    table = simulate(tmp_path / "acuity", "--acuity", "--patients", 1)
    _, records = vfdesk("acuity", "--cases", table, "--out", tmp_path / "out")
    files = list((tmp_path / "out").iterdir())
    assert {record["simulated"] for record in records} == {True}
    assert {file.suffix for file in files} == {".png", ".npz"} and all(map(is_marked, files))


def test_a_simulated_patient_s_exported_tables_are_marked(vfdesk, cohort, tmp_path):
    vfdesk("import", cohort.with_name("fields.csv"))
    export = ("export", "--patient", rows_of(cohort)[0]["patient"], "--out")
    (out := tmp_path / "out").mkdir()
    assert vfdesk(*export, out / "fields.csv")[0] == vfdesk(*export, out, "--research")[0] == 0
    tables = list(out.rglob("*.csv"))
    assert len(tables) > 1 and {row["simulated"] for table in tables for row in rows_of(table)} == {"yes"}


def fields_marked(cohort, simulated):
    table = pd.read_csv(cohort.with_name("fields.csv"))
    return table.assign(simulated="yes" if simulated else "no")


@pytest.mark.parametrize("simulated", [True, False])
def test_exported_dicom_says_so_and_is_imported_as_such(vfdesk, cohort, tmp_path, simulated):
    row = fields_marked(cohort, simulated).head(1).drop(columns="years").assign(id="P1", date="2024-05-06")
    row.to_csv(tmp_path / "fields.csv", index=False)
    vfdesk("import", tmp_path / "fields.csv")
    vfdesk("export", "--patient", "P1", "--dicom", "--out", tmp_path / "out")
    [file] = (tmp_path / "out").iterdir()
    assert (SIMULATED_NOTICE in pydicom.dcmread(file).CommentsOnThePerformedProcedureStep) is simulated
    vfdesk("import", file, "--library", tmp_path / "other")
    with Library(tmp_path / "other") as other:
        assert other.patients.with_id("P1").simulated is simulated


def test_the_models_workspace_marks_the_plots_of_a_simulated_cohort(qtbot, window, cohort, tmp_path):
    models = open_workspace(qtbot, window, "Models")
    models.tabs.setCurrentWidget(view := models.evaluation)
    models.list.setCurrentRow([bundle.card.name for bundle in models.bundles].index("screening"))
    view.compare.setChecked(False)
    for simulated in (True, False):
        fields_marked(cohort, simulated).to_csv(table := tmp_path / f"{simulated}.csv", index=False)
        view.cohort.use_table(table)
        click(qtbot, window, view.start)
        assert ["SIMULATED" in each.plot.panel.title for each in view.plots] == [simulated] * 3
        assert (SIMULATED_NOTICE in view.verdict.text()) is simulated
