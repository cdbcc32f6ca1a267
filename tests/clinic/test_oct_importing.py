import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from tests import scans
from tests.charts import ADA, import_files, on
from tests.scans import HEYEX_SAMPLE, LINE_SAMPLE, RING_SAMPLE, RNFL_HEADER, noise, ring, vol_file
from vfdesk.cli.app import app
from vfdesk.clinic.importing.scanning import scan
from vfdesk.clinic.oct.stored import kept_scan, load_scan
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.subjects.oct.training.simulator import write_cohort


def outcomes(verdicts):
    return [(verdict.candidate.kind, verdict.status) for verdict in verdicts]


def chart_of(library, patient_id="A17"):
    return library.chart(library.patients.with_id(patient_id).key)


def test_read_gives_the_kind_and_the_rnfl_of_rings_alone(public_data):
    files = [public_data / name for name in (RING_SAMPLE, LINE_SAMPLE, f"{HEYEX_SAMPLE}/test_dummy.xml")]
    result = CliRunner().invoke(app, ["read", "--json", *map(str, files)])
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(record["kind"], record.get("rnfl")) for record in records] == [
        ("ring-scan", {"mean": 110.9, "temporal": 85.6, "superior": 139.1, "nasal": 75.9, "inferior": 143.2}),
        ("line-scan", None),
        ("volume", None),
    ]


def test_a_scan_is_filed_once_whatever_its_file_says(library, tmp_path):
    assert outcomes(import_files(library, vol_file(tmp_path / "a.vol", ring()))) == [("ring-scan", "added")]
    again, other = vol_file(tmp_path / "b.vol", ring()), vol_file(tmp_path / "c.vol", ring(), patient_id="B2")
    assert [verdict.status for verdict in import_files(library, again, other)] == ["duplicate", "conflict"]
    [stored] = chart_of(library).rnfl
    assert (stored.rnfl.inferior_um, stored.rnfl.device) == (pytest.approx(140), "Heidelberg Spectralis")
    assert stored.rnfl.sectors_um["TI"] == 140


def test_a_heyex_folder_is_one_scan_that_outlives_the_folder(library, public_data, tmp_path):
    (folder := tmp_path / "export").mkdir()
    for file in (public_data / HEYEX_SAMPLE).glob("*.[tx][im]?"):
        shutil.copyfile(file, folder / file.name)
    found = scan([folder], lambda photo: None)
    assert [each.kind for each in found.candidates] == ["volume"]
    assert [each.label for each in found.unreadable] == ["B11.tif"]  # the sample's XML does not list it
    (folder / "B11.tif").unlink()
    import_files(library, folder)
    shutil.rmtree(folder)
    loaded = load_scan(library, chart_of(library, "Study-01").scans[0])
    assert (loaded.bscans.shape, loaded.infrared.pixels.shape) == ((10, 40, 50), (50, 50))


def test_a_dicom_localiser_goes_with_its_scan(library, tmp_path):
    (folder := tmp_path / "export").mkdir()
    scans.localiser_file(folder / "1")
    scans.tomography_file(folder / "2", noise(1, 64, 40), [[(40, 10), (40, 70)]])
    assert outcomes(import_files(library, folder)) == [("line-scan", "added")]
    np.testing.assert_array_equal(
        load_scan(library, chart_of(library).scans[0]).infrared.pixels, noise(80, 80)
    )


def test_simulated_and_real_never_share_a_patient(library, tmp_path):
    patient = library.patients.add(ADA)
    made_up = ring(simulated=True)
    files = [
        vol_file(tmp_path / "a.vol", made_up),
        vol_file(tmp_path / "b.vol", ring(seed=1, simulated=True), patient_id="S1"),
        vol_file(tmp_path / "c.vol", ring(seed=2), patient_id="S1"),
    ]
    assert [verdict.status for verdict in import_files(library, *files)] == ["refused", "added", "refused"]
    assert chart_of(library, "S1").patient.simulated
    with pytest.raises(RefusalError, match="A17 is a real patient"):
        library.examinations.add(
            [kept_scan(library, (patient.key, Eye.RIGHT, on("2024-01-15")), made_up, files[0], {})]
        )


def test_a_simulated_cohort_imports_as_simulated_patients_with_scans(library, tmp_path):
    tables = write_cohort(tmp_path / "cohort", patients=1, visits=1, folds=2, seed=0)
    library.patients.add(ADA)
    refused = import_files(library, tables["fields"], patient_id="A17", confirm=["identity"])
    assert {verdict.status for verdict in refused} == {"refused"}
    import_files(library, tables["cohort"], tmp_path / "cohort" / "images")
    chart = chart_of(library, "SIMULATED-0-00001")
    assert (chart.patient.simulated, len(chart.scans), len(chart.fields), chart.photographs) == (
        True,
        2,
        2,
        (),
    )
    assert load_scan(library, chart.scans[0]).simulated


def test_rnfl_comes_in_beside_a_history_and_only_at_its_own_visit(library, tmp_path):
    (table := tmp_path / "a.csv").write_text(
        f"{RNFL_HEADER},iop,rnfl_years\n"
        "A17,OD,2023-01-15,100,120,80,140,60,Topcon,15,0\n"
        "A17,OD,2024-01-15,100,120,80,140,60,Topcon,16,1\n"
        "A17,OS,2024-01-15,10,120,80,140,60,,17,\n"
    )
    verdicts = import_files(library, table)
    assert outcomes(verdicts) == [("history", "added")] * 3 + [("rnfl", "added")] * 2
    assert "not its quadrants' mean" in verdicts[-1].message
    assert [(str(each.when), each.rnfl.device) for each in chart_of(library).rnfl] == [
        ("2023-01-15", "Topcon"),
        ("2024-01-15", ""),
    ]
    assert {verdict.status for verdict in import_files(library, table)} == {"duplicate"}


def test_grapes_rnfl_is_of_the_first_visit_and_an_unknown_device(library, grape):
    assert outcomes(import_files(library, grape / "rnfl_values.csv")) == [("rnfl", "added")] * 205
    right = chart_of(library, "GRAPE-1").rnfl[0]
    assert (right.eye, right.when, right.rnfl.device) == (Eye.RIGHT, VisitTime(years=0), "")
    assert list(right.rnfl.values_um.values()) == [113, 120, 104, 104, 123]
