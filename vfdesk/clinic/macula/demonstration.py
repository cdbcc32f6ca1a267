"""A simulated patient with macular volumes and repeated fields, on whom the Macula tab can be tried."""

import hashlib
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from vfdesk.clinic.demonstration import demonstration_patient
from vfdesk.clinic.oct.stored import kept_scan
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Identity, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.formats.scan import write_vol
from vfdesk.library.library import Library
from vfdesk.library.records import NewExamination, Patient, Source
from vfdesk.training.simulator.eyes import Defect, random_patient
from vfdesk.training.simulator.fields import PERIMETER, tested_field
from vfdesk.training.simulator.macula import random_macula
from vfdesk.training.simulator.macular_cohort import REPEATED_GRIDS
from vfdesk.training.simulator.macular_scans import macular_volume

_IDENTITY = Identity("SIMULATED-MACULA", "Simulated macula")
_AGE_YEARS = 63.0
# OD has lost lower bundles, and so its upper field. OS has lost upper ones, less deeply.
_DEFECTS = (Defect(300, 26, 24, 0), Defect(60, 22, 12, 0))


def add_simulated_macula(library: Library) -> Patient:
    patient = demonstration_patient(library, _IDENTITY, simulated=True)
    if not library.examinations.filings(patient.key):
        with tempfile.TemporaryDirectory() as folder:
            library.examinations.add(list(_examinations(library, patient, Path(folder, "simulated.vol"))))
    return patient


def _examinations(library: Library, patient: Patient, file: Path) -> Iterator[NewExamination]:
    rng = np.random.default_rng(0)
    for drawn, defect in zip(random_patient(_IDENTITY.patient_id, rng).eyes, _DEFECTS, strict=True):
        eye = replace(drawn, defects=(defect,), diffuse_db=0.0)
        visit = (patient.key, eye.side, VisitTime(years=0.0))
        for grid in REPEATED_GRIDS:
            field = tested_field(eye, _AGE_YEARS, 0, rng, grid)
            test = FieldTest(grid, field.scale, field, _AGE_YEARS, strategy=PERIMETER, perimeter=PERIMETER)
            yield NewExamination(
                *visit, test, hashlib.sha256(field.db.tobytes()).hexdigest(), Source("simulator")
            )
        scan = macular_volume(replace(random_macula(eye, rng), build=1.0), _AGE_YEARS, 0, rng)
        write_vol(file, Reading(scan, _IDENTITY, eye.side, None))
        yield kept_scan(library, visit, scan, file, {})
