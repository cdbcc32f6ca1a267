"""Damaged files give a sound result or a refusal. VFDESK_MUTATIONS=20 tries twenty times as many."""

import ast
import os
import re
from pathlib import Path

import pytest

import vfdesk
from tests.bad_input.readers import READERS, read_valid, try_mutations

PACKAGE = Path(vfdesk.__file__).parent
# A function that calls one of these takes a file apart.
PARSES = re.compile(
    r"\b(json\.loads?|tomllib\.loads?|(model_)?validate_json|ZipFile|Image\.open|dcmread|load_file|np\.load"
    r"|read_csv|read_excel|csv\.reader|read_table|fromstring|load_workbook|InferenceSession|QSettings)\("
)
SHIPPED = "reads what is shipped with vfdesk, or the public data that it was made from"
OWN_OUTPUT = "reads what vfdesk has written a moment before"
CHECKPOINT = "gives safetensors a training run's own files, which are written whole or not at all"
NOT_COVERED = {
    "cli/benchmark": OWN_OUTPUT,
    "estimates/cli/benchmark": OWN_OUTPUT,
    "library/archive.py:writing_archive": "only writes",
    "library/quick_look.py": "SQLite does the parsing; test_serving.py damages the file",
    "perimetry/": SHIPPED,
    "subjects/photo/training/camera_variation.py": OWN_OUTPUT,
    "paper/file_dates.py": OWN_OUTPUT,
    "modelling/training/fitting.py": CHECKPOINT,
    "modelling/training/starting_weights.py": CHECKPOINT,
    "modelling/training/trainer.py": CHECKPOINT,
    "modelling/training/public_data.py": SHIPPED,
    "modelling/training/uwhvf.py": SHIPPED,
    "modelling/training/weight_file.py": OWN_OUTPUT,
    "ui/models/training_process.py": OWN_OUTPUT,
    "ui/benchmark_library.py": OWN_OUTPUT,
}


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused(child, tmp_path, name):
    outcomes = child.call(try_mutations, name, tmp_path, int(os.environ.get("VFDESK_MUTATIONS", 1)))
    faults = {
        how.partition(": ")[0]: f"{how} (failed-{case})"
        for case, (kind, how) in enumerate(outcomes)
        if kind == "failed"
    }
    assert not faults, "\n".join([f"in {tmp_path}:", *faults.values()])


def reading_functions():
    for file in sorted(PACKAGE.rglob("*.py")):
        lines = file.read_text(encoding="utf-8").splitlines()
        is_format = "formats" in file.relative_to(PACKAGE).parts
        if not (is_format or any(map(PARSES.search, lines))):
            continue
        for node in ast.walk(ast.parse("\n".join(lines))):
            if isinstance(node, ast.FunctionDef):
                is_named_so = is_format and node.name.startswith(("read", "parse", "open"))
                if is_named_so or any(map(PARSES.search, lines[node.lineno : node.end_lineno])):
                    yield file, node.name


def test_every_reader_has_a_valid_file_to_damage(child, tmp_path):
    ran = set()
    for name in READERS:
        (tmp_path / name).mkdir()
        found, functions = child.call(read_valid, name, tmp_path / name)
        assert found == ("read", ""), name
        ran |= functions
    missed = [
        f"{f.relative_to(PACKAGE).as_posix()}:{name}"
        for f, name in reading_functions()
        if (f, name) not in ran
    ]
    new = [place for place in missed if not place.startswith(tuple(NOT_COVERED))]
    assert not new, "Add these to READERS in readers.py:\n" + "\n".join(new)
    assert [start for start in NOT_COVERED if not any(place.startswith(start) for place in missed)] == []
