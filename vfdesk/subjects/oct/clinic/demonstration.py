"""A simulated patient, on whom the ring-scan model can be tried."""

from collections.abc import Iterator

import numpy as np

from vfdesk.clinic.simulated_patients import Simulated, add_simulated, simulated_test
from vfdesk.exams.identity import Identity
from vfdesk.library.library import Library
from vfdesk.library.records import Patient
from vfdesk.modelling.simulator.eyes import random_patient
from vfdesk.modelling.simulator.fields import tested_field
from vfdesk.subjects.oct.training.simulated_ring import ring_scan

_IDENTITY = Identity("SIMULATED", "Simulated patient")
_SEED = 0  # of a patient with an arcuate defect in each eye, who is in no simulated cohort
_VISITS = 6


def add_simulated_patient(library: Library) -> Patient:
    return add_simulated(library, _IDENTITY, _examinations())


def _examinations() -> Iterator[Simulated]:
    rng = np.random.default_rng([_SEED, 0, 1])
    simulated = random_patient(_IDENTITY.patient_id, rng)
    for eye in simulated.eyes:
        for years in range(_VISITS):
            age_years = simulated.age_years + years
            yield eye.side, years, simulated_test(tested_field(eye, age_years, years, rng), age_years)
            yield eye.side, years, ring_scan(eye, years, rng)
