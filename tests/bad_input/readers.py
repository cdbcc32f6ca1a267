"""Every reader, with a valid file for it and the way to damage that file's structure."""

import random
import shutil
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydicom import dcmread, uid

from tests import maculae, printouts, scans
from tests.bad_input import mutations as damage
from tests.bad_input import own_files as own
from tests.bad_input import uses
from tests.bad_input import valid_files as valid
from tests.bad_input.capped import outcome
from tests.bad_input.uses import each_of, examinations, model
from tests.formats.samples import humphrey_xml, saved, tag_dump
from vfdesk.clinic.importing.contents import contents_of
from vfdesk.clinic.importing.scanning import scan
from vfdesk.clinic.letterhead import read_logo
from vfdesk.estimates.clinic.case_table import read_cases
from vfdesk.exams.grading.scales import VORONOI
from vfdesk.exams.identity import Eye
from vfdesk.formats.clinical_note import parse_note
from vfdesk.formats.field_table import read_field_table
from vfdesk.formats.grade_table import read_grade_table
from vfdesk.formats.oct.simulated_pictures import is_simulated_picture
from vfdesk.formats.scan import read_image_pair
from vfdesk.formats.table_extracts import owned_rows
from vfdesk.grading.clinic.candidates import _patients
from vfdesk.grading.clinic.certification import read_certification
from vfdesk.grading.clinic.scales import read_grades
from vfdesk.modelling.backend import OnnxBackend
from vfdesk.modelling.training.held_out import HeldOut
from vfdesk.modelling.training.run_folder import RunFolder
from vfdesk.pacs.clinic.settings import load_settings
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_G
from vfdesk.safekeeping.clinic.shared_files import whole_text
from vfdesk.subjects.acuity.clinic.files import estimate_cases
from vfdesk.subjects.acuity.inference.images import ImageFile
from vfdesk.subjects.acuity.training.cohort import read_acuity_cohort
from vfdesk.subjects.forecast.inference.series_table import read_field_series
from vfdesk.subjects.macula.inference.scan_files import read_maculae
from vfdesk.subjects.macula.training.cohort import read_macular_cohort
from vfdesk.subjects.oct.training import policy_fusion
from vfdesk.subjects.oct.training.cohort import read_policy_cohort, read_ring_cohort
from vfdesk.subjects.photo.training.cohort import read_photo_cohort
from vfdesk.subjects.screening.clinic.files import screen_table
from vfdesk.subjects.screening.inference.screener import Screener
from vfdesk.subjects.screening.training.cohort import read_screening_cohort


class Reader(NamedTuple):
    make: Callable  # of a folder; gives the file to damage
    read: Callable
    restructure: Callable
    cases: int = 60  # fewer where one is slow


def _image_pair(path):
    is_simulated_picture(path)
    read_image_pair(path, scans.picture_file(path.with_name("bscan.png"), scans.noise(8, 8)))


_screener = cache(lambda: Screener(device="cpu"))


def _screened(path):
    list(screen_table(path, _screener()))


def _forum_xml(folder):
    return saved(folder, tag_dump(dcmread(valid.perimetry(folder))), "a.xml")


def _pdf(folder):
    pages = printouts.field_page(), printouts.cirrus_rnfl_page(), printouts.spectralis_page()
    return printouts.write_pdf(folder / "a.pdf", *pages, pageCompression=0)


def _dicom_pdf(folder):
    return printouts.wrapped(_pdf(folder), printouts.PRIVATE_BLOCK)


def _scan_file(write, name, *content):
    return lambda folder: write(folder / name, *content)


