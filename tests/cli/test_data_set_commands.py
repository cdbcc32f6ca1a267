import json

import pandas as pd
import pytest

from vfdesk.paths import RESOURCES


def test_derive_norms_writes_the_shipped_files_and_their_false_alarms(vfdesk, public_data, tmp_path):
    status, [found] = vfdesk(
        "derive-norms", public_data / "visualfields", "--out", tmp_path / "out", "--shuffles", 0
    )
    written = sorted((tmp_path / "out").iterdir())
    assert status == 0 and len(written) == 3 and sorted(found["files"]) == list(map(str, written))
    for file in written:
        assert json.loads(file.read_bytes()) == json.loads((RESOURCES / "norms" / file.name).read_bytes())
    assert sum(found["hemifield"]["glaucoma"].values()) == 240
    assert 0.02 < found["false_alarms"]["points beyond their limit, true order"] < 0.1


def test_grape_tables_link_to_the_photographs(vfdesk, public_data, tmp_path):
    status, [tables] = vfdesk("grape-tables", public_data / "grape", "--out", tmp_path / "out")
    cohort = pd.read_csv(tables["cohort"])
    assert status == 0 and cohort.patient.nunique() == 120
    assert all((tmp_path / "out" / image).is_file() for image in cohort.image)


@pytest.mark.parametrize(
    ("command", "table"), [("grape-tables", "visits.csv"), ("derive-norms", "norms_24-2.csv")]
)
def test_a_folder_without_the_data_set_is_refused_and_nothing_is_written(vfdesk, tmp_path, command, table):
    status, [refusal] = vfdesk(command, tmp_path, "--out", tmp_path / "out")
    assert status == 1 and f"no readable table {table}" in refusal["error"]
    (tmp_path / table).write_text("a,b\n1,2\n")
    status, [refusal] = vfdesk(command, tmp_path, "--out", tmp_path / "out")
    assert status == 1 and f"{table} has no column" in refusal["error"] and not (tmp_path / "out").exists()


def test_an_output_folder_that_cannot_be_made_is_refused(vfdesk, public_data, tmp_path):
    (tmp_path / "file").touch()
    status, [refusal] = vfdesk("grape-tables", public_data / "grape", "--out", tmp_path / "file")
    assert status == 1 and "cannot be written to" in refusal["error"]
