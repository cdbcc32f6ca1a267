"""A PDF, byte for byte, as a DICOM object (PS3.3 A.45.1)."""

import datetime as dt
import hashlib
import uuid
from dataclasses import dataclass

from pydicom import Dataset, FileMetaDataset, uid

from vfdesk import __version__
from vfdesk.errors import RefusalError
from vfdesk.library.records import Patient
from vfdesk.reports.dicom_perimetry import patient_attributes


@dataclass(frozen=True, slots=True)
class Document:
    patient: Patient
    pdf: bytes
    made_at: dt.datetime  # with its time zone
    signed: bool = False


def check_real(patient: Patient) -> None:
    if patient.notice:
        raise RefusalError(
            "A demonstration or simulated patient is never sent to a PACS", "Choose a real patient"
        )


def encapsulate(document: Document) -> Dataset:
    """A study of its own. Its UIDs follow from the content, so sending it twice leaves one copy."""
    check_real(document.patient)
    patient, made_at = patient_attributes(document.patient.identity), document.made_at
    content = f"{patient} {made_at.timestamp()} {hashlib.sha256(document.pdf).hexdigest()}"
    day, time = f"{made_at:%Y%m%d}", f"{made_at:%H%M%S}"
    title = f"vfdesk report, {'signed' if document.signed else 'not signed'} (research software)"
    dataset = Dataset()
    dataset.update(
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
            "VerificationFlag": "VERIFIED" if document.signed else "UNVERIFIED",
            "MIMETypeOfEncapsulatedDocument": "application/pdf",
            "EncapsulatedDocument": document.pdf + bytes(len(document.pdf) % 2),
            "EncapsulatedDocumentLength": len(document.pdf),
        }
    )
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset
