"""A small valid file for each reader. Each function makes it in a folder, with what belongs beside it."""

import csv
import datetime as dt
import io
import json
import shutil
import struct
import zlib
from dataclasses import replace

import numpy as np
import openpyxl
from PIL import ExifTags, Image
from pydicom import uid
from pydicom.encaps import encapsulate

from tests import maculae, scans
from tests.bad_input.mutations import png_of, unzipped, zipped
from tests.charts import ADA, flat_test, on
from tests.formats.samples import POINTS, VALUES, dicom, eyesuite_row, field_csv, picture, saved, saved_dicom
from vfdesk.exams.field_test import DeviceFigures, Reliability
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading
from vfdesk.paths import RELEASED_MODELS
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.reports.dicom_perimetry import write_dicom_perimetry

FIELDS = field_csv(
    {"name": "Müller", "birth_date": "1958-09-14", "time": "10:30", "seconds": "300", "false_pos": "15%"}
    | {"fixation_loss": "3/20", "md": "-4.5", "psd": "3", "vfi": "91", "ght": "2", "td1": "-3", "sex": "F"},
    {"date": "2021-03-04", "p3": "<0", "strategy": "SITA-Fast"},
    {"eye": "OS", "date": "", "years": "1.5", "scale": "Humphrey"},
)
RNFL = f"{scans.RNFL_HEADER}\nA17,OS,2024-01-15,100,120,80,140,60,Cirrus\nB2,OD,2024-02-20,,90,70,100,55,\n"
HISTORY = "id,eye,date,age,sex,diagnosis,iop,cct,eye_pain\nA1,OS,2024-01-15,61,F,POAG,18.5,540,yes\n"
ACUITY = "id,eye,date,acuity,logmar\nA1,OD,2024-01-15,6/12-1,0.32\nA1,OS,2024-01-15,CF at 1 m,\n"
GRADES = "item,grader,grade,patient\n1,A,1,P\n1,B,2,P\n2,A,3,Q\n2,B,3,Q\n"
SCALE = "grade,definition,example\nGood,Little loss,clear\nPoor,Much loss,island\n"
CERTIFICATION = f"grade,pattern,{','.join(f'p{n}' for n in range(1, 60))}\nMild,G{',22' * 59}\n"
SCREENING = f"id,eye,age,date,{','.join(POINTS[:28])}\nA1,OD,61.5,2024-01-15{',1,0' * 14}\n"
EYESUITE = f"{eyesuite_row()}\n{eyesuite_row(second_phase=100)}"
NOTE = """64 y/o female with POAG. Mother has glaucoma. Denies pain, redness or floaters.
OD: blurred vision, s/p trabeculectomy. IOP 18/24 mmHg; CCT OD 540, OS 532.
Plan:
consider cataract surgery"""
SUMMARY = """<CZM-XML><CZM_HFA_Series_M><patient_id>A1</patient_id><patients_sex>F</patients_sex>
<patients_birth_date>1950-03-04</patients_birth_date><test_date>2020-03-04</test_date>
<test_time>10:30:00</test_time><test_name>Central 24-2 Threshold Test</test_name><laterality>R</laterality>
<stimulus_size>III</stimulus_size><false_positive_percent>3</false_positive_percent>
<fixation_errors>2</fixation_errors><fixation_trials>15</fixation_trials><mean_deviation>-1.5</mean_deviation>
<pattern_standard_deviation>2.1</pattern_standard_deviation><visual_field_index>97</visual_field_index>
</CZM_HFA_Series_M></CZM-XML>"""


def text(content):
    return lambda folder: saved(folder, content)


def workbook(folder):
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(FIELDS)):
        book.active.append([int(cell) if cell in VALUES else cell for cell in row])
    book.active["D2"], book.active["C2"] = dt.date(2020, 3, 4), 61.5
    book.save(out := io.BytesIO())
    return saved(folder, zipped(unzipped(out.getvalue())), "book.xlsx")


def photograph(suffix):
    def make(folder):
        exif = Image.Exif()
        exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "Maker"})
        Image.fromarray(picture(24, 32)).save(folder / f"photo.{suffix}", exif=exif.tobytes())
        return folder / f"photo.{suffix}"

    return make


