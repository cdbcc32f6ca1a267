"""De-identifying what the marked patient lacks: a macula, estimated acuity, a policy, and a great age."""

import csv
import datetime as dt
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from pydicom import dcmread

from tests import scans
from tests.charts import ADA, file_exam, flat_test, import_files, noted, on
from tests.field_tables import normal_24_2
from tests.maculae import map_file
from tests.pdfs import pdf_image_sizes, pdf_images, pdf_pages
from tests.privacy.marked import ID, NAME, VISIT, WHO, marked_photograph, traces
from vfdesk.clinic.deidentifying.charts import is_over_89
from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.reports.reported_eyes import reported_eyes, reported_occlusions
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.scan import read_scan
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.suitability import device_notes
from vfdesk.paper.scope import report_scope
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.subjects.acuity.clinic.demonstration import add_simulated_acuity
from vfdesk.subjects.macula.reports import reported_macula


@pytest.fixture
def pdf(vfdesk, tmp_path):
    def write(name, *options):
        status, lines = vfdesk("report", "--patient", ID, "--out", tmp_path / name, *options)
        assert status == 0, lines
        return tmp_path / name

    return write


def test_a_thickness_map_s_own_words_reach_no_page_and_no_folder(vfdesk, pdf, library, tmp_path):
    lines = {"id": ID, "birth_date": WHO.birth_date, "date": VISIT, "simulated": "yes"}
    import_files(library, original := map_file(tmp_path, f"{NAME}.csv", device=f"{NAME}'s OCT", **lines))
    coded = pdf("coded.pdf", "--section", "macula", "--deidentify")
    assert "this scan is of another device" in pdf_pages(coded)[0] and not traces(coded)
    assert "withheld" not in pdf_pages(coded)[0]  # the map is drawn from values
    assert NAME not in str(device_notes(find_bundle("acuity-simulated").card, NAME))
    vfdesk("export", "--patient", ID, "--out", out := tmp_path / "out", "--research", "--with-images")
    [written] = out.rglob("*1950-01-01.csv")
    [before], [after] = read_scan(original), read_scan(written)
    assert traces(original) and not traces(out)
    assert np.array_equal(after.content.gcipl.um, before.content.gcipl.um) and after.eye is before.eye


def test_an_acuity_page_keeps_its_estimate_and_loses_its_images(pdf, library):
    patient = add_simulated_acuity(library)
    library.patients.edit(patient.key, WHO)
    for exam in library.chart(patient.key).examinations:
        if exam.eye is Eye.LEFT:
            library.examinations.remove(exam.key)
    coded = pdf("coded.pdf", "--section", "acuity", "--deidentify")
    assert re.search(r"ESTIMATE.*\d+ letters", pdf_pages(coded)[0])
    assert not traces(coded) and not pdf_image_sizes(coded)


def test_a_photograph_shows_only_on_request_and_then_without_its_surround(pdf, library, tmp_path):
    patient = library.patients.add(WHO)
    import_files(library, marked_photograph(tmp_path / "a.jpg"), patient_id=ID, eye=Eye.LEFT, when=on(VISIT))
    file_exam(library, patient, Rnfl(90, 60, 110, 70, 120, RnflOrigin.PRINTOUT, NAME), VISIT, Eye.LEFT)
    bare = pdf("bare.pdf", "--section", "fields,policy", "--deidentify")
    shown = pdf("shown.pdf", "--section", "fields", "--deidentify", "--with-images")
    titles = " ".join(pdf_pages(bare))
    assert "the policy's choice" in titles and "occlusion of the" not in titles
    assert not traces(bare, shown) and not pdf_image_sizes(bare)
    [photo] = pdf_images(shown, tmp_path)
    assert photo[:50, :130].max() < 10 and photo[-35:, -200:].max() < 10 < photo[300, 500].max()


