"""Screening tests and cohorts made up for tests."""

import csv

import numpy as np

from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.perimetry.screening import SCREENING_GRID

ALL_SEEN = [1] * 28
UPPER_MISSED = [int(y < 0) for _, y in SCREENING_GRID.xy_deg]
HEADER = ["id", "eye", "age", *(f"p{point}" for point in range(1, 29))]


def write_rows(path, rows, header=HEADER):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def upper_loss_db(depth_db):
    """A 24-2 of 30 dB, with its upper half that much lower."""
    return np.where(GRID_24_2.xy_deg[:, 1] > 0, 30.0 - depth_db, 30.0)


def write_series(path, series, real=None):
    """`series` gives each patient's fields, a year apart; `real` gives answers from a patient and a field."""
    header = ["id", "eye", "age", "years", "pattern", *(f"p{point}" for point in range(1, 55))]
    header += [f"s{point}" for point in range(1, 29)] if real else []
    rows = [
        [patient, "OD", 60 + year, year, "24-2", *np.round(db, 2), *(real(patient, db) if real else ())]
        for patient, fields in series.items()
        for year, db in enumerate(fields)
    ]
    return write_rows(path, rows, header)


def random_series(patients, tests):
    """Half of the eyes have lost their upper half."""
    noise = np.random.default_rng(0).normal(0, 1, (patients, tests, 54))
    return {f"made-{n}": upper_loss_db(20 * (n % 2)) + noise[n] for n in range(patients)}
