"""A patient who has a marker in every place that can hold one, and a search for it in any file."""

import contextlib
import datetime as dt
import io
import re
import zipfile
import zlib

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont
from pydicom import dcmread

from tests import scans
from tests.charts import file_exam, flat_test, import_files, noted, on
from tests.field_tables import normal_24_2
from tests.pdfs import pdf_pages
from tests.photographs import left_fundus
from tests.printouts import field_page, write_pdf
from tests.rounds import case_fields, design, grade_all
from vfdesk.clinic.letterhead import Letterhead, store_letterhead
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.alerts import AlertCode, EyeAlert
from vfdesk.exams.field_test import DeviceFigures
from vfdesk.exams.gcipl import StatedGcipl
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity, Issuer, Sex
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.exams.screening import ScreeningTest
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.reports.dicom_perimetry import write_dicom_perimetry

NAME, ID = "Zyxqmarker", "QX7731942"
WHO = Identity(
    ID,
    NAME,
    "Wvutgiven",
    dt.date(1957, 11, 23),
    Sex.FEMALE,
    (Issuer(f"{NAME} clinic", f"{NAME}.example", "DNS"),),
)
EARLIER, VISIT = "2019-04-26", "2021-09-17"
_DATES = (str(WHO.birth_date), EARLIER, VISIT)
MARKERS = (NAME, ID, WHO.given_name, *(date.replace("-", mark) for date in _DATES for mark in ("-", "", ":")))
WRITING = (0, 0, 150, 60)  # where the photograph has the name burnt in


def marked_photograph(path):
    photo = Image.new("RGB", (1100, 700))
    photo.paste(left_fundus().resize((700, 700)), (200, 0))
    draw = ImageDraw.Draw(photo)
    draw.text((4, 4), f"{NAME}\n{ID}", "white", ImageFont.load_default(22))
    draw.rectangle((860, 660, 1099, 699), "white")  # a label
    draw.text((870, 665), NAME, "black", ImageFont.load_default(22))
    exif = Image.Exif()
    exif.update({ExifTags.Base.Model: f"Camera of {NAME}", ExifTags.Base.Artist: NAME})
    photo.save(path, exif=exif, comment=NAME, quality=92)
    return path


def marked_patient(library, folder):
    """Has an examination of every kind. The photograph, the screening test and the acuity are of OS."""
    patient = library.patients.add(WHO)
    (folder := folder / NAME).mkdir()
    figures = DeviceFigures(-3.0, 2.0, hemifield=f"ask {NAME}")
    texts = {"strategy": f"{NAME}'s own", "perimeter": f"Room of {NAME}", "device_figures": figures}
    test = flat_test(normal_24_2(62) - 3, GRID_24_2, time_of_day=dt.time(9, 41), **texts)
    write_dicom_perimetry(dicom := folder / f"{NAME}.dcm", Reading(test, WHO, Eye.RIGHT, on(EARLIER)))
    dataset = dcmread(dicom)
    dataset.private_block(0x0099, "clinic", create=True).add_new(1, "LO", NAME)
    dataset.save_as(dicom)
    import_files(library, dicom, scans.vol_file(folder / f"{NAME}.vol", scans.ring(), Eye.RIGHT, ID, VISIT))
    photo = marked_photograph(folder / f"{NAME}.jpg")
    import_files(library, photo, patient_id=ID, eye=Eye.LEFT, when=on(VISIT))
    file_exam(library, patient, flat_test(normal_24_2(64) - 5, GRID_24_2, strategy="SITA Fast"), VISIT)
    file_exam(library, patient, Rnfl(90, 60, 110, 70, 120, RnflOrigin.PRINTOUT, f"Cirrus, {NAME}"), VISIT)
    file_exam(library, patient, StatedGcipl({"mean": 78.0}, f"Cirrus, {NAME}"), VISIT)
    printout = write_pdf(folder / f"{NAME}.pdf", field_page(identity=WHO))
    import_files(library, printout, patient_id=ID)
    file_exam(library, patient, ScreeningTest(np.arange(28) > 3), VISIT, Eye.LEFT)
    file_exam(library, patient, Acuity(0.3, "70 letters"), VISIT, Eye.LEFT)
    library.follow_up.set_history(patient.key, Eye.RIGHT, on(VISIT), History(iop_mmhg=19))
    library.follow_up.add_treatment(
        patient.key, Eye.RIGHT, on(EARLIER), noted(f"Drops, as Mrs {NAME} wished")
    )
    library.follow_up.set_seen(patient.key, [(Eye.RIGHT, EyeAlert(AlertCode.FAST, "Fast", VISIT))], True)
    store_letterhead(library, Letterhead(f"{NAME} Eye Clinic"))
    held = library.rounds.start(design(case_fields(1, [patient.key]), f"For {NAME}", repeat_share=0))
    for seat in held.seats:
        grade_all(library, seat)
    library.rounds.unmask(held.key, accept_lone_grades=True)
    return patient


def traces(*places, markers=MARKERS):
    """Each marker that is found, with its file: in its name, its bytes, or whatever is packed inside it."""
    found = set()
    for place in places:
        for path in [place, *place.rglob("*")]:
            layers = [str(path.relative_to(place.parent)).encode()]
            if path.is_file():
                layers += _layers(path.read_bytes())
            if path.suffix == ".pdf":  # its streams number the glyphs, and do not spell the words
                layers.append(" ".join(pdf_pages(path)).encode())
            whole = b"\n".join(layers).lower()
            for marker in markers:
                if any(marker.lower().encode(code) in whole for code in ("utf-8", "utf-16-le", "utf-16-be")):
                    found.add((path.name, marker))
    return found


def _layers(content):
    yield content
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from _layers(archive.read(name))
    elif content.startswith(b"%PDF"):
        for stream in re.findall(rb"(?<!end)stream\r?\n(.*?)endstream", content, re.DOTALL):
            with contextlib.suppress(zlib.error):
                yield zlib.decompress(stream)
