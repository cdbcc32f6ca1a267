"""A simulated patient with macular volumes and repeated fields, on whom the Macula tab can be tried."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vfdesk.clinic.simulated_patients import Simulated, add_simulated, simulated_test
from vfdesk.exams.identity import Identity
from vfdesk.library.library import Library
from vfdesk.library.records import Patient
from vfdesk.modelling.simulator.eyes import Defect, random_patient
from vfdesk.modelling.simulator.fields import tested_field
from vfdesk.subjects.macula.training.simulated_layers import random_macula
from vfdesk.subjects.macula.training.simulator import REPEATED_GRIDS, macular_volume

_IDENTITY = Identity("SIMULATED-MACULA", "Simulated macula")
_AGE_YEARS = 63.0
# OD has lost lower bundles, and so its upper field. OS has lost upper ones, less deeply.
_DEFECTS = (Defect(300, 26, 24, 0), Defect(60, 22, 12, 0))


def add_simulated_macula(library: Library) -> Patient:
    return add_simulated(library, _IDENTITY, _examinations())


def _examinations() -> Iterator[Simulated]:
    rng = np.random.default_rng(0)
    for drawn, defect in zip(random_patient(_IDENTITY.patient_id, rng).eyes, _DEFECTS, strict=True):
        eye = replace(drawn, defects=(defect,), diffuse_db=0.0)
        for grid in REPEATED_GRIDS:
            yield eye.side, 0, simulated_test(tested_field(eye, _AGE_YEARS, 0, rng, grid), _AGE_YEARS)
        yield eye.side, 0, macular_volume(replace(random_macula(eye, rng), build=1.0), _AGE_YEARS, 0, rng)