def test_a_policy_s_crop_of_the_disc_loses_its_surround_and_keeps_its_maps(library, tmp_path):
    patient, photo = library.patients.add(WHO), Image.open(marked_photograph(tmp_path / "a.jpg"))
    ImageDraw.Draw(photo).text((233, 194), NAME, "white", ImageFont.load_default(22), "rm")
    photo.save(tmp_path / "b.png")
    import_files(library, tmp_path / "b.png", patient_id=ID, eye=Eye.LEFT, when=on(VISIT))
    file_exam(library, patient, Rnfl(90, 60, 110, 70, 120, RnflOrigin.PRINTOUT), VISIT, Eye.LEFT)
    estimator = LibraryEstimator(library)

    def crop(privacy):
        subject = report_scope(
            LoadedModels(library, "auto", estimator), library.chart(patient.key), privacy=privacy
        )
        return reported_occlusions(subject, reported_eyes(subject)[0].result).image

    coded, named = crop(Privacy.DEIDENTIFIED_WITH_IMAGES), crop(Privacy.IDENTIFIED)
    assert named.picture[:18, :12].max() > 200 and coded.picture[:18, :12].max() == 0
    assert np.array_equal(coded.picture[:, 128:], named.picture[:, 128:])
    assert np.array_equal(coded.maps_db, named.maps_db)


def test_a_fovea_placed_by_hand_holds_in_the_coded_report(library, tmp_path):
    import_files(library, map_file(tmp_path, id=ID, date=VISIT))
    key = library.patients.with_id(ID).key
    [scan] = library.chart(key).scans
    library.examinations.set_landmarks(scan.key, {"fovea_mm": [3.9, 3.5]}, was=None)
    subject = report_scope(LoadedModels(library), library.chart(key), privacy=Privacy.DEIDENTIFIED)
    assert reported_macula(subject, subject.visits[0]).findings.landmarks.fovea_mm == 3.9 + 3.5j


def test_no_age_is_given_once_the_patient_has_passed_89(vfdesk, pdf, library, tmp_path):
    patient = library.patients.add(replace(WHO, birth_date=dt.date(1927, 1, 1)))
    file_exam(library, patient, flat_test(normal_24_2(80), GRID_24_2, age_years=88.4), "2015-06-01")
    assert not is_over_89(library.chart(patient.key))
    file_exam(library, patient, flat_test(normal_24_2(80), GRID_24_2), VISIT)
    file_exam(library, patient, ScreeningTest(np.arange(28) > 3, 94.7), VISIT)
    import_files(library, scans.vol_file(tmp_path / "a.vol", scans.ring(), Eye.RIGHT, ID, VISIT))
    library.follow_up.set_history(patient.key, Eye.RIGHT, on(VISIT), History(94.7, 19))
    age = re.compile(r"\b(88|94|95)(\.\d)? years|[Aa]ge(d| of)? (88|94|95)")
    assert age.search(" ".join(pdf_pages(pdf("named.pdf", "--section", "analysis,screening"))))
    pages = pdf_pages(pdf("coded.pdf", "--deidentify"))
    assert not age.search(" ".join(pages)) and all("over 89" in page for page in pages)
    vfdesk("export", "--patient", ID, "--out", out := tmp_path / "out", "--research")
    vfdesk("export", "--patient", ID, "--out", out, "--dicom", "--deidentify")
    tables = [list(csv.DictReader(p.read_text("utf-8-sig").splitlines())) for p in out.rglob("*.csv")]
    assert len(tables) == 4 and not any(row.get("age") for rows in tables for row in rows)
    assert [dcmread(path).get("PatientAge") for path in out.glob("*.dcm")] == [None, None]
    assert "over 89" in next(out.rglob("README.txt")).read_text()


def test_an_age_is_counted_on_to_the_last_date_in_the_chart(library):
    patient = library.patients.add(replace(ADA, birth_date=None))
    file_exam(library, patient, flat_test(age_years=88.0), "2020-01-01")
    assert not is_over_89(library.chart(patient.key))
    library.follow_up.add_treatment(patient.key, Eye.LEFT, on("2023-01-01"), noted("Drops"))
    assert is_over_89(library.chart(patient.key))
