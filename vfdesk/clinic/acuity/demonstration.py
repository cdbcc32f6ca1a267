"""A simulated patient, on whom the simulated acuity model can be tried."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vfdesk.clinic.demonstration import demonstration_patient
from vfdesk.clinic.oct.stored import kept_scan
from vfdesk.exams.acuity.measured import Acuity, logmar_of_letters
from vfdesk.exams.identity import Identity, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.oct.simulated_pictures import write_simulated_picture
from vfdesk.formats.scan import write_vol
from vfdesk.library.library import Library
from vfdesk.library.records import NewExamination, Patient, PhotoFacts, Source
from vfdesk.training.simulator.acuity import CentralVision
from vfdesk.training.simulator.eyes import random_patient

_IDENTITY = Identity("SIMULATED-ACUITY", "Simulated acuity")
_CAUSES = ((0.7, 0.0, 0.1), (0.0, 0.6, 0.5))  # fluid in the right eye; lost fibres and cataract in the left


def add_simulated_acuity(library: Library) -> Patient:
    patient = demonstration_patient(library, _IDENTITY, simulated=True)
    if not library.examinations.filings(patient.key):
        with tempfile.TemporaryDirectory() as folder:
            library.examinations.add(list(_examinations(library, patient, Path(folder))))
    return patient


def _examinations(library: Library, patient: Patient, folder: Path) -> Iterator[NewExamination]:
    rng = np.random.default_rng([0, 0, 2])  # no simulated cohort draws from this
    for eye, causes in zip(random_patient(_IDENTITY.patient_id, rng).eyes, _CAUSES, strict=True):
        vision, visit = CentralVision(eye, *causes), (patient.key, eye.side, VisitTime(years=0.0))
        for scan in (vision.macular_scan(rng), vision.disc_scan(rng)):
            write_vol(folder / "simulated.vol", Reading(scan, _IDENTITY, eye.side, None))
            yield kept_scan(library, visit, scan, folder / "simulated.vol", {})
        write_simulated_picture(picture := folder / "simulated.png", pixels := vision.photograph(rng))
        digest = file_checksum(picture)
        source = Source(picture.name, original=library.originals.keep(picture, digest))
        yield NewExamination(*visit, PhotoFacts(pixels.shape[1], pixels.shape[0]), digest, source)
        letters = vision.tested_letters(rng)
        acuity = Acuity(logmar_of_letters(letters), f"{letters} letters")
        yield NewExamination(*visit, acuity, acuity.fingerprint, Source("simulator"))
