"""A library with a row in every table, in which one patient's name and ID can be searched for."""

import datetime as dt
import shutil
from dataclasses import replace

import numpy as np
from pydicom import uid

from tests.charts import ADA, flat_estimate, flat_test, import_files, noted, on
from tests.field_tables import normal_24_2, table_row, write_rows
from tests.rounds import case_fields, design, grade_all
from tests.scans import dicom_file, noise, picture_file, ring, vol_file
from vfdesk.exams.alerts import AlertCode, EyeAlert
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity, Issuer
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import ScanPattern
from vfdesk.library import schema
from vfdesk.library.archived_rows import stored_rows
from vfdesk.library.figures import KeptFigure
from vfdesk.library.grading.keys import read_record
from vfdesk.library.likenesses import keep_codes, photographs_without_code
from vfdesk.library.roles import Role
from vfdesk.modelling.bundle import clinic_models_folder
from vfdesk.paths import RELEASED_MODELS
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.reports.dicom_perimetry import write_dicom_perimetry
from vfdesk.subjects.oct.clinic.entry import add_image_pair

MARKED = Identity(
    "ZQ-90417", "Xylomarker", "Quintessa", dt.date(1947, 11, 23), issuers=(Issuer("XYLOMARKER CLINIC"),)
)
PDF = b"%PDF-1.4 Xylomarker \x00\xff"


def row_of(identity, date, lower_db=0, **columns):
    names = {"family_name": identity.family_name, "given_name": identity.given_name}
    who = {"id": identity.patient_id, **names, "birth_date": identity.birth_date, "age": ""}
    return table_row(normal_24_2() - lower_db, **who, date=date, **columns)


def photograph_file(path, identity, seed=1):
    name = f"{identity.family_name}^{identity.given_name}"
    kind = uid.OphthalmicPhotography8BitImageStorage
    return dicom_file(path, noise(300, 300, seed=seed), kind, PatientID=identity.patient_id, PatientName=name)


def fill(library, folder):
    """Gives the marked patient and Ada, who share a table."""
    rows = [row_of(who, f"202{n}-03-01", n) for n, who in enumerate((MARKED, ADA, MARKED, ADA))]
    reading = Reading(flat_test(grid=GRID_24_2), MARKED, Eye.LEFT, on("2024-01-15"))
    write_dicom_perimetry(folder / "Xylomarker.dcm", reading)
    import_files(
        library,
        write_rows(folder / "clinic.csv", rows),
        folder / "Xylomarker.dcm",
        photograph_file(folder / "marked.dcm", MARKED),
        photograph_file(folder / "ada.dcm", ADA, seed=2),
        vol_file(folder / "ring.vol", ring(), patient_id=MARKED.patient_id),
    )
    keep_codes(library.database, dict.fromkeys(photographs_without_code(library.database), b""))
    marked, ada = (library.patients.with_id(who.patient_id) for who in (MARKED, ADA))
    pair = {
        name: picture_file(folder / f"{name}.png", noise(300, 400, seed=len(name)))
        for name in ("infrared", "bscan")
    }
    visit = (Eye.RIGHT, on("2024-01-15"))
    add_image_pair(library, library.chart(marked.key), *visit, **pair, pattern=ScanPattern.LINE, device="")
    for patient in (marked, ada):
        chart = library.chart(patient.key)
        library.estimates.keep(chart.photographs[0].key, flat_estimate(), None, History())
        library.follow_up.set_history(patient.key, *visit, History(iop_mmhg=21))
        library.follow_up.add_treatment(
            patient.key, *visit, noted(f"Drops for {patient.identity.family_name}")
        )
        library.follow_up.set_baseline(patient.key, chart.fields[1].series, chart.fields[1].key)
        alert = EyeAlert(AlertCode.FAST if patient is ada else AlertCode.OVERDUE, "Seen.", "1")
        library.follow_up.set_seen(patient.key, [(Eye.RIGHT, alert)], True)
        library.pseudonyms.of(patient.key, None)
        photograph = chart.photographs[0]
        note = {"notes": [patient.identity.family_name]}
        library.answers.keep(photograph.key, (patient.key, photograph.eye), "models", "question", note)
    figures = {patient.key: KeptFigure({"name": patient.identity.family_name}) for patient in (marked, ada)}
    library.figures.keep(library.figures.begin_sweep("test", "settings"), figures, is_finished=True)
    library.signed_reports.keep(
        marked.key, library.signed_reports.next_signature(marked.key, "Dr B", None, ""), PDF, {}
    )
    library.examinations.remove(library.chart(marked.key).fields[0].key)
    library.documents.put("note", {"values": [1.5, None]})
    if not library.users.have_passwords:  # a login would belong to the whole server
        library.users.add("G1", Role.GRADER)
    planned = design(cases := case_fields(3, [marked.key, ada.key, None]), graders=("G1",))
    borrower = next(item.number for item in planned.items if item.case == cases[2].case and item.sources[0])
    started = library.rounds.start(replace(planned, lenders=[(borrower, cases[0].case)]))
    grade_all(library, started.seats[0])
    with library.database.reading() as connection:
        record = read_record(connection, started.key)
    library.round_reports.keep(record, library.round_reports.next_signature(started.key, "Dr A", ""), PDF)
    return marked, ada


def own_model(name="clinic-model"):
    return shutil.copytree(RELEASED_MODELS / "screening-progression", clinic_models_folder() / name)


def all_rows(library):
    with library.database.reading() as connection:
        tables = (table for table in schema.metadata.sorted_tables if table is not schema.original_parts)
        return {table.name: list(stored_rows(connection, table)) for table in tables}


def all_originals(library):
    return {name: b"".join(library.originals.parts(name)) for name in library.originals.names()}


def fields_db(library, patient):
    return np.array([stored.test.field.db for stored in library.chart(patient.key).fields])
