"""Writes a simulated cohort of three images and an acuity for each eye."""

import datetime as dt
from collections.abc import Iterator
from pathlib import Path

from numpy.random import Generator

from vfdesk.exams.acuity.estimate import DISC, MACULA, PHOTO
from vfdesk.exams.identity import Identity, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.formats.oct.simulated_pictures import write_simulated_picture
from vfdesk.formats.oct.vol_writer import write_vol
from vfdesk.training.progress import Report, silently
from vfdesk.training.simulator.acuity import CentralVision
from vfdesk.training.simulator.cohort import numbered_patient
from vfdesk.training.simulator.eyes import SimulatedPatient
from vfdesk.training.simulator.writing import Record, Rows, write_patients

_IMAGES = "images"
_VISIT = VisitTime(dt.date(2020, 1, 1))  # a .vol file has room for a date, and none for years


def write_acuity_cohort(
    out: Path, patients: int, folds: int, seed: int, report: Report = silently
) -> dict[str, Path]:
    """The one table serves as a cohort, as cases, and to import."""

    def rows_of(number: int) -> Rows:
        patient, rng = numbered_patient(seed, number)
        return [("cohort", row | {"fold": number % folds + 1}) for row in _records(patient, out, rng)]

    return write_patients(out, _IMAGES, patients, rows_of, report)


def _records(patient: SimulatedPatient, out: Path, rng: Generator) -> Iterator[Record]:
    for eye in patient.eyes:
        vision, case = CentralVision.random(eye, rng), f"{patient.patient_id}-{eye.side.value}"
        endings = {MACULA: "macula.vol", DISC: "disc.vol", PHOTO: "photograph.png"}
        files = {name: f"{_IMAGES}/{case}-{ending}" for name, ending in endings.items()}
        for name, scan in ((MACULA, vision.macular_scan(rng)), (DISC, vision.disc_scan(rng))):
            write_vol(out / files[name], Reading(scan, Identity(patient.patient_id), eye.side, _VISIT))
        write_simulated_picture(out / files[PHOTO], vision.photograph(rng))
        yield {
            "id": case,
            "patient": patient.patient_id,
            "eye": eye.side.value,
            "date": str(_VISIT),
            "age": patient.age_years,
            **files,
            "letters": vision.tested_letters(rng),
        }