def deep_png(folder):
    """12 bits of colour in 16, which Pillow cannot write."""
    rows = b"".join(b"\0" + row.tobytes() for row in (picture(24, 32).astype(np.uint16) << 4).astype(">u2"))
    chunks = [b"IHDR" + struct.pack(">2I5B", 32, 24, 16, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"]
    return saved(folder, png_of(chunks), "photo.png")


def dicom_photograph(syntax):
    def make(folder):
        dataset = dicom(uid.OphthalmicPhotography8BitImageStorage, PatientName="A^B", ImageLaterality="R")
        dataset.set_pixel_data(picture(32, 40), "RGB", 8)
        if syntax == uid.JPEGBaseline8Bit:
            Image.fromarray(picture(32, 40)).save(jpeg := io.BytesIO(), "JPEG")
            dataset.update({"PixelData": encapsulate([jpeg.getvalue()])})
            dataset.PhotometricInterpretation = "YBR_FULL_422"
        elif syntax.is_compressed:
            dataset.compress(syntax)
        dataset.update({"SOPInstanceUID": "1.2", "StudyDate": "20240115", "StudyTime": "1030"})
        dataset.file_meta.TransferSyntaxUID = syntax
        return saved_dicom(folder, dataset)

    return make


def lossless_jpeg(folder):
    import gdcm

    from tests.formats.test_dicom_photo import compressed_by_gdcm

    path = dicom_photograph(uid.ExplicitVRLittleEndian)(folder)
    return compressed_by_gdcm(path, gdcm.TransferSyntax.JPEGLosslessProcess14_1)


def perimetry(folder):
    figures = DeviceFigures(-4.5, 3.0, 91.0, "Borderline", np.full(54, -3.0))
    details = {"age_years": 63.8, "reliability": Reliability(0.1, 0.0, 0.2), "device_figures": figures}
    test = flat_test(grid=GRID_24_2, strategy="SITA-Fast", perimeter="Humphrey", **details)
    write_dicom_perimetry(folder / "field.dcm", Reading(test, ADA, Eye.LEFT, on("2024-01-15")))
    return folder / "field.dcm"


def tomography(folder):
    scans.localiser_file(folder / "op")
    lines = [[(row, 10), (row, 70)] for row in (60, 40)]
    options = {"syntax": uid.JPEG2000Lossless, "SOPInstanceUID": "1.2"}
    return scans.tomography_file(folder / "opt", scans.noise(2, 32, 40), lines, **options)


def layered_ring(folder):
    layers = np.repeat(np.uint8([10, 200, 60, 120, 40, 220, 90, 10]), 8)
    return scans.vol_file(
        folder / "a.vol", replace(scans.ring(), bscans=np.tile(layers[:, None], (1, 1, 72)))
    )


def heyex(folder):
    def image(kind, name, more=""):
        scans.picture_file(folder / name, scans.noise(20, 30))
        ends = "".join(
            f"<{end}><Coord><X>{x}</X><Y>2.5</Y></Coord></{end}>" for end, x in (("Start", 1), ("End", 7))
        )
        return f"""<Image><ImageType><Type>{kind}</Type></ImageType><OphthalmicAcquisitionContext>
        <Width>30</Width><Height>20</Height><ScaleX>0.2</ScaleX><ScaleY>0.004</ScaleY>{ends}
        </OphthalmicAcquisitionContext><ImageData><ExamURL>C:\\a\\{name}</ExamURL></ImageData>{more}</Image>"""

    layer = f"<SegLine><Name>ILM</Name><Array>{'9.5 ' * 30}</Array></SegLine>"
    images = image("LOCALIZER", "ir.tif") + image("OCT", "1.tif", layer) + image("OCT", "2.tif")
    return saved(
        folder,
        f"""<HEDX><Patient><PatientID>A1</PatientID><Sex>F</Sex><Study>
        <StudyDate><Year>2024</Year><Month>1</Month><Day>15</Day></StudyDate>
        <Series><Type>Volume</Type><Laterality>R</Laterality>{images}</Series></Study></Patient></HEDX>""",
        "export.xml",
    )


def cohort(folder):
    """With the columns of every kind of cases or cohort table."""
    for number, name in enumerate(("a.png", "ir.png", "b.png")):
        scans.picture_file(folder / name, scans.noise(20, 30, seed=number))
    scans.vol_file(folder / "ring.vol", scans.ring())
    columns = {"patient": "P", "image": "a.png", "letters": "70", "fold": "1", "iop": "18", "years": "0"}
    columns |= {f"rnfl_{name}": "90" for name in ("temporal", "superior", "nasal", "inferior")}
    later = {"date": "2021-03-04", "infrared": "ir.png", "bscan": "b.png"}
    return saved(folder, field_csv(columns | {"scan": "ring.vol"}, columns | later))


def macular_cohort(folder):
    maculae.map_file(folder)
    return saved(folder, "patient,eye,age,scan,tilt\nP,OD,60,map.csv,6\n")


def bundle(name, file="card.json"):
    """A copy of a released one, without its bulk."""

    def make(folder):
        skipped = shutil.ignore_patterns(*[] if file.startswith("held") else ["held-out.*"])
        shutil.copytree(RELEASED_MODELS / name, folder / name, ignore=skipped)
        card = json.loads((folder / name / "card.json").read_bytes())
        card["training_patients"] = [{"salt": "0", "digests": "1 2"}]
        (folder / name / "card.json").write_text(json.dumps(card))
        return folder / name / file

    return make
