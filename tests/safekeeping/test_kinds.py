"""Every kind of examination goes the whole way. A new kind fails here until it has a sample."""

from dataclasses import replace

import numpy as np
import pytest

from tests.charts import ADA, import_files, on
from tests.field_tables import write_rows
from tests.full_library import MARKED, row_of
from tests.printouts import field_page, write_pdf
from tests.scans import noise, picture_file, ring, vol_file, volume
from vfdesk.clinic.deidentifying.charts import deidentified, disguise_of
from vfdesk.clinic.oct.stored import load_scan
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.scan import ScanPattern
from vfdesk.formats.pdf.printout import first_page
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.thickness_map import write_thickness_map
from vfdesk.imaging.thickness_map import ThicknessMap
from vfdesk.library.kinds.table import KINDS, content_of, exam_label, kind_of_exam
from vfdesk.library.library import Library
from vfdesk.library.records import StoredPrintout, StoredScan
from vfdesk.library.schema import examinations
from vfdesk.reports.research_folder import export_research_folder
from vfdesk.safekeeping.clinic.backups import back_up
from vfdesk.safekeeping.clinic.checking import check_library
from vfdesk.safekeeping.clinic.erasing import erase
from vfdesk.safekeeping.clinic.merging import merge, plan_merge, unmerge
from vfdesk.safekeeping.clinic.moving import carry_out, plan_move
from vfdesk.safekeeping.clinic.restoring import restore
from vfdesk.safekeeping.reports import export_patient
from vfdesk.subjects.oct.clinic.entry import add_image_pair

pytestmark = pytest.mark.usefixtures("own_models_only")
DAY = "2024-01-15"
VISIT = {"id": MARKED.patient_id, "eye": "OD", "date": DAY}
FREE_TEXT = "Xylomarker's"
SAME_AGE = replace(ADA, birth_date=MARKED.birth_date)


def imported(write, name):
    def sample(library, folder):
        write(folder / name)
        import_files(library, folder / name, patient_id=MARKED.patient_id, eye=Eye.RIGHT, when=on(DAY))

    return sample


def table(row):
    return imported(lambda path: write_rows(path, [row]), "table.csv")


def scanned(scan):
    return imported(lambda path: vol_file(path, scan(), patient_id=MARKED.patient_id), "scan.vol")


def map_file(path):
    gcipl = ThicknessMap(np.full((60, 60), 80.0), 0.05 + 0.05j, (0.1, 0.1))
    write_thickness_map(path, gcipl, 1, VISIT | {"device": FREE_TEXT})


def line_scan(library, folder):
    pair = {n: picture_file(folder / f"{n}.png", noise(300, 400, seed=len(n))) for n in ("infrared", "bscan")}
    chart = library.chart(library.patients.with_id(MARKED.patient_id).key)
    add_image_pair(library, chart, Eye.RIGHT, on(DAY), **pair, pattern=ScanPattern.LINE, device=FREE_TEXT)


QUADRANTS = {"rnfl_temporal": 60, "rnfl_superior": 120, "rnfl_nasal": 80, "rnfl_inferior": 140}
SAMPLES = {
    "photo": imported(lambda path: picture_file(path, noise(300, 300, 3)), "Xylomarker.png"),
    "field": table(row_of(MARKED, DAY, strategy=FREE_TEXT, perimeter=FREE_TEXT)),
    "ring-scan": scanned(ring),
    "line-scan": line_scan,
    "volume": scanned(volume),
    "thickness-map": imported(map_file, "map.csv"),
    "rnfl": table(VISIT | QUADRANTS | {"oct_device": FREE_TEXT}),
    "gcipl": table(VISIT | {"gcipl_mean": 78, "gcipl_minimum": 70, "oct_device": FREE_TEXT}),
    "printout": imported(lambda path: write_pdf(path, field_page(identity=MARKED)), "Xylomarker.pdf"),
    "screening": table(VISIT | {"age": 76} | {f"p{point}": int(point > 3) for point in range(1, 29)}),
    "acuity": table(VISIT | {"acuity": "6/12"}),
}


