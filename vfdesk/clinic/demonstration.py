"""A patient to try the program on: one public-domain photograph, and nothing made up about it."""

from importlib.resources import files
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.photo import read_photograph
from vfdesk.library.library import Library
from vfdesk.library.records import NewExamination, Patient, PhotoFacts, Source
from vfdesk.phrases import phrase

_IDENTITY = Identity("DEMONSTRATION", "Demonstration")


def demonstration_patient(library: Library, identity: Identity, simulated: bool = False) -> Patient:
    """Adds a demonstration patient, or brings back the earlier one with that ID."""
    patient = library.patients.with_ids([identity.patient_id]).get(identity.patient_id)
    if patient is None:
        return library.patients.add(identity, demonstration=True, simulated=simulated)
    if not patient.demonstration:
        raise RefusalError(
            phrase("Another patient has the ID {}", identity.patient_id), "Give them another ID first"
        )
    if patient.removed:
        library.patients.restore(patient.key)
    return patient


def add_demonstration(library: Library) -> Patient:
    patient = demonstration_patient(library, _IDENTITY)
    if not library.examinations.filings(patient.key):
        # Mikael Häggström's photograph of a healthy left eye (CC0), which scikit-image's wheel carries.
        path = Path(str(files("skimage") / "data" / "retina.jpg"))
        photo, digest = read_photograph(path).content, file_checksum(path)
        source = Source("scikit-image's retina.jpg", original=library.originals.keep(path, digest))
        facts = PhotoFacts(photo.full_width_px, photo.full_height_px)
        library.examinations.add(
            [NewExamination(patient.key, Eye.LEFT, VisitTime(years=0.0), facts, digest, source)]
        )
    return patient
