"""A simulated cohort for `train gcipl`: one eye a patient, and repeated fields of those with glaucoma."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from vfdesk.formats.macula.thickness_map import write_thickness_map
from vfdesk.formats.oct.vol_layout import SIMULATOR
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2
from vfdesk.training.progress import Report, silently
from vfdesk.training.simulator.eyes import SimulatedEye, random_patient
from vfdesk.training.simulator.fields import PERIMETER, tested_field
from vfdesk.training.simulator.macula import random_macula
from vfdesk.training.simulator.macular_scans import thickness_map
from vfdesk.training.simulator.writing import Record, Rows, point_columns, write_patients

REPEATED_GRIDS = (GRID_10_2, GRID_24_2) * 2
_MAPS = "maps"
_GLAUCOMA_EVERY = 4


def write_macular_cohort(
    out: Path, patients: int, folds: int, seed: int, report: Report = silently
) -> dict[str, Path]:
    def rows_of(number: int) -> Rows:
        rng, patient_id = np.random.default_rng([seed, number, 2]), f"SIMULATED-M{seed}-{number + 1:05}"
        has_glaucoma = number % _GLAUCOMA_EVERY == _GLAUCOMA_EVERY - 1
        fold = number // _GLAUCOMA_EVERY % folds + 1
        return [("cohort", row | {"fold": fold}) for row in _rows(patient_id, has_glaucoma, out, rng)]

    return write_patients(out, _MAPS, patients, rows_of, report)


def _eye(has_glaucoma: bool, rng: Generator) -> SimulatedEye:
    while True:
        eye = random_patient("", rng).eyes[rng.choice(2)]
        if not has_glaucoma:
            return replace(eye, defects=(), diffuse_db=0.0)
        if eye.defects:
            # Early disease, as in the paper: an advanced field has no pattern deviation.
            early = (replace(defect, depth_db=defect.depth_db / 2) for defect in eye.defects)
            return replace(eye, defects=tuple(early), diffuse_db=0.0)


def _rows(patient_id: str, has_glaucoma: bool, out: Path, rng: Generator) -> Iterator[Record]:
    eye, age_years = _eye(has_glaucoma, rng), round(rng.uniform(45 if has_glaucoma else 20, 84), 1)
    macula, name = random_macula(eye, rng), f"{_MAPS}/{patient_id}-{eye.side.value}.csv"
    marks: Record = {"simulated": "yes", "id": patient_id, "eye": eye.side.value}
    lines = marks | {"years": 0, "device": SIMULATOR, "tilt": macula.tilt_deg}
    write_thickness_map(out / name, thickness_map(macula, age_years, 0, rng), eye.side.x_sign, lines)
    row = marks | {"patient": patient_id, "age": age_years, "diagnosis": eye.diagnosis.value, "scan": name}
    row["visit_years"] = 0
    if not has_glaucoma:
        yield row
    for grid in REPEATED_GRIDS if has_glaucoma else ():
        yield row | {"perimeter": PERIMETER} | point_columns(tested_field(eye, age_years, 0, rng, grid))
