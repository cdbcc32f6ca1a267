"""Builders for patients, examinations and estimates in a library."""

import datetime as dt

import numpy as np

from vfdesk.clinic.importing.candidates import ImportAnswer
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.questions import Reply
from vfdesk.clinic.importing.scanning import scan
from vfdesk.exams.estimate import MS_QUANTILE_LEVELS, Evidence, FieldEstimate, ModelStamp
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.treatment import Therapy, TreatmentKind
from vfdesk.library.records import NewExamination, PhotoFacts, Source
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_G

ADA = Identity("A17", "Müller", "Ada", dt.date(1960, 3, 14))


def on(text):
    return VisitTime(date=dt.date.fromisoformat(text))


def noted(text):
    return Therapy(TreatmentKind.OTHER, text)


def flat_test(db=25.0, grid=GRID_G, **details):
    field = Field.from_values(grid, np.broadcast_to(db, len(grid)))
    return FieldTest(grid, field.scale, field, **details)


def flat_estimate(db=22.0, checksum="abc", **details):
    field = flat_test(db).field
    model = ModelStamp("test-model", "1.0", Evidence.CLINICAL, checksum)
    quantiles = field.mean_sensitivity_db + 8 * (MS_QUANTILE_LEVELS - 0.5)
    return FieldEstimate(
        field, field.db - 5, field.db + 4, quantiles, model, **{"inputs_used": ("image",)} | details
    )


def file_exam(library, patient, content=None, when="2024-01-15", eye=Eye.RIGHT, fingerprint=None):
    """Files a field test, or without one a photograph that has no file, and gives its key."""
    content = content or PhotoFacts(100, 100)
    fingerprint = fingerprint or f"exam {len(library.examinations.filings())}"
    when = when if isinstance(when, VisitTime) else on(when)
    library.examinations.add([NewExamination(patient.key, eye, when, content, fingerprint, Source("test"))])
    return library.examinations.alike([fingerprint], [])[0].key


def import_files(library, *paths, confirm=(), **answer):
    """Imports without looking at the photographs, and gives the outcomes."""
    found = scan(paths, lambda photo: None)
    assert found.unreadable == []
    given = ImportAnswer(**answer, replies=frozenset(map(Reply, confirm)))
    return list(file_candidates(library, found.candidates, [given] * len(found.candidates)))


def grape_patient(library, public_data, eyes=tuple(Eye)):
    """Ada, with a GRAPE photograph of each eye on 2024-01-15."""
    patient = library.patients.add(ADA)
    for eye in eyes:
        photo = public_data / "grape" / "photos" / f"100_{eye.value}_1.jpg"
        import_files(library, photo, patient_id=ADA.patient_id, eye=eye, when=on("2024-01-15"))
    return patient
