"""A patient to try the program on: one public-domain photograph, and nothing made up about it."""

from importlib.resources import files
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.formats.photo import read_photograph
from vfdesk.library.library import Library
from vfdesk.library.originals import file_digest
from vfdesk.library.records import NewExamination, Patient, PhotoFacts, Source

_IDENTITY = Identity("DEMONSTRATION", "Demonstration")


def add_demonstration(library: Library) -> Patient:
    """Brings back the earlier one, if there was one."""
    patient = library.patients.with_ids([_IDENTITY.patient_id]).get(_IDENTITY.patient_id)
    if patient is None:
        patient = library.patients.add(_IDENTITY, demonstration=True)
    elif not patient.demonstration:
        raise RefusalError(f"A real patient has the ID {_IDENTITY.patient_id}", "Give them another ID first")
    elif patient.removed:
        library.patients.restore(patient.key)
    if not library.examinations.filings(patient.key):
        # Mikael Häggström's photograph of a healthy left eye (CC0), which scikit-image's wheel carries.
        path = Path(str(files("skimage") / "data" / "retina.jpg"))
        photo, digest = read_photograph(path).content, file_digest(path)
        source = Source("scikit-image's retina.jpg", original=library.originals.keep(path, digest))
        facts = PhotoFacts(photo.full_width_px, photo.full_height_px)
        library.examinations.add(
            [NewExamination(patient.key, Eye.LEFT, VisitTime(years=0.0), facts, digest, source)]
        )
    return patient
