"""A simulated cohort of ring scans and yearly fields."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from vfdesk.formats.oct.simulated_pictures import write_simulated_picture
from vfdesk.modelling.simulator.cohort_files import Record, Rows, point_columns, write_patients
from vfdesk.modelling.simulator.eyes import SimulatedEye, SimulatedPatient, random_patient
from vfdesk.modelling.simulator.fields import PERIMETER, tested_field
from vfdesk.modelling.training.progress import Report, silently
from vfdesk.subjects.oct.training.simulated_ring import ring_scan

_VISITS_PER_SCAN = 4
_IMAGES = "images"


@dataclass(frozen=True, slots=True)
class SimulatedVisit:
    patient: SimulatedPatient
    eye: SimulatedEye
    number: int  # visits are a year apart

    @property
    def name(self) -> str:
        return f"{self.patient.patient_id}-{self.eye.side.value}-{self.number}"

    @property
    def age_years(self) -> float:
        return round(self.patient.age_years + self.number, 1)


def write_cohort(
    out: Path, patients: int, visits: int, folds: int, seed: int, report: Report = silently
) -> dict[str, Path]:
    """A patient depends only on the seed and their number."""

    def rows_of(number: int) -> Rows:
        patient, rng = numbered_patient(seed, number)
        for visit in (SimulatedVisit(patient, eye, n) for n in range(visits) for eye in patient.eyes):
            yield from _records(visit, number % folds + 1, out, rng)

    return write_patients(out, _IMAGES, patients, rows_of, report)


def numbered_patient(seed: int, number: int) -> tuple[SimulatedPatient, Generator]:
    rng = np.random.default_rng([seed, number])
    return random_patient(f"SIMULATED-{seed}-{number + 1:05}", rng), rng


def _records(visit: SimulatedVisit, fold: int, out: Path, rng: Generator) -> Rows:
    patient, eye = visit.patient, visit.eye
    who: Record = {"eye": eye.side.value, "age": visit.age_years, "sex": patient.sex.value}
    points = point_columns(tested_field(eye, visit.age_years, visit.number, rng))
    yield "fields", {"id": patient.patient_id, **who, "years": visit.number, "perimeter": PERIMETER} | points
    if visit.number % _VISITS_PER_SCAN == 0:
        case = {"id": visit.name} | who | _ring_images(visit, out, rng)
        example = {"patient": patient.patient_id, "fold": fold, "visit_years": visit.number}
        yield "cases", case
        yield "cohort", case | example | {"diagnosis": eye.diagnosis.value} | points


def _ring_images(visit: SimulatedVisit, out: Path, rng: Generator) -> Record:
    scan, columns = ring_scan(visit.eye, visit.number, rng), Record()
    assert scan.infrared is not None
    for column, pixels in (("infrared", scan.infrared.pixels), ("bscan", scan.bscans[0])):
        columns[column] = name = f"{_IMAGES}/{visit.name}-{column}.png"
        write_simulated_picture(out / name, pixels)
    return columns
