"""A simulated patient, on whom the ring-scan model can be tried."""

import hashlib
import tempfile
from collections.abc import Iterator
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
from vfdesk.training.simulator.eyes import random_patient
from vfdesk.training.simulator.fields import PERIMETER, tested_field
from vfdesk.training.simulator.ring import ring_scan

_IDENTITY = Identity("SIMULATED", "Simulated patient")
_SEED = 0  # of a patient with an arcuate defect in each eye, who is in no simulated cohort
_VISITS = 6


def add_simulated_patient(library: Library) -> Patient:
    patient = demonstration_patient(library, _IDENTITY, simulated=True)
    if not library.examinations.filings(patient.key):
        with tempfile.TemporaryDirectory() as folder:
            library.examinations.add(list(_examinations(library, patient, Path(folder, "simulated.vol"))))
    return patient


def _examinations(library: Library, patient: Patient, file: Path) -> Iterator[NewExamination]:
    rng = np.random.default_rng([_SEED, 0, 1])
    simulated = random_patient(_IDENTITY.patient_id, rng)
    for eye, years in ((eye, years) for eye in simulated.eyes for years in range(_VISITS)):
        visit, age_years = (patient.key, eye.side, VisitTime(years=float(years))), simulated.age_years + years
        field = tested_field(eye, age_years, years, rng)
        test = FieldTest(field.grid, field.scale, field, age_years, strategy=PERIMETER, perimeter=PERIMETER)
        yield NewExamination(
            *visit, test, hashlib.sha256(field.db.tobytes()).hexdigest(), Source("simulator")
        )
        scan = ring_scan(eye, years, rng)
        write_vol(file, Reading(scan, _IDENTITY, eye.side, None))
        yield kept_scan(library, visit, scan, file, {})
