"""Builders for an eye with a series of tests in a library."""

import datetime as dt

from tests.charts import ADA, file_exam, flat_test
from tests.field_tables import normal_24_2
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.grids import GRID_24_2


def file_series(library, losses_db, patient=None, eye=Eye.RIGHT, **details):
    """Yearly 24-2 tests from 2015, each that far below normal. Returns the patient and the tests' keys."""
    patient = patient or library.patients.add(ADA)
    keys = []
    for year, loss_db in enumerate(losses_db, 2015):
        date = dt.date(year, 6, 1)
        values_db = normal_24_2((date - ADA.birth_date).days / 365.25) - loss_db
        keys.append(file_exam(library, patient, flat_test(values_db, GRID_24_2, **details), str(date), eye))
    return patient, keys
