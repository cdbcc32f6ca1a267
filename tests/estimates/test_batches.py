import json
import subprocess
import sys

import pytest
from filelock import FileLock
from PIL import Image
from typer.testing import CliRunner

from tests.photographs import left_fundus
from vfdesk.cli.app import app
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic import batches

HEADER = "id,eye,rnfl_temporal,rnfl_superior,rnfl_nasal,rnfl_inferior"


def predict(table, *arguments):
    command = ["predict", "--cases", str(table), "--json", *map(str, arguments)]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def write_cases(path, count):
    """Each ID comes twice, and the third case has no eye."""
    rows = [f"é{i // 2},{'' if i == 2 else 'OD'},60,{70 + i % 40},65,{80 + i % 31}" for i in range(count)]
    path.write_text("\n".join([HEADER, *rows]), "utf-8")
    return path


@pytest.fixture
def table(tmp_path):
    return write_cases(tmp_path / "cases.csv", 7)


def test_shards_hold_each_case_once(table):
    whole = predict(table).stdout.splitlines()
    assert [predict(table, "--shard", f"{i}/3").stdout.splitlines() for i in (1, 2, 3)] == [
        whole[i::3] for i in range(3)
    ]
    assert len(whole) == 7 and predict(table, "--shard", "9/9").stdout == ""
    assert {predict(table, "--shard", text).exit_code for text in ("0/2", "3/2", "2", "a/b", "1/0")} == {2}


def test_a_file_that_was_cut_anywhere_is_completed_without_repeats(table, tmp_path, monkeypatch):
    out, estimated, estimate_case = tmp_path / "fields.jsonl", [], batches.estimate_case
    assert predict(table, "--out", out).exit_code == 1
    whole = out.read_bytes()
    monkeypatch.setattr(batches, "estimate_case", lambda *both: estimated.append(1) or estimate_case(*both))
    first_end = whole.index(b"\n")
    for start in (
        *(whole[:end] for end in (0, 3, first_end, first_end + 1, -900, None)),
        whole[:-9] + bytes(9),
    ):
        out.write_bytes(start)
        estimated.clear()
        done = predict(table, "--out", out)
        assert (done.exit_code, out.read_bytes()) == (1, whole)
        assert json.loads(done.stdout)["kept"] == start.count(b"\n") == 7 - len(estimated)


def test_a_killed_batch_resumes(tmp_path):
    table, out = write_cases(tmp_path / "cases.csv", 400), tmp_path / "fields.jsonl"
    command = [sys.executable, "-m", "vfdesk", "predict", "--cases", table, "--out", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as running:
        next(line for line in running.stderr if b"100 cases are done" in line)
        running.kill()
    assert json.loads(predict(table, "--out", out).stdout)["kept"] >= 100
    assert [json.loads(line)["id"] for line in out.read_bytes().splitlines()] == [
        f"é{i // 2}" for i in range(400)
    ]


def test_a_file_of_anything_else_is_left_alone(table, tmp_path):
    out, other = tmp_path / "fields.jsonl", tmp_path / "other.csv"
    predict(table, "--out", out)
    other.write_text(table.read_text("utf-8").replace(",60,74,", ",60,75,"), "utf-8")
    (notes := tmp_path / "notes.txt").write_text("no line end")
    for cases, file, *options in (
        (other, out),
        (table, out, "--shard", "1/2"),
        (table, out, "--model", "rnfl"),
        (write_cases(tmp_path / "fewer.csv", 3), out),
        (table, table),
        (table, notes),
    ):
        before = file.read_bytes()
        with pytest.raises(RefusalError, match="not the result of this batch"):
            predict(cases, "--out", file, *options)
        assert file.read_bytes() == before
    with FileLock(f"{out}.lock"), pytest.raises(RefusalError, match="Another batch"):
        predict(table, "--out", out)
    with pytest.raises(RefusalError, match="cannot be written"):
        predict(table, "--out", tmp_path / "absent" / "fields.jsonl")


def test_a_photograph_that_was_replaced_is_not_taken_for_done(tmp_path):
    table, out = tmp_path / "cases.csv", tmp_path / "fields.jsonl"
    table.write_text("image,eye\nleft.jpg,OS")
    left_fundus().save(tmp_path / "left.jpg", quality=95)
    assert [predict(table, "--out", out).exit_code for _ in range(2)] == [0, 0]
    left_fundus().save(tmp_path / "left.jpg", quality=90)
    with pytest.raises(RefusalError, match="not the result of this batch"):
        predict(table, "--out", out)


def test_a_large_jpeg_gives_the_field_of_its_own_pixels_in_any_format(tmp_path):
    left_fundus().resize((2000, 2000)).save(tmp_path / "left.jpg")
    Image.open(tmp_path / "left.jpg").save(tmp_path / "left.bmp")
    (table := tmp_path / "cases.csv").write_text("image,eye\nleft.jpg,OS\nleft.bmp,OS")
    jpeg, bitmap = (json.loads(line)["points"] for line in predict(table).stdout.splitlines())
    assert jpeg == bitmap
