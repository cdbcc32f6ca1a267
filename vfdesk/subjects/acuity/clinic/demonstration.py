"""A simulated patient, on whom the simulated acuity model can be tried."""

from collections.abc import Iterator

import numpy as np

from vfdesk.clinic.simulated_patients import Simulated, add_simulated
from vfdesk.exams.acuity import Acuity, logmar_of_letters
from vfdesk.exams.identity import Identity
from vfdesk.library.library import Library
from vfdesk.library.records import Patient
from vfdesk.modelling.simulator.eyes import random_patient
from vfdesk.subjects.acuity.training.simulator import CentralVision

_IDENTITY = Identity("SIMULATED-ACUITY", "Simulated acuity")
_CAUSES = ((0.7, 0.0, 0.1), (0.0, 0.6, 0.5))  # fluid in the right eye; lost fibres and cataract in the left


def add_simulated_acuity(library: Library) -> Patient:
    return add_simulated(library, _IDENTITY, _examinations())


def _examinations() -> Iterator[Simulated]:
    rng = np.random.default_rng([0, 0, 2])  # no simulated cohort draws from this
    for eye, causes in zip(random_patient(_IDENTITY.patient_id, rng).eyes, _CAUSES, strict=True):
        vision = CentralVision(eye, *causes)
        for simulate in (vision.macular_scan, vision.disc_scan, vision.photograph):
            yield eye.side, 0, simulate(rng)
        letters = vision.tested_letters(rng)
        yield eye.side, 0, Acuity(logmar_of_letters(letters), f"{letters} letters")
