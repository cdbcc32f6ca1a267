"""Opens a DICOM file, and reads its elements and the patient, eye and date that every kind states alike."""

import datetime as dt
import warnings
import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import pydicom
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_dataset, read_preamble
from pydicom.valuerep import TM, PersonName

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Identity, Issuer, Sex, VisitTime
from vfdesk.formats.files import BoundedFile, check_size, of_type, refusing_failure
from vfdesk.formats.values import composed
from vfdesk.phrases import phrase

MAX_DICOM_MB = 400
_UNDEFINED_LENGTH = 0xFFFFFFFF

_EYES = {"R": Eye.RIGHT, "L": Eye.LEFT, "OD": Eye.RIGHT, "OS": Eye.LEFT}
_SEXES = {sex.value: sex for sex in Sex}
_UNIVERSAL_ID_TYPES = ("DNS", "EUI64", "ISO", "URI", "UUID", "X400", "X500")

# pydicom's warnings about sloppy files quote values, which may be a patient's.
warnings.filterwarnings("ignore", module=r"pydicom(\.|$)")


def refusing_damage() -> AbstractContextManager[None]:
    """Refuses a damaged file. Wrap every access to a dataset in it, because pydicom parses lazily."""
    return refusing_failure(RefusalError("The DICOM file is truncated or damaged", "Export or copy it again"))


def _inflated_bytes(file: BoundedFile) -> int:
    """The size that a deflated file unpacks to, or 0. pydicom would unpack it whole, however large it got."""
    read_preamble(file, force=True)
    meta, size_bytes = read_dataset(file, False, True, stop_when=lambda tag, *_: tag >> 16 != 2), 0
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        while not inflater.eof and (part := file.read(4096)):
            if (size_bytes := size_bytes + len(inflater.decompress(part))) > MAX_DICOM_MB * 1_000_000:
                raise RefusalError(
                    phrase("The DICOM file unpacks to more than {} MB", MAX_DICOM_MB), "Export less at a time"
                )
    file.seek(0)
    return size_bytes


def _check_unread_lengths(dataset: Dataset, size_bytes: int) -> None:
    """On first use, pydicom would make room for an element's stated length, though the file is shorter."""
    for tag in list(dataset.keys()):
        element = dataset.get_item(tag, keep_deferred=True)
        if not isinstance(element, RawDataElement) or element.value is not None:
            continue  # it has been read
        if size_bytes < element.length < _UNDEFINED_LENGTH:
            raise ValueError("an element is longer than its file")


def read_elements(path: Path, *, stop_before_pixels: bool = False) -> Dataset:
    """Reads the file's elements, and leaves the pixels on disk until they are asked for."""
    with refusing_damage(), BoundedFile(str(path)) as file:
        check_size(path, MAX_DICOM_MB)
        size_bytes = _inflated_bytes(file) or path.stat().st_size
        dataset = pydicom.dcmread(file, "256 KB", stop_before_pixels, force=True)
        _check_unread_lengths(dataset, size_bytes)
    return dataset


def open_dicom(path: Path) -> Dataset:
    """Opens a DICOM file, and refuses one that is only an index or does not state its kind."""
    dataset = read_elements(path)
    with refusing_damage():
        if "TransferSyntaxUID" not in dataset.file_meta:
            is_implicit, _ = dataset.original_encoding
            syntax = uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
            dataset.file_meta.TransferSyntaxUID = syntax
        if dataset.file_meta.get("MediaStorageSOPClassUID") == uid.MediaStorageDirectoryStorage:
            raise RefusalError("The file is only a DICOM index (DICOMDIR)", "Open the files beside it")
        of_type(dataset.SOPClassUID, str)
    return dataset


def is_document(dataset: Dataset) -> bool:
    return dataset.SOPClassUID == uid.EncapsulatedPDFStorage or "EncapsulatedDocument" in dataset


def text_of(dataset: Dataset, keyword: str) -> str:
    return composed(str(dataset.get(keyword) or "").strip())


def numbers_of(dataset: Dataset, keyword: str) -> list[float]:
    """The values of an element that has several. An empty one among them is 0."""
    return [of_type(each or 0, int | float) for each in of_type(dataset.get(keyword) or [], Sequence)]


def items_of(dataset: Dataset, keyword: str) -> Sequence[Dataset]:
    """The items of a sequence element, which are none if it is absent."""
    return of_type(dataset.get(keyword) or pydicom.Sequence(), pydicom.Sequence)


def first_item(dataset: Dataset, keyword: str) -> Dataset:
    """The first item of a sequence element, or an empty dataset."""
    return next(iter(items_of(dataset, keyword)), Dataset())


def identity_of(dataset: Dataset) -> Identity:
    name = PersonName(text_of(dataset, "PatientName").lstrip("="))
    return Identity(
        patient_id=text_of(dataset, "PatientID"),
        family_name=name.family_name,
        given_name=name.given_name,
        birth_date=_date(dataset, "PatientBirthDate"),
        sex=_SEXES.get(text_of(dataset, "PatientSex")),
        issuers=_issuers(dataset),
    )


def _issuers(dataset: Dataset) -> tuple[Issuer, ...]:
    qualifiers = first_item(dataset, "IssuerOfPatientIDQualifiersSequence")
    name, universal_id = (
        "".join(filter(str.isprintable, text[:most_characters]))
        for text, most_characters in (
            (text_of(dataset, "IssuerOfPatientID"), 64),
            (text_of(qualifiers, "UniversalEntityID"), 255),
        )
    )
    id_type = text_of(qualifiers, "UniversalEntityIDType")
    issuer = Issuer(name, universal_id, id_type if id_type in _UNIVERSAL_ID_TYPES else "")
    return (issuer,) if text_of(dataset, "PatientID") and (name or universal_id) else ()


def eye_of(dataset: Dataset) -> Eye | None:
    """The eye, or None where the tags are silent, name both eyes, or contradict each other."""
    keywords = ("ImageLaterality", "Laterality", "MeasurementLaterality")
    stated = {_EYES.get(side) for key in keywords if (side := text_of(dataset, key).upper()) not in ("", "U")}
    return stated.pop() if len(stated) == 1 else None


def visit_of(dataset: Dataset) -> tuple[VisitTime | None, dt.time | None]:
    """The date nearest to the examination itself, and the time of day that goes with it."""
    # A converted picture's content and series dates are those of its conversion, so the study's comes first.
    for event in ("Acquisition", "PerformedProcedureStepStart", "Study", "Series", "Content"):
        date = _date(dataset, f"{event}Date")
        if date is None and event == "Acquisition":
            date = _date(dataset, "AcquisitionDateTime")
        if date is not None:
            return VisitTime(date), _time(dataset, f"{event}Time")
    return None, None


def device_of(dataset: Dataset) -> str:
    return f"{text_of(dataset, 'Manufacturer')} {text_of(dataset, 'ManufacturerModelName')}".strip()


def _date(dataset: Dataset, keyword: str) -> dt.date | None:
    digits = text_of(dataset, keyword).replace(".", "").replace("-", "")[:8]
    try:
        return dt.date.fromisoformat(digits)
    except ValueError:
        return None


def _time(dataset: Dataset, keyword: str) -> dt.time | None:
    try:
        time = TM(text_of(dataset, keyword).replace(":", ""))
    except ValueError:
        return None
    return None if time is None else dt.time(time.hour, time.minute, time.second)
