import csv
import datetime as dt
import re
import zipfile
import zlib
from dataclasses import fields

import numpy as np
import pytest
from PIL import Image
from pydicom import dcmread

from tests.charts import ADA, file_exam, flat_test, import_files
from tests.pdfs import pdf_facts, pdf_image_sizes, pdf_pages
from tests.privacy.marked import (
    EARLIER,
    ID,
    MARKERS,
    NAME,
    VISIT,
    WRITING,
    marked_patient,
    marked_photograph,
    traces,
)
from vfdesk.clinic.deidentifying.charts import deidentified, disguise_of
from vfdesk.clinic.deidentifying.images import without_surround
from vfdesk.formats.photo import read_photograph
from vfdesk.library.library import Library
from vfdesk.library.records import Chart

TODAY = [f"{dt.date.today():{spelling}}" for spelling in ("%Y-%m-%d", "%Y%m%d")]


@pytest.fixture
def out(library, tmp_path):
    marked_patient(library, tmp_path)
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def found_in(path):
    return {marker for _, marker in traces(path, markers=(*MARKERS, *TODAY))}


def test_the_search_finds_a_marker_wherever_it_is_hidden(tmp_path):
    (hidden := tmp_path / "hidden").mkdir()
    with zipfile.ZipFile(hidden / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", NAME.upper() * 9)
    (hidden / "stream.bin").write_bytes(b"%PDF stream\n" + zlib.compress(NAME.encode() * 9) + b"endstream")
    (hidden / "wide.txt").write_text(NAME, "utf-16")
    (hidden / f"{ID}.txt").touch()
    marked_photograph(hidden / "exif.jpg")
    assert NAME.encode() not in (hidden / "stream.bin").read_bytes()
    assert {name for name, _ in traces(hidden)} == {path.name for path in hidden.iterdir()}


def test_a_deidentified_pdf_has_the_same_figures_and_no_trace(vfdesk, out):
    named, coded = out / "named.pdf", out / "coded.pdf"
    assert vfdesk("report", "--patient", ID, "--out", named)[0] == 0
    status, [line] = vfdesk("report", "--patient", ID, "--out", coded, "--deidentify", "--grade-od", "mild")
    assert found_in(named) >= {NAME, ID, EARLIER, VISIT, "1957-11-23", *TODAY}
    assert (status, found_in(coded)) == (0, set())
    assert "1950" in pdf_facts(coded, "pdfinfo")
    summary = (pages := pdf_pages(coded)).pop(1)
    assert "OD (right eye): Mild · measured field of 1952-05-25" in summary  # 875 days after the first
    assert all(line["code"] in page and "dates are moved" in page for page in pages)
    figures = [re.findall(r"[−+]?\d+\.\d+ (?:dB|µm)", " ".join(each)) for each in (pdf_pages(named), pages)]
    assert figures[0] == figures[1] and len(figures[0]) > 10
    assert "Round 1" in summary and "Zeiss Cirrus" in " ".join(pages)
    device_images = {(1000, 636), (80, 80), (72, 64)}  # the photograph, the infrared image and the B-scan
    assert device_images <= set(pdf_image_sizes(named))
    assert not device_images & set(pdf_image_sizes(coded))


def test_tables_and_dicom_lose_every_trace(vfdesk, out):
    for command, name, *options in [
        ("report", "v.xlsx"),
        ("export", "f.csv"),
        ("export", "dicom", "--dicom"),
    ]:
        named, coded = out / f"named-{name}", out / f"coded-{name}"
        assert vfdesk(command, "--patient", ID, "--out", named, *options)[0] == 0
        assert vfdesk(command, "--patient", ID, "--out", coded, *options, "--deidentify")[0] == 0
        assert ID in found_in(named)
        assert found_in(coded) == set()
    old, new = ([dcmread(path) for path in sorted(folder.iterdir())] for folder in (named, coded))
    assert [any(e.is_private for e in each.iterall()) for each in (*old, *new)] == [1, 1, 0, 0]
    stated = [(each.PatientIdentityRemoved, each.StudyDate, each.StudyTime) for each in new]
    assert stated == [("YES", "19500101", ""), ("YES", "19520525", "")]
    original = dcmread(out.parent / NAME / f"{NAME}.dcm")
    uids = [original.SOPInstanceUID, original.SeriesInstanceUID, original.StudyInstanceUID]
    assert not traces(coded, markers=uids)
    with (out / "coded-f.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["age"], row["strategy"], row.get("time")) for row in csv.DictReader(file)]
    assert rows == [("61.4", "other strategy 1", None), ("63.8", "SITA-Fast", None)]


def test_a_research_folder_has_images_only_when_asked_and_imports_again(vfdesk, out, library, tmp_path):
    _, [bare] = vfdesk("export", "--patient", ID, "--out", out, "--research")
    status, [full] = vfdesk("export", "--patient", ID, "--out", out, "--research", "--with-images")
    assert (status, found_in(out)) == (0, set())
    assert {path.suffix for path in (out / bare["code"]).rglob("*.*")} == {".csv", ".txt"}
    [photo] = out.rglob("*.png")
    with Image.open(photo) as image:
        assert (image.info, dict(image.getexif()), image.crop(WRITING).getbbox()) == ({}, {}, None)
    assert bare["code"] == full["code"] and full["code"] in library.audit.entries()[0].detail
    with Library(tmp_path / "elsewhere") as other:
        import_files(other, photo.parent)
        chart = other.chart(other.patients.with_id(full["code"]).key)
    original = library.chart(library.patients.with_id(ID).key)
    assert [type(exam) for exam in chart.examinations] == [type(exam) for exam in original.examinations]
    assert chart.fields[1].test.field.db == pytest.approx(original.fields[1].test.field.db, nan_ok=True)


def test_writing_round_the_retina_goes_and_the_retina_stays(tmp_path):
    photo = read_photograph(marked_photograph(tmp_path / "a.jpg")).content
    cleaned = without_surround(photo).pixels
    y, x = np.mgrid[:700, :1100]
    radius_px = np.hypot(x - 550, y - 350)
    assert photo.pixels[radius_px > 390].max() > 200
    assert cleaned[radius_px > 390].max() == 0  # the camera's notch reaches that far
    assert np.array_equal(cleaned[radius_px < 335], photo.pixels[radius_px < 335])


def test_the_marked_chart_fills_every_part_and_loses_none(library, tmp_path):
    """A new kind of record must get a marker here, and a place in `deidentified`."""
    chart = library.chart(marked_patient(library, tmp_path).key)
    coded = deidentified(library, chart, disguise_of(library, chart))
    parts = [part.name for part in fields(Chart) if part.name not in ("baselines", "seen_alerts")]
    assert [name for name in parts if not getattr(chart, name)] == []
    assert [name for name in parts if not getattr(coded, name)] == ["printouts"]  # they print the name
    assert chart.seen_alerts and not coded.seen_alerts  # they quote true dates
    assert NAME in repr(chart) and not any(marker in repr(coded) for marker in MARKERS)


def test_a_code_and_its_dates_outlast_an_earlier_visit_and_differ_between_libraries(library, tmp_path):
    patient = library.patients.add(ADA)
    file_exam(library, patient, flat_test(), "2020-01-01")
    first = disguise_of(library, library.chart(patient.key))
    file_exam(library, patient, flat_test(), "2018-01-01")
    assert disguise_of(library, library.chart(patient.key)) == first
    with Library(tmp_path / "other") as other:
        assert disguise_of(other, other.chart(other.patients.add(ADA).key)).code != first.code