def only_exam(library, patient_id):
    [exam] = library.chart(library.patients.with_id(patient_id).key).filed
    return exam


def held(library, exam):
    """Its values, and the pixels of an image."""
    kind, pixels = kind_of_exam(exam), None
    if isinstance(exam, StoredScan):
        pixels = load_scan(library, exam).bscans.tobytes()
    elif isinstance(exam, StoredPrintout):
        pixels = first_page(library.originals.path(exam.source.original)).tobytes()
    elif kind.is_image:
        pixels = read_photograph(library.originals.path(exam.source.original)).content.pixels.tobytes()
    return kind.name, exam.eye, exam.when, kind.to_json(content_of(exam)), pixels


def test_no_sample_outlives_its_kind():
    assert SAMPLES.keys() <= KINDS.keys()


@pytest.mark.parametrize("name", KINDS)
def test_a_kind_is_stored_moved_merged_exported_deidentified_and_restored(library, tmp_path, name):
    first, _ = library.patients.add_many([MARKED, SAME_AGE])
    SAMPLES[name](library, tmp_path)
    exam = only_exam(library, MARKED.patient_id)
    stored = held(library, exam)
    assert stored[0] == name and exam_label(exam)

    chart = library.chart(first.key)
    hidden = deidentified(library, chart, disguise_of(library, chart)).filed
    if name == "printout":  # it prints the name
        assert hidden == ()
    else:
        assert [(kind_of_exam(each).name, each.when) for each in hidden] == [(name, on("1950-01-01"))]
        assert "Xylomarker" not in repr(hidden)
        folder, missing = export_research_folder(library, chart, tmp_path / "research", with_images=True)
        with Library(tmp_path / "study") as study:
            import_files(study, folder / "examinations")
            assert [filing.kind for filing in study.examinations.filings()] == [name] and missing == []

    carry_out(library, plan_move(library, chart, exam, ADA.patient_id, exam.eye))
    erase(library, first)
    assert held(library, only_exam(library, ADA.patient_id)) == stored
    assert check_library(library).problems == []

    third = library.patients.add(replace(SAME_AGE, patient_id="A18"))
    merge(library, plan_merge(library, ADA.patient_id, "A18"))
    assert held(library, only_exam(library, "A18")) == stored
    unmerge(library, ADA.patient_id)
    erase(library, third)
    second = library.patients.with_id(ADA.patient_id)
    assert held(library, only_exam(library, ADA.patient_id)) == stored

    export_patient(library, second.key, tmp_path / "patient.zip")
    back_up(library, tmp_path / "backup.zip")
    for archive in ("patient", "backup"):
        with Library(tmp_path / archive) as other:
            assert restore(tmp_path / f"{archive}.zip", other).problems in ([], ())
            assert held(other, only_exam(other, ADA.patient_id)) == stored

    assert erase(library, second).problems == []
    assert library.originals.names() == library.examinations.filings() == []


def test_an_image_without_its_file_is_refused_and_reported(library, tmp_path):
    library.patients.add(Identity(MARKED.patient_id))
    SAMPLES["thickness-map"](library, tmp_path)
    with library.database.writing() as connection:  # as an erasure in version 0.1.0 left it
        connection.execute(examinations.update().values(original=None))
    exam = only_exam(library, MARKED.patient_id)
    with pytest.raises(RefusalError, match="no longer holds this image's file"):
        load_scan(library, exam)
    [problem] = check_library(library).problems
    assert f"patient {MARKED.patient_id}, OD, {DAY}, thickness-map" in problem
    library.examinations.remove(exam.key)
    SAMPLES["thickness-map"](library, tmp_path)
    assert load_scan(library, only_exam(library, MARKED.patient_id)) and not check_library(library).problems
