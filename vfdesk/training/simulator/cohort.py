"""Writes a simulated cohort: its images, and tables in which every row is marked as simulated."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from vfdesk.errors import RefusalError
from vfdesk.formats.oct.simulated_pictures import write_simulated_picture
from vfdesk.perimetry.field import Field
from vfdesk.training.progress import Progress, Report, silently
from vfdesk.training.simulator.eyes import SimulatedEye, SimulatedPatient, random_patient
from vfdesk.training.simulator.fields import PERIMETER, tested_field
from vfdesk.training.simulator.ring import ring_scan

_VISITS_PER_SCAN = 4
_IMAGES = "images"

Record = dict[str, object]


@dataclass(frozen=True, slots=True)
class Visit:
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
    """The tables, by name. A patient depends only on the seed and their number."""
    tables: dict[str, list[Record]] = defaultdict(list)
    with new_folder(out, _IMAGES):
        for number in range(patients):
            rng = np.random.default_rng([seed, number])
            patient = random_patient(f"SIMULATED-{seed}-{number + 1:05}", rng)
            for visit in (Visit(patient, eye, n) for n in range(visits) for eye in patient.eyes):
                for table, record in _records(visit, number % folds + 1, out, rng):
                    tables[table].append({"simulated": "yes"} | record)
            report(Progress("Simulating", number + 1, patients))
        return {name: write_table(out / f"{name}.csv", records) for name, records in tables.items()}


@contextmanager
def new_folder(out: Path, subfolder: str) -> Iterator[None]:
    if out.is_file() or any(out.glob("*")):
        raise RefusalError(f"{out.name} already holds files", "Choose a new or an empty folder")
    try:
        (out / subfolder).mkdir(parents=True)
        yield
    except OSError as error:
        raise RefusalError(
            f"{out.name} cannot be written ({error.strerror})", "Choose a folder that you may write to"
        ) from error


def _records(visit: Visit, fold: int, out: Path, rng: Generator) -> Iterator[tuple[str, Record]]:
    patient, eye = visit.patient, visit.eye
    who: Record = {"eye": eye.side.value, "age": visit.age_years, "sex": patient.sex.value}
    points = point_columns(tested_field(eye, visit.age_years, visit.number, rng))
    yield "fields", {"id": patient.patient_id, **who, "years": visit.number, "perimeter": PERIMETER} | points
    if visit.number % _VISITS_PER_SCAN == 0:
        case = {"id": visit.name} | who | _ring_images(visit, out, rng)
        example = {"patient": patient.patient_id, "fold": fold, "visit_years": visit.number}
        yield "cases", case
        yield "cohort", case | example | {"diagnosis": eye.diagnosis.value} | points


def point_columns(field: Field) -> Record:
    values_db = np.where(field.not_seen, -1, field.db).astype(int).tolist()
    return {"pattern": field.grid.name} | {f"p{n}": db for n, db in enumerate(values_db, start=1)}


def _ring_images(visit: Visit, out: Path, rng: Generator) -> Record:
    scan, columns = ring_scan(visit.eye, visit.number, rng), Record()
    assert scan.infrared is not None
    for column, pixels in (("infrared", scan.infrared.pixels), ("bscan", scan.bscans[0])):
        columns[column] = name = f"{_IMAGES}/{visit.name}-{column}.png"
        write_simulated_picture(out / name, pixels)
    return columns


def write_table(path: Path, records: list[Record]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        fullest = max(records, key=len)
        writer = csv.DictWriter(file, list(fullest))
        writer.writeheader()
        writer.writerows(records)
    return path
