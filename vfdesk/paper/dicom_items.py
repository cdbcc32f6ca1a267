"""What every DICOM object that vfdesk writes has in common."""

import re
from typing import Any

from pydicom import Dataset, FileMetaDataset, uid

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity, Issuer

Attributes = dict[str, Any]

_MAX_TEXT_BYTES = 64


def dicom_item(**attributes: Any) -> Dataset:
    item = Dataset()
    for keyword, value in attributes.items():
        setattr(item, keyword, value)
    return item


def dicom_file(**attributes: Any) -> Dataset:
    dataset = dicom_item(**attributes)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def person_name(identity: Identity) -> str:
    parts = (re.sub(r"[\^=\\\x00-\x1f]", " ", part) for part in (identity.family_name, identity.given_name))
    return "^".join(parts) if identity.name else ""


def patient_attributes(identity: Identity, age_years: float | None = None) -> Attributes:
    name, patient_id = person_name(identity), identity.issued_id
    if re.search(r"[\\\x00-\x1f]", patient_id):
        raise RefusalError("DICOM allows no backslash or line break in a patient's ID", "Change the ID first")
    if max(len(name.encode()), len(patient_id.encode())) > _MAX_TEXT_BYTES:
        raise RefusalError("The patient's name or ID is too long for DICOM", "Shorten it to 64 letters")
    return {
        "SpecificCharacterSet": "ISO_IR 192",
        "PatientID": patient_id,
        **(_issuer_attributes(identity.issuers[0]) if identity.issuers else {}),
        "PatientName": name,
        "PatientBirthDate": f"{identity.birth_date:%Y%m%d}" if identity.birth_date else "",
        "PatientSex": identity.sex.value if identity.sex else "",
    } | ({} if age_years is None else {"PatientAge": f"{int(age_years):03d}Y"})


def _issuer_attributes(issuer: Issuer) -> Attributes:
    attributes: Attributes = {"IssuerOfPatientID": issuer.name} if issuer.name else {}
    if issuer.universal_id and issuer.id_type:  # DICOM allows neither alone
        qualifiers = dicom_item(UniversalEntityID=issuer.universal_id, UniversalEntityIDType=issuer.id_type)
        attributes["IssuerOfPatientIDQualifiersSequence"] = [qualifiers]
    return attributes
