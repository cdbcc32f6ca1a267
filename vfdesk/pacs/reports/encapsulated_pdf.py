"""A PDF, byte for byte, as a DICOM object (PS3.3 A.45.1)."""

import datetime as dt
import hashlib
import uuid
from dataclasses import dataclass, replace

from pydicom import Dataset, uid
from pydicom.charset import convert_encodings

from vfdesk import __version__
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.library.records import Patient
from vfdesk.paper.dicom_items import Attributes, dicom_file, patient_attributes, person_name
from vfdesk.phrases import phrase

_LONGEST_NAME = 64
# Cyrillic, Greek, Arabic, Hebrew and Thai, at one byte a letter.
_NARROW_SETS = ("ISO_IR 144", "ISO_IR 126", "ISO_IR 127", "ISO_IR 138", "ISO_IR 166")


@dataclass(frozen=True, slots=True)
class PdfObject:
    patient: Patient
    pdf: bytes
    made_at: dt.datetime  # with its time zone
    edition: str = ""  # of a signed report

    @property
    def label(self) -> str:
        return phrase("signed {}", self.edition.lower()) if self.edition else "unsigned report"


def check_real(patient: Patient) -> None:
    if patient.notice:
        raise RefusalError(
            "A demonstration or simulated patient is never sent to a PACS", "Choose a real patient"
        )


def encapsulate(document: PdfObject) -> Dataset:
    """Makes the PDF a study of its own.

    Its UIDs follow from the content, so sending twice leaves one copy.
    """
    check_real(document.patient)
    patient, made_at = _patient(document.patient.identity), document.made_at
    content = f"{patient} {made_at.timestamp()} {hashlib.sha256(document.pdf).hexdigest()}"
    day, time = f"{made_at:%Y%m%d}", f"{made_at:%H%M%S}"
    title = phrase("vfdesk {} (research software)", document.label)
    attributes: Attributes = (
        patient
        | {
            f"{level}InstanceUID": f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, level + content).int}"
            for level in ("Study", "Series", "SOP")
        }
        | {
            "SOPClassUID": uid.EncapsulatedPDFStorage,
            "TimezoneOffsetFromUTC": f"{made_at:%z}",
            "StudyDate": day,
            "StudyTime": time,
            "StudyID": day,
            "StudyDescription": title,
            "AccessionNumber": "",
            "ReferringPhysicianName": "",
            "Modality": "DOC",
            "SeriesNumber": 1,
            "SeriesDescription": title,
            "Manufacturer": "vfdesk",
            "SoftwareVersions": __version__,
            "ConversionType": "WSD",  # made on a workstation
            "InstanceNumber": 1,
            "ContentDate": day,
            "ContentTime": time,
            "AcquisitionDateTime": day + time,
            "BurnedInAnnotation": "YES",
            "DocumentTitle": title,
            "ConceptNameCodeSequence": [],
            "VerificationFlag": "VERIFIED" if document.edition else "UNVERIFIED",
            "MIMETypeOfEncapsulatedDocument": "application/pdf",
            "EncapsulatedDocument": document.pdf + bytes(len(document.pdf) % 2),
            "EncapsulatedDocumentLength": len(document.pdf),
        }
    )
    return dicom_file(**attributes)


def _patient(identity: Identity) -> Attributes:
    """A name is never cut short. DICOM allows 64 letters, but many programs count bytes."""
    name = person_name(identity)
    if len(name) > _LONGEST_NAME:
        raise RefusalError(
            "The patient's name is too long for DICOM", phrase("Shorten it to {} letters", _LONGEST_NAME)
        )
    attributes = patient_attributes(replace(identity, family_name="", given_name="")) | {"PatientName": name}
    if len(name.encode()) > _LONGEST_NAME:
        text = name + identity.patient_id + identity.issued_by
        for narrow in _NARROW_SETS:
            if len(text.encode(convert_encodings(narrow)[0], errors="ignore")) == len(text):
                return attributes | {"SpecificCharacterSet": narrow}
    return attributes
