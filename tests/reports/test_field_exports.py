import datetime as dt
import shutil
import subprocess
from dataclasses import asdict, replace

import numpy as np
import openpyxl
import pydicom
import pytest

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest, Reliability
from vfdesk.exams.identity import Eye, Identity, Sex, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.formats.detect import read_file
from vfdesk.paper.spreadsheet import write_spreadsheet
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_24_2, GRID_G, GRIDS, Scale
from vfdesk.reports.dicom_perimetry import write_dicom_perimetry
from vfdesk.reports.field_table import write_field_table


def bare(grid=GRID_24_2, eye=Eye.LEFT, scale=None):
    values = np.random.default_rng(1).uniform(0, 35, len(grid)).round(2)
    values[:2] = -1, 0
    values[grid.blind_spot] = np.nan
    field = Field.from_values(grid, values, scale)
    return Reading(FieldTest(grid, field.scale, field), Identity("007"), eye, VisitTime(dt.date(2020, 3, 4)))


def full(grid, eye):
    reading = bare(grid, eye)
    deviations = reading.content.field.db - 30
    test = replace(
        reading.content,
        age_years=61.25,
        time_of_day=dt.time(9, 5, 7),
        strategy="SITA-Fast",
        duration_s=301.0,
        perimeter="=1+1",
        reliability=Reliability(0.07, 1.0, 0.125),
        normal_db=np.full(len(grid), 29.3) if grid is GRID_G else None,
        device_figures=DeviceFigures(-3.21, 4.5, 91.0, "Borderline", deviations.round(2), None),
    )
    return replace(
        reading, content=test, identity=Identity("007", "Müller", "Zoë", dt.date(1959, 1, 2), Sex.FEMALE)
    )


def facts(reading):
    test = reading.content
    parts = [part and asdict(part) | {"grid": None} for part in (test.field, test.device_figures)]
    plain = asdict(replace(test, grid=test.grid.name, field=None, device_figures=None))
    return [reading.identity, reading.eye, reading.when, plain, parts]


EXAMPLES = [full(grid, eye) for grid in GRIDS.values() for eye in Eye] + [bare(), bare(scale=Scale.OCTOPUS)]


@pytest.mark.parametrize("reading", EXAMPLES)
def test_dicom_round_trip(tmp_path, reading):
    write_dicom_perimetry(tmp_path / "test.dcm", reading)
    np.testing.assert_equal(facts(read_file(tmp_path / "test.dcm")[0]), facts(reading))


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="dicom3tools is not installed")
@pytest.mark.parametrize("reading", EXAMPLES)
def test_dciodvfy_finds_no_error(tmp_path, reading):
    write_dicom_perimetry(tmp_path / "test.dcm", reading)
    report = subprocess.run(["dciodvfy", tmp_path / "test.dcm"], capture_output=True, text=True).stderr
    assert "OphthalmicVisualFieldStaticPerimetryMeasurements" in report
    assert "Error" not in report


def test_another_program_needs_no_private_element(tmp_path):
    write_dicom_perimetry(tmp_path / "test.dcm", full(GRID_24_2, Eye.LEFT))
    dataset = pydicom.dcmread(tmp_path / "test.dcm")
    first = dataset.VisualFieldTestPointSequence[0]
    assert (first.VisualFieldTestPointXCoordinate, first.StimulusResults) == (9, "NOT SEEN")
    assert "nominal" in dataset.CommentsOnThePerformedProcedureStep
    dataset.remove_private_tags()
    dataset.save_as(tmp_path / "test.dcm")
    test = read_file(tmp_path / "test.dcm")[0].content
    assert (test.strategy, test.reliability.false_positives) == ("SITA-Fast", 0.07)
    assert (test.device_figures.mean_deviation_db, test.device_figures.hemifield) == (-3.21, "Borderline")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"when": VisitTime(years=1.5)}, "calendar date"),
        ({"eye": None}, "eye"),
        ({"content": FieldTest(GRID_24_2, Scale.HUMPHREY, None)}, "without points"),
        ({"identity": Identity("a\\b")}, "backslash"),
    ],
)
def test_dicom_invents_nothing(tmp_path, change, cause):
    with pytest.raises(RefusalError, match=cause):
        write_dicom_perimetry(tmp_path / "test.dcm", replace(bare(), **change))
    assert not (tmp_path / "test.dcm").exists()


@pytest.mark.parametrize("name", ["fields.csv", "fields.xlsx"])
def test_table_round_trip(tmp_path, name):
    summary = FieldTest(GRID_24_2, Scale.HUMPHREY, None, device_figures=DeviceFigures(-0.5, 2.0))
    readings = [*EXAMPLES, Reading(summary, Identity("'-1"), None, VisitTime(years=0.0))]
    write_field_table(tmp_path / name, readings)
    np.testing.assert_equal([facts(r) for r in read_file(tmp_path / name)], [facts(r) for r in readings])


def test_text_never_becomes_a_formula(tmp_path):
    for name in ("t.csv", "t.xlsx"):
        write_spreadsheet(tmp_path / name, ["a", "b", "c"], [["=1+1", -2.0, "\t@x"]])
    assert (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()[1] == "'=1+1,-2,'@x"
    cell = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def rows():
        yield [1.0]
        raise OSError(28, "No space left on device")

    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(RefusalError, match="No space"):
        write_spreadsheet(tmp_path / "t.csv", ["a"], rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
