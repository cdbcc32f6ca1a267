"""Files what a simulator has made under a patient who is marked as simulated."""

import hashlib
import tempfile
from collections.abc import Iterable
from pathlib import Path

from vfdesk.clinic.demonstration import demonstration_patient
from vfdesk.clinic.oct.stored import kept_scan
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Pixels, Scan
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.oct.simulated_pictures import write_simulated_picture
from vfdesk.formats.scan import write_vol
from vfdesk.library.library import Library
from vfdesk.library.records import NewExamination, Patient, PhotoFacts, Source
from vfdesk.modelling.simulator.fields import PERIMETER
from vfdesk.perimetry.field import Field

# An eye, the years since its first visit, and a test, a scan or a photograph.
Simulated = tuple[Eye, float, FieldTest | Acuity | Scan | Pixels]


def add_simulated(library: Library, identity: Identity, examinations: Iterable[Simulated]) -> Patient:
    """Adds the patient. `examinations` is read only if the patient has none yet."""
    patient = demonstration_patient(library, identity, simulated=True)
    if not library.examinations.filings(patient.key):
        with tempfile.TemporaryDirectory() as folder:
            library.examinations.add([_kept(library, patient, each, Path(folder)) for each in examinations])
    return patient


def simulated_test(field: Field, age_years: float) -> FieldTest:
    return FieldTest(field.grid, field.scale, field, age_years, strategy=PERIMETER, perimeter=PERIMETER)


def _kept(library: Library, patient: Patient, simulated: Simulated, folder: Path) -> NewExamination:
    eye, years, content = simulated
    visit = (patient.key, eye, VisitTime(years=float(years)))
    match content:
        case FieldTest():
            assert content.field
            digest = hashlib.sha256(content.field.db.tobytes()).hexdigest()
            return NewExamination(*visit, content, digest, Source("simulator"))
        case Acuity():
            return NewExamination(*visit, content, content.fingerprint, Source("simulator"))
        case Scan():
            write_vol(file := folder / "simulated.vol", Reading(content, patient.identity, eye, None))
            return kept_scan(library, visit, content, file, {})
        case _:
            write_simulated_picture(file := folder / "simulated.png", content)
            digest = file_checksum(file)
            source = Source(file.name, original=library.originals.keep(file, digest))
            return NewExamination(*visit, PhotoFacts(content.shape[1], content.shape[0]), digest, source)