_PICTURE = each_of(examinations, read_logo, _image_pair)
_TABLE = each_of(examinations, read_field_table, read_field_series, owned_rows, whole_text)
_COHORTS = each_of(
    lambda path: list(read_cases(path)),
    lambda path: scan([path], lambda photo: None),
    lambda path: (read_policy_cohort(path, None), read_ring_cohort(path, None)),
    lambda path: _patients(None, path),
    lambda path: policy_fusion.comparison(path, None),
    read_photo_cohort,
    read_acuity_cohort,
)
_DICOM = {
    "plain": uid.ExplicitVRLittleEndian,
    "deflated": uid.DeflatedExplicitVRLittleEndian,
    "jpeg": uid.JPEGBaseline8Bit,
    "jpeg-2000": uid.JPEG2000Lossless,
    "rle": uid.RLELossless,
}

READERS = {
    "jpeg": Reader(valid.photograph("jpg"), _PICTURE, damage.header_numbers),
    "png": Reader(valid.photograph("png"), _PICTURE, damage.png_chunks),
    "png-16": Reader(valid.deep_png, _PICTURE, damage.png_chunks),
    "tiff": Reader(valid.photograph("tif"), _PICTURE, damage.header_numbers),
    "bmp": Reader(valid.photograph("bmp"), _PICTURE, damage.header_numbers),
    **{
        f"dicom-{name}": Reader(valid.dicom_photograph(syntax), examinations, damage.dicom_elements)
        for name, syntax in _DICOM.items()
    },
    "dicom-lossless-jpeg": Reader(valid.lossless_jpeg, examinations, damage.dicom_elements, 2),
    "dicom-perimetry": Reader(valid.perimetry, examinations, damage.dicom_elements, 20),
    "dicom-tomography": Reader(valid.tomography, examinations, damage.dicom_elements, 40),
    "pdf": Reader(_pdf, examinations, damage.digits, 10),
    "dicom-pdf": Reader(_dicom_pdf, examinations, damage.dicom_elements, 10),
    "gcipl-table": Reader(
        valid.text("id,eye,gcipl_mean,gcipl_minimum\nA1,OD,78,70\n"), examinations, damage.cells
    ),
    "vol": Reader(
        valid.layered_ring,
        each_of(examinations, lambda path: ImageFile(path).read("disc", None)),
        damage.header_numbers,
    ),
    "e2e": Reader(_scan_file(scans.e2e_file, "a.e2e"), examinations, damage.header_numbers, 20),
    "fda": Reader(
        _scan_file(scans.fda_file, "a.fda", scans.noise(2, 16, 20)), examinations, damage.header_numbers
    ),
    "heyex-xml": Reader(valid.heyex, examinations, damage.elements, 40),
    "humphrey-xml": Reader(valid.text(humphrey_xml()), examinations, damage.elements, 40),
    "forum-xml": Reader(_forum_xml, examinations, damage.elements, 20),
    "zeiss-summary": Reader(valid.text(valid.SUMMARY), examinations, damage.elements),
    "eyesuite": Reader(valid.text(valid.EYESUITE), each_of(examinations, owned_rows), damage.cells, 40),
    "field-table": Reader(valid.text(valid.FIELDS), _TABLE, damage.cells, 40),
    "workbook": Reader(valid.workbook, each_of(examinations, whole_text), damage.members, 30),
    "screening-table": Reader(valid.text(valid.SCREENING), each_of(examinations, _screened), damage.cells),
    "rnfl-table": Reader(valid.text(valid.RNFL), examinations, damage.cells),
    "acuity-table": Reader(valid.text(valid.ACUITY), examinations, damage.cells),
    "history-table": Reader(valid.text(valid.HISTORY), lambda path: contents_of(path).found, damage.cells),
    "grade-table": Reader(valid.text(valid.GRADES), read_grade_table, damage.cells),
    "scale-table": Reader(valid.text(valid.SCALE), read_grades, damage.cells),
    "certification-set": Reader(
        valid.text(valid.CERTIFICATION),
        lambda path: read_certification(path, VORONOI, Field.from_values(GRID_G, [20] * 59)),
        damage.cells,
    ),
    "cohort": Reader(valid.cohort, _COHORTS, damage.cells, 20),
    "acuity-cases": Reader(
        valid.text("id,eye,macula,simulated\nA1,OD,missing.vol,yes\n"),
        lambda path: list(estimate_cases(path, None, "cpu", False)),
        damage.cells,
        20,
    ),
    "screening-cohort": Reader(
        valid.text(valid.FIELDS), lambda path: read_screening_cohort(path, "screening"), damage.cells, 20
    ),
    "macular-cohort": Reader(valid.macular_cohort, read_macular_cohort, damage.cells, 10),
    "thickness-map": Reader(
        maculae.map_file, each_of(examinations, lambda path: read_maculae(path, None)), damage.cells, 20
    ),
    "note": Reader(
        valid.text(valid.NOTE),
        lambda path: parse_note(path.read_text(errors="replace"), Eye.RIGHT),
        damage.words,
    ),
    "card": Reader(valid.bundle("rnfl"), model(uses.from_rnfl), damage.json_values),
    "forecast-card": Reader(valid.bundle("forecast-g"), model(uses.forecast), damage.json_values, 40),
    "screening-card": Reader(
        valid.bundle("screening-progression"), model(uses.screening), damage.json_values, 40
    ),
    "graph": Reader(valid.bundle("rnfl", "rnfl.onnx"), model(uses.from_rnfl), damage.digits, 40),
    "weights": Reader(valid.bundle("rnfl", "rnfl.safetensors"), model(uses.from_rnfl), damage.tensors, 20),
    "held-out": Reader(valid.bundle("finder", "held-out.safetensors"), model(HeldOut), damage.tensors, 20),
    "atlas": Reader(valid.bundle("screening", "atlas.safetensors"), model(uses.atlas), damage.tensors, 10),
    "macular-norms": Reader(
        valid.bundle("gcipl", "norms.json"), model(uses.macular_norms), damage.json_values, 20
    ),
    "grading-package": Reader(own.package, own.grade, damage.json_values),
    "grading-results": Reader(own.results, each_of(own.merge, own.resume_grading), damage.json_lines, 20),
    "backup": Reader(own.backup, own.restore_anew, damage.members, 16),
    "patient-export": Reader(own.patient_export, own.restore_anew, damage.members, 10),
    "encrypted": Reader(own.encrypted_file, own.decrypt, damage.members, 10),
    "pacs-settings": Reader(own.pacs_settings, lambda _: load_settings().intake, damage.json_values),
    "chosen-libraries": Reader(own.chosen_libraries, own.usual_library, damage.json_values),
    "window-settings": Reader(own.window_choices, own.remembered_choices, damage.words, 20),
    "training-run": Reader(own.training_run, own.resumable_runs, damage.json_values),
    "finished-fold": Reader(
        own.finished_fold, lambda path: RunFolder(path.parents[2]).fingerprints("1"), damage.json_values
    ),
    "inbox-note": Reader(own.inbox_note, own.inbox_items, damage.json_values),
    "batch-results": Reader(own.batch_results, own.resume_batch, damage.json_lines),
}


def try_mutations(name, folder, scale):
    """In the child. Gives each case's outcome; the files that failed stay in the folder."""
    reader = READERS[name]
    path = reader.make(folder)
    whole, outcomes = path.read_bytes(), []
    for case in range(reader.cases * scale):
        change = reader.restructure if case % 2 else damage.any_bytes
        path.write_bytes(change(whole, random.Random(f"{name} {case}")))
        outcomes.append(outcome(reader.read, path))
        if outcomes[-1][0] == "failed":
            shutil.copyfile(path, folder / f"failed-{case}")
    return outcomes


def read_valid(name, folder):
    """In the child. Gives the outcome, and the files and names of the functions that ran."""
    path, ran = READERS[name].make(folder), set()
    OnnxBackend._sessions.clear()  # or the graph would not be read again
    sys.setprofile(lambda frame, *_: ran.add(frame.f_code))
    try:
        found = outcome(READERS[name].read, path)
    finally:
        sys.setprofile(None)
    return found, {(Path(code.co_filename), code.co_name) for code in ran}
